from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from population.designs import MANY_LISTS, summarise
from pytest import approx
from support.strategies import tables

from jlink import JlinkError, capture_recapture
from jlink.core.population import search

COUNTS = [120, 90, 30, 150, 45, 35, 12]


def three(counts=COUNTS):
    return pd.DataFrame(
        {"A": [1, 0, 1, 0, 1, 0, 1], "B": [0, 1, 1, 0, 0, 1, 1], "C": [0, 0, 0, 1, 1, 1, 1], "count": counts}
    )


def people():
    return three().loc[np.repeat(range(7), COUNTS), ["A", "B", "C"]].reset_index(drop=True)


@pytest.mark.parametrize(
    "table",
    [
        people(),
        people().astype(bool),
        people().map({0: "No", 1: " yes"}.get),
        people().map({0: None, 1: "x"}.get),
        people().reset_index(names="person"),
        people().assign(name=lambda frame: "p" + frame.index.astype(str)),
        three().rename(columns={"count": "Count"}),
        pd.concat([three(), pd.DataFrame([{"A": 0, "B": 0, "C": 0}, {}])]),
    ],
)
def test_histories_as_people_write_them(table):
    pd.testing.assert_frame_equal(capture_recapture(table).cells, three())


def test_choosing_two_of_the_lists():
    result = capture_recapture(three(), lists=["A", "B"])
    assert (result.n1, result.n2, result.m) == (207, 167, 42)


def test_all_pairs_of_three_lists_have_a_closed_form():
    result = capture_recapture(three(), interactions=["A:B", "A:C", ("B", "C")])
    assert result.unseen == approx(120 * 90 * 150 * 12 / (30 * 45 * 35))


def test_the_interval_is_where_the_curve_crosses_its_cutoff_and_holds_the_best_models():
    result = capture_recapture(three())
    assert list(result.curve(at=result.interval).relative) == approx([np.exp(-3.841459 / 2)] * 2, rel=1e-5)
    best = result.table().iloc[0]
    assert result.interval[0] <= best.low and best.high <= result.interval[1]
    assert search.weights(result.fits).sum() == approx(1)


def test_lists_that_never_overlap_give_a_lower_bound():
    result = capture_recapture(three([50, 40, 0, 30, 0, 0, 0]))
    assert result.estimate == result.interval[1] == np.inf and 500 < result.interval[0] < 5000


def test_an_interaction_that_uses_up_the_only_overlap_has_no_estimate():
    result = capture_recapture(three([50, 40, 9, 30, 0, 0, 0]), model="Mt + A:B")
    assert result.estimate == np.inf and "without a proper estimate" in repr(result)


def test_strata_of_three_lists_add_up():
    both = pd.concat([three().assign(year=1), three().assign(year=2)])
    assert capture_recapture(both, by="year").estimate == approx(2 * capture_recapture(three()).estimate)


@pytest.mark.parametrize("name", ["3 lists, two weak interactions", "3 lists, heterogeneous people"])
def test_simulated_coverage(name):
    found = summarise([MANY_LISTS[name](np.random.default_rng(seed)) for seed in range(40)])
    assert found["coverage"] >= 0.85 and found["width"] < 0.8


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (three().rename(columns={"count": "Freq"}), {}, "column 'Freq'.*count="),
        (three().assign(A=[1, None, 1, 0, 1, 0, 1]), {}, "'A' has blanks"),
        (three().assign(C=0), {}, "150 on none of the lists"),
        (three().assign(D=0), {}, "nobody is on list 'D'"),
        (three([1, 2, 3, 4, 5, 6, -7]), {}, "whole numbers"),
        (three(), {"model": "Mt + A:B:C"}, "never all"),
        (three(), {"model": "Mth + A:B + A:C + B:C"}, "too many terms"),
        (three(), {"interactions": ["A:D"]}, "no list 'D'"),
        (three().assign(area=[*["Town"] * 6, "town "]), {"by": "area"}, "both 'Town' and 'town '"),
        (three(), {"prior": "flat"}, "does not apply"),
        (pd.DataFrame(np.eye(13, dtype=int)), {}, "2 to 12 lists"),
        (pd.DataFrame({"n1": [9, 20, 29], "n2": [9, 30, 39], "m": [3, 5, 8]}), {}, "sum of the other strata"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(JlinkError, match=message):
        capture_recapture(table, **options)


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from([0, 0, 1, 2, 7, 60, 100_000]), min_size=15, max_size=15), st.sampled_from([3, 4])
)
def test_any_sparse_counts_give_a_result(counts, lists):
    member = (np.arange(1, 2**lists)[:, None] >> np.arange(lists)) & 1
    table = pd.DataFrame(member).assign(count=counts[: len(member)])
    assume((table["count"] @ member).all())
    result = capture_recapture(table, lists=range(lists))
    assert result.seen <= result.interval[0] <= result.estimate <= result.interval[1]
    assert result.table().notna().all(axis=None)


@settings(max_examples=20)
@given(tables())
def test_other_tables_raise_no_error_but_our_own(table):
    with suppress(JlinkError):
        assert capture_recapture(table).estimate >= 0
