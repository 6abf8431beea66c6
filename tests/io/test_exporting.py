import csv
import re
import sys
import zipfile
from datetime import date, datetime
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

import jlink
from jlink.core.linkage.io import workbook

TEXTS = [
    "=1+1", "+A1", "-A1", "@SUM(1)", "\t=1+1", " =1+1", "x;=1+1", 'x;"=1+1', "x\n=1+1", "'=1+1", "{=1+1}",
    "<r><t>x</t></r></is><f>1+1</f><is><r><t>x</t></r>", "http://example.org",
    "007", "-5", "'t Hart", "Åsa 李",
]  # fmt: skip


def sheet_of(linkage, folder):
    linkage.export(folder / "out.xlsx", "left")
    return {cells[0].value: cells[1:] for cells in openpyxl.load_workbook(folder / "out.xlsx").active.columns}


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "OUT.XLSX", "out.dta", "out.sav"])
@pytest.mark.parametrize("how", [None, "outer", "entity"])
def test_a_file_reads_back_as_the_merged_table(tmp_path, linked, name, how):
    linked.export(tmp_path / name, how)
    read, merged = jlink.read(tmp_path / name), linked.merged(how).reset_index(drop=how != "entity")
    assert list(read.columns) == list(merged.columns)
    for column in read.filter(regex="surname|street|^id|linked|entity"):
        assert read[column].dropna().to_dict() == merged[column].dropna().to_dict()
    np.testing.assert_array_equal(read["probability"], merged["probability"])


def test_the_unlinked_records_of_all_tables(tmp_path, people):
    a, b = (table.set_index("id").rename_axis(None) for table in people)
    linkage = jlink.link(a.assign(long=2**60 + np.arange(len(a)) * 3), b)
    linkage.export(tmp_path / "alone.parquet", "unlinked")
    read = pd.read_parquet(tmp_path / "alone.parquet", dtype_backend="numpy_nullable")
    for source, label in enumerate("ab"):
        expected = linkage.unlinked(source).rename_axis("row")
        expected = expected.reset_index()
        found = read[read["source"] == label][expected.columns].reset_index(drop=True)
        assert_frame_equal(found.astype(expected.dtypes), expected, check_exact=True)


def test_every_record_with_its_entity_joins_back(tmp_path, people, linked):
    linked.export(tmp_path / "records.parquet", "records")
    linked.export(tmp_path / "entities.parquet", "entity")
    records, entities = (jlink.read(tmp_path / f"{name}.parquet") for name in ("records", "entities"))
    assert records[["id", "entity"]].values.tolist() == linked.entities[["id", "entity"]].values.tolist()
    assert records[records["source"] == "b"]["income"].tolist() == people.lists[1]["income"].tolist()
    assert records.groupby("entity").size().tolist() == entities["records"].tolist()


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_stata_and_spss_round_nothing_and_get_names_that_they_accept(tmp_path, carrying, ending):
    long = "Number of visits to the clinic in the year "
    columns = {
        "long": ("v_long", [2**60 + 1, 1], ["1152921504606846977", "1"]),
        "2020 pay (€)": ("v_2020_pay_EUR_", [0.1 + 0.2, np.nan], [0.1 + 0.2, None]),
        "età": ("eta", [np.inf, 1.5], ["inf", "1.5"]),
        "ETA": ("ETA_2", [True, False], [1, 0]),
        f"{long}1": ("Number_of_visits_to_ththe_year_1", ["Åsa 李" * 500, None], ["Åsa 李" * 500, ""]),
        "old": ("old", pd.to_datetime(["1701-03-04", None]), [date(1701, 3, 4), None]),
        "time": ("time", pd.to_datetime(["1971-03-04 10:11:12", None]), [datetime(1971, 3, 4, 10, 11, 12), None]),
        "nothing": ("nothing", [None, None], ["", ""]),
    }  # fmt: skip
    path = tmp_path / f"out.{ending}"
    carrying({name: given for name, (_, given, _) in columns.items()}).export(path, "left")
    read, about = getattr(pyreadstat, f"read_{ending}")(str(path))
    for label, (name, _, expected) in columns.items():
        assert [None if pd.isna(value) else value for value in read[name]] == expected
        assert about.column_names_to_labels[name] == label


def test_text_in_csv_is_never_a_formula_and_can_be_restored(tmp_path, carrying):
    carrying({"=note": TEXTS, "change": [-1.5] * len(TEXTS)}).export(tmp_path / "out.csv", "left")
    for separator in ",;\t":
        with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
            cells = [cell.strip() for row in csv.reader(file, delimiter=separator) for cell in row]
        assert {cell for cell in cells if cell[:1] and cell[0] in "=+-@"} <= {"-5", "-1.5"}
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)["'=note"]
    assert [re.sub(r"""((?:^|[;\t\r\n])[\s"']*)'(?=[=+\-@])""", r"\1", text) for text in written] == TEXTS


