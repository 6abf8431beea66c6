"""Fits against statsmodels and against the truth, and the fits that must be refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support.strategies import tables, tidy_tables

from jlink import JlinkError, regress

MODELS = {"gaussian": "y ~ x + g", "binomial": "ill ~ x + g", "poisson": "visits ~ x + g"}


def simulate(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    x, years = rng.normal(size=rows), rng.uniform(1, 3, rows)
    return pd.DataFrame(
        {
            "x": x,
            "years": years,
            "g": rng.choice(list("abc"), rows),
            "town": rng.integers(0, 35, rows),
            "y": 2 * x + rng.normal(size=rows) * (1 + abs(x)),
            "ill": (rng.logistic(size=rows) < x).astype(int),
            "visits": rng.poisson(np.exp(0.4 * x)),
            "falls": rng.poisson(years * np.exp(0.4 * x)),
            "bursts": rng.poisson(np.exp(1 + 0.4 * x) * rng.gamma(1, 1, rows)),
        }
    )


def peer(formula, table, family, **options):
    import statsmodels.api as sm

    if family == "gaussian":
        return sm.OLS.from_formula(formula, table, **options)
    return sm.GLM.from_formula(formula, table, family=getattr(sm.families, family.title())(), **options)


@pytest.mark.parametrize("family", MODELS)
def test_errors_and_influence_match_statsmodels(family):
    table, formula = simulate(), MODELS[family]
    model, fit = peer(formula, table, family), regress(formula, table, family)
    theirs, order = model.fit(tol=1e-13), model.exog_names
    assert_allclose(fit.params[order], theirs.params, rtol=1e-6)
    assert_allclose(fit.diagnostics().cooks_distance, theirs.get_influence().cooks_distance[0], rtol=1e-5)
    assert fit.loglike(theirs.params * 1.1) == pytest.approx(model.loglike(theirs.params.to_numpy() * 1.1))
    for ours, covariance in [
        ({"errors": "classical"}, {}),
        ({"errors": "HC0"}, {"cov_type": "HC0"}),
        ({"cluster": "town"}, {"cov_type": "cluster", "cov_kwds": {"groups": table.town}}),
    ]:
        expected = model.fit(tol=1e-13, **covariance).bse
        assert_allclose(regress(formula, table, family, **ours).bse[order], expected, rtol=1e-5)


@pytest.mark.parametrize("errors", ["classical", "HC1", "HC2", "HC3"])
def test_tests_of_terms_match_statsmodels(errors):
    table = simulate()
    theirs = peer("y ~ g + x", table, "gaussian").fit(
        cov_type=errors.replace("classical", "nonrobust"), use_t=True
    )
    fit = regress("y ~ g + x", table, errors=errors)
    expected = theirs.f_test("g[T.b] = 0, g[T.c] = 0")
    assert_allclose(fit.tests().loc["g"], [2, expected.fvalue, expected.pvalue])
    assert pytest.approx(theirs.fvalue) == fit.statistics().F


def test_decomposition_and_inflation_match_statsmodels():
    from statsmodels.stats.anova import anova_lm
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    table, formula = simulate(), "y ~ g + x + visits"
    theirs, fit = peer(formula, table, "gaussian").fit(), regress(formula, table)
    assert_allclose(fit.anova().sum_of_squares[:-1], anova_lm(theirs).sum_sq)
    assert_allclose(fit.vif(), [variance_inflation_factor(theirs.model.exog, at) for at in range(1, 5)])


def test_offsets():
    table = simulate()
    fit = regress("falls ~ x + offset(log(years))", table, "poisson")
    theirs = peer("falls ~ x", table, "poisson", exposure=table.years).fit()
    assert_allclose(
        [*fit.params, fit.null_deviance, fit.aic], [*theirs.params, theirs.null_deviance, theirs.aic], 1e-6
    )
    once, twice = fit.predict({"x": 0, "years": [1, 2]})
    assert twice == pytest.approx(2 * once)


def test_every_way_to_write_a_binary_response():
    table = simulate().assign(
        k=lambda t: t.x.round().clip(-1, 1), state=lambda t: t.ill.map({0: "no", 1: "yes"})
    )
    grouped = table.groupby("k").ill.agg(["sum", "size"]).reset_index()
    expected = regress("ill ~ k", table, "binomial").table()
    for response, rows in [
        ("state", table),
        ("state == 'yes'", table),
        ("ill > 0", table),
        ("sum / size", grouped),
        ("cbind(sum, size - sum)", grouped),
    ]:
        assert_allclose(regress(f"{response} ~ k", rows, "logistic").table(), expected, rtol=1e-5)


@pytest.mark.parametrize("rows", [25, 1500, 80_000])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_deviance_rises_by_the_quantile_at_profile_limits(family, rows):
    table, response = simulate(rows), MODELS[family].split()[0]
    fit = regress(f"{response} ~ x + years", table, family)
    for limit in fit.conf_int(level=0.9).loc["x"]:
        held = regress(f"{response} ~ years + offset(x * {limit})", table, family)
        assert held.deviance - fit.deviance == pytest.approx(2.705543, rel=2e-4)


def test_default_intervals_cover_a_slope_of_overdispersed_counts():
    fits = [regress("bursts ~ x", simulate(seed=seed), "poisson") for seed in range(150)]
    assert np.mean([low < 0.4 < high for low, high in (fit.conf_int().loc["x"] for fit in fits)]) > 0.9
    assert "times as much as the model allows" in repr(fits[0])
    assert regress("bursts ~ x", simulate(), "poisson", errors="classical").bse["x"] < 0.7 * fits[0].bse["x"]


def test_models_are_compared_on_the_same_rows():
    table = simulate().assign(years=lambda t: t.years.mask(t.index < 30))
    small, large = regress("y ~ x", table), regress("y ~ x + years", table)
    both = small.compare(large)
    assert list(both.n) == [170, 170]
    assert both.p.iloc[1] == pytest.approx(large.pvalues["years"])
    assert large.refit(drop="years").nobs == 170
    assert "p" not in small.compare(regress("y ~ g", table))
    with pytest.raises(JlinkError, match="same response"):
        small.compare(regress("abs(y) ~ x", table))


def test_exclusions_go_by_label_and_are_listed():
    table = simulate().rename(index=lambda row: row + 100)
    fit = regress("y ~ x", table, exclude=[100, "105"])
    assert_allclose(fit.params, regress("y ~ x", table.drop([100, 105])).params)
    assert "2 rows excluded: 100, 105." in repr(fit)
    assert fit.refit(exclude=[]).nobs == 200
    with pytest.raises(JlinkError, match="no row 3"):
        fit.refit(exclude=[3])


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        (
            "y ~ x + years + town + I(x - 2 * years)",
            "gaussian",
            r"collinear terms: x, years, I\(x - 2 \* years\)\.",
        ),
        ("y ~ x + I(0 * x + 3)", "gaussian", r"collinear terms: Intercept, I\("),
        ("y ~ C(x)", "gaussian", "too few rows: 200 rows for 200 coefficients"),
        ("x > 0.5 ~ x", "binomial", "separation: x can"),
        ("ill * (g != 'c') ~ x + g", "binomial", r"separation: g\[T.c\] can"),
        ("visits * (g != 'c') ~ x + g", "poisson", r"separation: g\[T.c\] can"),
        ("0 * ill ~ x", "binomial", "same in every row"),
        ("visits ~ x", "binomial", "0 or 1"),
        ("y ~ x", "poisson", "is a count"),
    ],
)
def test_fits_that_do_not_exist(formula, family, message):
    with pytest.raises(JlinkError, match=message):
        regress(formula, simulate(), family)


@settings(max_examples=120)
@given(st.integers(0, 10_000), st.integers(5, 14), st.sampled_from([1e-6, 1, 1e6]))
def test_separation_is_found_exactly_when_it_is_there(seed, rows, unit):
    from scipy.optimize import linprog

    table = simulate(rows, seed).assign(
        x=lambda t: t.x.round(seed % 3), years=lambda t: t.years.round(seed % 2)
    )
    signed = np.column_stack([np.ones(rows), table.x, table.years]) * (2 * table.ill.to_numpy()[:, None] - 1)
    separated = linprog(-signed.sum(axis=0), -signed, np.zeros(rows), bounds=(-1, 1)).fun < -1e-7
    try:
        fit = regress("ill ~ x + years", table.assign(x=table.x * unit), "binomial")
    except JlinkError as error:
        assert separated or "separation" not in str(error)
    else:
        assert not separated
        low, high = fit.conf_int().loc["x"]
        for limit in (low, high):
            held = regress(f"ill ~ years + offset(x * {limit * unit})", table, "binomial")
            assert held.deviance - fit.deviance == pytest.approx(3.841459, rel=1e-4)


def test_doubtful_fits_say_so():
    table = simulate()
    assert "inflate their variances: x ×" in repr(
        regress("y ~ x + twin", table.assign(twin=table.x + table.years / 99))
    )
    assert "may be too narrow" in repr(regress("y ~ x", simulate(1000), errors="classical"))
    assert not regress("years ~ x", table).notes
    assert "The fit is exact" in repr(regress("2 * x + 1 ~ x", table))
    assert "Leverage is 1 in 1 row" in repr(
        regress("y ~ g", table.assign(g=table.g.mask(table.index == 0, "d")))
    )


@settings(max_examples=300)
@given(
    tables(["x", "y", "z"], min_rows=2) | tidy_tables(["x", "y", "z"]),
    st.sampled_from(
        ["y ~ x", "y ~ 1", "y ~ x * z", "y ~ C(x) - 1", "log(y) ~ x + x^2", "y > 0 ~ x", "y ~ offset(x)"]
    ),
    st.sampled_from(
        [{}, {"family": "binomial"}, {"family": "poisson"}, {"errors": "robust"}, {"cluster": "z"}]
    ),
)
@pytest.mark.filterwarnings("error")
def test_any_table_gives_a_fit_or_a_message(table, formula, options):
    before = table.copy()
    try:
        fit = regress(formula, table, **options)
    except JlinkError:
        assert not (
            table.attrs.get("tidy")
            and "family" not in options
            and formula not in ("y ~ C(x) - 1", "y > 0 ~ x")
        )
        return
    finally:
        pd.testing.assert_frame_equal(table, before)
    assert fit.table().notna().all().all()
    assert fit.statistics().notna().all()
    assert fit.reading in repr(fit)
    assert fit.diagnostics().leverage.sum() == pytest.approx(len(fit.params), rel=1e-3)
    assert fit.anova().df.iloc[:-1].sum() == fit.anova().df.iloc[-1]
    assert all(
        isinstance(figures(), pd.DataFrame)
        for figures in (fit.tests, fit.checks, fit.dfbetas, fit.correlations)
    )


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("gaussian", {}),
        ("gaussian", {"errors": "robust"}),
        ("gaussian", {"cluster": "c"}),
        ("poisson", {}),
        ("gamma", {"weights": "w"}),
    ],
)
def test_a_large_factor_kept_sparse_gives_the_dense_fit(monkeypatch, family, options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": rng.normal(size=1500), "g": np.arange(1500) % 70, "c": rng.integers(0, 90, 1500)}
    )
    table = table.assign(y=1 + rng.poisson(np.exp(1 + 0.3 * table.x)), w=1 + rng.random(1500))

    def figures():
        fit = regress("y ~ x + C(g)", table, family, **options)
        parts = (
            fit.table(),
            fit.tests(),
            fit.anova(),
            fit.diagnostics(),
            fit.checks(),
            fit.correlations(),
            fit.vif(),
        )
        return fit, [*parts, fit.dfbetas(), fit.prediction(table[:3]), fit.compare(fit.refit(drop="x"))]

    fit, found = figures()
    monkeypatch.setattr("jlink.core.stats.design.WIDE", 1000)
    monkeypatch.setattr("jlink.core.stats.design.TALL", 1000)
    other, expected = figures()
    assert not isinstance(fit.problem.matrix, np.ndarray) and isinstance(other.problem.matrix, np.ndarray)
    for one, same in zip(found, expected, strict=True):
        assert_allclose(one, same, rtol=1e-5, atol=1e-8)
    with pytest.raises(JlinkError, match="collinear"):
        monkeypatch.undo()
        regress("y ~ x + C(g) + I(g > 3)", table, family)
