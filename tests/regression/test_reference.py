"""Agreement with R and with NIST's certified values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jlink import regress

LINES = {
    "age_income_line": ("income ~ age", []),
    "age_income_trimmed": ("income ~ age", [0, 8]),
    "age_income_parabola": ("income ~ age + age^2", []),
    "age_income_cubic": ("income ~ age + I(age^2) + I(age**3)", []),
}
NIST = ["norris", "pontius", "noint1", "noint2", "filip", "longley", *(f"wampler{k}" for k in range(1, 6))]


def agree(found, expected, rtol=1e-8):
    """`found` holds every figure of `expected`, however deeply nested."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            agree(found[key], value, 1e-5 if key.endswith("1e_5") else 1e-3 if key.endswith("1e_3") else rtol)
    else:
        values = list(expected.values()) if isinstance(expected, dict) else expected
        assert_allclose(np.asarray(found, float), values, rtol=rtol, atol=1e-9)


def linear_figures(formula, table, exclude=()):
    fit = regress(formula, table, exclude=exclude)
    whole, rows, checks = fit.statistics(), fit.diagnostics(), fit.checks().to_numpy()
    diagnostics = {
        "leverage": rows.leverage,
        "studentized_internal": rows.standardized,
        "studentized_external": rows.studentized,
        "cooks_d": rows.cooks_distance,
        "dffits": rows.dffits,
        "dfbetas": fit.dfbetas(),
        "durbin_watson": checks[0, 0],
        "shapiro_wilk_rtol_1e_5": checks[1],
        "breusch_pagan_koenker": checks[2],
        "reset_fitted_squared": checks[3],
        "reset_fitted_squared_cubed": checks[-1],
        "hc3_se": regress(formula, table, exclude=exclude, errors="robust").bse,
    }
    return fit, {
        "n": fit.nobs,
        "df_resid": fit.df_resid,
        "coef": fit.params,
        "se": fit.bse,
        "t": fit.tvalues,
        "p": fit.pvalues,
        "ci95_low": fit.conf_int()[0],
        "ci95_high": fit.conf_int()[1],
        "r2": fit.rsquared,
        "adj_r2": whole.adjusted_r2,
        "sigma": whole.s,
        "rss": whole.rss,
        "resid_var_over_n": whole.rss / fit.nobs,
        "f": whole.F,
        "loglik": fit.loglike(fit.params),
        "aic_counting_sigma": fit.aic,
        "bic_counting_sigma": whole.bic,
        "press": ((rows.residual / (1 - rows.leverage)) ** 2).sum(),
        "fitted": fit.fittedvalues,
        "residuals": fit.resid,
        "diagnostics": diagnostics,
    }


@pytest.mark.parametrize("name", LINES)
def test_age_and_income(reference, name):
    table, (formula, exclude) = reference.table("data/age_income.csv"), LINES[name]
    fit, found = linear_figures(formula, table, exclude)
    test = fit.compare(regress("income ~ age", table)).iloc[1]
    found |= {
        "var_x_over_n": table.age.var(ddof=0),
        "var_y_over_n": fit.anova().sum_of_squares["Total"] / 9,
        "cov_over_n": fit.params["age"] * table.age.var(ddof=0),
        "r": fit.correlations().iloc[0, 1],
        "predict_at_18_42": fit.predict({"age": [18, 42]}),
        "age_at_zero_income": -fit.params.iloc[0] / fit.params["age"],
        "resid_var_over_n_on_all_9": ((table.income - fit.predict(table)) ** 2).mean(),
        "vertex_age": -fit.params["age"] / 2 / fit.params.iloc[-1],
        "f_vs_line": test.get("F"),
        "p_vs_line": test.get("p"),
    }
    agree(found, reference(name)["expected"])


@pytest.mark.parametrize(
    ("model", "terms"), [("both", "weight + age"), ("age_only", "age"), ("weight_only", "weight")]
)
def test_blood_fat(reference, model, terms):
    case = reference("blood_fat")
    fit, found = linear_figures(f"fat ~ {terms}", reference.table(case["inputs"]["data"]))
    at = fit.prediction(pd.DataFrame(case["inputs"]["new_points"]))
    found["predict"] = {
        "fit": at["mean"],
        "ci95": at[["low", "high"]],
        "pi95": at[["prediction_low", "prediction_high"]],
    }
    agree(found | {"xtx_inverse": fit.cov_params() / fit.scale, "vif": fit.vif()}, case["expected"][model])