def test_text_in_xlsx_is_unchanged_text(tmp_path, carrying):
    cells = sheet_of(carrying({"=note": TEXTS}), tmp_path)["=note"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in TEXTS]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as file:
        assert not re.search(b"<f[ >]|<hyperlink", file.read("xl/worksheets/sheet1.xml"))


def test_xlsx_keeps_what_xml_cannot_spell(tmp_path, carrying):
    texts = ["a\x00b", "a\r\nb", "_x0041_x0042_", "&lt; ]]>", " padded ", "\x1b\uffff"]
    carrying({"<b>&": texts}).export(tmp_path / "out.xlsx", "left")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as file:
        cells = ElementTree.fromstring(file.read("xl/worksheets/sheet1.xml")).iterfind(".//{*}t")
    read = {re.sub("_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), cell.text) for cell in cells}
    assert {*texts, "<b>&"} <= read


def test_xlsx_rounds_nothing(tmp_path, carrying):
    columns = {
        "long": ([2**60 + 1, 1], ["1152921504606846977", "1"]),
        "short": ([10**15 - 1, -1], [10**15 - 1, -1]),
        "real": ([0.1 + 0.2, np.nan], [0.1 + 0.2, None]),
        "endless": ([np.inf, 1.5], ["inf", "1.5"]),
        "old": (np.array(["1671-03-04", "1971-03-04"], "M8[s]"), ["1671-03-04", "1971-03-04"]),
        "day": (pd.to_datetime(["1971-03-04", None]), [datetime(1971, 3, 4), None]),
        "time": (pd.to_datetime(["1971-03-04 10:11:12", None]), [datetime(1971, 3, 4, 10, 11, 12), None]),
        "zoned": (pd.to_datetime(["2020-01-01T10:00+01:00", None]), ["2020-01-01 10:00:00+01:00", None]),
        "mixed": ([1, "one"], ["1", "one"]),
        "class": (pd.Categorical([None, "=x"]), [None, "=x"]),
        7: ([True, False], [True, False]),
    }
    sheet = sheet_of(carrying({name: given for name, (given, _) in columns.items()}), tmp_path)
    for name, (_, expected) in columns.items():
        assert [cell.value for cell in sheet[str(name)]] == expected


def test_what_a_sheet_cannot_hold_is_refused(tmp_path, linked, carrying, monkeypatch):
    with pytest.raises(jlink.JlinkError, match=r"column 'note' has a text of over 32,767.*\.parquet"):
        carrying({"note": ["x" * 32_768, ""]}).export(tmp_path / "out.xlsx", "left")
    monkeypatch.setattr(workbook, "MAX_ROWS", 149)
    with pytest.raises(jlink.JlinkError, match=r"150 rows.*\.parquet"):
        linked.export(tmp_path / "out.xlsx", "left")
    assert not list(tmp_path.iterdir())


def test_a_folder_is_private_and_replaces_nothing(tmp_path, linked):
    linked.export(f"{tmp_path}/out/", "left")
    assert jlink.read(tmp_path / "out")["id_left"].tolist() == linked.merged("left")["id_left"].tolist()
    assert sys.platform == "win32" or not (tmp_path / "out").stat().st_mode & 0o077
    with pytest.raises(jlink.JlinkError, match="not an empty folder"):
        linked.export(f"{tmp_path}/out/")
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "part-00000.parquet"]


def test_bad_requests(tmp_path, linked):
    with pytest.raises(jlink.JlinkError, match="must end in"):
        linked.export(tmp_path / "out.json")
    with pytest.raises(jlink.JlinkError, match="did you mean 'unlinked'"):
        linked.export(tmp_path / "out.csv", "unlinkd")
    with pytest.raises(jlink.JlinkError, match="a path is needed"):
        linked.export(None)


@pytest.mark.parametrize("kind", [float, "uint64"])
def test_long_ids_stay_distinct_beside_numbers_of_another_type(tmp_path, people, kind):
    (a, b), long = people, 2**53 + np.arange(150)
    short = np.arange(150).astype(kind)
    linkage = jlink.link(
        a.assign(id=long, key=long),
        b.assign(id=short, key=short),
        id="id",
        on=["surname", "birth_date", "street"],
    )
    assert linkage.entities["id"][:150].tolist() == long.tolist()
    assert set(long.tolist()) <= set(linkage.merged("entity")["key"].tolist())
    linkage.export(tmp_path / "records.csv", "records")
    assert pd.read_csv(tmp_path / "records.csv", dtype=str)["id"][:150].tolist() == list(map(str, long))
