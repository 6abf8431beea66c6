import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imputation import designs
from support.strategies import tables

import jlink
from jlink import JlinkError


@pytest.fixture(scope="module")
def visits():
    return jlink.impute(designs.visits(np.random.default_rng(0)), m=2)


def biased(study, estimand):
    rows = study.table().loc[estimand].groupby("method").last()
    return set(rows.index[rows["bias"].abs() > 3.5 * rows["bias_mc"]])


def test_each_mechanism_defeats_the_methods_it_should(visits):
    options = {"methods": ["auto", "propensity", "complete"], "m": 3, "replicates": 30, "iterations": 2}
    mcar, mar, mnar = (visits.compare(name, slopes="t3 ~ t2", **options) for name in ("mcar", "mar", "mnar"))
    assert biased(mcar, "mean of t3") == set() and biased(mcar, "slope of t3 on t2") == {"propensity"}
    assert biased(mar, "mean of t3") - {"propensity"} == {"complete"}
    assert biased(mnar, "mean of t3") == {"auto", "propensity", "complete"}
    assert "intervals of auto " in mar.reading and "in t3 with t1" in mar.notes[0]


def test_tables_resemble_the_users(visits):
    runs = visits.compare("mcar", methods="complete", replicates=60).runs.query("method == 'complete'")
    mean = runs[runs["estimand"] == "mean of t3"]
    assert ((mean["df"] + 1) / 282).mean() == pytest.approx(1 - 80 / 282, abs=0.015)
    assert mean["truth"].iloc[0] == pytest.approx(visits.mean("t3").params.item(), abs=0.15)
    assert runs[runs["estimand"] == "slope of t2 on t1"]["truth"].iloc[0] == pytest.approx(0.8, abs=0.15)


def test_every_method_and_m_is_reported(visits):
    table = visits.compare(replicates=2, m=[3, 5], iterations=1).table()
    multiple = [(method, m) for method in ("auto", "pmm", "reg", "mcmc", "propensity") for m in (3, 5)]
    assert list(table.loc["mean of t2"].index) == [("full data", 1), *multiple, ("locf", 1), ("complete", 1)]
    assert table.notna().all(axis=None) and {"se_mse", "coverage_mc"} <= set(table)


def test_bad_options(visits):
    for options, message in [
        ({"m": 1}, "m must be"),
        ({"slopes": "t3"}, "'y ~ x'"),
        ({"methods": []}, "empty"),
    ]:
        with pytest.raises(JlinkError, match=message):
            visits.compare(**options)


@given(tables(min_rows=3, max_rows=20), st.sampled_from(["mcar", "mar", "mnar"]))
def test_any_table(table, mechanism):
    try:
        study = jlink.impute(table, m=1, iterations=1).compare(
            mechanism, m=2, replicates=2, rows=20, iterations=1
        )
    except JlinkError:
        return
    assert study.table().notna().all(axis=None) and repr(study)
