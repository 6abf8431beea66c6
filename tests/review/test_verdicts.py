import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reviewing import errors, errors_removed, true_verdicts
from support.strategies import tables

import jlink
from jlink import JlinkError
from jlink.core.linkage.model.known import settled
from jlink.core.linkage.review import evidence


def verdict(left, right, match):
    return pd.DataFrame({"left": [left], "right": [right], "match": [match]})


def probability(linkage, left, right):
    return linkage.pairs.set_index(["left", "right"]).probability[left, right]


def test_verdicts_give_what_weighing_every_pair_anew_would(linked):
    people, linkage = linked()
    linkage.decide(true_verdicts(linkage.doubtful().head(40), people.truth))
    fit = linkage.fit
    anew = fit.graph.probabilities(settled(fit.odds, linkage.known.verdicts(fit.pairs.left, fit.pairs.right)))
    assert np.abs(fit.probability - linkage.base_fit.probability).max() > 0.4
    np.testing.assert_allclose(fit.probability, anew, atol=0.02)


def test_a_verdict_passes_the_record_to_its_rival_or_takes_it_away():
    a, b = jlink.datasets.people(200, error=0)
    sure = jlink.link(a, b, id="id").links.iloc[0]
    linkage = jlink.link(a, pd.concat([b, b[b.id == sure.right].assign(id="twin")]), id="id", unique=True)
    assert probability(linkage, sure.left, "twin") == pytest.approx(0.5, abs=0.01)
    linkage.decide(verdict(sure.left, sure.right, False))
    assert probability(linkage, sure.left, "twin") > 0.99
    linkage.decide(verdict(sure.left, sure.right, True))
    assert probability(linkage, sure.left, "twin") < 1e-9
    with pytest.raises(JlinkError, match=r"contradict.*'twin' of b"):
        linkage.decide(verdict(sure.left, "twin", True))
    assert len(linkage.verdicts) == 1


def test_undo_and_withdrawal_restore_the_first_result(linked):
    people, linkage = linked()
    before, labels = linkage.pairs, true_verdicts(linkage.doubtful().head(9), people.truth)
    linkage.decide(labels[:5]).decide(labels[5:])
    linkage.undo()
    assert linkage.verdicts.left.tolist() == labels.left[:5].tolist()
    linkage.decide(labels[:5].assign(match="withdrawn"))
    pd.testing.assert_frame_equal(linkage.pairs, before)


def test_a_match_that_was_never_compared_is_linked_and_then_scored(linked):
    _, linkage = linked()
    left = linkage.unlinked(0).id.iloc[0]
    right = min(set(linkage.unlinked(1).id) - set(linkage.pairs.query("left == @left").right))
    linkage.decide(verdict(left, right, True))
    assert linkage.links.query("left == @left")[["right", "weight"]].values.tolist() == [[right, 0]]
    assert linkage.refit().links.query("left == @left and right == @right").weight.item() != 0


def test_labels_as_people_type_them(linked, tmp_path):
    _, linkage = linked()
    pairs = linkage.doubtful().drop_duplicates("left").drop_duplicates("right").head(4)
    rows = zip(pairs.left, pairs.right, ["Yes", "no", "", "TRUE"], strict=True)
    (tmp_path / "labels.csv").write_text("Left;Right;Match\n" + "\n".join(map(";".join, rows)))
    assert linkage.decide("labels.csv").verdicts.match.tolist() == [True, False, pd.NA, True]
    assert not len(linkage.doubtful().merge(pairs[["left", "right"]]))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (verdict("A001", "B001", "perhaps"), "holds 'perhaps'"),
        (verdict("A001", "nobody", True), "b has no row with id 'nobody'"),
        (verdict("A001", "B001", True).drop(columns="match"), "no column 'match'"),
        (pd.concat([verdict("A001", "B001", match) for match in (True, False)]), "two verdicts"),
        (verdict("A001", "A001", True).assign(right_source=0), "with itself"),
        (verdict("A001", "A002", True).assign(right_source=0), "free of duplicates"),
    ],
)
def test_bad_labels_are_refused_whole(linked, labels, message):
    _, linkage = linked()
    with pytest.raises(JlinkError, match=message):
        linkage.decide(labels)
    assert linkage.verdicts.empty


@settings(max_examples=20)
@given(tables(columns=["left", "right", "match"]), st.sampled_from(["decide", "evaluate"]))
def test_any_table_gives_a_result_or_a_clear_error(linked, table, method):
    _, linkage = linked()
    with suppress(JlinkError):
        assert "link" in getattr(linkage, method)(table).reading


