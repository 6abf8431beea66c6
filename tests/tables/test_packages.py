"""Stata, SPSS and SAS: dates by their display formats, and value labels."""

from datetime import time

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas import Timedelta, Timestamp

import jlink
from jlink import JlinkError

DAYS, SPSS_SECONDS = 3790, 141_565 * 86_400  # 18 May 1970
NEW_YEAR_2017 = 20_820 * 86_400_000


@pytest.fixture
def read_written(tmp_path):
    def read(suffix, values, shown_as=None, names=None, **options):
        path = tmp_path / f"a.{suffix}"
        getattr(pyreadstat, "write_xport" if suffix == "xpt" else f"write_{suffix}")(
            pd.DataFrame({"x": values}),
            str(path),
            **({"variable_format": {"x": shown_as}} if shown_as else {}),
            **({"variable_value_labels": {"x": names}} if names else {}),
        )
        return jlink.read(path, **options).x

    return read


@pytest.mark.parametrize(
    ("suffix", "shown_as", "number", "expected"),
    [
        *(("dta", form, DAYS, Timestamp("1970-05-18")) for form in ("%tdDD/NN/CCYY", "%-td", "%dD_m_Y")),
        ("dta", "%tm", 124, Timestamp("1970-05-01")),
        ("dta", "%tmMon_CCYY", -1, Timestamp("1959-12-01")),
        ("dta", "%tq", 41, Timestamp("1970-04-01")),
        ("dta", "%th", 21, Timestamp("1970-07-01")),
        ("dta", "%tw", -1, Timestamp("1959-12-24")),
        ("dta", "%ty", 1970, 1970),
        ("dta", "%tcDD/NN/CCYY_HH:MM", NEW_YEAR_2017 + 1500, Timestamp("2017-01-01 00:00:01.5")),
        ("dta", "%tC", NEW_YEAR_2017 + 27_000, Timestamp("2017-01-01")),
        ("dta", "%tcHH:MM", 3_600_000, time(1)),
        ("dta", "%tcHH:MM", NEW_YEAR_2017, Timestamp("2017-01-01")),
        *(("xpt", form, DAYS, Timestamp("1970-05-18")) for form in ("WORDDATE18.", "YYMMDDN8.", "MONYY7.")),
        ("xpt", "DTDATE9.", DAYS * 86_400, Timestamp("1970-05-18")),
        ("xpt", "BEST12.", DAYS, DAYS),
        *(("sav", form, SPSS_SECONDS, Timestamp("1970-05-18")) for form in ("MOYR8", "QYR8", "EDATE10")),
        ("sav", "DTIME12", 90_000, Timedelta(hours=25)),
        ("sav", "WKDAY3", 2, 2),
    ],
)
def test_dates_and_times(read_written, suffix, shown_as, number, expected):
    values = read_written(suffix, [float(number), np.nan], shown_as)
    assert values[0] == expected
    assert pd.isna(values[1])


def test_a_count_that_is_no_date_is_named(read_written):
    with pytest.raises(JlinkError, match=r"column 'x' .* shown as a date"):
        read_written("dta", [float(NEW_YEAR_2017)], "%td")


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_code_labelled_as_no_answer_is_missing(read_written, suffix):
    pay = np.int32([20, 999, 1500])
    with pytest.warns(UserWarning, match=r"x \('Refused'\)"):
        np.testing.assert_array_equal(read_written(suffix, pay, names={999: "Refused"}), [20, np.nan, 1500])
    assert read_written(suffix, pay, names={999: "Refused"}, labels=False).tolist() == [20, 999, 1500]


@pytest.mark.parametrize(("values", "code"), [([20, 1500, 30], 999), ([0, 1, 2], -1), ([1, 2, 4], 9)])
def test_a_code_with_another_label_is_never_taken_for_a_number(read_written, values, code):
    given, names = np.int32([*values, code]), {code: "ei halua vastata"}
    column = read_written("dta", given, names=names)
    assert column.tolist() == [*map(str, values), "ei halua vastata"]
    with pytest.raises(JlinkError, match="ei halua vastata"):
        jlink.regress("y ~ x", column.to_frame().assign(y=[1, 3, 2, 5]))
    for missing in (code, "ei halua vastata"):
        np.testing.assert_array_equal(
            read_written("dta", given, names=names, missing=missing), [*values, np.nan]
        )


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([1, 5, 10], {1: "none", 10: "full"}),
        ([1, 2, 3, 4, 5], {1: "never", 2: "seldom", 4: "often", 5: "always"}),
        ([-2, -1, 0, 1, 2], {-2: "left", 2: "right"}),
        ([0, 250, 4000], {0: "no income"}),
        ([18, 60, 90], {90: "90 or older"}),
    ],
)
def test_a_scale_with_some_labels_stays_numeric(read_written, values, names):
    assert read_written("dta", np.int32(values), names=names).tolist() == values


def test_labelled_codes_are_categories_in_their_order_and_stay_apart(read_written):
    column = read_written("sav", [8.0, 2, 7, 1], names={1: "male", 2: "female", 7: "other", 8: "other"})
    assert column.tolist() == ["other (8)", "female", "other (7)", "male"]
    assert column.cat.categories.tolist() == ["male", "female", "other (7)", "other (8)"]


def test_single_precision_shows_no_false_digits(tmp_path):
    pd.DataFrame({"size": np.float32([1.1, 2])}).to_stata(tmp_path / "a.dta", write_index=False)
    assert jlink.read(tmp_path / "a.dta")["size"].tolist() == [1.1, 2]