@pytest.mark.parametrize(
    "name",
    [
        "age_income_exponential",
        "age_income_logarithmic",
        "age_income_hyperbolic",
        "puromycin_hyperbolic",
        "menarche_logistic",
    ],
)
def test_curves(reference, name):
    inputs, shape = reference(name)["inputs"], name.split("_")[-1]
    table, formula = reference.table(inputs["data"]), f"{inputs['y']} ~ {inputs['x']}"
    curve = regress(formula, table, curve=shape)
    direct = regress(formula, table, curve=shape, method="direct", exclude=curve.outside)
    line, whole, rows = curve.linearised, curve.statistics(), curve.linearised.diagnostics()
    found = {
        **curve.params,
        "linear_scale": {
            "intercept": line.params.iloc[0],
            "slope": line.params.iloc[1],
            "se": line.bse,
            "r": line.correlations().iloc[0, 1],
            "r2": line.rsquared,
        },
        "original_scale": {
            "fitted": curve.fittedvalues,
            "rss": whole.rss,
            "resid_var_over_n": whole.rss / curve.nobs,
            "residual_sum": curve.resid.sum(),
            "r2": whole.r2,
        },
        "direct_least_squares": {**direct.params, "se": direct.bse, "rss": direct.statistics().rss},
        "pole_at_x": curve.pole,
        "rows_used": curve.nobs,
    }
    if shape == "exponential":
        left_out = np.exp(rows.observed - rows.residual / (1 - rows.leverage))
        found["duan_smearing_factor"] = np.exp(line.resid).mean()
        found["aic_on_original_scale_with_jacobian"] = line.aic + 2 * rows.observed.sum()
        found["press_original_scale"] = ((table.income - left_out) ** 2).sum()
    if shape == "logistic":
        glm = regress(formula, table, "binomial")
        found["binomial_glm_all_25_rows"] = {
            "coef": glm.params,
            "se": glm.bse,
            "deviance": glm.deviance,
            "aic": glm.aic,
        }
    agree(found, reference(name)["expected"])


def logistic_figures(fit):
    return {
        "coef": fit.params,
        "se": fit.bse,
        "z": fit.tvalues,
        "p": fit.pvalues,
        "vcov": fit.cov_params(),
        "null_deviance": fit.null_deviance,
        "deviance": fit.deviance,
        "df_resid": fit.df_resid,
        "aic": fit.aic,
        "loglik": fit.llf,
        "profile_ci95_low": fit.conf_int()[0],
        "profile_ci95_high": fit.conf_int()[1],
        "wald_ci95": np.column_stack(
            [fit.params + z * fit.bse for z in (-1.959963984540054, 1.959963984540054)]
        ),
    }


def test_purity(reference):
    expected = reference("purity_logistic")["expected"]
    fit = regress("standard ~ purity", reference.table("data/purity.csv"), "binomial")
    rows, at = fit.diagnostics(), fit.prediction({"purity": (grid := expected["predict"]["purity"])})
    odds = at["mean"] / (1 - at["mean"])
    found = logistic_figures(fit) | {
        "lr_stat": fit.statistics().chi2,
        "lr_p": fit.statistics().p,
        "fitted": rows.fitted,
        "deviance_residuals": rows.deviance,
        "pearson_residuals": rows.pearson,
        "leverage": rows.leverage,
        "predict": {
            "purity": grid,
            "logit": np.log(odds),
            "logit_se": at.se / at["mean"] * (1 + odds),
            "prob": at["mean"],
        },
        "r_defaults_rtol_1e_3": {"se": fit.bse, "confint_spline": fit.conf_int()},
    }
    agree(found, expected, 1e-7)


def test_two_processes(reference):
    table, formula = reference.table("data/purity_long.csv"), "defect ~ purity + modified"
    additive, crossed = (
        regress(formula, table, "binomial"),
        regress("defect ~ purity * modified", table, "binomial"),
    )
    clustered = regress(formula, table, "binomial", cluster="batch", errors="HC0")
    pairs = table.pivot(index="batch", columns="modified", values="defect")
    paired = regress("`1` ~ 1", pairs[pairs[0] != pairs[1]], "binomial")  # the conditional likelihood
    expected = dict(reference("purity_two_process")["expected"])
    expected["paired"] = [expected["paired"][key] for key in ("conditional_logit", "conditional_se")]
    found = {
        "additive": logistic_figures(additive),
        "interaction": logistic_figures(crossed),
        "lr_process": additive.tests().loc["modified", ["chi2", "p"]],
        "lr_purity": additive.tests().loc["purity", ["chi2", "p"]],
        "lr_interaction": additive.compare(crossed).iloc[1][["chi2", "p"]],
        "additive_cluster_se_by_batch_no_small_sample_factor": clustered.bse,
        "paired": [*paired.params, *paired.bse],
    }
    agree(found, expected, 1e-7)


def test_false_links(reference):
    case = reference("false_links_15")
    tables = {
        name: pd.DataFrame({"x": range(1, 16), "y": 2 * np.array(y)})
        for name, y in case["inputs"]["orders"].items()
    }
    agree({name: regress("y ~ x", table).params["x"] for name, table in tables.items()}, case["expected"])


def correct_digits(found, certified):
    error = np.abs(np.asarray(found) - certified) / np.where(np.equal(certified, 0), 1, np.abs(certified))
    return -np.log10(max(error.max(), 1e-15))


@pytest.mark.parametrize("name", NIST)
def test_nist(reference, name):
    case = reference(f"nist_{name}")
    design, expected = case["inputs"]["design"], case["expected"]
    formula = "y ~ ."
    if name != "longley":
        formula = "y ~ 0 + " + " + ".join(
            {0: "1", 1: "x"}.get(k, f"I(x**{k})") for k in design["powers_of_x"]
        )
    fit = regress(formula, reference.table(case["inputs"]["data"]))
    digits = correct_digits(fit.params, expected["coef"]), correct_digits(fit.bse, expected["se"])
    print(f"{name}: {digits[0]:.1f} digits in coefficients, {digits[1]:.1f} in standard errors")
    has_long_double = np.finfo(np.longdouble).eps < 1e-18
    assert digits[0] >= (7 if has_long_double else 5)
    assert digits[1] >= 6
    assert fit.rsquared == pytest.approx(expected["r2"], rel=1e-7)
