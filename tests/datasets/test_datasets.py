import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from jlink import JlinkError, datasets
from jlink.datasets.people import _mistype

KEYS = ["first_name", "surname", "sex", "birth_date", "street", "postcode", "town"]


def matched(simulated):
    a, b = (table.set_index("id") for table in simulated)
    pairs = simulated.true_pairs()
    return a.loc[pairs["left"]].reset_index(), b.loc[pairs["right"]].reset_index()


@pytest.mark.parametrize("name", datasets.CREDITS)
def test_teaching_tables_load_with_their_credit(name):
    table = datasets.table(name)
    assert len(table) >= 5 and table.shape[1] >= 2 and table.attrs["credit"]


def test_teaching_tables_equal_their_sources(shared):
    for name in datasets.CREDITS:
        pd.testing.assert_frame_equal(
            datasets.table(name), pd.read_csv(shared / "reference" / "data" / f"{name}.csv")
        )


def test_a_misspelt_table_is_named():
    with pytest.raises(JlinkError, match="did you mean 'nhanes'"):
        datasets.table("nhaens")


def test_the_seed_fixes_the_lists():
    first, again, other = (datasets.people(200, seed=seed).lists[1] for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_without_error_a_person_reads_the_same_in_both_lists():
    a, b = matched(datasets.people(2000, error=0))
    assert a[KEYS].equals(b[KEYS]) and a[KEYS].notna().all(axis=None)
    assert a["age"].min() >= 18


def test_the_truth_is_as_stated():
    simulated = datasets.people(20_000, coverage=0.5)
    a, b = matched(simulated)
    assert simulated.population == 40_000
    assert len(a) == pytest.approx(10_000, rel=0.02)
    assert np.polyfit(a["age"], b["income"], 1)[0] == pytest.approx(simulated.slope, rel=0.03)
    assert "income" not in a and "age" not in b
    assert abs(np.corrcoef(*(side["id"].str[1:].astype(int) for side in (a, b)))[0, 1]) < 0.05


def test_the_lists_are_as_awkward_as_real_ones():
    simulated = datasets.people(20_000)
    table, (a, b) = simulated.lists[0], matched(simulated)
    shares = table["surname"].value_counts(normalize=True)
    assert 0.004 < shares.iloc[0] < 0.03 and len(shares) > 5000
    assert table.dropna().duplicated(["surname", "street", "town"], keep=False).mean() > 0.2  # relatives
    assert 0.1 < ((a["town"] != b["town"]) & (a["street"] != b["street"])).mean() < 0.25  # movers
    assert 0.02 < table["birth_date"].isna().mean() < 0.04


def test_duplicates_and_many_lists():
    simulated = datasets.people(500, 3, duplicates=0.1)
    assert [len(table) for table in simulated] == [550] * 3
    assert len(simulated.true_pairs(2, 2)) == 50
    assert simulated.truth["id"].is_unique


def test_a_typo_is_one_edit():
    words = ["A", "Li", "Ann", "Margaret", "12 Oak Road"] * 200
    distances = list(map(OSA.distance, words, _mistype(np.random.default_rng(0), words, digits=False)))
    assert max(distances) == 1 and np.mean(distances) > 0.9


@given(
    st.integers(-1, 30),
    st.integers(0, 3),
    st.floats(0, 11) | st.just(np.nan),
    st.sampled_from([0, 0.1, 1, 2, "a"]),
    st.floats(0, 1),
)
def test_any_settings_give_lists_or_a_clear_error(rows, lists, error, coverage, duplicates):
    try:
        simulated = datasets.people(rows, lists, error=error, coverage=coverage, duplicates=duplicates)
    except JlinkError as problem:
        assert "must be" in str(problem)
    else:
        assert simulated.truth.groupby("source")["entity"].nunique().tolist() == [rows] * lists


def test_the_notice_names_every_bundled_table():
    root = Path(__file__).parents[2]
    tables = {path.name for path in (root / "jlink" / "datasets" / "tables").iterdir()}
    assert set(re.findall(r"\w+\.csv", (root / "NOTICE").read_text("utf-8"))) == tables
