"""Survival in plain tables and imputations: dates as people write them, rates, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from survival.designs import cohort

import jlink
from jlink import JlinkError

TIMES = {"entry": "enrolled", "event": "died", "end": "2024-12-31"}


@pytest.fixture(scope="module")
def study():
    return jlink.datasets.cohort(4000, error=0)


@pytest.fixture(scope="module")
def members(study):
    return study.members.assign(died=study.truth.died)


def test_the_simulator_s_ratios_are_found(study, members):
    fit = jlink.survival("smoker + migrant + sex + age", members, **TIMES)
    assert (abs(fit.params - [np.log(2), 0, np.log(1.5), 0.09]) < 3 * fit.bse).all()
    whole = fit.smr(study.rates).iloc[0]
    assert whole.low < 1 < whole.high
    assert fit.smr(study.rates, "smoker").low[1] > 1.2
    assert_allclose(fit.smr(study.rates, age="birth_date"), fit.smr(study.rates), rtol=2e-3)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "%d %b %Y"])
def test_dates_in_any_spelling(members, form):
    texts = members.assign(
        enrolled=members.enrolled.dt.strftime(form), died=members.died.dt.strftime(form).fillna("")
    )
    assert_allclose(
        jlink.survival("smoker", texts, **TIMES).table(), jlink.survival("smoker", members, **TIMES).table()
    )


def test_age_as_the_time_scale_is_delayed_entry(members):
    born = pd.to_datetime(members.birth_date)
    days = members.assign(a=(members.enrolled - born).dt.days, b=(members.died - born).dt.days)
    days["c"] = (pd.Timestamp(TIMES["end"]) - born).dt.days
    fit = jlink.survival("smoker", members, **TIMES, origin="birth_date")
    assert_allclose(fit.params, jlink.survival("smoker", days, "a", "b", "c").params)
    assert fit.curves().index.min() > 29


def test_rates_and_expected_deaths_by_hand():
    table = pd.DataFrame(
        {"entry": ["2000-01-01"] * 2, "died": ["2004-01-01", None], "age": [48, 60], "Sex": ["f", "m"]}
    )
    fit = jlink.survival("1", table, "entry", "died", "2008-01-01")
    assert_allclose(fit.rates(per=12).iloc[0], [1, 12, 1, chi2.ppf(0.025, 2) / 2, chi2.ppf(0.975, 4) / 2])
    cells = pd.MultiIndex.from_product(
        [["F", "M"], ["40-49", "50+"], [1995, 2003]], names=["sex", "age", "year"]
    )
    rates = cells.to_frame().assign(rate=[1, 2, 3, 4, 5, 6, 7, 8])
    expected = (2 * 1 + 1 * 3 + 1 * 4) + (3 * 7 + 5 * 8)
    assert fit.smr(rates, per=1000).expected.iloc[0] == pytest.approx(expected / 1000, rel=1e-3)
    with pytest.raises(JlinkError, match="per=100_000"):
        fit.smr(rates)
    with pytest.raises(JlinkError, match="no row for sex = m"):
        fit.smr(rates[:4], per=1000)
    assert "1 events in 12 person-years" in repr(fit)


def test_an_event_after_the_end_is_censored_and_one_before_entry_left_out():
    table = cohort()
    fit = jlink.survival("x", table, "entry", "time", "end")
    assert_allclose(fit.params, jlink.survival("x", table, "entry", "event", "end").params)
    table.loc[3, "time"] = -1
    assert "does not come after entry: row 3" in repr(jlink.survival("x", table, "entry", "time", "end"))


def test_the_check_finds_an_effect_that_fades():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.integers(0, 2, 1000), "b": rng.normal(size=1000)})
    table["t"] = rng.weibull(np.where(table.a, 0.7, 1.4))
    for design in ({}, {"weights": "w"}):
        p = jlink.survival("a + b", table.assign(w=1 + rng.random(1000)), event="t", **design).checks().p
        assert p["a"] < 1e-6 < 0.01 < p["b"]


def test_an_imputation_is_pooled_and_invents_no_events():
    table = cohort()[["holed", "g", "entry", "event", "end", "exit", "died"]]
    filled = jlink.impute(table, m=5)
    fit = jlink.survival("holed", filled, "entry", "event", "end")
    assert (fit.nobs, fit.events) == (400, table.died.sum())
    assert fit.naive.nobs == table.holed.count()
    each = [jlink.survival("holed", one, "entry", "died", "exit").params for one in filled.datasets]
    assert_allclose(fit.params, np.mean(each))
    assert fit.table().fmi.iloc[0] > 0 and fit.checks().p.iloc[0] > 0.01
    assert fit.curves("g").survival.between(0, 1).all()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("died ~ smoker", TIMES, "covariates alone"),
        ("smoker", {"entry": "enrolled", "event": "died"}, "give end="),
        ("smoker", {"event": "died", "end": "2024-12-31"}, "give entry="),
        ("smoker", TIMES | {"end": 10}, "holds dates, but end"),
        ("smoker", TIMES | {"end": "ended"}, "no column 'ended'"),
        ("smoker", TIMES | {"end": "01/02/2024"}, "day first or month first"),
        ("smoker", TIMES | {"event": "slipped"}, "no date or time.*'alive'"),
        ("smoker", TIMES | {"end": "2009-12-31"}, "no row has the event"),
        ("smoker", {"event": "status", "end": "age"}, "1 for an event"),
        ("spared", TIMES, "spared is infinite"),
        ("smoker + I(1 - smoker)", TIMES, "collinear"),
        ("smoker", TIMES | {"strata": "id"}, "single sampling unit"),
        ("smoker", TIMES | {"weights": "minus"}, "negative"),
    ],
)
def test_messages(members, formula, options, message):
    table = members.assign(
        slipped=members.died.astype("string").where(members.index != 5, "alive"),
        status=1 + members.died.notna(),
        spared=(members.died.isna() & (members.index < 50)).astype(int),
        minus=members.smoker - 0.5,
    )
    with pytest.raises(JlinkError, match=message):
        jlink.survival(formula, table, **options)


def test_a_table_for_a_paper(members):
    fit = jlink.survival("`a<b_%` + age", members.rename(columns={"smoker": "a<b_%"}), **TIMES)
    ratio, low, high = fit.table().iloc[0][["hazard ratio", "ratio_low", "ratio_high"]]
    assert rf"a$<$b\_\% & {ratio:.2f} & {low:.2f} to {high:.2f} & $<$0.001 \\" in fit.to_latex()
    assert "<td>a&lt;b_%</td>" in fit.to_html() and "Hazard ratio" in fit.to_html()
