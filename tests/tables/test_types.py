import numpy as np
import pandas as pd
import pytest
from support.frames import with_text

from jlink import JlinkError

NAN = np.nan


def column(read_text, cells, **options):
    return read_text("row\tx\n" + "".join(f"r\t{cell}\n" for cell in cells), **options).x


@pytest.mark.parametrize(
    "cells",
    [
        ["00184", "21119"],
        ["1234567890123456789", "1234567890123456788"],
        ["+46701234567", "+46701234568"],
        ["9 007 199 254 740 993", "9 007 199 254 740 992"],
        ["1970-05-18T00:30:00+02:00", "1970-01-18T00:30:00+01:00"],
        ["9.007199254740993e15", "9.007199254740992e15"],
        ["12", "12a"],
        ["12E345", "123456"],
        ["Null", "Na", "Nan", "None", "Rossi"],
        ["Null"],
        ["NULL", "NA", "ROSSI", "BIANCHI"],
        ["null", "nan", "rossi", "bianchi"],
        ["NA", "NA", "NA", "RM", "MI", "TO"],
        ["+", "-"],
        ["1970-05-18", "1857-81-01", "1971-02-03"],
        ["1970-05-18", "1970-02-30"],
        ["1970-05-18", "1970"],
        ["01/02/1970", "03/04/1970"],
        ["18/05/25", "19/05/70"],
    ],
)
def test_text_that_would_lose_something_stays_as_written(read_text, cells):
    assert column(read_text, cells).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "NA", "na", "NULL", ".", "#N/A", "-", "", "None"], [1, *[NAN] * 8]),
        (["Rossi", "NA", "NULL", "n/a", "nan", ""], ["Rossi", *[NAN] * 5]),
        (["M", "F", "NA"], ["M", "F", NAN]),
        (["ANNA", "NA", "NA", "NA"], ["ANNA", NAN, NAN, NAN]),
        (["NA", "NA"], [NAN, NAN]),
        (["12.0", "3"], [12, 3]),
        (["1.234", "2.5"], [1.234, 2.5]),
        (["12%", "3,5 %"], [12, 3.5]),
        (["Inf", "1"], [np.inf, 1]),
        (['="007"', '="12"'], ["007", "12"]),
        (["TRUE", "falso"], [True, False]),
        (["TRUE", ""], pd.array([True, None], "boolean")),
        (
            ["18/05/1970 14:30", "", "5/6/1970 12:05:09 AM"],
            np.array(["1970-05-18T14:30", "NaT", "1970-06-05T00:05:09"], "M8[us]"),
        ),
        (
            ["1970-05-18T00:00:00+02:00", "1971-01-01T00:00:00+01:00"],
            np.array(["1970-05-18", "1971-01-01"], "M8[us]"),
        ),
        (["1970-05-18T00:30:00+02:00"], pd.to_datetime(["1970-05-18T00:30:00+02:00"]).as_unit("us")),
        (["2020-01-01T00:00:00Z", ""], pd.to_datetime(["2020-01-01", None], utc=True).as_unit("us")),
        (
            ["2020-01-01T12:00:00+01:00", "2020-07-01T12:00:00+02:00"],
            pd.to_datetime(["2020-01-01 11:00", "2020-07-01 10:00"], utc=True).as_unit("us"),
        ),
        (
            ["9007199254740993.0", "9007199254740992.0", "7.0", ""],
            ["9007199254740993", "9007199254740992", "7", NAN],
        ),
        (["6.02e23", "1"], [6.02e23, 1]),
    ],
)
def test_values(read_text, cells, expected):
    pd.testing.assert_series_equal(column(read_text, cells), with_text(pd.Series(expected, name="x")))


def test_other_columns_settle_what_one_leaves_open(read_text):
    table = read_text("a;b;c;d\n1.234;2,5;01/02/1970;05/18/1970\n")
    assert table.iloc[0].tolist()[:3] == [1234, 2.5, pd.Timestamp("1970-01-02")]
    assert read_text("state,age\nNY,NA\nOH,3\nTX,4\nNA,5\n").state.isna().sum() == 1


def test_the_separator_hints_at_the_decimal_mark(read_text):
    assert read_text("a,b\nx,1.234\ny,23.500\n").b.tolist() == [1.234, 23.5]
    assert read_text("a;b\n1,234;x\n").a[0] == 1.234


@pytest.mark.parametrize(
    ("content", "with_comma"),
    [
        ("a,b\nx,23.500\ny,1.250\nz,980\n", [23500, 1250, 980]),
        ("a\tb\nx\t23.500\ny\t1.250\n", [23500, 1250]),
        ('a,b\nx,"3,250"\ny,"2,980"\n', [3.25, 2.98]),
        ("a;b\nx;23,500\ny;980\n", [23.5, 980]),
    ],
)
def test_decimals_or_thousands_is_asked(read_text, content, with_comma):
    with pytest.raises(JlinkError, match=r"column 'b' .* could have decimals or thousands"):
        read_text(content)
    assert read_text(content, decimal=",").b.tolist() == with_comma


def test_options(read_text):
    assert column(read_text, ["01/02/70"], dates="mdy")[0] == pd.Timestamp("1970-01-02")
    assert column(read_text, ["1", "-99"], missing=[-99]).isna().tolist() == [False, True]
    assert column(read_text, ["Rossi", "NA"], missing=[]).tolist() == ["Rossi", "NA"]
    assert column(read_text, ["1.10", "1.1"], text="x").tolist() == ["1.10", "1.1"]


def test_dates_saved_as_counts_of_days_are_restored_and_reported(read_text):
    with pytest.warns(UserWarning, match="'dob' .* spreadsheet dates"):
        table = read_text("dob,born,income\n25706,1970,25706\n")
    assert table.iloc[0].tolist() == [pd.Timestamp("1970-05-18"), 1970, 25706]


def test_counts_of_days_that_fit_several_origins_are_asked(read_text):
    with pytest.raises(JlinkError, match=r"'visit_date' .* origin="):
        read_text("visit_date,x\n21915,1\n")
    table = read_text("visit_date,dob\n21915,-365\n", origin="1960-01-01")
    assert table.iloc[0].tolist() == [pd.Timestamp("2020-01-01"), pd.Timestamp("1959-01-01")]
