import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imputation import designs
from pandas.testing import assert_frame_equal
from support.strategies import tables

import jlink
from jlink import JlinkError
from jlink.core.imputation import Imputation, missingness
from jlink.core.imputation.columns import is_missing
from jlink.core.imputation.design import Incomplete
from jlink.core.imputation.settings import METHODS, Settings

MULTIPLE = ["auto", "pmm", "reg", "mcmc", "propensity"]


def assert_faithful(table, imputation):
    """Observed values, types and index are kept, and the cells still empty are those reported."""
    for completed in imputation.datasets:
        assert completed.index.equals(table.index) and completed.dtypes.equals(table.dtypes)
        for name, series in table.items():
            seen = ~is_missing(series)
            assert completed[name][seen].equals(series[seen]), name
            assert is_missing(completed[name]).sum() == imputation.table()["empty"][name], name


def every_type(rows=80):
    rng = np.random.default_rng(0)
    u = rng.normal(size=rows)
    days = (u * 300).astype(int)
    table = pd.DataFrame(
        {
            "float": u + rng.normal(size=rows),
            "single": np.float32(u + rng.normal(size=rows)),
            "count": pd.array(rng.poisson(np.exp(u + 1)), "UInt8"),
            "arrow": pd.array(rng.integers(0, 99, rows), "int64[pyarrow]"),
            "flag": pd.array(u + rng.normal(size=rows) > 0, "boolean"),
            "coded": rng.integers(1, 3, rows).astype(float),
            "word": rng.choice(["a", "b", "c"], rows),
            "grade": pd.cut(u + rng.normal(size=rows), [-9, -1, 1, 9], labels=["low", "middle", "high"]),
            "when": pd.Timestamp("2000-01-01", tz="Europe/Rome") + pd.to_timedelta(days, "D"),
            "day": [datetime.date(2000, 1, 1) + datetime.timedelta(int(d)) for d in rng.permutation(days)],
            "span": pd.to_timedelta(rng.integers(1, 99, rows), "h"),
            "written": [f"{value:.1f}" for value in rng.normal(size=rows)],
            "comment": [f"remark {k}" for k in range(rows)],
            "person_id": np.arange(rows) + 1000.0,
            "nothing": np.nan,
            "same": 7.0,
        }
    )
    return table.mask(rng.random(table.shape) < 0.15).set_axis([f"r{k // 2}" for k in range(rows)])


@pytest.mark.parametrize("method", MULTIPLE)
def test_every_type_is_filled_and_kept(method):
    table = every_type()
    imputation = jlink.impute(table, method, m=2, iterations=2)
    assert_frame_equal(table, every_type())
    assert_faithful(table, imputation)
    assert set(imputation.table().query("empty > 0").index) == {"comment", "person_id", "nothing"}
    assert "left empty in comment, person_id, nothing" in imputation.reading
    assert "person_id (identifier), nothing (empty)" in imputation.notes[0]
    assert "Only one value is observed in same" in repr(imputation)
    assert set(imputation.datasets[0]["coded"]) == {1, 2}
    for name in imputation.table().query("empty == 0").index:
        assert [shares.sum() for shares in imputation.distributions(name)] == pytest.approx([1, 1])


def test_the_default_picks_a_model_for_each_column():
    table = every_type().assign(spent=np.tile([0, 0, 1, 1, np.nan], 16) * np.arange(80))
    table["hours"], table["visits"] = (
        table["spent"].replace(0, 40),
        np.tile([0, 0, 0, 1, 1, 1, 2, 2, 4, np.nan], 8),
    )
    expected = {
        "float": "residual",
        "spent": "two-part",
        "hours": "pmm",
        "visits": "count",
        "flag": "logistic",
        "word": "multinomial",
        "grade": "ordinal",
    }
    assert jlink.impute(table, m=1, iterations=1).table()["method"][list(expected)].to_dict() == expected


