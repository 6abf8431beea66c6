"""One spelling for each value of a column, whichever table holds it."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from jlink.core.errors import JlinkError
from jlink.core.linkage.schema import text as t
from jlink.core.linkage.schema.kinds import YEARS
from jlink.core.tables.dates import date_order, date_parts
from jlink.core.tables.limits import MAX_CELL
from jlink.core.tables.numbers import parse_numbers

# As they are once cleaned. Null, Na and None are left out, for they are surnames too.
FILLERS = [
    "unknown",
    "unk",
    "not known",
    "notknown",
    "missing",
    "n a",
    "not available",
    "not stated",
    "not recorded",
    "no name",
    "xxx",
    "xxxx",
    "sconosciuto",
    "sconosciuta",
    "ignoto",
    "non noto",
    "n d",
    "okand",
    "saknas",
    "desconocido",
    "inconnu",
    "unbekannt",
    "onbekend",
]
SEXES = dict.fromkeys(["m", "man", "maschio", "uomo", "masculino", "homme", "mann"], "male")
SEXES |= dict.fromkeys(
    ["f", "w", "k", "woman", "femmina", "donna", "femenino", "femme", "frau", "kvinna"], "female"
)
FILLER_CODES = ["0", "na", "none", "null", *("9" * width for width in range(5, 13))]
FILLER_DATES = [19000101, 18991230, 18991231, 18000101, 99991231, 99990101, 11111111]
FILLER_NUMBERS = [-9999, -999, -99, -9, 99, 999, 9999, 99999, 999999]


def cleaned(name: str, kind: str, texts: list[pa.Array], labels: Sequence[str]) -> t.Texts:
    """The distinct texts of each table, cleaned, one table after another."""
    for column, label in zip(texts, labels, strict=True):
        if (pc.max(pc.binary_length(column)).as_py() or 0) > 4 * MAX_CELL:
            raise JlinkError(
                f"column {name!r} of {label} has a cell of over {MAX_CELL:,} characters; leave it out with `on`"
            )
    if kind == "date":
        return _dates(texts, name, labels)
    if kind == "number":
        return _numbers(texts)
    if kind == "category":
        return _categories(pa.concat_arrays(texts))
    clean = t.clean(pa.concat_arrays(texts), spaces=kind != "code")
    if len(clean.data) >= 2**30:
        raise JlinkError(
            f"column {name!r} holds over 1 GB of distinct text; leave it out with `on`, or shorten it"
        )
    return clean


def number_values(kind: str, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the hashes of cleaned texts: a code for each, -1 if it says nothing, and the first place of each code."""
    fillers = t.Texts.of(pa.array(["", *FILLERS, *(FILLER_CODES if kind == "code" else [])])).hashes()
    return t.number_hashes(hashes, ~pd.Index(hashes).isin(fillers))


def numbers_in(kind: str, texts: t.Texts, places: np.ndarray) -> np.ndarray:
    """What some cleaned texts measure: a date in days, a number as it is, and anything else zero."""
    if kind not in ("date", "number"):
        return np.zeros(len(places))
    numbers = np.array(texts.arrow().take(places).cast(pa.float64()))
    if kind == "number":
        return numbers
    digits = numbers.astype(np.int64)
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    months = ((year - 1970) * 12 + np.maximum(month, 1) - 1).astype("datetime64[M]")
    return months.astype("datetime64[D]").astype(float) + np.maximum(day, 1) - 1


def _categories(texts: pa.Array) -> t.Texts:
    """Signs are kept, for they are all that tells A+ from A- and <5 from >5."""
    labels = [
        " ".join(re.findall(r"[a-z0-9]+|[+<>=]|-$|^-", anyascii(text).lower())) for text in texts.to_pylist()
    ]
    whole = [re.sub(r"^0*(\d+)( 0)?$", r"\1", label) for label in labels]
    known = [SEXES.get(label, label) for label in whole]
    if {"male", "female"} <= set(known) and len(set(known) - {"", *FILLERS}) <= 4:
        whole = known
    return t.Texts.of(pa.array(whole, pa.string()))


def _dates(texts: list[pa.Array], name: str, labels: Sequence[str]) -> t.Texts:
    """Each as yyyymmdd."""
    orders = [date_order(column) for column in texts]
    settled = {order for order in orders if order}
    if None in orders and settled:
        orders = _orders_by_overlap(texts, orders, name, labels)
    parts = np.concatenate([_date_parts(column, order) for column, order in zip(texts, orders, strict=True)])
    year, month, day = parts.T.astype(np.int64)
    digits = year * 10_000 + month * 100 + day
    blank = (year < 1000) | np.isin(digits, FILLER_DATES)
    return t.Texts.of(pa.array(digits, mask=blank).cast(pa.string()).fill_null(""))


def _date_parts(texts: pa.Array, order: str | None) -> np.ndarray:
    parts = date_parts(texts, order)
    undated = np.flatnonzero(parts[:, 0] == 0)
    years = parse_numbers(texts.take(undated))
    parts[undated, 0] = np.where((years >= YEARS[0]) & (years <= YEARS[1]), years, 0)
    return parts


def _orders_by_overlap(
    texts: list[pa.Array], orders: list[str | None], name: str, labels: Sequence[str]
) -> list[str | None]:
    """Read each ambiguous column the way that shares most dates with the unambiguous ones."""
    known = {
        tuple(date)
        for column, order in zip(texts, orders, strict=True)
        if order
        for date in date_parts(column)
    }
    chosen = list(orders)
    for position, column in enumerate(texts):
        if orders[position] is None:
            dmy, mdy = (len(known & set(map(tuple, date_parts(column, order)))) for order in ("dmy", "mdy"))
            if dmy == mdy > 0:
                raise JlinkError(
                    f"dates in column {name!r} of {labels[position]}, such as {column[0].as_py()!r}, could be "
                    "day first or month first; write them as year-month-day"
                )
            chosen[position] = "mdy" if mdy > dmy else "dmy"
    return chosen


def _numbers(texts: list[pa.Array]) -> t.Texts:
    numbers = np.concatenate([parse_numbers(column) for column in texts]) + 0.0  # no negative zero
    numbers[np.abs(numbers) > 1e150] = np.nan
    filler = np.isin(numbers, FILLER_NUMBERS)
    usual = numbers[np.isfinite(numbers) & ~filler]
    if len(usual):
        low, high = usual.min(), usual.max()
        filler &= (numbers < low - (high - low) / 2) | (numbers > high + (high - low) / 2)
    blank = ~np.isfinite(numbers) | (filler & (len(usual) > 0))
    return t.Texts.of(pc.cast(pa.array(numbers, mask=blank), pa.string()).fill_null(""))
