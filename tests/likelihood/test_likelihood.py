import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from support.strategies import tables, tidy_tables

import jlink
from jlink import JlinkError, likelihood
from jlink.core.likelihood.calculus import interpolated

DROP = stats.chi2.ppf(0.95, 1) / 2


def test_poisson_from_values_and_from_totals():
    counts = [2, 0, 5, 3]
    result = likelihood("poisson", counts)
    assert result.interval == likelihood("poisson", events=10, n=4).interval
    for end in result.interval:
        assert (stats.poisson.logpmf(counts, 2.5) - stats.poisson.logpmf(counts, end)).sum() == approx(DROP)
    assert likelihood("poisson", events=0, n=2.5).interval == approx((0, DROP / 2.5))


@pytest.mark.parametrize("unit", [1e-4, 1, 1e5])
def test_a_written_normal_likelihood_matches_the_closed_form_in_any_unit(unit):
    values = np.random.default_rng(0).normal(50, 3, 12) * unit
    written = likelihood(
        lambda mean, sd, y: -np.log(sd * np.sqrt(2 * np.pi)) - ((y - mean) / sd) ** 2 / 2, values
    )
    known = likelihood("normal", values)
    pd.testing.assert_frame_equal(written.table(), known.table(), rtol=1e-6)
    assert known.interval[1] == approx(values.mean() + values.std() * np.sqrt(np.expm1(2 * DROP / 12)))


def test_with_a_known_scale_the_normal_likelihood_is_its_own_quadratic():
    row = likelihood("normal", [1, 2, 6], scale=2).table().iloc[0]
    assert (row.low, row.high) == approx((row.wald_low, row.wald_high))


def test_cauchy_with_a_free_scale_matches_scipy():
    values = stats.cauchy.rvs(100, 20, 50, random_state=1)
    estimates = likelihood("cauchy", values, scale="free").table().estimate
    assert list(estimates) == approx(stats.cauchy.fit(values), rel=1e-4)


def test_tied_maxima_are_all_named():
    result = likelihood("cauchy", [-5, 5])
    assert list(result.turning_points().query("kind == 'maximum'").value) == approx([-(24**0.5), 24**0.5])
    assert "-4.899 and 4.899 (a tie)" in result.reading


@given(st.lists(st.floats(-40, 40), min_size=1, max_size=6))
def test_the_cauchy_set_is_what_a_fine_grid_finds(values):
    grid = np.linspace(-60, 60, 4001)
    heights = -np.log(np.pi * (1 + (grid[:, None] - values) ** 2)).sum(axis=1)
    result = likelihood("cauchy", values, scale=1)
    top = result.table().loglik.iloc[0]
    inside = sum((low <= grid) & (grid <= high) for low, high in result.intervals().to_numpy())
    assert top >= heights.max() - 1e-9
    assert (inside == (heights > top - DROP))[abs(heights - top + DROP) > 1e-6].all()


def test_a_maximum_at_an_edge_has_an_interval_but_no_information():
    result = likelihood(lambda top: -5 * math.log(top) if top >= 7 else -math.inf)
    assert result.interval == approx((7, 7 * math.exp(DROP / 5)))
    assert np.isnan(result.information) and "edge" in result.notes[0]


def test_a_likelihood_that_levels_off_has_an_open_interval():
    result = likelihood(lambda x: np.log(0.5 + 0.5 * np.exp(-(x**2))) if x > 0 else -(x**2) / 2)
    assert result.interval == approx((-1.959964, np.inf))
    assert np.isfinite(result.curve().index).all()


def test_a_flat_top_is_named():
    assert "equally great from 2 to 7" in likelihood(lambda middle, y: -abs(y - middle), [1, 2, 7, 9]).reading


def test_two_peaks_in_two_parameters():
    result = likelihood(lambda a, b: np.logaddexp(-2 * (a - 2) ** 2, -1 - 2 * (a + 2) ** 2) - (b - a) ** 2)
    assert list(result.turning_points().loc["a"].value)[::2] == approx([-2, 2], abs=1e-5)
    assert len(result.intervals().loc["a"]) == result.contour("a", "b").index.nunique() == 2


def test_parameters_as_a_vector():
    result = likelihood(lambda b: -((b - [1, 2, 3]) ** 2).sum() / 2, start=[0, 0, 0])
    assert list(result.table().high) == approx(np.array([1, 2, 3]) + 1.959964)


def test_contours_lie_at_the_chi_squared_drop():
    fit = jlink.regress("standard ~ purity", jlink.datasets.table("purity"), family="binomial")
    points = likelihood(fit).contour("Intercept", "purity").to_numpy()
    drops = [fit.loglike(fit.params) - fit.loglike(point) for point in points]
    assert len(points) > 50 and drops == approx([-np.log(0.05)] * len(points), rel=0.01)
    assert points[0] == approx(points[-1])


