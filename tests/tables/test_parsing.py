import datetime
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jlink.core.tables.dates import date_order, date_parts
from jlink.core.tables.numbers import parse_numbers

NAN = float("nan")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1.5", "-2", "1e3", None, "x", ""], [1.5, -2, 1000, NAN, NAN, NAN]),
        (["1.234", "12,5"], [1234, 12.5]),
        (["1,234", "12.5"], [1234, 12.5]),
        (["0,234", "1,234"], [0.234, 1.234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1\u00a0234,5", "1'000", "−3", "(4,5)", "6-", "１２"], [1234.5, 1000, -3, -4.5, -6, 12]),
        (["€ 1.200,50", "-€3", "7 €"], [1200.5, -3, 7]),
        (["€3", "$3"], [NAN, NAN]),
        (["0x1F", "1970-05-18", "114 55", "1.2.3"], [NAN] * 4),
        ([], []),
    ],
)
def test_numbers(texts, expected):
    np.testing.assert_array_equal(parse_numbers(pa.array(texts, pa.string())), expected)


SPELLINGS = [
    *("1970-05-18", "1970-05-18T23:10:00+02:00", "1970/5/18", "19700518", "18051970", "18/05/70", "70-05-18"),
    *("18.5.1970", "5/18/1970 3:15 PM", "18 maggio 1970", "May 18, 1970", "Monday, May 18th, 1970"),
    *("18-May-70", "18MAY1970", "den 18 maj 1970", "18 de mayo de 1970", "18. Mai 1970", "1970年5月18日"),
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_of_a_date(text):
    assert date_parts(pa.array([text])).tolist() == [[1970, 5, 18]]


def test_spellings_mixed_in_one_column():
    assert date_parts(pa.array(SPELLINGS)).tolist() == [[1970, 5, 18]] * len(SPELLINGS)


def test_partial_and_mistyped_dates_keep_what_they_have():
    texts = ["1970-05-18", "1970", "1970-05", "May 1970", "1857-81-01", "19371399", "unknown", None]
    expected = [[1970, 5, 18], [1970, 0, 0], [1970, 5, 0], [1970, 5, 0], [1857, 81, 1], [1937, 13, 99]]
    assert date_parts(pa.array(texts)).tolist() == [*expected, [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("texts", "order", "first"),
    [
        (["01/02/1970", "18/05/1970"], "dmy", [1970, 2, 1]),
        (["01/02/1970", "05/18/1970"], "mdy", [1970, 1, 2]),
        (["01-02-03", "70-05-18"], "ymd", [2001, 2, 3]),
        (["01.02.1970"], "dmy", [1970, 2, 1]),
        (["01/02/1970", "03/04/1970"], None, [1970, 2, 1]),
        (["01/02/1970", "18/05/1970", "05/18/1970"], None, [1970, 2, 1]),
        (["05/18/1970", *(f"{day}/05/1970" for day in range(13, 30))], "dmy", [1970, 18, 5]),
        (["18/05/29"], "dmy", [2029, 5, 18]),
        (["18/05/30"], "dmy", [1930, 5, 18]),
    ],
)
def test_order_is_settled_by_the_column(texts, order, first):
    assert date_order(pa.array(texts)) == order
    assert date_parts(pa.array(texts))[0].tolist() == first


def test_order_can_be_forced():
    assert date_parts(pa.array(["01/02/1970", "1970-03-04"]), "mdy").tolist() == [[1970, 1, 2], [1970, 3, 4]]


def test_other_text_is_no_date_and_loads_no_languages():
    code = """
import sys, pyarrow as pa
from jlink.core.tables.dates import date_parts
columns = [
    ["April May", "June"], [f"{n} Main Street" for n in range(99)], [f"Via Roma {n}" for n in range(99)],
    [f"Box {n}" for n in range(1900, 1999)], [f"404-255-{n}" for n in range(1900, 1999)],
    [str(n) for n in range(1900, 1999)], [str(20_000_000 + 7919 * n) for n in range(99)],
    [f"{40 + n % 50}-{n:02}-{99 - n:02}" for n in range(99)],
]
dated = [n for n, texts in enumerate(columns) if date_parts(pa.array(texts)).any()]
print(dated, "dateparser" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[] False"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.dates(datetime.date(1800, 1, 1), datetime.date(2099, 1, 1)), max_size=8),
    st.sampled_from(
        ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d%m%Y"]
    ),
)
def test_written_dates_are_read_back(dates, spelling):
    dates = [*dates, datetime.date(1970, 5, 28)]
    parts = date_parts(pa.array([date.strftime(spelling) for date in dates]))
    assert parts.tolist() == [[date.year, date.month, date.day] for date in dates]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.none() | st.text("0129-/., e+()€٣²５年may\n", max_size=11), max_size=5))
def test_any_text_gives_one_result_each(texts):
    texts = pa.array(["sliced off", *texts], pa.string())[1:]
    assert date_parts(texts).shape == (len(texts), 3)
    assert parse_numbers(texts).shape == (len(texts),)
