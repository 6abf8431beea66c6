import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.strategies import tables

import jlink
from jlink import JlinkError
from jlink.core.linkage.posterior import Posterior

WEAK = ["first_name", "sex", "town", "surname"]


@pytest.fixture(scope="module")
def people():
    return jlink.datasets.people(120, error=3, seed=1)


def linked(people, **options):
    return jlink.link(*people, id="id", on=WEAK, **options)


def pair_at(linkage, place):
    left, right = (linkage.inputs.ids_of(rows)[0] for rows in linkage.rows(np.array([place])))
    return {"left": left, "right": right}


@pytest.mark.parametrize("method", ["em", "bayes", "hierarchical"])
def test_draws_are_one_to_one_and_keep_verdicts(people, method):
    linkage = linked(people, method=method, **({} if method == "em" else {"sweeps": 100, "chains": 2}))
    draws, chance = linkage.draws(), linkage.fit.probability
    assert np.abs(draws.probability(len(chance)) - chance).sum() < 0.25 * chance.sum()
    if method != "hierarchical":  # which knows only equal and unequal, and so misses names with typing errors
        assert (
            abs(draws.matches.mean() - people.truth.entity.duplicated().sum()) < 3 * draws.matches.std() < 50
        )

    yes, no = np.argsort(abs(chance - 0.4))[0], chance.argmax()
    verdicts = [pair_at(linkage, yes) | {"match": True}, pair_at(linkage, no) | {"match": False}]
    for links in [*draws.thinned(20), *(reviewed := linkage.decide(pd.DataFrame(verdicts)).draws(20))]:
        assert len(np.unique(linkage.rows(links))) == 2 * len(links)
    assert reviewed.probability(len(chance))[[yes, no]].tolist() == [1, 0]


def test_labels_hold_in_the_sampler(people):
    plain = linked(people)
    labels = pd.DataFrame([pair_at(plain, plain.fit.probability.argmax()) | {"match": False}])
    for method in ("bayes", "hierarchical"):
        pairs = linked(people, method=method, sweeps=20, labels=labels).pairs
        assert pairs.merge(labels).probability.tolist() == [0]


def test_the_seed_decides_the_draws(people):
    linkage = linked(people)
    first, again, other = (linkage.draws(20, seed).matches.tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_lost_matches_are_counted():
    people = jlink.datasets.people(600, seed=2)
    draws = jlink.link(*people, id="id", block="postcode").draws()
    truth = people.truth.entity.duplicated().sum()
    assert (draws.matches - draws.lost).max() < 0.85 * truth
    assert np.median(draws.matches) == pytest.approx(truth, rel=0.05)


def test_relatives_do_not_become_matches():
    everyone = jlink.datasets.people(400, 1, error=0).lists[0]
    assert jlink.link(everyone[:200], everyone[200:], id="id").draws().matches.mean() < 1


def test_draws_of_entities_are_transitive():
    linkage = jlink.link(*jlink.datasets.people(200, 3, error=3, duplicates=0.1), id="id", on=WEAK)
    left, right = linkage.fit.pairs.left, linkage.fit.pairs.right
    draws = linkage.draws(50)
    for links in draws.thinned(5):
        joined = np.zeros((len(linkage.fit.rows),) * 2, np.float32)
        joined[left[links], right[links]] = joined[right[links], left[links]] = 1
        assert set(np.flatnonzero((joined @ joined)[left, right])) <= set(links)
    assert draws.matches.mean() == pytest.approx(linkage.fit.probability.sum(), rel=0.1)


def test_a_posterior_survives_as_arrays_and_shows_its_chains(people):
    linkage = linked(people, method="bayes", sweeps=60, chains=3)
    posterior = linkage.fit.posterior
    copy = Posterior.from_arrays(posterior.arrays())
    assert repr(copy) == repr(posterior) and all(part.dtype != object for part in copy.arrays().values())
    assert linkage.expected_matches == pytest.approx(posterior.trace("matches").mean())
    assert not posterior.converged and "raise `sweeps`" in posterior.reading

    from jlink.widgets.posterior import panel

    view = panel(linkage)
    view.quantity.value = "m surname"
    assert [line.y.tolist() for line in view.traces.chart.marks] == posterior.trace("m surname").tolist()


def test_what_the_samplers_refuse(people):
    with pytest.raises(JlinkError, match="free of duplicates"):
        linked(people, method="bayes", unique=False)
    with pytest.raises(JlinkError, match="sweeps must be a whole number from 20"):
        linked(people, method="bayes", sweeps=3)
    with pytest.raises(JlinkError, match="count must be a whole number from 1"):
        linked(people).draws(0)


@settings(max_examples=25)
@given(
    tables(["x", "y"]), tables(["x", "y"]), st.sampled_from(["em", "bayes", "hierarchical"]), st.booleans()
)
def test_any_small_tables(a, b, method, unique):
    options = {"unique": unique} if method == "em" else {"unique": True, "sweeps": 20, "chains": 1}
    try:
        linkage = jlink.link(a, b, method=method, **options)
    except JlinkError:
        return
    assert np.isfinite(linkage.fit.probability).all() and linkage.draws(3).matches.min() >= 0
    size = jlink.capture_recapture(linkage)
    assert 1 <= size.interval[0] <= size.estimate <= size.interval[1] and 0 <= size.linkage_share <= 1
    assert "nan" not in repr(size).lower()
