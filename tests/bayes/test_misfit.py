"""What the draws allow for beyond the fitted model."""

import numpy as np
import pandas as pd
import pytest

import jlink
from jlink.core.linkage.posterior.disjoint import Garbling
from jlink.core.linkage.posterior.misfit import Misfit
from jlink.core.linkage.posterior.unlinked import Unlinked

KEYS = ["first_name", "surname", "sex", "town", "born"]


def weak(people):
    """With an initial for a surname, swapped names cannot be recognised."""
    return [table.assign(surname=table.surname.str[0], born=table.birth_date.str[:4]) for table in people]


def test_the_excess_of_free_pairs_counts_the_matches_in_a_group():
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        free = (rng.random((2, 4000)) < [[0.1], [0.3]]).astype(float)
        free[:, :40] = 1
        excess = Unlinked(None, None, np.ones(4000), free, 1).excess(np.arange(4000) // 2000, 2)
        found.append(excess.matches)
    assert np.mean(found, axis=0) == pytest.approx([40, 0], abs=3)
    assert np.var(found, axis=0)[1] == pytest.approx(excess.noise[1], rel=0.35)


def test_matches_that_the_linkage_never_saw_are_inferred():
    people = jlink.datasets.people(2000, error=2, coverage=0.95)
    linkage, truth = jlink.link(*weak(people), id="id", on=KEYS), people.truth.entity.duplicated().sum()
    assert linkage.expected_matches < truth - 20
    assert np.median(linkage.draws().matches) == pytest.approx(truth, abs=20)
    low, high = jlink.capture_recapture(linkage).interval
    assert low < people.population < high < low + 0.06 * people.population


def test_none_are_inferred_where_there_are_none():
    fit = jlink.link(*weak(jlink.datasets.people(1000, error=0, coverage=0.95)), id="id", on=KEYS).fit
    hidden = Misfit(fit).hidden()
    assert np.median(hidden) < 1 and hidden[194] < 5


def test_the_odds_shift_where_part_of_a_list_resembles_nobody():
    a, b = weak(jlink.datasets.people(800, error=2))
    codes = pd.Series(np.random.default_rng(0).integers(10**8, 10**9, 800)).astype(str)
    foreign = b.assign(id="F" + b.id, town="Abroad", born="1890", first_name=codes.map(as_letters))
    plain, mixed = (
        jlink.link(a, table, id="id", on=KEYS, unique=True).fit for table in (b, pd.concat([b, foreign]))
    )
    plain, mixed = (Misfit(fit) for fit in (plain, mixed))
    assert abs(plain.shift) < 0.15 and plain.sd < 0.25 and mixed.sd > mixed.shift > 0.4


def test_disjoint_fields_count_the_matches_whose_names_are_both_false():
    a, b = jlink.datasets.people(1500, error=1, coverage=0.9)
    names = ["first_name", "surname"]
    b.loc[b.index[:75], names] = b[names].to_numpy()[-75:]
    fit = jlink.link(a, b, id="id").fit
    garbling = Garbling.of(fit)
    both = sum(1 << bit for bit, group in enumerate(garbling.groups) if fit.fields[group[0]].name in names)
    assert garbling.rate[both] == pytest.approx(0.05, abs=0.025)


def test_an_audit_moves_the_hidden_matches_and_the_odds():
    fit = jlink.link(*weak(jlink.datasets.people(1000, error=2)), id="id", on=KEYS).fit
    audit = np.zeros(len(fit.pairs), int)
    audit[np.flatnonzero((fit.probability > 0.01) & (fit.probability < 0.1))[:60]] = -1
    plain, none = Misfit(fit), Misfit(fit, audit=audit.copy())
    audit[np.flatnonzero(audit)[::4]] = 1
    many = Misfit(fit, audit=audit)
    assert none.hidden().mean() < plain.hidden().mean() < many.hidden().mean()
    assert none.shift < plain.shift < many.shift and none.sd < plain.sd


def test_one_verdict_moves_the_draws_its_own_way():
    linkage = jlink.link(*weak(jlink.datasets.people(600, error=3)), id="id", on=KEYS)
    pairs = linkage.pairs
    alone = pairs.groupby("left").probability.transform("sum") + pairs.groupby("right").probability.transform(
        "sum"
    )
    pairs = pairs[pairs.probability.between(0.3, 0.7) & (alone < 2 * pairs.probability + 0.1)]
    before = linkage.draws().matches.mean()
    assert len(pairs) >= 4
    for row, match in enumerate([True, False, True, False]):
        linkage.decide(pairs.iloc[[row]][["left", "right"]].assign(match=match))
        assert 0 < (linkage.draws().matches.mean() - before) * (1 if match else -1) < 2
        linkage.undo()


def as_letters(digits):
    return digits.translate(str.maketrans("0123456789", "qxzwvkjyfg"))
