import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import tables

import jlink
from jlink.core.linkage.deterministic import scoring
from jlink.core.linkage.deterministic.scoring import best_first
from jlink.core.linkage.model.marginals import Graph

POINTS = {"name": 2, "surname": 7, "year": {"equal": 3, "within 2": 1}}


def lecture(**options):
    a, b = jlink.datasets.table("linkage_a"), jlink.datasets.table("linkage_b")
    return jlink.link(a, b, id="id", method="rules", **options)


def pairs_of(table):
    return set(zip(table["left"], table["right"], strict=True))


def test_the_reference_case(reference):
    expected = reference("deterministic_5x5")["expected"]
    counted, scored = lecture(agree=2), lecture(agree=9, points=POINTS)
    for linkage, name in ((counted, "agreements"), (scored, "points")):
        grid = linkage.pairs.pivot(index="left", columns="right", values="weight")
        assert grid.loc[expected["row_ids"], expected["column_ids"]].to_numpy().tolist() == expected[name]
        assert sorted(map(list, pairs_of(linkage.links))) == expected["links_a_b"]


def test_the_threshold_moves_without_linking_again():
    linkage = lecture(agree=9, points=POINTS)
    assert len(linkage.links) == linkage.counts.links == 4
    assert pairs_of(linkage.set_cutoffs(upper=9.5).links) == {(3, 3), (6, 6)}


def test_fractions_of_points_add_up():
    linkage = lecture(agree=0.8, points={"name": 0.1, "surname": 0.7, "year": 0.05})
    assert pairs_of(linkage.links) == {(1, 1), (2, 2), (3, 3)}


def random_table(rng, rows):
    def words(count):
        return ["".join(word) for word in np.random.default_rng(count).choice(list("bdklmrst"), (count, 7))]

    table = pd.DataFrame({
        "surname": rng.choice(words(60), rows),
        "town": rng.choice(words(9), rows),
        "year": rng.integers(1950, 1990, rows),
        "height": rng.integers(1500, 1900, rows) / 10,
        "seen": pd.Timestamp("2020-01-02") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
    })  # fmt: skip
    return table.mask(rng.random(table.shape) < 0.05)


def by_brute_force(stacked):
    def gap(values):
        return np.abs(np.subtract.outer(values, values)).round(6)

    def codes(values):
        return np.where(values.isna(), np.nan, pd.factorize(values)[0])

    surname, initial = gap(codes(stacked["surname"])), gap(codes(stacked["surname"].str[0]))
    town, year, height = (
        gap(codes(stacked["town"])),
        gap(stacked["year"].values),
        gap(stacked["height"].values),
    )
    seen = gap((stacked["seen"] - stacked["seen"].min()).dt.days.values)
    return (
        np.select([surname == 0, initial == 0], [5, 1])
        + np.select([town == 0, town > 0], [2, -1])
        + np.select([year == 0, year <= 2], [3, 1.5])
        + 2 * (height <= 0.3)
        + np.select([seen == 0, seen <= 7], [4, 2])
    )


@pytest.mark.parametrize("unique", [[False], [True, True], [True, False], [True, True, False]])
def test_every_pair_that_reaches_the_score_is_found(unique):
    rng = np.random.default_rng(len(unique))
    lists = [random_table(rng, 400 + 20 * place) for place in range(len(unique))]
    stacked = pd.concat(lists, ignore_index=True)
    source = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    points = {
        "surname": {"equal": 5, "initial": 1},
        "town": {"equal": 2, "different": -1},
        "year": {"equal": 3, "within 2": 1.5},
        "height": {"within 0.3": 2},
        "seen": {"equal": 4, "within 7 days": 2},
    }
    lists = [stacked[source == place] for place in range(len(lists))]
    linkage = jlink.link(*lists, unique=unique, method="rules", agree=9, points=points)
    assert linkage.fit.complete_from == 6

    scores = by_brute_force(stacked)
    allowed = np.triu((source[:, None] != source) | ~np.array(unique)[source], 1)
    held = pd.concat([linkage.pairs, linkage.duplicates])
    assert (held["weight"] == scores[held["left"], held["right"]]).all()
    assert pairs_of(held[held["weight"] >= 6]) == set(zip(*np.nonzero(allowed & (scores >= 6)), strict=True))
    assert len(linkage.fit.pairs) < allowed.sum() / 4


def test_blocking_loses_no_similar_values(monkeypatch):
    a, b = jlink.datasets.people(250, error=3)
    points = {"surname": {"equal": 3, "similar": 2}, "first_name": {"similar": 2}, "birth_date": 3, "town": 1}
    blocked = jlink.link(a, b, id="id", method="rules", agree=7, points=points)
    monkeypatch.setattr(scoring, "WHOLE_GRID", 10**6)
    whole = jlink.link(a, b, id="id", method="rules", agree=7, points=points)
    assert len(whole.pairs) == 250 * 250 > 20 * len(blocked.pairs)
    assert pairs_of(whole.pairs.query("weight >= 5")) == pairs_of(blocked.pairs.query("weight >= 5"))
    assert (whole.pairs["weight"] == 8).any()


def test_expected_errors_are_near_the_true_ones():
    people = jlink.datasets.people(1000, seed=3)
    truth = pairs_of(people.true_pairs())
    linkage = jlink.link(*people, id="id", method="rules", agree=6)
    assert linkage.counts.missed_links == pytest.approx(len(truth - pairs_of(linkage.links)), rel=0.1)
    assert linkage.counts.false_links == pytest.approx(len(pairs_of(linkage.links) - truth), abs=3)


