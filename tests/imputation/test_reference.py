"""Agreement with values computed in R."""

import numpy as np
import pandas as pd
import pytest
from imputation.designs import visits
from numpy.testing import assert_allclose

import jlink
from jlink.core.imputation import missingness, pool
from jlink.core.stats import rubin


@pytest.mark.parametrize("name", ["missing_nhanes", "missing_airquality"])
def test_patterns_em_and_littles_test(reference, name):
    case = reference(name)
    expected, found = case["expected"], missingness(reference.table(case["inputs"]["data"]))
    assert found.table()["missing"].to_dict() == expected["missing_per_column"]
    patterns = {tuple(1 - np.array(holes)): rows for rows, *holes in found.patterns().itertuples()}
    assert patterns == {tuple(each["pattern"]): each["rows"] for each in expected["patterns_1_is_observed"]}
    assert found.is_monotone == expected["monotone"]
    test = found.little
    assert_allclose([test.statistic, test.df, test.p], list(expected["little"].values()), case["rtol"])
    assert_allclose(test.mean, expected["em_mean"], case["rtol"])
    assert_allclose(test.covariance, expected["em_cov_over_n"], case["rtol"])
    assert_allclose(test.loglike, expected["observed_loglik"], case["rtol"])
    y, *x = expected["em_regression"]["formula"].replace("~", "+").split(" + ")
    slopes = np.linalg.solve(test.covariance.loc[x, x], test.covariance.loc[x, y])
    assert_allclose([test.mean[y] - slopes @ test.mean[x], *slopes], expected["em_regression"]["coef"], 1e-7)


@pytest.mark.parametrize(("key", "df"), [("df_complete_24", 24), ("df_complete_infinite", np.inf)])
def test_one_quantity(reference, key, df):
    case = reference("pool_scalar")
    pooled, expected = pool(**case["inputs"], df=df), case["expected"][key]
    found = pd.concat([pooled.table(), pooled.variances()], axis=1).iloc[0]
    for name in "estimate", "within", "between", "total", "se", "riv", "lambda", "df", "fmi":
        assert found[name] == pytest.approx(expected[name], rel=case["rtol"]), name
    assert_allclose(pooled.conf_int().iloc[0], expected["ci95"], case["rtol"])


def test_imputations_that_all_agree(reference):
    case = reference("pool_no_between_variance")
    inputs, expected = case["inputs"], case["expected"]
    pooled = pool(inputs["estimates"], inputs["variances"], inputs["df_complete"])
    assert_allclose(
        pooled.table().iloc[0][["estimate", "se", "df"]],
        [expected[key] for key in ("estimate", "se", "df_limit")],
    )
    assert pooled.variances()["riv"].item() == 0


def test_a_pooled_regression(reference):
    case = reference("pool_nhanes_regression")
    expected, formula = case["expected"], case["inputs"]["formula"]
    imputation = jlink.impute(jlink.datasets.table("nhanes"), m=5)
    imputation.datasets = tuple(t for _, t in reference.table(case["inputs"]["data"]).groupby("imputation"))
    fit = jlink.regress(formula, imputation)
    assert list(fit.params.index) == ["Intercept", "age", "bmi"]
    found = pd.concat([fit.table(), fit.variances()], axis=1)
    names = {"df": "df_barnard_rubin", "low": "ci95_low", "high": "ci95_high"}
    for name in "estimate", "within", "between", "total", "se", "riv", "lambda", "fmi", "p", *names:
        assert_allclose(found[name], expected[names.get(name, name)], case["rtol"], err_msg=name)

    d1 = expected["d1_age_and_bmi"]
    keys = ["f", "df1", "df2_small_sample", "p_small_sample", "riv"]
    assert_allclose(fit.test("age", "bmi"), [d1[key] for key in keys], case["rtol"])
    within = np.array(
        [jlink.regress(formula, table, errors="classical").cov_params() for table in imputation.datasets]
    )
    large = rubin.wald_test(fit.estimates.to_numpy()[:, 1:], within[:, 1:, 1:], np.inf)
    assert_allclose([large["df2"], large["p"]], [d1["df2_large_sample"], d1["p_large_sample"]], 1e-7)


@pytest.mark.parametrize(
    ("method", "key"),
    [("reg", "chained_normal"), ("pmm", "chained_pmm_5_donors"), ("mcmc", "data_augmentation")],
)
def test_where_many_imputations_settle(reference, method, key):
    case, m = reference("mi_long_run_airquality"), 200
    inputs, expected = case["inputs"], case["expected"][key]
    imputation = jlink.impute(reference.table(inputs["data"])[inputs["columns"]], method, m, iterations=5)
    fit = jlink.regress(inputs["formula"], imputation, errors="classical")  # as R's are
    allowed = 4 * np.sqrt(np.array(expected["between"]) * (1 / 400 + 1 / m))
    assert (abs(fit.params - expected["estimate"]) < allowed).all()
    assert_allclose(fit.bse, expected["pooled_se"], 0.1)


@pytest.mark.parametrize(("method", "key"), [("reg", "regression"), ("propensity", "propensity")])
def test_the_two_step_scheme_weakens_slopes(reference, method, key):
    def figures(table):
        t1, t2, t3 = (table[name].to_numpy() for name in ("t1", "t2", "t3"))
        return t2.mean(), np.polyfit(t1, t2, 1)[0], np.polyfit(t2, t3, 1)[0]

    runs = []
    for seed in range(100):
        imputation = jlink.impute(visits(np.random.default_rng(seed)), method, 3, seed=seed, two_step=True)
        mean, *slopes = np.mean([figures(table) for table in imputation.datasets], axis=0)
        runs.append([mean, 1000 * mean**2, *slopes])
    for values, expected in zip(
        np.transpose(runs), reference("sim_two_step_imputation")["expected"][key].values(), strict=True
    ):
        error = np.hypot(values.std() / len(values) ** 0.5, expected["mc_se"])
        assert abs(values.mean() - expected["mean"]) < 3.5 * error
