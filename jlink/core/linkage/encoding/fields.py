"""One column, harmonised across the tables and reduced to integer codes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from jlink.core.errors import JlinkError
from jlink.core.linkage.encoding import text as t
from jlink.core.linkage.encoding.distinct import Distinct
from jlink.core.linkage.encoding.kinds import YEARS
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


@dataclass
class Field:
    name: str
    kind: str
    splits: np.ndarray  # where each table after the first starts in `codes`
    codes: np.ndarray  # (records,) the row of `values` that each record holds, or -1
    data: np.ndarray  # the cleaned text of the values, as bytes
    values: np.ndarray  # (values, 8) with the columns named in text.py
    words: np.ndarray  # (words, 4), for free text only
    sketches: np.ndarray  # (values,) to tell cheaply that two strings are different
    numbers: np.ndarray  # (values,) the day of a date; a number on the scale that closeness is judged on
    whole: bool = False  # numbers so few and whole that they are compared in steps of one
    notes: list[str] = field(default_factory=list)

    @cached_property
    def present(self) -> int:
        return int(self.values[:, t.COUNT].sum())

    @cached_property
    def chance(self) -> float:
        """The probability that two records agree, both having a value."""
        return float(np.square(self.values[:, t.COUNT] / max(self.present, 1)).sum())

    @cached_property
    def first_counts(self) -> np.ndarray:
        """Of each name in the first of two tables; otherwise zeros."""
        if len(self.splits) != 1 or self.kind not in ("name", "code"):
            return np.zeros(len(self.values), np.int64)
        return np.bincount(self.codes[: self.splits[0]] + 1, minlength=len(self.values) + 1)[1:]

    @cached_property
    def commonplace(self) -> np.ndarray:
        """For each value and then for a missing one: is it so far commoner than the rest that it makes no block?"""
        shares = self.values[:, t.COUNT] / max(self.present, 1)
        large = shares > 0.05
        rest = shares[~large]
        return np.append(large & (rest.sum() > 0.3 and rest @ rest < self.chance / 20), True)

    def order(self, codes: np.ndarray) -> np.ndarray:
        """A sort key that keeps close numbers, and texts that start alike, together."""
        if self.kind in ("date", "number"):
            return np.where(codes < 0, np.inf, self.numbers[codes])
        key, (start, length) = np.zeros(len(codes), np.int64), self.values[codes, :2].T
        for offset in range(8):
            key = key << 7 | self.data.take(start + offset, mode="clip") * (offset < length)
        return key * (codes >= 0)

    def text(self, code: int) -> str:
        if code < 0:
            return ""
        start, length = self.values[code, [t.START, t.LENGTH]]
        return self.data[start : start + length].tobytes().decode()


def encode(name: str, kind: str, parts: Sequence[Distinct], labels: Sequence[str]) -> Field:
    texts = [part.texts for part in parts]
    for column, label in zip(texts, labels, strict=True):
        if (pc.max(pc.binary_length(column)).as_py() or 0) > 4 * MAX_CELL:
            raise JlinkError(
                f"column {name!r} of {label} has a cell of over {MAX_CELL:,} characters; leave it out with `on`"
            )
    numbers = np.zeros(0)
    if kind == "date":
        cleaned, numbers = _dates(texts, name, labels)
    elif kind == "number":
        cleaned, numbers = _numbers(texts)
    elif kind == "category":
        cleaned = _categories(pa.concat_arrays(texts))
    else:
        cleaned = t.clean(pa.concat_arrays(texts), spaces=kind != "code")
    if len(cleaned.data) >= 2**30:
        raise JlinkError(
            f"column {name!r} holds over 1 GB of distinct text; leave it out with `on`, or shorten it"
        )

    hashes, lengths = cleaned.hashes(), np.diff(cleaned.offsets)
    fillers = t.Texts.of(pa.array(["", *FILLERS, *(FILLER_CODES if kind == "code" else [])])).hashes()
    code_of, spelling = t.number_hashes(hashes, ~pd.Index(hashes).isin(fillers))
    unique = hashes[spelling]
    firsts = np.cumsum([0, *map(len, texts)])
    codes = np.concatenate([
        np.append(code_of[first:last], np.int32(-1)).take(part.rows)
        for part, first, last in zip(parts, firsts, firsts[1:], strict=False)
    ])  # fmt: skip

    values = np.zeros((len(unique), 8), np.int32)
    values[:, t.START], values[:, t.LENGTH], values[:, t.HASH] = (
        cleaned.offsets[spelling],
        lengths[spelling],
        unique,
    )
    values[:, t.COUNT] = np.bincount(codes + 1, minlength=len(unique) + 1)[1:]
    data, sketches = np.require(cleaned.data, requirements="W"), np.empty(len(values), np.int64)
    n_words = t.describe(data, values)
    words = _words(data, values, n_words) if kind == "text" else np.zeros((0, 4), np.int32)
    t.sketch(data, values, words, sketches)
    numbers = numbers[spelling] if len(numbers) else np.zeros(len(unique))
    whole = kind == "number" and _in_steps(numbers, values[:, t.COUNT])
    if kind == "number" and not whole:
        numbers = _standardised(numbers, values[:, t.COUNT])
    return Field(
        name,
        kind,
        np.cumsum([len(part.rows) for part in parts])[:-1],
        codes,
        data,
        values,
        words,
        sketches,
        numbers,
        whole,
    )


def _words(data: np.ndarray, values: np.ndarray, n_words: int) -> np.ndarray:
    words = np.empty((n_words, 4), np.int32)
    t.split_words(data, values, words, np.zeros(1 << min(21, n_words.bit_length() + 4), np.int32))
    records = np.float32(values[:, t.COUNT].sum() + 1)
    words[:, t.BITS] = t.BIT * np.maximum(np.log2(records / words[:, t.BITS].astype(np.float32)), 0.25)
    return words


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


def _dates(texts: list[pa.Array], name: str, labels: Sequence[str]) -> tuple[t.Texts, np.ndarray]:
    """Each as yyyymmdd, and as a count of days."""
    orders = [date_order(column) for column in texts]
    settled = {order for order in orders if order}
    if None in orders and settled:
        orders = _orders_by_overlap(texts, orders, name, labels)
    parts = np.concatenate([_date_parts(column, order) for column, order in zip(texts, orders, strict=True)])
    year, month, day = parts.T.astype(np.int64)
    digits = year * 10_000 + month * 100 + day
    blank = (year < 1000) | np.isin(digits, FILLER_DATES)
    months = ((year - 1970) * 12 + np.maximum(month, 1) - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(float) + np.maximum(day, 1) - 1
    return t.Texts.of(pa.array(digits, mask=blank).cast(pa.string()).fill_null("")), days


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


def _numbers(texts: list[pa.Array]) -> tuple[t.Texts, np.ndarray]:
    numbers = np.concatenate([parse_numbers(column) for column in texts]) + 0.0  # no negative zero
    numbers[np.abs(numbers) > 1e150] = np.nan
    filler = np.isin(numbers, FILLER_NUMBERS)
    usual = numbers[np.isfinite(numbers) & ~filler]
    if len(usual):
        low, high = usual.min(), usual.max()
        filler &= (numbers < low - (high - low) / 2) | (numbers > high + (high - low) / 2)
    blank = ~np.isfinite(numbers) | (filler & (len(usual) > 0))
    return t.Texts.of(pc.cast(pa.array(numbers, mask=blank), pa.string()).fill_null("")), numbers


def _in_steps(numbers: np.ndarray, counts: np.ndarray) -> bool:
    if not len(numbers) or (numbers % 1).any():
        return False
    low, high = np.quantile(numbers, [0.1, 0.9], weights=counts, method="inverted_cdf")
    return bool(high - low <= 400)


def _standardised(numbers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """In units of their spread; on a log scale if they are skewed, as amounts are, so that closeness is relative."""
    if not len(numbers):
        return numbers
    low, middle, high = np.quantile(numbers, [0.1, 0.5, 0.9], weights=counts, method="inverted_cdf")
    if low > 0 and high - middle > 2 * (middle - low):
        unit = low / 10
        numbers, low, high = np.arcsinh(numbers / unit), np.arcsinh(low / unit), np.arcsinh(high / unit)
    return numbers / (high - low or 1)