def test_the_chosen_threshold_is_about_the_best():
    people = jlink.datasets.people(1000, seed=4)
    truth = pairs_of(people.true_pairs())

    def errors(agree):
        return len(truth ^ pairs_of(jlink.link(*people, id="id", method="rules", agree=agree).links))

    assert errors(None) <= 1.2 * min(map(errors, (3, 4, 5)))


def test_rivals_go_by_score():
    edges = {(0, 10): 5, (0, 11): 4, (1, 11): 3, (2, 12): 4, (2, 13): 4, (3, 13): 2, (4, 10): 5 - 1e-6}
    won, tied = best_first(Graph.between(np.array(list(edges), np.int32), 14), np.array(list(edges.values())))
    assert won.tolist() == [True, False, True, False, False, False, False]
    assert tied.tolist() == [False, False, False, True, True, True, False]


def test_the_rule_decides_and_ties_go_to_review():
    a, b = jlink.datasets.people(60, error=0, coverage=1)
    true = b.merge(a[:2], on=["first_name", "surname", "birth_date"])
    for table, ids in ((a, true["id_y"]), (b, true["id_x"])):
        for id, surname in zip(ids, ["Quixby", "Zwolak"], strict=True):
            table.loc[table["id"] == id, "surname"] = surname
    first, second = (b[b["id"] == id] for id in true["id_x"])
    # Nothing but its surname speaks for the first impostor; the second outscores the true partner.
    impostors = pd.concat(
        [first[["surname", "town"]].assign(id="tie"), second[["surname", "town"]].assign(id="top")]
    )
    b = pd.concat([b.assign(town=b["town"].mask(b["id"] == true["id_x"][1])), impostors], ignore_index=True)
    linkage = jlink.link(
        a, b, id="id", unique=True, method="rules", agree=2, points={"surname": 2, "town": 1}
    )
    pairs = linkage.pairs.set_index(["left", "right"])
    (one, other), (partner, beaten) = true["id_y"], true["id_x"]
    expected = {
        (one, partner): "review",
        (one, "tie"): "review",
        (other, "top"): "link",
        (other, beaten): "non-link",
    }
    assert pairs["decision"][list(expected)].to_dict() == expected
    assert pairs["probability"][other, beaten] > 0.9

    linkage.decide(pd.DataFrame({"left": [one], "right": ["tie"], "match": [False]}))
    assert (one, partner) in pairs_of(linkage.links)


def test_a_cutoff_below_the_pairs_held_is_refused():
    linkage = jlink.link(*jlink.datasets.people(300), id="id", method="rules", agree=6)
    assert linkage.set_cutoffs(upper=4.5).counts.links > 0
    with pytest.raises(jlink.JlinkError, match="score 5 or more"):
        linkage.set_cutoffs(upper=3.5)
    assert linkage.set_cutoffs(scale="probability").set_cutoffs(scale="weight").cutoffs.upper == 5.5


def test_the_users_blocking_and_labels_bind():
    assert pairs_of(lecture(agree=2, block="year").links) == {(3, 3), (6, 6)}
    assert pairs_of(lecture(agree=2, block=pd.DataFrame({"left": [1, 4], "right": [1, 5]})).links) == {(1, 1)}
    labelled = lecture(agree=2, labels=pd.DataFrame({"left": [3], "right": [3], "match": [False]}))
    assert labelled.pairs.set_index(["left", "right"])["probability"][3, 3] == 0
    assert labelled.base_fit.probability[labelled.base_fit.weights == 3] == 0


def test_a_constant_column_does_not_silently_tighten_the_rule():
    a, b = (table.assign(sex="F") for table in jlink.datasets.people(50))
    with pytest.raises(jlink.JlinkError, match="'sex' is constant"):
        jlink.link(a, b, id="id", method="rules", agree=5)


def test_too_loose_a_rule_is_refused(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_COMPARED", 10_000)
    with pytest.raises(jlink.JlinkError, match=r"too many pairs could score 1 of 7.*raise `agree`"):
        jlink.link(*jlink.datasets.people(300), id="id", method="rules", agree=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agree": 4}, "from 1 to 3"),
        ({"agree": 1.5}, "whole number"),
        ({"agree": "two"}, "whole number"),
        ({"agree": 13, "points": POINTS}, "at most 12"),
        ({"points": ["name"]}, "goes by field"),
        ({"points": {"surnme": 1}}, "did you mean 'surname'"),
        ({"points": {"name": 1, "Name": 2}}, "twice"),
        ({"points": {"name": {"within 2": 1}}}, "no condition on 'name'"),
        ({"points": {"name": float("nan")}}, "give a number"),
        ({"points": {"name": -1}}, "give a number"),
        ({"points": {"name": 0}}, "more than 0"),
    ],
)
def test_bad_rules(options, message):
    with pytest.raises(jlink.JlinkError, match=message):
        lecture(**options)


@given(tables(), st.sampled_from([None, 1, 2]), st.booleans())
def test_arbitrary_tables(table, agree, twice):
    try:
        linkage = jlink.link(table, table[::-1] if twice else None, method="rules", agree=agree)
    except jlink.JlinkError:
        return
    assert linkage.pairs["probability"].between(0, 1).all()
    assert (linkage.links["weight"] >= (agree or 1)).all()
