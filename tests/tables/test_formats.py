import datetime
import decimal
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from support.frames import with_text

import jlink
from jlink import JlinkError
from jlink.core.tables import as_table, limits

PEOPLE = pd.DataFrame(
    {
        "name": ["Null", "Åsa", np.nan],
        "born": np.array(["1970-05-18", "NaT", "1965-02-03"], "M8[us]"),
        "income": [1.234, np.nan, 1850.75],
        "children": [2, 0, 1],
        "postcode": ["00184", "21119", "00100"],
    }
).pipe(with_text)
WRITERS = {
    "xlsx": lambda path: PEOPLE.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda path: PEOPLE.to_excel(path, index=False),
    "parquet": PEOPLE.to_parquet,
    "parq": PEOPLE.to_parquet,
    "dta": lambda path: PEOPLE.to_stata(path, write_index=False, version=118, convert_dates={"born": "td"}),
    "sav": lambda path: pyreadstat.write_sav(PEOPLE, path),
    "xpt": lambda path: pyreadstat.write_xport(PEOPLE, path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_same_table_in_each_format(tmp_path, suffix):
    path = tmp_path / f"people.{suffix}"
    WRITERS[suffix](path)
    pd.testing.assert_frame_equal(jlink.read(path), PEOPLE)


@pytest.mark.parametrize("suffix", [*WRITERS, "xls", "sas7bdat", "csv.gz", "zip"])
def test_damaged_files(read_text, suffix):
    with pytest.raises(JlinkError, match=f"people.{suffix} "):
        read_text(b"\x01\x02 not what it claims" * 50, f"people.{suffix}")


@pytest.mark.parametrize("suffix", ["parquet", "dta", "sav"])
def test_a_typed_formats_text_stays_text(tmp_path, suffix):
    codes = pd.DataFrame({"icd": ["250.00", "250.0", "12E3"], "day": ["18/05/1970", "NA", "19/05/1970"]})
    path = tmp_path / f"a.{suffix}"
    codes.to_parquet(path) if suffix == "parquet" else getattr(pyreadstat, f"write_{suffix}")(codes, path)
    pd.testing.assert_frame_equal(jlink.read(path), with_text(codes))
    assert jlink.link(path, path).merged("left")["icd_left"].tolist() == codes["icd"].tolist()
    parsed = jlink.read(path, dates="dmy", text="icd")
    assert parsed.iloc[0].tolist() == ["250.00", pd.Timestamp("1970-05-18")]


def test_missing_codes_apply_to_stored_numbers(tmp_path):
    pd.DataFrame({"pay": [5, -99], "job": ["?", "cook"]}).to_parquet(tmp_path / "a.parquet")
    assert jlink.read(tmp_path / "a.parquet", missing=[-99, "?"]).isna().values.tolist() == [
        [False, True],
        [True, False],
    ]


@pytest.mark.parametrize(
    ("epoch", "count"), [(datetime.datetime(1904, 1, 1), 24244), (datetime.datetime(1899, 12, 30), 25706)]
)
def test_counts_of_days_follow_the_workbooks_calendar(tmp_path, epoch, count):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in (["name", "dob"], ["Anna", count]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match="spreadsheet dates"):
        assert jlink.read(tmp_path / "a.xlsx").dob[0] == pd.Timestamp("1970-05-18")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_choice_of_sheet(tmp_path):
    notes, first, second = [["Read me"], ["Exported today"]], [["a", "b"], [1, 2]], [["c", "d"], [3, 4]]
    assert list(jlink.read(workbook(tmp_path / "a.xlsx", Notes=notes, Data=first))) == ["a", "b"]
    path = workbook(tmp_path / "b.xlsx", Census=first, Survey=second)
    with pytest.raises(JlinkError, match=r"several sheets: 'Census'.*'Survey'"):
        jlink.read(path)
    with pytest.raises(JlinkError, match="did you mean 'Survey'"):
        jlink.read(path, "Survy")
    assert list(jlink.read(path, "survey")) == list(jlink.read(path, 2)) == ["c", "d"]


def test_stored_values_beside_typed_ones(tmp_path):
    rows = [
        ["size", "code", "day"],
        [1.234, 21119, datetime.date(1970, 5, 18)],
        ["2,5", "00184", "19/05/1970"],
    ]
    table = jlink.read(workbook(tmp_path / "a.xlsx", Data=[["Title"], [], *rows]))
    assert table["size"].tolist() == [1.234, 2.5]
    assert table.code.tolist() == ["21119", "00184"]
    assert table.day.dt.day.tolist() == [18, 19]


def test_paths_that_are_no_file(tmp_path):
    (tmp_path / "census.csv").touch()
    with pytest.raises(JlinkError, match=r"did you mean 'census\.csv'"):
        jlink.read(tmp_path / "censos.csv")
    with pytest.raises(JlinkError, match="folder"):
        jlink.read(tmp_path)
    with pytest.raises(JlinkError, match="no network"):
        as_table("https://example.invalid/a.csv", "a")


def test_a_frame_is_neither_copied_nor_exposed():
    frame = pd.DataFrame({"x": [1.0, 2.0]}, index=["p", "q"])
    table = as_table(frame, "a")
    assert np.shares_memory(table.x.to_numpy(), frame.x.to_numpy()) == (pd.__version__ >= "3")
    table.loc["p", "x"] = table["y"] = 9
    assert frame.to_dict() == {"x": {"p": 1, "q": 2}}


def test_arrow_tables_keep_their_values():
    arrow = pa.table({"id": [2**60 + 1, None], "pay": [decimal.Decimal("1.10"), None], "ok": [True, None]})
    for source in (arrow, arrow.to_reader(), arrow.to_batches()[0]):
        table = as_table(source, "a")
        assert table.iloc[0].tolist() == [str(2**60 + 1), 1.1, True]
        assert table.iloc[1].isna().all()


@pytest.mark.parametrize(
    "source",
    [
        None,
        [1, 2],
        pa.array([1]),
        pd.DataFrame(),
        pd.DataFrame({"x": []}),
        pd.DataFrame([[1, 2]], columns=["x", "x"]),
    ],
)
def test_errors_name_the_table(source):
    with pytest.raises(JlinkError, match=r"^the second list "):
        as_table(source, "the second list")


@pytest.mark.parametrize("columns", [20_001, 2_000_000])
def test_limit_on_columns(read_text, columns):
    with pytest.raises(JlinkError, match=f"{columns:,} columns and the limit is 20,000"):
        read_text(",".join(["x"] * columns))


@pytest.mark.parametrize("length", [100_001, 3_000_000])
@pytest.mark.parametrize("before", [1, 500])
def test_limit_on_cells(read_text, length, before):
    with pytest.raises(JlinkError, match=f"line {before + 2} .* limit of 100,000 characters"):
        read_text("a,b\n" + "1,x\n" * before + "2," + "x" * length)


def test_limit_on_unpacked_size(read_text, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(JlinkError, match="more than the limit"):
        read_text(gzip.compress(b"a,b\n" * 1000), "a.csv.gz")


def test_limit_on_the_span_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD9000"] = "a", "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(JlinkError, match="stray cells"):
        jlink.read(tmp_path / "a.xlsx")