def test_the_default_respects_signs_decimals_and_scales():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    y = x + rng.normal(size=400) / 2
    table = pd.DataFrame({"dose": np.abs(y + 1).round(1), "score": np.clip(80 + 15 * y, 0, 100).round()})
    table["born"] = (
        (pd.Timestamp("1970") + pd.to_timedelta((y * 900).astype(int), "D")).strftime("%Y%m%d").astype(int)
    )
    table["scale"] = np.digitize(y, [-1, 0, 1]) * 2.5
    holed = table.mask(rng.random(table.shape) < 0.3).assign(x=x)
    filled = pd.concat(jlink.impute(holed, m=5).datasets)
    assert filled["dose"].min() >= 0 and (filled["dose"] == filled["dose"].round(1)).all()
    assert filled["born"].isin(table["born"]).all()
    assert filled["score"].max() == 100 and set(filled["scale"]) == {0, 2.5, 5, 7.5}


def test_an_outlying_predictor_gives_no_absurd_value():
    table = designs.numeric(np.random.default_rng(0))[0]
    table.loc[table["y"].isna().idxmax(), "z"] = 9999
    assert jlink.impute(table, m=3).imputed("y").abs().max(axis=None) < 2 * table["y"].abs().max()


def test_blank_text_and_marks_among_numbers_are_holes():
    table = pd.DataFrame(
        {"word": ["a", " ", "b", "none", "a", ""] * 3, "dose": ["1", "2", "n/a", "4", "5", "3"] * 3}
    )
    completed = jlink.impute(table, m=1).datasets[0]
    assert set(completed["word"]) == {"a", "b", "none"} and set(completed["dose"]) == set("12345")


def test_chosen_columns_and_id():
    table = designs.numeric(np.random.default_rng(0))[0].rename(columns={"x": "x_id"})
    assert list(jlink.impute(table, m=1, columns=["y", "x_id"]).source.passed) == ["z", "w"]
    assert jlink.impute(table, m=1, id="w").source.passed == {"w": "identifier"}


def test_numbers_declared_as_categories():
    rng = np.random.default_rng(0)
    code = rng.integers(1, 4, 600)
    table = pd.DataFrame({"code": code, "y": designs.holed(rng, 5.0 * (code == 2) + rng.normal(size=600), 0)})
    imputation = jlink.impute(table, "reg", m=2, categorical="code")
    assert imputation.datasets[0].groupby("code")["y"].mean().tolist() == pytest.approx([0, 5, 0], abs=0.4)
    assert imputation.mean("code").params["share with code = 2"] == pytest.approx((code == 2).mean())


def test_too_many_predictors_are_refused():
    with pytest.raises(JlinkError, match="1,001 predictors"):
        jlink.impute(pd.DataFrame(np.random.default_rng(0).normal(size=(3, 1001))))


def test_seeds_decide_everything_and_threads_nothing(monkeypatch):
    table = designs.mixed(np.random.default_rng(0), 100)[0]
    three = jlink.impute(table, m=3, iterations=2)
    assert not three.datasets[0].equals(three.datasets[1])
    assert not three.datasets[0].equals(jlink.impute(table, m=1, iterations=2, seed=1).datasets[0])
    monkeypatch.setattr("jlink.core.imputation.result._THREADED", 0)
    for a, b in zip(jlink.impute(table, m=5, iterations=2).datasets, three.redo(m=5).datasets, strict=True):
        assert_frame_equal(a, b)


def test_each_imputation_can_start_from_its_own_table():
    own = [designs.numeric(np.random.default_rng(seed), 50 + seed)[0] for seed in range(3)]
    imputation = Imputation(lambda number: Incomplete.of(own[number]), Settings(m=3))
    for table, completed in zip(own, imputation.datasets, strict=True):
        assert_frame_equal(completed.where(table.notna()), table)
        assert completed.notna().all(axis=None)
    assert np.isfinite(jlink.regress("y ~ x", imputation).bse).all()


