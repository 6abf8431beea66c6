import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import jlink
from jlink import JlinkError
from jlink.core.population.posterior import posterior

WEAK = ["first_name", "sex", "town", "surname"]
SETUP = f"%load_ext jlink\nimport jlink\na, b = jlink.datasets.people(400, error=3)\nkeys = {WEAK}"
LINK = f"people = %link a b --id id --on {' '.join(WEAK)}"


def test_intervals_cover_where_the_naive_ones_miss():
    covered = np.zeros(2)
    for seed in range(8):
        people = jlink.datasets.people(500, error=3, seed=seed)
        size = jlink.capture_recapture(jlink.link(*people, id="id", on=WEAK))
        covered += [low <= people.population <= high for low, high in (size.interval, size.naive.interval)]
        assert 0.3 < size.linkage_share < 0.99 and np.ptp(size.interval) < 0.3 * people.population
    assert covered[0] >= 7 and covered[1] <= 5


def test_sure_links_give_the_answer_for_counts():
    people = jlink.datasets.people(300, error=0)
    a, b = people
    size = jlink.capture_recapture(jlink.link(a, b[:200], id="id"))
    both = people.truth[:500].entity.duplicated().sum()
    exact = jlink.capture_recapture(n1=300, n2=200, m=both, method="bayes")
    assert size.answer[:3] == pytest.approx(exact.answer[:3], abs=2) and size.linkage_share < 0.1
    assert (size.naive.n1, size.naive.n2, size.naive.m) == (300, 200, both)


@pytest.mark.parametrize(("lists", "duplicates"), [(2, 0.2), (3, 0)])
def test_duplicates_and_three_lists(lists, duplicates):
    people = jlink.datasets.people(400, lists, error=3, coverage=0.5, duplicates=duplicates)
    linkage = jlink.link(*people, id="id")
    size = jlink.capture_recapture(linkage)
    true = pd.crosstab(people.truth.entity, people.truth.source).clip(upper=1) @ 2 ** np.arange(lists)
    assert size.drawn.mean(axis=0) == pytest.approx(np.bincount(true), abs=10)
    assert size.interval[0] < people.population < size.interval[1] and size.linkage_share > 0
    assert size.naive.answer == jlink.capture_recapture(linkage.histories).answer
    assert not jlink.show(size).error


def test_lists_that_do_not_overlap_give_only_a_lower_bound():
    a = jlink.datasets.people(400, 1, error=0).lists[0].sort_values("town")
    size = jlink.capture_recapture(jlink.link(a[:200], a[200:], id="id"))
    assert size.interval[1] == np.inf and "at least" in size.reading
    assert not jlink.show(size).error


def test_a_saved_linkage_gives_the_same_answer(tmp_path):
    linkage = jlink.link(*jlink.datasets.people(60, error=3), id="id", on=WEAK, method="bayes", sweeps=20)
    linkage.save(tmp_path / "people.jlink")
    loaded = jlink.load(tmp_path / "people.jlink")
    assert jlink.capture_recapture(loaded).answer == jlink.capture_recapture(linkage).answer


def test_a_mixture_over_lists_of_several_sizes():
    mixed, sizes = posterior([40, 60], [50, 45], [20, 20]), np.arange(70, 300)
    assert mixed.cdf(sizes) == pytest.approx(
        (posterior(40, 50, 20).cdf(sizes) + posterior(60, 45, 20).cdf(sizes)) / 2
    )


def test_what_a_linkage_refuses():
    a, b = jlink.datasets.people(50)
    with pytest.raises(JlinkError, match="2 to 12 lists"):
        jlink.capture_recapture(jlink.link(a, id="id"))
    linkage = jlink.link(a, b, id="id")
    for option in ({"missed_link_rate": 0.1}, {"method": "chapman"}, {"model": "Mt"}):
        with pytest.raises(JlinkError, match="does not apply"):
            jlink.capture_recapture(linkage, **option)


