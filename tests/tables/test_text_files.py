import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.frames import with_text

import jlink
from jlink import JlinkError

CLEAN = """\
name,city,born,income,children,postcode
Niccolò Null,Forlì,1970-05-18,23500.5,2,00184
Na,Malmö,1981-12-01,,0,21119
"Rossi, Åsa",Cantù,1965-02-03,1850.75,1,00100
"""
EXPECTED = pd.DataFrame(
    {
        "name": ["Niccolò Null", "Na", "Rossi, Åsa"],
        "city": ["Forlì", "Malmö", "Cantù"],
        "born": np.array(["1970-05-18", "1981-12-01", "1965-02-03"], "M8[us]"),
        "income": [23500.5, np.nan, 1850.75],
        "children": [2, 0, 1],
        "postcode": ["00184", "21119", "00100"],
    }
).pipe(with_text)
ITALIAN = """\
name;city;born;income;children;postcode
Niccolò Null;Forlì;18/05/1970;23.500,50;2;00184
Na;Malmö;01/12/1981;n.d.;0;21119
Rossi, Åsa;Cantù;03/02/1965;1.850,75;1;00100
"""
SAVED = {
    "clean": CLEAN,
    "Italian": ITALIAN,
    "tabs": ITALIAN.replace(";", "\t"),
    "bars": ITALIAN.replace(";", "|"),
    "separator line": "sep=;\n" + ITALIAN,
    **{name: ITALIAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n")},
    "no last line end": CLEAN.strip(),
    "title": "Residents, 2020\n\n" + CLEAN,
    "padded title": "Residents;;;;;\n;;;;;\n" + ITALIAN,
    "comments": "# Exported: today\n# Source: register\n" + CLEAN,
    "groups above the header": "Person;;;Household;;\n" + ITALIAN,
    "empty rows": "\n" + CLEAN.replace("\nNa", "\n,,,,,\n \n\nNa") + ",,,,,\n",
    "empty columns": "".join(f";{line};;\n" for line in ITALIAN.splitlines()),
    "separator after records only": CLEAN.replace("\n", ",\n").replace("postcode,", "postcode"),
    "spaces": ITALIAN.replace(";", " ;\u00a0"),
    "space before quotes": CLEAN.replace('"Rossi', ' "Rossi').replace('Åsa"', 'Åsa" '),
    "detached accents": CLEAN.replace("ò", "o\u0300"),
    "month names": CLEAN.replace("1970-05-18", "18 maggio 1970").replace("1981-12-01", "1-Dec-1981"),
    "row numbers": "".join(
        f"{n},{line}\n" for n, line in zip(["", 0, 1, 2], CLEAN.splitlines(), strict=True)
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_same_table_however_it_was_saved(read_text, way):
    pd.testing.assert_frame_equal(read_text(SAVED[way]), EXPECTED)


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("list.csv", data)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("suffix", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)]
)
def test_compressed(read_text, suffix, pack):
    pd.testing.assert_frame_equal(read_text(pack(CLEAN.encode()), f"list.csv.{suffix}"), EXPECTED)


def test_evidence_far_down_a_file_counts(read_text):
    rows = "name;code;size;day\n" + "Anna;12;3;01/02/1970\n" * 20_000 + "Niccolò Forlì;012;3,5;01/13/1970\n"
    table = read_text(rows.encode("cp1252"))
    assert table.iloc[0].tolist() == ["Anna", "12", 3, pd.Timestamp("1970-01-02")]
    assert table.iloc[-1].tolist() == ["Niccolò Forlì", "012", 3.5, pd.Timestamp("1970-01-13")]


NAMES = {
    "iso-8859-2": "Łukasz Wiśniewski,Świdnica\nGrażyna Dąbrowska,Elbląg\nMichał Woźniak,Łódź",
    "cp850": "Jürgen Müller,Köln\nKäthe Weiß,Düsseldorf\nJörg Schäfer,Gießen",
    "koi8-r": "Иван Смирнов,Москва\nОльга Петрова,Казань\nСергей Попов,Омск",
    "euc-jp": "山田さくら,東京\n佐藤ゆき,さいたま\n鈴木太郎,大阪",
    "cp1252": "John Smith,Leeds\nZoë Jones,York",
}


@pytest.mark.parametrize("encoding", NAMES)
def test_code_pages(read_text, encoding):
    table = read_text(f"name,town\n{NAMES[encoding]}\n".encode(encoding))
    assert table.values.tolist() == [line.split(",") for line in NAMES[encoding].splitlines()]


def test_a_code_page_that_reads_two_ways_is_asked(read_text):
    content = "name,town\nPaul Erdős,Pest\nJohn Smith,Leeds\n".encode("cp1250")
    with pytest.raises(JlinkError, match=r"could say .*Erd[őõ]s.* or .*Erd[őõ]s.*encoding="):
        read_text(content)
    assert read_text(content, encoding="cp1250").name[0] == "Paul Erdős"


def test_two_encodings_in_one_file_are_named(read_text):
    with pytest.raises(JlinkError, match="line 2 is UTF-8 and line 5 is not"):
        read_text(CLEAN.encode() + "Zoë,York,,,1,1\n".encode("cp1252"))


def test_a_row_that_only_looks_like_totals_can_be_kept(read_text):
    content = "area,n\nNorth,500\nSouth,700\nIslands,300\nItaly,1500\n"
    with pytest.raises(JlinkError, match=r"line 5 .* totals .* header=1"):
        read_text(content)
    assert len(read_text(content, header=1)) == 4


def test_our_own_errors_are_not_blamed_on_the_file(read_text, monkeypatch):
    monkeypatch.setattr("clevercsv.Detector", None)
    with pytest.raises(TypeError):
        read_text(CLEAN)


def test_quotes_and_quoted_line_breaks(read_text):
    table = read_text('a,b\r\n"one\r\ntwo",1\r\n"say ""hi""",2\r\n5\'10" tall,3\r\n')
    assert table.a.tolist() == ["one\ntwo", 'say "hi"', "5'10\" tall"]


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("name\nMario Rossi\nAnna Neri\n", "a.csv", {"name": ["Mario Rossi", "Anna Neri"]}),
        ("name\nMario Rossi\nAnna Neri\n", "a.txt", {"name": ["Mario Rossi", "Anna Neri"]}),
        ("name\nRossi, Mario\nNeri, Anna\n", "a.csv", {"name": ["Rossi, Mario", "Neri, Anna"]}),
        ("weight\n1,5\n2,25\n", "a.csv", {"weight": [1.5, 2.25]}),
        ("Residents\n\nage\n30\n40\n", "a.csv", {"age": [30, 40]}),
        ("x y\n1 2\n3 4\n", "a.txt", {"x": [1, 3], "y": [2, 4]}),
        (" x    y\n 1   20\n30    4\n", "a.dat", {"x": [1, 30], "y": [20, 4]}),
        ("x y\n1 2\n3 4\n", "A.TXT", {"x": [1, 3], "y": [2, 4]}),
        (
            "name       age  town\nAnna Neri       Rome\nBo          51  Lund\n",
            "a.txt",
            {"name": ["Anna Neri", "Bo"], "age": [np.nan, 51], "town": ["Rome", "Lund"]},
        ),
        (
            "Wave 1\n\nid  full name     kg\n 1  Neri, Anna\n 2               7.5\n",
            "a.prn",
            {"id": [1, 2], "full name": ["Neri, Anna", np.nan], "kg": [np.nan, 7.5]},
        ),
        ('a,b\n"say \\"hi, you\\"",1\n"5\\"",2\n', "a.csv", {"a": ['say "hi, you"', '5"'], "b": [1, 2]}),
        ('a,b\n"C:\\data\\",1\n"x",2\n', "a.csv", {"a": ["C:\\data\\", "x"], "b": [1, 2]}),
        (
            "firm,n\nAcme,1\nTotal SA,9\nBolt,2\n",
            "a.csv",
            {"firm": ["Acme", "Total SA", "Bolt"], "n": [1, 9, 2]},
        ),
        ("k,n\na,1\nb,1\nc,1\nd,3\n", "a.csv", {"k": list("abcd"), "n": [1, 1, 1, 3]}),
        (
            "Forename,Town\nAnna,Rome\nBo,Lund\n",
            "a.csv",
            {"Forename": ["Anna", "Bo"], "Town": ["Rome", "Lund"]},
        ),
        ("Wave  1\n\na,   b\nx,   1\ny,   2\n", "a.txt", {"a": ["x", "y"], "b": [1, 2]}),
        ("1,2\n0,1\n1,1\n", "a.csv", {"1": [0, 1], "2": [1, 1]}),
        ("area,2019,2020\nN,5,6\nS,7,8\n", "a.csv", {"area": ["N", "S"], "2019": [5, 7], "2020": [6, 8]}),
        ("a,b,\nx,y,\nz,w,late\n", "a.csv", {"a": ["x", "z"], "b": ["y", "w"], "column_3": [np.nan, "late"]}),
        ("# people,area\n5,N\n6,S\n", "a.csv", {"# people": [5, 6], "area": ["N", "S"]}),
    ],
)
def test_layouts(read_text, content, name, expected):
    pd.testing.assert_frame_equal(read_text(content, name), with_text(pd.DataFrame(expected)))


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 of list.csv has 3 cells", {"skip": [3]}),
        ("a,b\n1,2\n3\n6,7\n", "line 3 of list.csv has 1 cell ", {"skip": 3}),
        ('a,b\n"1\n",2\n3\n6,7\n', "line 4 ", {"skip": 4}),
        ('a,b\nx,"y\n1,2\nz,"w"\n', "line 2 .* never closed", {"skip": [2]}),
        ('a,b\n1,2\n3,4\nx,"y', "line 4 .* never closed", {"skip": [4]}),
        ("a,b\n1,2\na,b\n3,4\n", "line 3 .* repeats the header", {"skip": [3]}),
        ("a,b\nx,2\ny,4\nTotal,6\n", "line 4 .* totals", {"skip": [4]}),
        ("a,b\n1,2\n2,4\n,6\n", "line 4 .* totals", {"skip": [4]}),
        ("a,b\nx,2.5\ny,4.5\nTotal Italy,3.1\n", "line 4 .* totals", {"skip": [4]}),
        ("a,b\nx,2\ny,4\n,6\n", "line 4 .* totals", {"skip": [4]}),
        ("a,b\nx,200\ny,400\nTotal Italy,601\n", "line 4 .* totals", {"skip": [4]}),
        ("a,b\nTotal Italy,6\nx,2\ny,4\n", "line 2 .* totals", {"skip": [2]}),
        ('a,b\nRome,2\n",4\n",5\nLund,6\n', "line 3 .* ditto", {"skip": [3, 4]}),
        ("a,b\nRome,2\n〃,4\n", "line 3 .* ditto mark in column 'a'", {"text": "a"}),
        ("Anna Neri,Rome\nBo Ek,Rome\n", "line 1 .* not column names", {"header": False}),
        ("a,b\nx,2\ny,4\nSource: census,\n", "line 4 .* note", {"skip": [4]}),
        ("h,w\ncm,kg\n170,60\n180,70\n", "line 2 .* units", {"skip": [2]}),
        ("Report,2020\n\nname,age\nAnna,34\nBo,51\n", "line 3 .* second header", {"header": 3}),
        ("Anna,34\nBo,51\n", "line 1 .* not column names", {"header": False}),
        ("a;b\nx;1.234\ny;950\n", "'1.234' in column 'b' .* decimal=", {"decimal": ","}),
    ],
)
def test_doubtful_files_are_refused_with_a_remedy_that_works(read_text, content, message, remedy):
    with pytest.raises(JlinkError, match=message):
        read_text(content)
    assert read_text(content, **remedy).shape == (2, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,name,age\n1,"Bo,3\n2,Al,5\n3,Cy",4\n', "line 2 .* stray quotation mark"),
        ('id,says\n1,"a \\"b\\" c"\n2,"a ""b"" c"\n', "line 2 .* quotation mark"),
        ("n,t\nИван,a\n".encode() + "Müller,c\n".encode("cp1252"), "mixes encodings"),
        ("", "list.csv is empty"),
        ("a,b\n", "list.csv is empty"),
        ("a,b\n,\n", "list.csv is empty"),
        ("Exported,today,\nname,city,job\nAnna,Rome,cook\n", "column 3 .* no name on line 1"),
        ("a,b,a \n1,2,3\n", "more than one column named 'a'"),
        (bytes(range(256)) * 9, "not text"),
        ('[{"a": 1, "b": 2}]', "JSON"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_broken_files(read_text, content, message):
    with pytest.raises(JlinkError, match=message):
        read_text(content)


ANY = settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
PIECES = [*',,;;\t\n\n\n"" \r', "a", "b", "é", "1", "07", "2.5", "NA", "1/2/2000", "true", "#", "Total", "-"]


@settings(ANY, max_examples=250)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_gives_a_table_or_a_clear_error(read_text, pieces):
    try:
        assert not read_text("".join(pieces)).empty
    except JlinkError as error:
        assert "damaged" not in str(error)


@settings(ANY, max_examples=100)
@given(
    st.lists(
        st.tuples(st.text("ab ,;\"'\n\t|é", max_size=6), st.integers(-999, 99999), st.floats(-1e6, 1e6)),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_written_records_are_read_back(tmp_path, records, separator):
    records = [(f"x{text}x", whole, real) for text, whole, real in records]
    with open(tmp_path / "a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "whole", "real"), *records])
    assert list(jlink.read(tmp_path / "a.csv", decimal=".", header=1).itertuples(index=False)) == records