def test_monotone_data_takes_one_pass():
    table = designs.visits(np.random.default_rng(0))
    assert jlink.impute(table, m=2).traces()["iteration"].max() == 10
    table["t3"] = table["t3"].where(table["t2"].notna())
    imputation = jlink.impute(table, m=2)
    assert imputation.missingness.is_monotone and imputation.traces()["iteration"].max() == 1


@pytest.mark.parametrize("method", MULTIPLE)
def test_collinear_columns_are_pruned_and_still_imputed(method):
    table = designs.numeric(np.random.default_rng(0))[0]
    table = table.assign(twice=2 * table["z"], total=table["z"] + table["w"], copy=table["y"])
    imputation = jlink.impute(table, method, m=12)
    assert_faithful(table, imputation)
    assert not imputation.table()["empty"].any()
    assert any("collinear" in note and "twice" in note for note in imputation.notes)
    assert abs(imputation.mean("y").params.item() - 1) < 0.3


@pytest.mark.parametrize("noise", [0, 0.02])
def test_near_copies_missing_together_do_not_keep_their_start(noise):
    rng = np.random.default_rng(0)
    x, e, f = rng.normal(size=(3, 2000))
    y = designs.holed(rng, x + e, 2 * x)
    table = pd.DataFrame(
        {"x": x, "cm": y, "inches": y / 2.54 + noise * f, "other": designs.holed(rng, f, -2)}
    )
    fit = jlink.regress("cm ~ x", jlink.impute(table, m=10))
    assert fit.params["x"] == pytest.approx(1, abs=0.08) and fit.bse["x"] > 0.026


@pytest.mark.parametrize("method", MULTIPLE)
def test_more_columns_than_rows(method):
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(2 * rng.normal(size=(20, 1)) + rng.normal(size=(20, 40)))
    table = truth.mask(rng.random(truth.shape) < 0.15).assign(group=["a", "b", "c", None] * 5)
    imputation = jlink.impute(table, method, m=4, iterations=3)
    assert_faithful(table, imputation)
    assert not imputation.table()["empty"].any() and "shrunk" in imputation.notes[0]
    holes = table[truth.columns].isna().to_numpy()
    errors = np.array([(filled[truth.columns] - truth).to_numpy()[holes] for filled in imputation.datasets])
    assert errors.std() < {"propensity": 3.5, "mcmc": 2.7}.get(method, 2.2)  # random values give 3.2


def test_perfect_prediction_is_kept_and_reported():
    rng = np.random.default_rng(0)
    male = rng.random(600) < 0.5
    table = pd.DataFrame(
        {"male": male, "pregnant": designs.holed(rng, 1.0 * (~male & (rng.random(600) < 0.3)), -1)}
    )
    imputation = jlink.impute(table)
    filled = pd.concat(imputation.datasets).groupby("male")["pregnant"].mean()
    assert filled[True] < 0.002 and filled[False] == pytest.approx(0.3, abs=0.07)
    assert "perfectly predicted" in imputation.notes[0]
    assert not jlink.impute(designs.mixed(rng)[0], m=4).notes


def test_many_categories_keep_their_association():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 60, 3000)
    table = pd.DataFrame(rng.normal(size=(3000, 3))).assign(x=code + rng.normal(size=3000))
    table["town"] = designs.holed(rng, [f"t{k}" for k in code], -1)
    imputation = jlink.impute(table, m=1)
    assert np.std(imputation.datasets[0]["town"].str[1:].astype(int) - code) < 1
    assert "discriminant" in imputation.notes[0]


def test_matching_spreads_over_tied_donors():
    rng = np.random.default_rng(0)
    group = rng.integers(0, 2, 1000)
    table = pd.DataFrame({"group": group, "y": designs.holed(rng, 100 * group + rng.normal(size=1000), 0)})
    imputation = jlink.impute(table, "pmm", m=1)
    assert imputation.imputed("y")[0].nunique() > 150 and imputation.imputed("y")[0].isin(table["y"]).all()
    assert (imputation.datasets[0]["y"] - 100 * group).abs().max() < 5