def test_a_refit_is_a_linkage_with_those_labels_and_they_can_still_be_undone(linked):
    people, linkage = linked()
    labels = true_verdicts(linkage.doubtful().head(30), people.truth)
    before = linkage.set_cutoffs(upper=0.8).decide(labels).weights
    labelled = jlink.link(*people, id="id", labels=labels, upper=0.8)
    pd.testing.assert_frame_equal(linkage.refit().pairs, labelled.pairs)
    assert not linkage.weights.m.equals(before.m)
    assert len(labelled.verdicts) == 30
    linkage.undo()
    assert linkage.pairs.merge(labels[["left", "right"]]).probability.between(1e-6, 1 - 1e-6).mean() > 0.9


def test_splitting_and_joining_clusters(linked):
    _, linkage = linked(200, 3)
    rows = np.flatnonzero(linkage.entity == np.bincount(linkage.entity).argmax()).tolist()
    count = linkage.entity.max()
    linkage.judge(evidence.splitting(linkage, rows[:1]))
    assert evidence.clusters(linkage, (rows[0], rows[1])) == [rows[:1], rows[1:]]
    assert linkage.entity.max() == count + 1
    linkage.judge(evidence.joining(linkage, (rows[0], rows[1])))
    assert evidence.clusters(linkage, (rows[0], rows[1])) == [rows]
    with pytest.raises(JlinkError, match="nothing was split"):
        evidence.splitting(linkage, rows)


def test_one_non_match_splits_a_cluster_that_a_third_record_would_bridge():
    (table,) = jlink.datasets.people(200, 1, duplicates=0.3)
    copies = pd.concat([table.iloc[[0]].assign(id=name) for name in "xy"])
    linkage = jlink.link(pd.concat([table, copies]), id="id").decide(verdict("x", "y", False))
    entity = linkage.entities.set_index("id").entity
    assert entity["x"] != entity["y"]
    assert entity["A001"] in (entity["x"], entity["y"])
    assert (entity[linkage.links.left].to_numpy() == entity[linkage.links.right].to_numpy()).all()


@pytest.mark.parametrize("shape", [{"lists": 1, "duplicates": 0.5}, {"lists": 3}, {"duplicates": 0.3}])
def test_correct_verdicts_remove_errors_from_clusters(linked, shape):
    people, linkage = linked(300, **shape)
    before = errors(linkage, people.truth)
    for _ in range(15):
        linkage.decide(true_verdicts(linkage.doubtful().head(1), people.truth))
    assert errors(linkage, people.truth) < before


def test_the_offered_order_beats_random_pairs_on_weak_keys(shared, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(shared / "bench")])
    lists = pytest.importorskip("scenarios").weak_keys(0)
    truth = lists.truth.rename(columns={"rec_id": "id"})
    _, offered, at_random = errors_removed(jlink.link(lists.a, lists.b, id="rec_id"), truth)
    assert offered >= max(2 * at_random, 20)


def test_the_waterfall_ends_at_the_pairs_odds(linked):
    _, linkage = linked()
    for place in evidence.doubtful(linkage)[:20]:
        steps, chance = dict(evidence.waterfall(linkage, place)), linkage.fit.probability[place]
        assert sum(steps.values()) == pytest.approx(np.log2(chance / (1 - chance)), abs=0.1)
        assert not {"second pass", "posterior"} & set(steps)


def test_a_second_pass_links_leftovers_and_keeps_the_first_links():
    people = jlink.datasets.people(500, error=3)
    linkage = jlink.link(*people, id="id", on=["first_name", "surname", "sex", "town"], upper=0.9)
    first, before = linkage.links, errors(linkage, people.truth)
    linkage.second_pass(["birth_date", "street", "postcode", "sex"])
    assert len(linkage.links.merge(first[["left", "right"]])) == len(first)
    assert linkage.links.left.is_unique
    assert linkage.links.right.is_unique
    assert errors(linkage, people.truth) < 0.7 * before
    assert errors(linkage.refit(), people.truth) < 0.7 * before
    with pytest.raises(JlinkError, match="no column 'birthday'"):
        linkage.second_pass("birthday")
    with pytest.raises(JlinkError, match="weighed already"):
        linkage.second_pass(["surname", "street"])
    assert len(linkage.passes) == 1


def test_a_second_pass_on_the_address_does_not_link_housemates():
    people = jlink.datasets.people(500, error=2)
    linkage = jlink.link(*people, id="id", on=["first_name", "surname", "birth_date", "sex"])
    before = errors(linkage, people.truth)
    assert errors(linkage.second_pass(["street", "postcode"]), people.truth) <= before + 2
