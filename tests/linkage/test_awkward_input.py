"""Small, odd and oversized input gives a valid result or a clear error."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scoring import link_set
from support.strategies import tables

import jlink
from jlink import JlinkError
from jlink.datasets import people

FOUR = pd.DataFrame(
    {
        "name": ["Mario", "Remo", "Luca", "Rosa"],
        "surname": ["Rossi", "Neri", "Monti", "Verdi"],
        "born": ["1935-02-11", "1971-07-30", "1955-12-01", "1962-04-19"],
    }
)


def attempt(*given_tables, **options):
    try:
        return jlink.link(*given_tables, **options)
    except JlinkError:
        return None


@settings(max_examples=120)
@given(st.lists(tables(columns=["x", "name", "Birth date"]) | tables(), min_size=1, max_size=3))
def test_any_tables_give_a_valid_result_or_a_clear_error(frames):
    copies = [frame.copy() for frame in frames]
    if (linkage := attempt(*frames)) is not None:
        pairs = linkage.pairs
        assert pairs["probability"].between(0, 1).all()
        assert np.isfinite([*pairs["weight"], *linkage.weights["weight"], linkage.expected_matches]).all()
        assert not pairs.duplicated(["left", "right", "left_source", "right_source"]).any()
        assert len(linkage.entities) == sum(map(len, frames))
        assert len(linkage.merged("entity")) == linkage.entities["entity"].nunique()
        assert repr(linkage)
    for frame, copy in zip(frames, copies, strict=True):
        pd.testing.assert_frame_equal(frame, copy)


@settings(max_examples=60)
@given(tables(columns=["x", "y", "name"], min_rows=2), st.randoms(use_true_random=False))
def test_order_of_rows_columns_and_tables_does_not_change_the_links(table, random):
    a = table.reset_index(drop=True)
    b = a.iloc[[random.randrange(len(a)) for _ in range(random.randint(1, len(a)))]].reset_index(drop=True)
    first = attempt(a, b)
    second = attempt(
        *(frame.sample(frac=1, random_state=random.randrange(99)).iloc[:, ::-1] for frame in (b, a))
    )
    assert (first is None) == (second is None)
    if first is not None:
        assert {pair[::-1] for pair in link_set(second)} == link_set(first)


@pytest.mark.parametrize("rows", [1, 2, 4])
def test_tiny_tables_link_by_the_prior_and_say_so(rows):
    linkage = jlink.link(FOUR.head(rows), FOUR.head(rows).replace("Rossi", "Rosi"))
    assert link_set(linkage) == {(row, row) for row in range(rows)}
    assert linkage.prior_driven
    assert linkage.expected_matches <= rows * 1.01


def test_one_column_is_marked_as_not_identified():
    a, b = people(300, seed=1)
    linkage = jlink.link(a, b, on="surname")
    assert linkage.prior_driven
    assert "one field" in repr(linkage)


def test_equal_rivals_share_the_probability_and_go_to_review():
    pairs = jlink.link(FOUR, pd.concat([FOUR, FOUR.head(1)], ignore_index=True), unique=True).pairs
    tied = pairs[(pairs["left"] == 0) & pairs["right"].isin([0, 4])]
    assert tied["probability"].tolist() == pytest.approx([0.5, 0.5], abs=0.01)
    assert tied["decision"].tolist() == ["review", "review"]


def test_a_repeated_index_goes_by_position():
    assert link_set(jlink.link(FOUR.set_axis([7, 7, 8, 8]), FOUR.set_axis(list("wxyz")))) == set(
        enumerate("wxyz")
    )


def test_any_column_name_works():
    odd = FOUR.set_axis(["probability", "source_dataset", "a+b, c=d"], axis=1)
    linkage = jlink.link(odd, odd, on=list(odd.columns), block=[["a+b, c=d"]])
    assert len(linkage.links) == 4
    assert linkage.merged()["probability_left"].tolist() == FOUR["name"].tolist()


def test_missing_values_carry_no_weight():
    linkage = jlink.link(FOUR, FOUR.assign(born=[None, *FOUR["born"][1:]]))
    pair = linkage.fit.pairs[linkage.rows(slice(None))[1] == 4]
    born = linkage.fields.index.get_loc("born")
    assert len(pair) and (linkage.fit.model.ratios(pair, [born]) == 1).all()


def test_a_rare_name_weighs_more_than_a_common_one():
    a, b = people(3_000, error=0, seed=2)
    links = jlink.link(a, b, id="id", on=["surname", "birth_date", "sex"]).links.set_index("left")
    count = a["surname"].map(a["surname"].value_counts()).set_axis(a["id"])[links.index]
    assert links["weight"][count == 1].mean() > links["weight"][count >= count.quantile(0.95)].mean() + 3


def test_impossible_dates_are_compared_by_their_digits():
    linkage = jlink.link(FOUR, FOUR.replace("1935-02-11", "1935-82-11"))
    assert linkage.weights.loc[("born", "one digit slipped"), "matches"] == pytest.approx(1, abs=0.05)


def test_dates_that_could_be_either_order_follow_the_other_table():
    iso = FOUR.assign(born=["1935-02-11", "1971-07-03", "1955-12-01", "1962-04-09"])
    for spelling in ("%d/%m/%Y", "%m/%d/%Y"):
        linkage = jlink.link(iso, iso.assign(born=pd.to_datetime(iso["born"]).dt.strftime(spelling)))
        assert linkage.weights.loc[("born", "equal"), "matches"] == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([FOUR, pd.DataFrame({"town": ["Rome", "Oslo"]})], "a has no column in common"),
        ([FOUR, FOUR.head(0)], "b is empty"),
        ([FOUR[["name"]].assign(name=None)] * 2, "no column can tell the records apart"),
        ([FOUR] * 27, "the limit is 26"),
        ([pd.DataFrame(np.random.default_rng(0).random((5, 201)))], "the limit is 200"),
        ([FOUR.assign(name=["x" * 500_000, "a", "b", "c"])], "column 'name' of a has a cell of over"),
    ],
)
def test_what_cannot_be_linked_is_refused(frames, message):
    with pytest.raises(JlinkError, match=message):
        jlink.link(*frames)


def test_a_rule_that_makes_too_many_pairs_is_refused_before_they_are_made():
    with pytest.raises(JlinkError, match=r"blocking on sex would make about .* add a key"):
        jlink.link(*people(40_000, seed=3), id="id", block="sex")


def test_an_interrupt_leaves_linking_usable():
    a, b = people(600, seed=4)

    def interrupted(first, second):
        raise KeyboardInterrupt

    before = jlink.link(a, b, id="id")
    with pytest.raises(KeyboardInterrupt):
        jlink.link(a, b, id="id", compare={"town": interrupted})
    assert link_set(jlink.link(a, b, id="id")) == link_set(before)


@pytest.mark.parametrize(
    ("free", "options", "message"),
    [
        (1e5, {}, "linking 4,000 records on 7 columns would take"),
        (5e7, {"block": "all"}, "the pairs of these rules would take"),
        (5e7, {"budget": 1e7}, "a budget of 10,000,000 pairs would take"),
    ],
)
def test_work_that_would_not_fit_in_memory_is_refused(monkeypatch, free, options, message):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=free))
    with pytest.raises(JlinkError, match=message):
        jlink.link(*people(2_000), id="id", **options)


def test_the_memory_limit_of_a_container_counts(monkeypatch):
    lists = jlink.datasets.people(50)
    monkeypatch.setattr("jlink.core.memory.memory_left", lambda: [0])
    with pytest.raises(JlinkError, match="0 GB are free"):
        jlink.link(*lists, id="id")