def test_the_view_follows_cutoffs_and_verdicts(shell):
    shell.run(SETUP)
    people = shell.run("people = jlink.link(a, b, id='id', on=keys)\npeople")
    first, view = shell.run("%capture_recapture people"), shell.view
    before = first.table()
    people.set_cutoffs(upper=0.9)
    assert view.result.naive.m == len(people.links) < first.naive.m and view.result.answer == first.answer
    assert first.by_cutoff(0.9).estimate.item() == view.result.naive.estimate

    entity = jlink.datasets.people(400, error=3).truth.set_index("id").entity
    doubtful = people.pairs.query("0.02 < probability < 0.98")[["left", "right"]]
    people.decide(doubtful.assign(match=doubtful.left.map(entity) == doubtful.right.map(entity)))
    assert view.result.linkage_share < first.linkage_share and not view.error
    assert view.reading == jlink.capture_recapture(people).reading and first.table().equals(before)
    view.close()
    assert not people._observers


def test_dragging_a_cutoff_in_link_moves_the_population_view(lab):
    lab.open(SETUP, LINK, "%capture_recapture people").run()
    expect(lab.reading(1)).to_contain_text("taking the links as true would give")
    before, dot = lab.reading(1).inner_text(), lab.points(lab.chart("Estimate against cutoff")).first
    place = dot.bounding_box()["x"]
    lab.drag(lab.handles(lab.chart("Match weights", view=0)).last, 60)
    expect(lab.reading(1)).not_to_have_text(before)
    assert lab.reading(1).inner_text().split(";")[0] == before.split(";")[0]
    lab.wait()
    assert dot.bounding_box()["x"] > place + 20 and not lab.errors


def regions(seed, missing=0.0):
    """The second list holds 80% of the north and 30% of the south, and the first the reverse."""
    rng, everyone = np.random.default_rng(seed), jlink.datasets.people(1500, 1, error=0, seed=seed).lists[0]
    everyone["region"] = np.where(np.arange(1500) < 1000, "north", "south")
    tables = [
        everyone[rng.random(1500) < np.where(everyone.region == "north", *rates)]
        for rates in ((0.4, 0.8), (0.8, 0.3))
    ]
    return [table.assign(region=table.region.mask(rng.random(len(table)) < missing)) for table in tables]


@pytest.mark.parametrize("missing", [0, 0.3])
def test_strata_of_a_linkage(missing):
    linkage = jlink.link(*regions(1, missing), id="id", on=[*WEAK, "birth_date"])
    size = jlink.capture_recapture(linkage, by="region")
    table = size.table()
    assert table.index.tolist() == ["all strata", "north", "south"]
    assert ((table.low < [1500, 1000, 500]) & (table.high > [1500, 1000, 500])).all()
    assert size.seen == pytest.approx(len(linkage.histories), abs=3) and np.ptp(size.interval) < 300
    assert jlink.capture_recapture(linkage).interval[0] > 1500  # the lists are dependent but for the strata
    assert any("no stratum" in note for note in size.notes) == bool(missing)
    view = jlink.show(size)
    linkage.set_cutoffs(upper=0.9)
    assert not view.error and view.result.answer == size.answer


def test_strata_from_a_column_of_one_table():
    a, b = jlink.datasets.people(600, error=0)
    linkage = jlink.link(a.assign(group=np.arange(600) % 3), b, id="id")
    size = jlink.capture_recapture(linkage, by="group")
    assert list(size.strata) == ["0", "1", "2"]
    assert size.estimate == pytest.approx(jlink.capture_recapture(linkage).estimate, rel=0.01)
    with pytest.raises(JlinkError, match="no column 'grup' in the linked tables"):
        jlink.capture_recapture(linkage, by="grup")


def test_a_linkage_of_three_lists_offers_its_models(shell):
    shell.push(people=jlink.link(*jlink.datasets.people(300, 3, coverage=0.5), id="id"))
    size, view = shell.run("%capture_recapture people"), shell.view
    assert "Mt" in size.models().index and "Mth" in view.models.value
    view.choice.ticks[0, 1].value = True
    assert view.result.answer == size.with_model("Mt + a:b").answer != size.answer and not view.error
    assert (
        size.sensitivity().estimate["without c"]
        == jlink.capture_recapture(size.linkage, lists=["a", "b"]).estimate
    )
    assert size.with_lists(["a", "b"], 2).unseen == pytest.approx(
        2 * size.with_lists(["a", "b"]).unseen, rel=0.03
    )
