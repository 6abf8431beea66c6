"""Errors under unequal variance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from jlink import impute, regress


def fanned(seed, rows=100, fan=1.0):
    x, z, e = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"x": x, "z": z, "y": 0.5 * x + e * (0.5 + fan * abs(x))})


def test_default_intervals_cover_a_slope():
    fits = [regress("y ~ x", fanned(seed)) for seed in range(200)]
    assert np.mean([low < 0.5 < high for low, high in (fit.conf_int().loc["x"] for fit in fits)]) > 0.91
    assert "so the errors are robust" in repr(fits[0])
    assert_allclose(fits[0].table(), regress("y ~ x", fanned(0), errors="robust").table())


def test_equal_variance_mostly_keeps_classical_errors():
    assert np.mean([regress("y ~ x", fanned(seed, fan=0)).errors == "classical" for seed in range(100)]) > 0.9


def test_a_trend_that_spares_the_coefficients_still_widens_the_band():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 2000)
    fit = regress("y ~ x", pd.DataFrame({"x": x, "y": rng.normal(size=2000) * np.sqrt(1 + 0.9 * x)}))
    left, right = fit.prediction({"x": [-0.6, 0.6]}).se
    assert right > 1.4 * left


def test_a_small_group_has_its_own_degrees_of_freedom():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": ["few"] * 4 + ["many"] * 60, "y": rng.normal(size=64)})
    fit = regress("y ~ 0 + g", table, errors="robust")
    assert_allclose(fit.df, [3, 59])
    at = regress("y ~ g", table, errors="robust").prediction({"g": ["few", "many"]})
    assert_allclose(at.high - at["mean"], stats.t.ppf(0.975, [3, 59]) * at.se)
    assert regress("y ~ g", table, errors="HC3").df == 62


def test_tests_agree_with_the_intervals():
    fit = regress("y ~ x + z", fanned(1))
    assert fit.errors == "robust"
    assert_allclose(fit.tests().p, fit.pvalues[1:])
    assert fit.compare(fit.refit(drop="z")).p.iloc[1] == pytest.approx(fit.pvalues["z"])
    assert fit.conf_int(alpha=fit.pvalues["x"]).loc["x", 0] == pytest.approx(0, abs=1e-8)


def test_too_few_rows_keep_classical_errors_and_say_so():
    x = np.array([1, 1, 2, 2, 3, 3, 4, 4, 20, 20])
    fit = regress("y ~ x", pd.DataFrame({"x": x, "y": x * np.resize([1, -1], 10)}))
    assert fit.errors == "classical"
    assert "may be too narrow" in repr(fit)


def test_a_direct_curve_covers_when_errors_grow_with_it():
    x, covered = np.linspace(0, 5, 80), []
    for seed in range(100):
        y = np.exp(0.6 * x) * (1 + 0.2 * np.random.default_rng(seed).normal(size=80))
        curve = regress("y ~ x", pd.DataFrame({"x": x, "y": y}), curve="exponential", method="direct")
        covered.append(curve.conf_int().loc["b", 0] < 0.6 < curve.conf_int().loc["b", 1])
    assert np.mean(covered) > 0.88
    assert "so the errors are robust" in repr(curve)


def test_pooled_fits_share_one_kind_of_errors():
    kinds = set()
    for seed in range(8):
        table = fanned(seed, fan=0.15)
        filled = impute(table.assign(y=table.y.mask(table.index % 3 == 0)), m=6)
        fit = regress("y ~ x + z", filled)
        assert_allclose(fit.table(), regress("y ~ x + z", filled, errors=fit.errors).table())
        assert ("so the errors are robust" in repr(fit)) == (fit.errors == "robust")
        origin = fit.prediction({"x": 0, "z": 0})
        assert_allclose(origin[["low", "high"]].iloc[0], fit.conf_int().loc["Intercept"])
        kinds.add(fit.errors)
    assert kinds == {"classical", "robust"}


def test_prediction_intervals_follow_the_spread():
    fit, new = regress("y ~ x", fanned(0, 1000)), fanned(1, 20_000)
    at = fit.prediction(new)
    inside = (at.prediction_low < new.y) & (new.y < at.prediction_high)
    assert_allclose(inside.groupby(pd.cut(abs(new.x), [0, 0.5, 1.5, 9])).mean(), 0.95, atol=0.025)
