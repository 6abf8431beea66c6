"""Kinds, harmonising and levels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from support.records import records_of

from jlink.core.linkage.comparators.kinds import kind_of
from jlink.core.linkage.comparators.levels import MISSING
from jlink.core.linkage.comparators.strings import edits
from jlink.core.linkage.values.distinct import distinct

STREETS = [
    f"via {name}, {number} - 40{number}1 Bologna"
    for number, name in enumerate(["Irnerio", "Santo Stefano", "Ugo Bassi", "Rizzoli"], 20)
]


def level(first, second, kind=None, others=(), role="other"):
    """Of two values, each the first of its table."""
    tables = [pd.DataFrame({"field": pd.Series([value, *others])}) for value in (first, second)]
    records = records_of(tables, compare={"field": kind} if kind else {}, roles={"field": role})
    left, right = np.sort([np.flatnonzero(records.rows == row) for row in (0, len(others) + 1)], axis=0)
    code = records.compare(left, right).levels[0, 0]
    return (
        "missing"
        if code == MISSING
        else records.levels[0].levels[code].label.removesuffix(", higher").removesuffix(", lower")
    )


@given(st.text("abc", max_size=63), st.text("abc", max_size=70))
def test_edit_distance_is_rapidfuzz_s(first, second):
    data, masks = np.frombuffer((first + second).encode(), np.uint8).copy(), np.zeros(128, np.int64)
    assert edits(data, 0, len(first), len(first), len(second), masks) == OSA.distance(first, second)
    assert not masks.any()


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("NICCOLÒ", " niccolo ", None),
        ("O'Brien", "OBRIEN", None),
        ("Jean-Luc", "jean  luc", None),
        ("Иванов", "Ivanov", None),
        ("王", "Wang", None),
        ("G&#252;ting", "Güting", None),
        (2360.0, "02360", None),
        (123456789012.0, "123 456 789 012", "code"),
        ("sw1a 1aa", "SW1A1AA", None),
        ("(212) 245-7992", "212/245.7992", None),
        ("18/05/70", "18 maggio 1970", None),
        (pd.Timestamp("1970-05-18"), 19700518, None),
        ("1,5", 1.5, "number"),
        ("Null", "null", "name"),
        ("Ｒｏｓｓｉ", "Rossi", None),
        ("王小明", "Wang Xiao Ming", None),
    ],
)
def test_spellings_of_one_value_are_equal(first, second, kind):
    assert level(first, second, kind) == "equal"


@pytest.mark.parametrize(
    ("first", "second", "kind", "expected"),
    [
        ("Johnson", "Johnsot", "name", "one typo"),
        ("Meyer", "Meier", "name", "one letter, same sound"),
        ("William", "Wm", "name", "one within the other"),
        ("Katherine", "Latherime", "name", "two typos"),
        ("Margaret", "M", "name", "initial"),
        ("Margaret", "K", "name", "different"),
        ("Christopher", "Chris", "name", "one within the other"),
        ("Filips", "Phillips", "name", "sounds alike"),
        ("Rossi", "Bianchi", "name", "different"),
        ("Mario Rossi", "Rossi, Mario", "text", "other spacing or order"),
        ("12 Mill Lane", "12 Mil Lane", "text", "one typo"),
        ("ada.byron@example.org", "ada.byrom@example.org", None, "one typo"),
        ("+39 051 209 8111", "0512098111", "code", "one within the other"),
        ("1970-05-08", "1970-08-05", None, "day and month swapped"),
        ("1970-05-18", "1980-05-18", None, "one digit slipped"),
        ("1970-05-18", "1971-05-18", None, "one year off"),
        ("1970-05-31", "1970-06-01", None, "within 1 day"),
        ("1970-05-18", "1970", None, "same year, no day known"),
        ("1970-05-18", "1983-11-02", None, "different"),
        (1970, 1972, None, "within 2"),
        ("A+", "A-", "category", "different"),
        ("Mei Ling", "Meiling", "name", "equal"),
        ("Mei Ling", "Lingmei", "name", "other spacing or order"),
        ("Mohamed", "Muhammad", "name", "sounds alike"),
        ("محمد", "Mohamed", "name", "one within the other"),
        ("45.46420, 9.19000", "45.46500, 9.19000", None, "within 100 m"),  # 0.0008 degrees north are 89 m
        ("60.0001, 179.9995", "60.0001, -179.9995", None, "within 100 m"),  # and 0.001 east are 56 m there
        ("45.4642, 9.19", "POINT (12.4964 41.9028)", None, "different"),
        ("a@x.org; b@y.org", "c@z.org|a@x.org", "list", "half the items in common"),
        ("a@x.org; b@y.org", "b@y.org", "list", "all items of one in the other"),
    ],
)
def test_levels(first, second, kind, expected):
    assert level(first, second, kind) == level(second, first, kind) == expected


def test_nicknames_count_among_given_names_only():
    assert level("Dick", "Richard", "name", role="given") == "nickname"
    assert level("Dick", "Richard", "name", role="surname") != "nickname"
    assert level("Dick", "Robert", "name", role="given") == "different"


@pytest.mark.parametrize(
    ("first", "second", "conflict"),
    [
        ("Youmans Services LLC", "YOUMANS SVCS L.L.C.", ""),
        ("Panasonic KX-TSC14W", "Panasonic KXTSC14W", ""),
        ("Virginia Housing Development Authority", "VHDA", ""),
        ("Lindgren Technologies Limited", "LINDGREN TECHNOLOG", ""),
        ("Youmans Lindgren Services", "Youmans Lindgren Holdings", "a word differs"),
        ("Sony Black Receiver STRDG820", "Sony Black Receiver STRDG920", "a number differs"),
        ("Youmans Holdings II", "Youmans Holdings", "a number differs"),
    ],
)
def test_titles(first, second, conflict):
    score, _, found = level(first, second, "title", others=STREETS).partition(", ")
    assert found == conflict
    assert float(score.split()[1]) >= (0.3 if conflict else 0.6)


def test_another_ordinal_is_another_firm():
    assert float(level("Youmans Holdings II", "Youmans Holdings III", "title", others=STREETS)[6:10]) < 0.3


def test_an_address_is_close_to_its_abbreviation_but_not_to_its_neighbour():
    address = "via Luigi Zamboni, 16 - 40121 Bologna"
    assert level(address, "v. Zamboni L., n.16 – Bo (40121)", others=STREETS) in (
        "80% alike",
        "one within the other",
    )
    assert level("12 Old Mill Lane", "17 Old Mill Lane", others=STREETS) == "alike but for a word"


@pytest.mark.parametrize(
    ("blank", "others"),
    [
        ("", ["Rossi", "Verdi"]),
        ("  ", ["Rossi", "Verdi"]),
        ("UNKNOWN", ["Rossi", "Verdi"]),
        (None, ["Rossi", "Verdi"]),
        ("1900-01-01", ["1970-05-18", "1971-06-19"]),
        (pd.NaT, [pd.Timestamp("1970-05-18"), pd.Timestamp("1971-06-19")]),
        ("00000", ["02360", "40121"]),
        (999, [31, 45, 80]),
    ],
)
def test_two_blanks_or_fillers_never_agree(blank, others):
    assert level(blank, blank, others=others) == "missing"


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["Rossi", "Verdi", "De Luca"], "name"),
        (STREETS, "text"),
        (["ada@example.org", "tom@example.com"], "text"),
        ([40121, 20100, 90133], "code"),
        (["RSSMRA70E18A944K", "VRDLGU55A01F205Z"], "code"),
        ([1970, 1955, 2001], "number"),
        ([12.5, 1300.0, 7.25], "number"),
        (["M", "F"] * 5, "category"),
        (["45.4642, 9.19", "41.9028, 12.4964"], "place"),
        (["POINT (9.19 45.4642)"], "place"),
        (["ada@example.org; ada@example.com", "tom@example.com"], "list"),
        (["A23D**A23L", "H03M"], "list"),
        (["Rossi, Mario", "Verdi, Rosa"], "text"),
        (["12, Mill, Lane", "4, Elm, Walk"], "text"),
        ([None] * 500 + ["18 May 1970", "2 June 1971"], "date"),
    ],
)
def test_kinds_come_from_the_values(values, kind):
    assert kind_of([distinct(pd.Series(values))]) == kind
