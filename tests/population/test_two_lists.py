import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from population.designs import FEW_LISTS, summarise
from pytest import approx
from scipy import stats

from jlink import JlinkError, capture_recapture
from jlink.core.population.posterior import PRIORS, posterior
from jlink.core.population.two_lists import METHODS


def test_the_table_has_its_unseen_cell():
    assert capture_recapture(n1=25, n2=60, m=5).cells.to_numpy().tolist() == [[5, 20], [55, 220]]


@pytest.mark.parametrize("method", METHODS)
def test_no_overlap_gives_a_lower_bound(method):
    result = capture_recapture(n1=25, n2=60, m=0, method=method)
    assert 85 < result.interval[0] < result.interval[1] == np.inf
    assert "at least" in result.reading


@pytest.mark.parametrize(("method", "least"), [("likelihood", 0.93), ("exact", 0.95)])
def test_coverage_summed_over_every_overlap(method, least):
    intervals = np.array([capture_recapture(n1=25, n2=60, m=m, method=method).interval for m in range(26)])
    sizes = np.arange(100, 600)[:, None]
    covers = (intervals[:, 0] <= sizes) & (sizes <= intervals[:, 1])
    coverage = (covers * stats.hypergeom.pmf(range(26), sizes, 25, 60)).sum(axis=1)
    assert (coverage.min() if method == "exact" else coverage.mean()) >= least


@pytest.mark.parametrize(
    "name", ["3 strata of 500, 45 in common each", "5% missed and 2% false links, N = 1,000"]
)
def test_simulated_coverage(name):
    found = summarise([FEW_LISTS[name](np.random.default_rng(seed)) for seed in range(100)])
    assert found["coverage"] >= 0.9 and abs(found["error"]) < 0.03 and found["width"] < 0.35


def test_binned_posteriors_match_a_sum_over_every_size():
    overlaps, sizes = np.arange(380, 421), np.arange(6000, 16_000)
    chances = np.exp(stats.hypergeom.logpmf(overlaps[:, None], sizes, 2000, 2000)) / sizes**2
    mixed = (chances / chances.sum(axis=1, keepdims=True)).mean(axis=0)
    belief = posterior(2000, 2000, overlaps)
    assert belief.mean == approx(mixed @ sizes, rel=1e-6)
    assert belief.sd == approx(np.sqrt(mixed @ (sizes - belief.mean) ** 2), rel=1e-4)
    assert belief.interval(0.95) == approx(sizes[np.searchsorted(mixed.cumsum(), [0.025, 0.975])], abs=3)


def test_huge_lists_with_one_in_common_keep_their_digits():
    """The overlap is then Poisson, so the interval scales with n1 n2."""
    small, huge = (np.array(capture_recapture(n1=n, n2=n, m=1).interval) / n**2 for n in (10**5, 10**8))
    assert huge == approx(small, rel=1e-3)


def test_strata_from_counts_a_table_of_counts_and_histories_agree():
    counts = capture_recapture(
        n1={"north": 25, "south": 100}, n2={"south": 90, "north": 60}, m={"north": 5, "south": 30}
    )
    totals = pd.DataFrame({"area": ["north", "south"], "N1": [25, 100], "N2": [60, 90], "M": [5, 30]})
    histories = pd.DataFrame({"a": [1, 1, 0] * 2, "b": [1, 0, 1] * 2, "count": [5, 20, 55, 30, 70, 60]})
    histories["area"] = np.repeat(["north", "south"], 3)
    for other in (capture_recapture(totals), capture_recapture(histories, by="area")):
        pd.testing.assert_frame_equal(counts.table(), other.table())
    assert counts.estimate == approx(26 * 61 / 6 + 101 * 91 / 31 - 2)


def test_a_stratum_with_no_overlap_opens_the_total_and_is_named():
    result = capture_recapture(n1=[25, 9], n2=[60, 9], m=[5, 0])
    assert result.interval[1] == np.inf and "No upper end in: 2" in result.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"m": 26}, "exceeds the smaller list"),
        ({"m": 2.5}, "whole number"),
        ({"m": None}, "m is missing"),
        ({"m": [5, 26]}, "stratum '2'"),
        ({"m": 1, "prior": "flat"}, "no proper posterior"),
        ({"false_link_rate": 5}, "proportion"),
        ({"m": 25, "missed_link_rate": 0.9}, "imply an overlap"),
        ({"missed_link_rate": 0.1, "method": "exact"}, "cannot allow for link errors"),
        ({"model": "Mt"}, "does not apply"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(JlinkError, match=message):
        capture_recapture(**{"n1": 25, "n2": 60, "m": 5} | options)


COUNTS = st.integers(0, 4) | st.integers(0, 10**9)


@given(
    COUNTS,
    COUNTS,
    COUNTS,
    st.sampled_from(list(PRIORS)),
    st.sampled_from([None, 0.1]),
    st.sampled_from([None, 0.02]),
)
def test_any_counts_give_ordered_intervals_or_a_clear_error(only1, only2, m, prior, missed, false):
    try:
        result = capture_recapture(
            n1=only1 + m, n2=only2 + m, m=m, prior=prior, missed_link_rate=missed, false_link_rate=false
        )
    except JlinkError:
        return
    table = result.table()
    assert ((table.low <= table.estimate) & (table.estimate <= table.high) & (table.se >= 0)).all()
    assert result.unseen >= 0 and result.curve().notna().all(axis=None)