@pytest.mark.parametrize("design", [designs.strong, designs.mixed, designs.skewed])
def test_intervals_cover(design):
    covered = np.mean([designs.covers(design, seed, m=5, iterations=2) for seed in range(40)], axis=0)
    assert (covered >= 0.85).all()


def test_complete_cases():
    table = jlink.datasets.table("airquality")
    imputation = jlink.impute(table, "complete")
    assert_frame_equal(imputation.datasets[0], table.dropna())
    formula = "Ozone ~ Solar.R + Wind"
    assert_frame_equal(
        jlink.regress(formula, imputation).conf_int(), jlink.regress(formula, table).conf_int()
    )


def test_carrying_forward_in_a_wide_table():
    table = pd.DataFrame({"w10": [None, None, None], "w1": [1, None, 5], "w2": [None, 4, 6]}, dtype=float)
    table["w10"] = [None, 9, None]
    imputation = jlink.impute(table, "locf")
    assert imputation.datasets[0].fillna(-1).to_numpy().tolist() == [[1, 1, 1], [9, -1, 4], [6, 5, 6]]
    assert "1 cell left empty in w1" in imputation.reading and "w1 → w2 → w10" in imputation.notes[0]
    assert jlink.impute(table, "locf", visits=["w2", "w1"]).datasets[0]["w1"].tolist() == [1, 4, 5]


def test_carrying_forward_in_a_long_table():
    table = pd.DataFrame(
        {
            "who": ["a", "b", "a", "b", "a", None],
            "week": [3, 1, 1, 2, 2, 9],
            "y": [None, None, 1, 7, 2, None],
            "state": [None, "ill", "well", None, None, None],
        },
        index=[5, 5, 3, 2, 1, 0],
    )
    imputation = jlink.impute(table, "locf", id="who", time="week")
    assert_faithful(table, imputation)
    assert imputation.datasets[0]["y"].fillna(-1).tolist() == [2, -1, 1, 7, 2, -1]
    assert imputation.datasets[0]["state"].fillna("").tolist() == ["well", "ill", "well", "ill", "well", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ppm"}, "did you mean 'pmm'"),
        ({"m": 0}, "m must be a whole number"),
        ({"iterations": 2.5}, "iterations must be"),
        ({"seed": -1}, "seed must be"),
        ({"columns": ["ozone"]}, "did you mean 'Ozone'"),
        ({"method": "locf"}, "order of the visits"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(JlinkError, match=message):
        jlink.impute(jlink.datasets.table("airquality"), **options)


def test_infinite_values_are_named():
    with pytest.raises(JlinkError, match="'x' holds inf"):
        jlink.impute(pd.DataFrame({"x": [1, np.inf, None]}))


def test_littles_test_holds_its_level_and_has_power():
    def p(seed, strength):
        return missingness(designs.numeric(np.random.default_rng(seed), 200, strength)[0]).little.p

    assert np.mean([p(seed, 0) < 0.05 for seed in range(60)]) < 0.13
    assert max(p(seed, 1.2) for seed in range(5)) < 0.001


def test_littles_test_ignores_collinear_columns():
    table = jlink.datasets.table("airquality")
    test = missingness(table.assign(celsius=(table["Temp"] - 32) / 1.8)).little
    assert (test.statistic, test.df) == (pytest.approx(35.10617), 14)


@settings(max_examples=50)
@given(tables(max_rows=25), st.sampled_from(list(METHODS)), st.booleans())
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_table(table, method, long):
    try:
        assert repr(missingness(table))
        imputation = jlink.impute(table, method, m=2, iterations=2, id=table.columns[0] if long else None)
        assert repr(imputation)
        if method != "complete":
            assert_faithful(table, imputation)
        for column in imputation.source.columns:
            assert imputation.distributions(column.name)[0].sum() == pytest.approx(1)
        assert imputation.mean().table().drop(columns="fmi").notna().all(axis=None)
    except JlinkError:
        pass
