"""Cells that must not be filled or handed out: identifiers, codes for missing, and skipped questions."""

import numpy as np
import pandas as pd
import pytest
from imputation import designs

import jlink

ROWS = 600


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def with_column(rng, name, values):
    return pd.DataFrame({"x": rng.normal(size=ROWS), name: pd.Series(values).mask(rng.random(ROWS) < 0.1)})


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("nhs_number", lambda rng: rng.integers(4_000_000_000, 7_999_999_999, ROWS)),
        ("pnr", lambda rng: rng.integers(10**11, 10**12, ROWS // 3).repeat(3)),
        ("case_no", lambda rng: rng.choice(np.arange(10_000, 99_999), ROWS, replace=False)),
        ("lopnr", lambda rng: rng.permutation(2 * ROWS)[:ROWS]),
    ],
)
def test_no_identifier_is_invented(rng, name, make):
    table = with_column(rng, name, make(rng))
    filled = jlink.impute(table, m=1)
    assert filled.table()["kind"][name] == "identifier"
    assert filled.datasets[0][name].equals(table[name])


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("turnover", lambda rng: rng.lognormal(19, 1.5, ROWS).round()),
        ("income", lambda rng: rng.normal(40_000, 8_000, ROWS).round()),
        ("cell_number", lambda rng: rng.poisson(5_000, ROWS)),
        ("change", lambda rng: rng.integers(-9, 10, ROWS)),
        ("age", lambda rng: np.minimum(rng.integers(18, 110, ROWS), 99)),
    ],
)
def test_measurements_are_imputed_as_they_are(rng, name, make):
    table = with_column(rng, name, make(rng))
    completed = jlink.impute(table, m=1).datasets[0][name]
    assert completed.notna().all()
    assert completed.mask(table[name].isna()).equals(table[name])


@pytest.mark.parametrize(("code", "unit"), [(-999, 1), (-999, 1000), (-9, 1), (9999, 1), (99, 0.3)])
def test_a_code_for_missing_is_a_hole(rng, code, unit):
    pay = (unit * rng.normal(50, 8, ROWS)).round()
    table = with_column(rng, "pay", np.where(rng.random(ROWS) < 0.15, code, pay))
    filled = jlink.impute(table, m=3)
    assert not any((completed["pay"] == code).any() for completed in filled.datasets)
    assert filled.mean("pay").params.iloc[0] == pytest.approx(pay.mean(), rel=0.01)
    assert f"{code} in pay" in filled.cautions[0]
    assert (table["pay"] == code).any()


def test_codes_can_be_named_or_kept(shell, rng):
    table = pd.DataFrame(
        {"pain": rng.choice([-1, 0, 1, 2, 3], ROWS), "kg": rng.choice([-999, 60, 70, 80], ROWS)}
    )
    shell.push(table=table)
    completed = shell.run("%impute table --m 2 --missing -1").datasets[0]
    assert (completed["pain"].min(), completed["pain"].dtype, completed["kg"].min()) == (0, "Int64", -999)
    assert jlink.impute(table, m=1, missing=[]).datasets[0].equals(table)


@pytest.fixture
def movers(rng):
    age, moved = rng.integers(30, 80, ROWS), rng.random(ROWS) < 0.5
    at_move = np.where(moved, (age * rng.uniform(0.3, 0.9, ROWS)).round(), np.nan)
    full = pd.DataFrame({"age": age, "moved": np.where(moved, "yes", "no"), "age_at_move": at_move})
    return full, full.assign(
        **{name: full[name].mask(rng.random(ROWS) < 0.25) for name in ("moved", "age_at_move")}
    )


@pytest.mark.parametrize("method", ["auto", "pmm", "reg", "mcmc"])
def test_those_who_never_moved_get_no_age_at_move(movers, method):
    full, table = movers
    filled = jlink.impute(table, method, m=5)
    for completed in filled.datasets:
        assert completed["age_at_move"].notna().equals(completed["moved"] == "yes")
    means = filled.mean("age_at_move", "moved").params
    assert means["mean of age_at_move"] == pytest.approx(full["age_at_move"].mean(), abs=0.8)
    assert means["share with moved = yes"] == pytest.approx((full["moved"] == "yes").mean(), abs=0.02)
    assert filled.table()["empty"]["age_at_move"] == filled.datasets[0]["age_at_move"].isna().sum()
    assert "Where moved is no, age_at_move" in filled.cautions[0]


def test_skipped_cells_drop_no_case_and_can_be_filled(movers):
    _, table = movers
    assert (jlink.impute(table, "complete").datasets[0]["moved"] == "no").sum() == (
        table["moved"] == "no"
    ).sum()
    assert jlink.impute(table, m=1, fill_skipped=True).datasets[0].notna().all(axis=None)


def test_a_count_of_zero_skips_its_follow_up(rng):
    children = rng.poisson(1.2, ROWS)
    table = pd.DataFrame(
        {"children": children, "age_at_first": np.where(children, rng.normal(27, 4, ROWS), np.nan)}
    )
    completed = jlink.impute(table.mask(rng.random(table.shape) < 0.1), m=1).datasets[0]
    assert completed["age_at_first"].notna().equals(completed["children"] > 0)


def test_values_missing_at_random_are_no_skip():
    for seed in range(30):
        table = designs.mixed(np.random.default_rng(seed))[0]
        assert not any(column.skips for column in jlink.impute(table, "complete").source.columns)


def test_spelling_and_the_names_and_order_of_columns_change_nothing(rng):
    table = with_column(rng, "smoker", rng.choice(["yes", "no"], ROWS)).assign(
        y=lambda t: t["x"].mask(t["x"] > 1)
    )
    clean = jlink.impute(table, m=1).datasets[0]
    first = table["smoker"].first_valid_index()
    table.loc[first, "smoker"] = table["smoker"][first].upper() + "."
    other = jlink.impute(table[table.columns[::-1]].rename(columns={"x": "a"}), m=1).datasets[0]
    other = other.rename(columns={"a": "x"})
    pd.testing.assert_frame_equal(other[clean.columns].drop(first), clean.drop(first))
    genes = with_column(rng, "gene", rng.choice(["AA", "Aa", "aa"], ROWS))
    assert jlink.impute(genes, m=1).imputed("gene")[0].nunique() == 3
