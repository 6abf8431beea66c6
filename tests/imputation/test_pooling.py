import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imputation import designs
from numpy.testing import assert_allclose
from support.strategies import tables

import jlink
from jlink import JlinkError
from jlink.core.imputation import pool


@pytest.fixture(scope="module")
def mixed():
    return jlink.impute(designs.mixed(np.random.default_rng(0))[0], m=5, iterations=3)


def test_three_routes_to_a_mean_agree(mixed):
    by_function = mixed.pool(lambda t: (t["y"].mean(), t["y"].var() / len(t), len(t) - 1))
    by_model = mixed.pool(lambda t: jlink.regress("y ~ 1", t))
    for pooled in by_function, by_model, jlink.regress("y ~ 1", mixed):
        assert_allclose(pooled.conf_int(), mixed.mean("y").conf_int())


def test_shares_of_categories(mixed):
    shares = mixed.mean("grade").params
    assert list(shares.index) == [f"share with grade = {name}" for name in ("low", "middle", "high")]
    assert shares.iloc[0] == pytest.approx(np.mean([(t["grade"] == "low").mean() for t in mixed.datasets]))


def test_logistic_regression_is_labelled_and_predicts(mixed):
    fit = jlink.regress("smoker ~ z + region", mixed, family="binomial")
    fits = [jlink.regress("smoker ~ z + region", table, family="binomial") for table in mixed.datasets]
    assert list(fit.params.index) == ["Intercept", "z", "region[T.north]", "region[T.south]"]
    assert_allclose(fit.params, np.mean([each.params for each in fits], axis=0))
    assert (fit.bse > np.mean([each.bse for each in fits], axis=0)).all()
    chance = fit.predict({"z": 0, "region": "east"}).item()
    assert chance == pytest.approx(1 / (1 + np.exp(-fit.params["Intercept"])))
    assert fit.test("region")["df1"] == 2


def test_terms_that_the_imputation_lacked_are_named(mixed):
    assert "did not model x:z" in jlink.regress("y ~ x * z", mixed).notes[0]
    assert not jlink.regress("y ~ x + z", mixed).notes


@pytest.mark.parametrize("dtype", ["float64", "Int64"])
def test_a_shift_moves_the_mean_by_its_share(dtype):
    table = jlink.datasets.table("airquality").astype({"Ozone": dtype})
    imputation = jlink.impute(table)
    before = imputation.mean("Ozone").params.item()
    shifted = imputation.shifted("Ozone", 2.4)
    assert shifted.mean("Ozone").params.item() - before == pytest.approx(2.4 * 37 / 153, abs=0.015)
    assert imputation.mean("Ozone").params.item() == before and shifted.datasets[0]["Ozone"].dtype == dtype
    assert "shifted by +2.4" in repr(shifted.mean())
    with pytest.raises(JlinkError, match="'Wind' has none"):
        imputation.shifted("Wind", 1)


def test_what_cannot_be_pooled(mixed):
    with pytest.raises(JlinkError, match="m of 2 or more"):
        mixed.redo(m=1).mean()
    with pytest.raises(JlinkError, match="returned a float"):
        mixed.pool(lambda table: 1.0)
    with pytest.raises(JlinkError, match="one variance"):
        pool([1, 2], [1, -1])


def test_variances_follow_their_labels():
    pooled = pool([{"a": 1, "b": 2}] * 2, [{"b": 9, "a": 4}] * 2)
    assert pooled.bse.to_dict() == {"a": 2, "b": 3}


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=4), st.sampled_from([1, 30, np.inf, 0, None]))
def test_any_estimates(rows, df):
    try:
        table = pool([row[0] for row in rows], [row[1] for row in rows], df).table()
    except JlinkError:
        return
    assert table.notna().all(axis=None) and (table["low"] <= table["high"]).all()


@given(tables(columns=["x", "y"], min_rows=4))
def test_any_regression(table):
    try:
        fit = jlink.regress("y ~ x", jlink.impute(table, m=2, iterations=1))
    except JlinkError:
        return
    assert pd.concat([fit.params, fit.bse, fit.conf_int()[0]]).notna().all() and repr(fit)