def test_profiles_of_a_linear_regression_have_their_closed_form():
    table = jlink.datasets.table("blood_fat")
    fit = jlink.regress(f"{table.columns[-1]} ~ age + weight", table)
    reach = fit.bse * np.sqrt((len(table) - 3) * np.expm1(2 * DROP / len(table)))
    assert list(likelihood(fit).table().high) == approx(list(fit.params + reach), rel=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_wide_regression_is_profiled_with_less_effort_but_as_well(family):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 7)), columns=list("abcdefg"))
    table["y"] = (rng.logistic(size=150) < table.a + table.b) * 1
    fit = jlink.regress("y ~ a + b + c + d + e + f + g", table, family=family)
    row = likelihood(fit).table(parameter="a").loc["a"]
    if family == "binomial":
        assert [row.se, row.low, row.high] == approx([fit.bse["a"], *fit.conf_int().loc["a"]], rel=1e-4)
    else:
        assert row.se == approx(fit.bse["a"] * np.sqrt(142 / 150))


def test_a_large_regression_is_profiled_from_a_few_refits(monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.exponential(size=(20_000, 2)), columns=["a", "b"])
    table["y"] = (rng.logistic(size=20_000) < table.a - 5) * 1
    fit, calls = jlink.regress("y ~ a + b", table, family="binomial"), []
    monkeypatch.setattr(fit, "loglike", lambda at, exact=fit.loglike: calls.append(at) or exact(at))
    result = likelihood(fit)
    for level in (0.5, 0.95, 0.999):
        others = [
            jlink.regress(f"y ~ b + offset({end:.12f} * a)", table, family="binomial")
            for end in result.table(level, "a").loc["a", ["low", "high"]]
        ]
        drops = [fit.llf - other.llf for other in others]
        assert drops == approx([stats.chi2.ppf(level, 1) / 2] * 2, rel=2e-4)
    assert len(result.curve()) > 20 and len(calls) < 150


def test_a_function_that_no_polynomial_follows_is_not_interpolated():
    def two_peaks(at):
        return float(np.logaddexp(-(at**2) / 2, -1 - 8 * (at - 4) ** 2))

    quick = interpolated(two_peaks, 0.0, 1.0)
    assert [quick(at) for at in (-1, 3.9, 7)] == [two_peaks(at) for at in (-1, 3.9, 7)]


def test_samples_from_a_table_count_their_missing_values():
    table = pd.DataFrame({"ill": [1, 0, None, 1, 1, 0], "ward": list("aaabbb")})
    result = likelihood("bernoulli", table, by="ward")
    assert result.table().estimate.to_dict() == approx({("a", "p"): 1 / 2, ("b", "p"): 2 / 3})
    assert result.dropped == 1


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("cauchi", {"data": [1]}, "did you mean 'cauchy'"),
        ("binomial", {"successes": 11, "n": 10}, "exceeds"),
        ("binomial", {"successes": 1}, "n is missing"),
        ("binomial", {"successes": [1, 2], "n": [5, 6, 7]}, "same length"),
        ("bernoulli", {"data": [0, 2]}, "0 or 1"),
        ("bernoulli", {"data": [0, 1], "n": 4}, "n does not apply"),
        ("poisson", {"data": [1.5]}, "counts"),
        ("normal", {"data": [0.1] * 3}, "all the same"),
        ("normal", {"data": [1, "two"]}, "'two'"),
        ("normal", {"data": [1, 2], "level": 95}, "such as 0.95"),
        ("cauchy", {"data": [1, 1, 2], "scale": "free"}, "fewer than half"),
        ("cauchy", {"data": range(0, 9000, 100)}, "rules out the default of 1"),
        (lambda x: None, {}, "returned None"),
        (lambda x: x, {}, "no maximum"),
        (lambda x: -np.logaddexp(0, -x), {}, "no maximum"),
        (lambda x: math.log(-1), {}, "function raised"),
        (lambda a, b: -((a + b) ** 2), {}, "no smooth peak"),
        (lambda a, b: a, {"start": [1]}, "each of: a, b"),
    ],
)
def test_bad_input_is_named(model, options, message):
    with pytest.raises(JlinkError, match=message):
        likelihood(model, **options)


@pytest.mark.parametrize(
    ("model", "scale"),
    [("bernoulli", None), ("poisson", None), ("normal", None), ("cauchy", 1), ("cauchy", "free")],
)
@given(tables(columns=["x", "y"]) | tidy_tables(["x", "y"]), st.sampled_from([None, "y"]))
def test_any_table_gives_a_result_or_a_clear_error(model, scale, table, by):
    try:
        result = likelihood(model, table, column="x", by=by, scale=scale)
    except JlinkError:
        assert not (table.attrs.get("tidy") and by is None and model in ("normal", "cauchy"))
        return
    figures = result.table()
    assert ((figures.low <= figures.estimate) & (figures.estimate <= figures.high)).all()
    assert figures.se.notna().all() or "no Wald interval" in repr(result)


def test_bernoulli_takes_yes_and_no():
    answers, expected = ["Yes", " no", None, "yes", ""], likelihood("bernoulli", [1, 0, 1]).table()
    for data in (answers, pd.DataFrame({"a": answers}), pd.Series(answers, dtype="category")):
        assert np.array_equal(likelihood("bernoulli", data).table(), expected)
    with pytest.raises(JlinkError, match="'maybe'"):
        likelihood("bernoulli", ["yes", "maybe"])
