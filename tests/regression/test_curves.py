import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support.strategies import tables, tidy_tables

from jlink import JlinkError, datasets, regress

TRUTHS = {
    "exponential": (lambda x, a, b: a * np.exp(b * x), (2, 0.3)),
    "logarithmic": (lambda x, a, b: a + b * np.log(x), (2, 3)),
    "hyperbolic": (lambda x, a, b: x / (a * x + b), (0.1, 0.2)),
    "logistic": (lambda x, a, b: 10 / (1 + np.exp(-a - b * x)), (-3, 0.7)),
}


@pytest.mark.parametrize("shape", TRUTHS)
def test_the_true_shape_ranks_first_and_direct_fits_match_scipy(shape):
    from scipy.optimize import curve_fit

    (function, truth), x = TRUTHS[shape], np.linspace(0.5, 9, 60)
    y = function(x, *truth) + np.random.default_rng(0).normal(0, 0.05, 60)
    line = regress("y ~ x", pd.DataFrame({"x": x, "y": y}))
    assert line.curves(method="direct", ceiling=10).index[0] == shape
    curve, (estimates, covariance) = (
        line.curve(shape, method="direct", ceiling=10),
        curve_fit(function, x, y, truth),
    )
    assert_allclose(curve.params, estimates, rtol=1e-5)
    assert_allclose(curve.cov_params(), covariance, rtol=1e-3)
    at = curve.prediction({"x": x})
    assert_allclose(at["mean"], function(x, *curve.params))
    assert y[(at.prediction_low < y) & (y < at.prediction_high)].size >= 54


def test_curves_are_ranked_on_the_original_scale():
    line = regress("income ~ age", datasets.table("age_income"))
    ranks = line.curves()
    assert list(ranks.index) == ["polynomial", "exponential", "line", "logarithmic", "hyperbolic", "logistic"]
    assert line.curve("hyperbolic").linearised.rsquared > line.rsquared
    assert ranks.equation["polynomial"] == "income = 4.964 - 0.4445·age + 0.01229·age^2"
    assert "pole at age = 45.48" in ranks.note["hyperbolic"]
    assert "0 < income < 1" in ranks.note["logistic"]


def test_rows_outside_the_domain_are_named_and_still_judged():
    table = pd.DataFrame({"x": range(6), "y": [1.1, -0.5, 4, 8, 15, 33]}, index=list("abcdef"))
    line = regress("y ~ x", table)
    assert "needs y > 0, unlike row b" in repr(curve := line.curve("exponential"))
    assert curve.nobs == 5
    assert line.curve("exponential", method="direct").nobs == 6
    ranks = line.curves()
    assert ranks.rss["exponential"] == pytest.approx(((table.y - curve.predict(table)) ** 2).sum())
    assert np.isnan(ranks.rss["logarithmic"])
    assert "needs x > 0, unlike row a" in ranks.note["logarithmic"]


def test_a_pole_among_the_data_is_named():
    x = np.array([1.0, 2, 3, 6, 7, 8])
    curve = regress("y ~ x", pd.DataFrame({"x": x, "y": x / (x - 4.5)}), curve="hyperbolic")
    assert "pole at x = 4.5, within the data's range" in repr(curve)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("fat ~ age + weight", {"curve": "line"}, "one numeric covariate"),
        ("fat ~ age", {"curve": "exponental"}, "did you mean 'exponential'"),
        ("fat ~ age", {"curve": "polynomial", "degree": 0}, "from 1 to 10"),
        ("fat ~ age", {"degree": 3}, "goes with curve='polynomial'"),
        ("fat ~ age", {"method": "direct"}, "name one"),
        ("fat ~ age", {"level": 95}, "between 0 and 1"),
    ],
)
def test_messages(formula, options, message):
    with pytest.raises(JlinkError, match=message):
        regress(formula, datasets.table("blood_fat"), **options)


@settings(max_examples=200)
@given(
    tables(["x", "y"], min_rows=3) | tidy_tables(["x", "y"]),
    st.sampled_from(["line", "polynomial", *TRUTHS]),
    st.sampled_from(["auto", "direct"]),
)
@pytest.mark.filterwarnings("error")
def test_any_table_gives_a_curve_or_a_message(table, shape, method):
    try:
        curve = regress("y ~ x", table, curve=shape, method=method)
    except JlinkError:
        assert not table.attrs.get("tidy")
        return
    assert curve.table().notna().all().all()
    assert curve.statistics().notna().all()
    assert curve.equation in repr(curve)
    assert len(curve.line.curves(method=method)) == 6
