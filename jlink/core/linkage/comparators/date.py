"""Dates, in any usual spelling, and with the slips that typing them brings."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import Comparator, Examples, Grading
from jlink.core.linkage.comparators.keys import WHOLE_VALUE, Slice, grids
from jlink.core.linkage.values.texts import ZERO, Texts
from jlink.core.linkage.values.vocabulary import COUNT, START, Coded, Vocabulary
from jlink.core.tables.dates import date_order, date_parts
from jlink.core.tables.numbers import parse_numbers

DIGIT, DAY_MONTH, YEAR_ONLY, NEXT_YEAR, TWO_PARTS, SAME_YEAR, NEAR_YEARS = range(3, 10)
STEPS = (1, 2, 3, 5, 10, 20)  # days
YEARS = (1400, 2100)
FILLER_DATES = [19000101, 18991230, 18991231, 18000101, 99991231, 99990101, 11111111]


class Date(Comparator):
    kind = "date"
    keys: ClassVar = {
        "": WHOLE_VALUE, "year": Slice(0, 4), "month": Slice(0, 6), "birthday": Slice(4, 8), **grids("days", 16)
    }  # fmt: skip
    measured = contextual = True

    @staticmethod
    def recognises(examples: Examples) -> bool:
        return any((date_parts(sample)[:, :2] > 0).all(axis=1).mean() > 0.7 for sample in examples.by_table)

    def clean(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        """Each as yyyymmdd."""
        orders = [date_order(column) for column in texts]
        if None in orders and any(orders):
            orders = _orders_by_overlap(texts, orders, name, labels)
        parts = np.concatenate(
            [_date_parts(column, order) for column, order in zip(texts, orders, strict=True)]
        )
        year, month, day = parts.T.astype(np.int64)
        digits = year * 10_000 + month * 100 + day
        blank = (year < 1000) | np.isin(digits, FILLER_DATES)
        return Texts.of(pa.array(digits, mask=blank).cast(pa.string()).fill_null(""))

    def numbers(self, coded: Coded) -> np.ndarray:
        """In days since 1970."""
        digits = coded.arrow().cast(pa.int64()).to_numpy()
        year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
        months = ((year - 1970) * 12 + np.maximum(month, 1) - 1).astype("datetime64[M]")
        return months.astype("datetime64[D]").astype(float) + np.maximum(day, 1) - 1

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        near = lv.distances([f"within {step} day{'s' * (step > 1)}" for step in STEPS], 4, signed, 0.06)
        slips = {
            DAY_MONTH: ("day and month swapped", lv.CLOSE, 0.01),
            NEXT_YEAR: ("one year off", lv.CLOSE, 0.01),
            DIGIT: ("one digit slipped", lv.CLOSE, 0.04),
            YEAR_ONLY: ("same year, no day known", lv.CLOSE, 0.01),
            TWO_PARTS: ("two parts equal", lv.FAR, 0.01),
            SAME_YEAR: ("same year", lv.FAR, 0.01),
            NEAR_YEARS: ("within two years", lv.FAR, 0.01),
        }
        return lv.ComparisonLevels.between(
            self.kind, 0.001, near | slips | (lv.generations(signed) if self.role == "birth" else {})
        )

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade(*pairs, vocabulary.data, vocabulary.values, vocabulary.numbers)
        if self.role == "birth":
            find_generations(*pairs, vocabulary.numbers, 365.25)


def are_years(numbers: np.ndarray) -> bool:
    return bool(len(numbers) and ((numbers >= YEARS[0]) & (numbers <= YEARS[1])).mean() > 0.8)


def _date_parts(texts: pa.Array, order: str | None) -> np.ndarray:
    parts = date_parts(texts, order)
    undated = np.flatnonzero(parts[:, 0] == 0)
    years = parse_numbers(texts.take(undated))
    parts[undated, 0] = np.where((years >= YEARS[0]) & (years <= YEARS[1]), years, 0)
    return parts


def _orders_by_overlap(
    texts: Sequence[pa.Array], orders: list[str | None], name: str, labels: Sequence[str]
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


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, data: np.ndarray, values: np.ndarray, days: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y = left[pair], right[pair]
        levels[pair] = _compare_dates(data, values[x, START], values[y, START], days[y] - days[x], signed)
        if levels[pair] >= lv.DISTANCE:  # near a heaped date, as of an event, many are
            term_frequency[pair] = max(values[x, COUNT], values[y, COUNT]) + smoothing


@tight_kernel
def find_generations(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, numbers: np.ndarray, year: float,
) -> None:  # fmt: skip
    for pair in todo:
        years = (numbers[right[pair]] - numbers[left[pair]]) / year
        if levels[pair] == lv.DIFFERENT and 17 <= abs(years) <= 50:
            levels[pair] = lv.GENERATION + (signed and years < 0)


@inner_kernel
def step_level(gap: float, signed: bool, steps: int) -> int:
    for step in range(steps):
        if abs(gap) <= STEPS[step]:
            return lv.DISTANCE + 2 * step + (signed and gap < 0)
    return lv.DIFFERENT


@inner_kernel
def _compare_dates(data: np.ndarray, a: int, b: int, days: float, signed: bool) -> int:
    """Two unequal dates, written yyyymmdd."""
    unequal = 0
    for digit in range(8):
        unequal += data[a + digit] != data[b + digit]
    if unequal > 4 and abs(days) > 3 * 366:
        return lv.DIFFERENT
    first, second, crossed = 0, 0, False
    for digit in range(8):
        first, second = first * 10 + data[a + digit] - ZERO, second * 10 + data[b + digit] - ZERO
        if digit < 7 and data[a + digit] != data[b + digit]:
            crossed |= data[a + digit] == data[b + digit + 1] and data[a + digit + 1] == data[b + digit]
    years, day_a, day_b = abs(first // 10_000 - second // 10_000), first % 10_000, second % 10_000
    if years == 0 and (day_a % 100 == 0 or day_b % 100 == 0 or day_a == 101 or day_b == 101):
        return YEAR_ONLY
    if years == 0 and day_a == day_b % 100 * 100 + day_b // 100:
        return DAY_MONTH
    if years == 1 and day_a == day_b:
        return NEXT_YEAR
    if years == 100 and day_a == day_b:  # a two-digit year put in the wrong century
        return DIGIT
    level = step_level(days, signed, len(STEPS))
    if level != lv.DIFFERENT and abs(days) <= 10:
        return level
    if unequal == 1 or (unequal == 2 and crossed):
        return DIGIT
    if level != lv.DIFFERENT:
        return level
    if (years == 0) + (day_a // 100 == day_b // 100) + (day_a % 100 == day_b % 100) == 2:
        return TWO_PARTS
    return SAME_YEAR if years == 0 else NEAR_YEARS if years <= 2 else lv.DIFFERENT
