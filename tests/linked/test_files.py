"""Corrections for a table that someone else linked."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from support.strategies import tables, tidy_tables

import jlink
from jlink import JlinkError

KNOWN = {"correct": "p_correct", "by": "block"}


@pytest.fixture
def linked():
    return jlink.datasets.table("linked_ele")


@pytest.mark.parametrize(
    ("method", "coefficients", "errors"),
    [  # from R's postlink
        ("lahiri-larsen", [1.0098308345892, 2.00215597968205], [0.0811011135557533, 0.107178496880533]),
        ("chambers-ratio", [1.00996761902674, 1.98352895686739], [0.0809552061011281, 0.116562560036478]),
        ("auto", [1.00066630688322, 2.01788915888508], [0.073749411276005, 0.0888419101051629]),
    ],
)
def test_known_error_rates_agree_with_r(linked, method, coefficients, errors):
    fit = jlink.regress("y ~ x", linked, method=method, **KNOWN)
    assert list(fit.params) == approx(coefficients, rel=1e-6)
    assert list(fit.bse) == approx(errors, rel=0.01)
    assert list(fit.naive.params) == approx([1.01199872448282, 1.7069372016133])


def test_the_mixture_agrees_with_r(linked):
    fit = jlink.regress("y ~ x", linked, method="mixture")
    assert list(fit.params) == approx([1.0307763452052, 2.07093685934436], rel=1e-6)
    assert list(fit.bse) == approx([0.068950541561617, 0.0737848611845452], rel=1e-4)
    assert fit.correct == approx(0.835432460247018, rel=1e-6)
    wrong = fit.diagnostics().probability < 0.1
    assert wrong.sum() > 10 and (linked.y != linked.y_true)[wrong].mean() > 0.9


def test_links_that_are_all_right_need_no_correction(linked):
    plain = jlink.regress("y_true ~ x", linked)
    assert list(jlink.regress("y_true ~ x", linked, correct=1).params) == approx(list(plain.params))
    assert list(jlink.regress("y_true ~ x", linked, method="mixture").params) == approx(
        list(plain.params), abs=0.02
    )


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_intervals_cover_when_the_rate_comes_from_an_audit(family):
    covered = {"audited": [], "naive": []}
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=2000)
        y = x + rng.normal(size=2000) if family == "gaussian" else 1.0 * (rng.random(2000) < expit(x))
        wrong = np.flatnonzero(rng.random(2000) < 0.2)
        y[wrong] = y[np.roll(wrong, 1)]
        table, rate = pd.DataFrame({"x": x, "y": y}), rng.binomial(100, 0.8) / 100
        fit = jlink.regress("y ~ x", table, family, correct=rate, audited=100)
        for name, each in (("audited", fit), ("naive", fit.using("naive"))):
            low, high = each.conf_int().loc["x"]
            covered[name].append(low < 1 < high)
    assert np.mean(covered["audited"]) >= 0.88 and np.mean(covered["naive"]) < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "chambers"}, "need `correct`"),
        ({"method": "joint"}, "method for a table"),
        ({"correct": 92}, "at most 1"),
        ({"correct": "p_corect"}, "p_correct"),
        ({"correct": 0.9, "by": "x"}, "single row"),
        ({"correct": 0.9, "audited": 0}, "`audited`"),
        ({"correct": 0.9, "cluster": "block"}, "own errors"),
        ({"correct": 0.9, "exclude": [1]}, "exclude"),
    ],
)
def test_bad_options_are_named(linked, options, message):
    with pytest.raises(JlinkError, match=message):
        jlink.regress("y ~ x", linked, **options)


@settings(max_examples=60)
@given(
    tables(columns=["x", "y"]) | tidy_tables(["x", "y"]),
    st.sampled_from(["gaussian", "binomial", "poisson"]),
    st.sampled_from([{"method": "mixture"}, {"correct": 0.8}, {"correct": 0.5, "by": "x"}, {"correct": "x"}]),
)
def test_any_table_gives_numbers_or_a_message(table, family, options):
    try:
        fit = jlink.regress("y ~ x", table, family, **options)
    except JlinkError:
        assert not (
            table.attrs.get("tidy")
            and family == "gaussian"
            and options in ({"method": "mixture"}, {"correct": 0.8})
        )
        return
    assert np.isfinite(fit.table()[["estimate", "se"]]).all(axis=None) and fit.reading in repr(fit)
