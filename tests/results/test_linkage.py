"""Cutoffs, assignment, entities and merging, on graphs of pairs made at random."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jlink
from jlink import JlinkError, Linkage
from jlink.core.linkage.results.assignment import assign
from jlink.core.linkage.results.histogram import as_probability, as_weight, score_table, weight_histogram
from jlink.core.linkage.review import evidence
from jlink.core.linkage.verdicts.verdicts import WORDS, contradictions

SHAPES = {
    "two": {"lists": 2},
    "one": {"lists": 1, "duplicates": 0.5},
    "three": {"lists": 3},
    "repeats": {"lists": 2, "duplicates": 0.3},
}


@cache
def fitted(shape, method="em"):
    return jlink.link(*jlink.datasets.people(200, error=4, **SHAPES[shape]), id="id", method=method)


def fresh(shape, method="em"):
    made = fitted(shape, method)
    return Linkage(made.inputs, made.base_fit, made.left_out, made.options)


@st.composite
def linkages(draw):
    linkage = fresh(draw(st.sampled_from(list(SHAPES))))
    queue, words = evidence.pairs_at(linkage, evidence.doubtful(linkage)), st.sampled_from(WORDS)
    verdicts = draw(st.dictionaries(st.sampled_from(queue[:30]), words))
    clashing = contradictions(verdicts, linkage.fit, linkage.positions)
    linkage.judge({pair: word for pair, word in verdicts.items() if pair not in clashing})
    scale = draw(st.sampled_from(["probability", "weight"]))
    cutoff = (
        st.sampled_from([0, 0.01, 0.1, 0.3, 0.5, 0.9, 1]) if scale == "probability" else st.floats(-9, 40)
    )
    return linkage.set_cutoffs(*sorted([draw(cutoff), draw(cutoff)]), scale=scale)


@settings(max_examples=20)
@given(linkages())
def test_counts_agree_with_the_table_of_pairs(linkage):
    pairs, links, counts = linkage.pairs, linkage.links, linkage.counts
    assert counts[:3] == tuple((pairs.decision == word).sum() for word in ("link", "review", "non-link"))
    assert counts.false_links == pytest.approx((1 - links.probability).sum(), abs=1e-6)
    assert counts.missed_links == pytest.approx(linkage.expected_matches - links.probability.sum(), abs=1e-6)
    assert pairs.probability.between(0, 1).all()
    assert np.isfinite(pairs.weight).all()


@settings(max_examples=20)
@given(linkages())
def test_a_table_free_of_duplicates_gives_each_entity_one_record(linkage):
    entities, links = linkage.entities, linkage.links
    for source in np.flatnonzero(linkage.unique):
        assert entities[entities.source == source].entity.is_unique
        assert links[links.left_source == source].right.is_unique
        assert links[links.right_source == source].left.is_unique
    assert entities.entity.drop_duplicates().tolist() == list(range(entities.entity.nunique()))


@settings(max_examples=20)
@given(linkages())
def test_verdicts_hold_in_pairs_and_entities_at_any_cutoffs(linkage):
    verdicts = linkage.verdicts.dropna()
    entity = linkage.entities.set_index("id").entity
    together = entity[verdicts.left].to_numpy() == entity[verdicts.right].to_numpy()
    assert together.tolist() == verdicts.match.tolist()
    judged = linkage.pairs.merge(verdicts)
    assert judged.decision.tolist() == ["link" if match else "non-link" for match in judged.match]


@pytest.mark.parametrize("scale", ["probability", "weight"])
def test_the_histogram_holds_every_pair(scale):
    linkage = fresh("repeats").set_cutoffs(scale=scale)
    _, matches, others = weight_histogram(linkage.ranking(), linkage.even_weight)
    assert matches.sum() == pytest.approx(linkage.pairs.probability.sum())
    assert (matches + others).sum() == pytest.approx(len(linkage.pairs))


@given(st.floats(-20, 20), st.floats(-30, 30))
def test_a_place_on_the_axis_and_a_probability_stand_for_each_other(even, offset):
    assert as_weight(as_probability(even + offset, even), even) == pytest.approx(even + offset, abs=0.02)


@given(st.integers(0, 10_000))
def test_the_assignment_is_the_best_there_is(seed):
    rng, fit = np.random.default_rng(seed), fitted("two").fit
    left, right = np.divmod(np.sort(rng.choice(16, 8, replace=False)).astype(np.int32), 4)
    graph = replace(fit, pairs=replace(fit.pairs[:8], left=left, right=right + 200)).graph
    chance = rng.uniform(0.01, 0.25, 8)
    chosen, tied = assign(graph, chance)
    matchings = (list(some) for size in range(5) for some in combinations(range(8), size))
    best = max(chance[m].sum() for m in matchings if len({*left[m]}) == len({*right[m]}) == len(m))
    assert not tied.any()
    assert chance[chosen].sum() == pytest.approx(best, abs=1e-4)


def test_equal_rivals_go_to_review_at_any_cutoff():
    a, b = jlink.datasets.people(200, error=0)
    sure = jlink.link(a, b, id="id").links.iloc[0]
    twin = b[b.id == sure.right].assign(id="twin")
    linkage = jlink.link(a, pd.concat([b, twin]), id="id", unique=True)
    for cutoffs in ({}, {"upper": 0.2}, {"scale": "weight"}):
        pairs = linkage.set_cutoffs(**cutoffs).pairs
        assert (
            pairs[(pairs.left == sure.left) & (pairs.probability > 0.1)].decision.tolist() == ["review"] * 2
        )


@pytest.mark.parametrize("scale", ["probability", "weight"])
@pytest.mark.parametrize("rate", [0.001, 0.01, 0.03])
def test_a_target_rate_is_met_and_only_just(scale, rate):
    linkage = fresh("two").set_cutoffs(false_rate=rate, missed_rate=0.05, scale=scale)
    counts, pairs = linkage.counts, linkage.pairs
    assert counts.false_links <= rate * counts.links
    assert pairs[pairs.decision != "non-link"].probability.sum() >= 0.95 * linkage.expected_matches
    looser = linkage.set_cutoffs(upper=linkage.cutoffs.upper - 1e-9).counts
    assert looser.false_links > rate * looser.links


@pytest.mark.parametrize(
    ("cutoffs", "message"),
    [
        ({"upper": 3}, "no probability"),
        ({"lower": 0.9, "upper": 0.2}, "swap them"),
        ({"upper": "high"}, "must be a number"),
        ({"upper": "high", "missed_rate": 0.1}, "must be a number"),
        ({"upper": 0.9, "false_rate": 0.1}, "give one"),
        ({"false_rate": 5}, "between 0 and 1"),
        ({"scale": "wieght"}, "did you mean 'weight'"),
    ],
)
def test_bad_cutoffs_are_refused_and_change_nothing(cutoffs, message):
    linkage = fresh("two")
    with pytest.raises(JlinkError, match=message):
        linkage.set_cutoffs(**cutoffs)
    assert (linkage.cutoffs.lower, linkage.cutoffs.upper) == (0.1, 0.5)


def test_the_table_of_scores_foretells_the_counts():
    linkage = fresh("two", "rules").set_cutoffs(scale="weight")
    for score, row in score_table(linkage.ranking()).iterrows():
        counts = linkage.set_cutoffs(score - 0.5, score - 0.5).counts
        assert (row.links, row["expected false"]) == pytest.approx((len(linkage.links), counts.false_links))


@pytest.mark.parametrize("shape", ["two", "repeats"])
@pytest.mark.parametrize("how", ["inner", "left", "right", "outer"])
def test_merging_is_what_pandas_would_make_of_the_links(shape, how):
    linkage = fresh(shape)
    a, b = linkage.inputs.tables
    expected = linkage.links[["left", "right", "probability"]]
    for side, table in (("left", a[["id", "age"]]), ("right", b[["id", "income"]])):
        kept = "outer" if how in (side, "outer") else "left"
        expected = expected.merge(table.rename(columns={"id": side}), how=kept, on=side)
    merged = linkage.merged(how).rename(columns={"id_left": "left", "id_right": "right"})
    found, expected = (t.sort_values(["left", "right"], ignore_index=True) for t in (merged, expected))
    for name in ("probability", "age", "income"):
        np.testing.assert_array_equal(found[name].astype(float), expected[name].astype(float))
    if how != "inner":
        assert merged.linked.equals(merged.probability.notna())
    assert set(linkage.unlinked(1).id) == set(b.id) - set(linkage.links.right)


def test_merging_keeps_long_numbers_and_columns_named_like_ours():
    a, b = jlink.datasets.people(100)
    a, b = a.assign(probability="mine"), b.assign(account=2**62 + 7 * np.arange(100), linked="too")
    merged = jlink.link(a, b, id="id").merged("left")
    assert set(merged.account.dropna()) <= set(b.account)
    assert set(merged.probability) == {"mine"}
    assert {"probability_", "linked_"} <= set(merged.columns)


@pytest.mark.parametrize("shape", list(SHAPES))
def test_one_row_for_each_entity_takes_a_commonest_value(shape):
    linkage = fresh(shape)
    merged, records = linkage.merged("entity"), pd.concat(linkage.inputs.tables, ignore_index=True)
    assert merged.records.sum() == len(records)
    for entity, towns in records.town.groupby(linkage.entities.entity):
        assert merged.town[entity] in towns.mode().tolist()
    assert (linkage.histories.sum(axis=1) <= merged.records).all()


def test_a_missed_rate_below_what_blocking_lost_is_refused():
    linkage = jlink.link(*jlink.datasets.people(300, seed=1), id="id", block="surname")
    with pytest.raises(JlinkError, match="out of reach"):
        linkage.set_cutoffs(missed_rate=0.01)
