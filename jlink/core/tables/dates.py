"""Dates in any usual spelling, as year, month and day."""

import re
from functools import cache
from importlib import import_module

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import require_choice
from jlink.core.tables.numbers import as_array, matches

# Where the year, month and day stand in each order.
ORDERS = {"dmy": [2, 1, 0], "mdy": [2, 0, 1], "ymd": [0, 1, 2]}
PIVOT = 30  # as in Excel, 29 is 2029 and 30 is 1930
TIME = r"(?:T|,? +)\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,]\d+)?)? ?(?:[AaPp][Mm])? ?(?:Z|UTC|[+-]\d\d:?(?:\d\d)?)?$"

_MONTHS = "january february march april may june july august september october november december"
_ENGLISH = {name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_LANGUAGES = 50  # the most written ones; beyond them, too many ordinary words are somebody's month

_WORD = r"(?P<word>[^\W\d_]{3,})"
_WEEKDAY = r"(?:[^\W\d_]+\.?,? ){0,2}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[º°]|:[ae])?"
_YEAR = r"(?P<year>\d{4}|\d\d)(?: ?(?:г|r|года)\.?)?"
_GAP = r"(?: de | of |[-/., ]{0,2})"
_NUMERIC = re.compile(r"(\d{4}|\d\d?) ?([-/. ]) ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d?)\.?")
_SPELT = [
    re.compile(pattern)
    for pattern in (
        rf"{_WEEKDAY}{_DAY}{_GAP}{_WORD}{_GAP}{_YEAR}",
        rf"{_WEEKDAY}{_WORD}{_GAP}{_DAY}[-/., ]{{1,2}}{_YEAR}",
        rf"(?P<year>\d{{4}}){_GAP}{_WORD}{_GAP}{_DAY}\.?",
        r"(?P<year>\d{4}) ?[年년] ?(?:(?P<month>\d\d?) ?[月월] ?(?:(?P<day>\d\d?) ?[日일号]?)?)?",
        rf"{_WORD}{_GAP}(?P<year>\d{{4}})",
        r"(?P<year>\d{4})[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
    )
]


def date_parts(texts: pa.Array, order: str | None = None) -> np.ndarray:
    """Year, month and day of each text, shape (n, 3): 0 for an absent part, all 0 for what is no date.

    `order` says how to read 01/02/03. By default it is the column's own, and day first if that is open.
    A mistyped date such as 1857-81-01 keeps its digits, unless most of the column is as impossible.
    """
    return parts_and_order(texts, order)[0]


def date_order(texts: pa.Array) -> str | None:
    """One of ORDERS ("ymd" where the order plays no part), or None if the dates could be read two ways."""
    return parts_and_order(texts)[1]


def parts_and_order(texts: pa.Array, order: str | None = None) -> tuple[np.ndarray, str | None]:
    if order is not None:
        require_choice("date order", order, ORDERS)
    texts = as_array(texts)
    parts = np.zeros((len(texts), 3), np.int32)
    iso = matches(texts, r"^\d{4}-\d\d-\d\d($|[T ]\d\d?:)")
    parts[iso] = _iso_parts(texts.filter(iso))
    rest = np.flatnonzero(~iso)
    rest = rest[matches(texts.take(rest), r"^.{0,40}[0-9０-９]{2}.{0,40}$")]
    if len(rest):
        parts[rest], order = _other_parts(texts.take(rest), order)
    dated = parts.any(axis=1)
    possible = is_possible(np.maximum(parts, [0, 1, 1])).sum()
    if dated.sum() - possible > max(possible, 2):  # codes that only have the shape of dates
        return np.zeros_like(parts), "ymd"
    if len(rest) and possible > len(rest) / 4:  # a bare year is a date only in the company of dates
        years = rest[matches(texts.take(rest), r"^(1[5-9]|20)\d\d$")]
        parts[years, 0] = texts.take(years).cast(pa.int32()).to_numpy()
    return parts, order if len(rest) else "ymd"


def is_possible(parts: np.ndarray) -> np.ndarray:
    """Which rows of year, month and day are in the calendar."""
    year, month, day = parts.T
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    lengths = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0], np.int32)
    last = lengths[np.minimum(month, 13)] + (leap & (month == 2))
    return (year >= 1000) & ((year < 2200) | (year == 9999)) & (day >= 1) & (day <= last)


def _iso_parts(texts: pa.Array) -> np.ndarray:
    if not len(texts):
        return np.zeros((0, 3), np.int32)
    fixed = pc.binary_slice(texts.cast(pa.large_binary()), 0, 10).cast(pa.binary(10))
    digit = np.frombuffer(fixed.buffers()[1], np.uint8, 10 * len(texts)).reshape(-1, 10).T - np.int32(48)
    year = digit[0] * 1000 + digit[1] * 100 + digit[2] * 10 + digit[3]
    return np.column_stack([year, digit[5] * 10 + digit[6], digit[8] * 10 + digit[9]])


def _other_parts(texts: pa.Array, order: str | None) -> tuple[np.ndarray, str | None]:
    if matches(texts, "[０-９]").any():
        texts = pc.utf8_normalize(texts, "NFKC")
    texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), TIME, "")
    parts = np.zeros((len(texts), 3), np.int32)
    triples: dict[int, tuple[int, int, int]] = {}  # three numbers whose order the column must settle
    separators = set()
    spelt = {}
    for row, text in enumerate(texts.to_pylist()):
        if len(text) == 8 and text.isdecimal():
            if "15" <= text[:2] <= "20" and (text[4:6] <= "12" or not _ends_in_year(text)):
                parts[row] = int(text[:4]), int(text[4:6]), int(text[6:])
            elif _ends_in_year(text):
                triples[row] = int(text[:2]), int(text[2:4]), int(text[4:])
        elif found := _NUMERIC.fullmatch(text):
            first, separator, second, third = found.groups()
            if len(first) == 4 and len(third) <= 2:
                parts[row] = int(first), int(second), int(third)
            elif len(first) <= 2 and len(third) >= 2:
                triples[row] = int(first), int(second), int(third)
                separators.add(separator)
        elif found := next(filter(None, (pattern.fullmatch(text.lower()) for pattern in _SPELT)), None):
            spelt[row] = found.groupdict()
    if spelt:
        parts[list(spelt)] = _spelt_parts(list(spelt.values()), len(texts))
    if not triples:
        return parts, "ymd"
    parts[list(triples)], order = _ordered(np.array(list(triples.values())), separators, order)
    return parts, order


def _ends_in_year(digits: str) -> bool:
    return "18" <= digits[4:6] <= "20" and digits[:2] <= "31" and digits[2:4] <= "31"


def _with_century(parts: np.ndarray) -> np.ndarray:
    year = parts[:, 0]
    return np.column_stack([year + np.select([year < PIVOT, year < 100], [2000, 1900]), parts[:, 1:]])


def _ordered(triples: np.ndarray, separators: set[str], order: str | None) -> tuple[np.ndarray, str | None]:
    """Read the triples in the order under which most are possible dates."""
    readings = {name: _with_century(triples[:, places]) for name, places in ORDERS.items()}
    if order:  # a four-digit year at the end cannot be a day
        return np.where(triples[:, 2:] > 99, readings[order.replace("ymd", "dmy")], readings[order]), order
    fits = {name: is_possible(parts) for name, parts in readings.items()}
    best, *others = sorted(ORDERS, key=lambda name: -fits[name].sum())
    parts, settled = readings[best], True
    for rival in others:
        support, dissent = fits[best] & ~fits[rival], fits[rival] & ~fits[best]
        if 4 * dissent.sum() < support.sum():  # the few dissenters are slips, and keep their digits
            continue
        parts = np.where((dissent & ~is_possible(parts))[:, None], readings[rival], parts)
        # Nobody puts the month first with points, or a short year first except with hyphens.
        unusual = separators == {"."} if rival == "mdy" else rival == "ymd" and "-" not in separators
        if not unusual and (fits[best] & fits[rival] & (readings[rival] != parts).any(axis=1)).any():
            settled = False
    return parts, best if settled else None


def _spelt_parts(dates: list[dict[str, str]], among: int) -> np.ndarray:
    words = {date["word"] for date in dates if "word" in date}
    with_day = sum("word" in date and 1 <= int(date.get("day") or 0) <= 31 for date in dates)
    months = _ENGLISH
    # Loading other languages is slow, so addresses and codes must not get that far.
    foreign = words - months.keys()
    if foreign and len(foreign) <= 60 and with_day >= max(len(dates) / 2, among / 10):
        months = _month_names(foreign) | _ENGLISH
    rows = [
        (
            int(date["year"]),
            months.get(date.get("word", ""), int(date.get("month") or 0)),
            int(date.get("day") or 0),
        )
        for date in dates
    ]
    parts = _with_century(np.array(rows))
    known = np.array([date.get("word", "may") in months for date in dates])
    whole = parts[:, 2] > 0
    return parts * (known & (whole | is_possible(np.maximum(parts, [0, 1, 1]))))[:, None]


def _month_names(words: set[str]) -> dict[str, int]:
    """Where languages disagree (listopad is October or November), the one that knows most words wins."""
    languages = sorted(_languages(), key=lambda months: -len(words & months.keys()))
    return {word: months[word] for months in reversed(languages) for word in words & months.keys()}


@cache
def _languages() -> list[dict[str, int]]:
    from dateparser.data import language_order

    modules = (f"dateparser.data.date_translation_data.{code}" for code in language_order[:_LANGUAGES])
    return [
        {word.rstrip("."): n for n, month in enumerate(_MONTHS.split(), 1) for word in info[month]}
        for info in (import_module(module).info for module in modules)
    ]
