"""What each column holds, as numbers for the models, and the way back to its own type."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from pandas.api import types

from jlink.core.errors import JlinkError
from jlink.core.tables.checks import plain_spelling
from jlink.core.tables.dates import is_possible
from jlink.core.tables.missing import ALL, among
from jlink.core.tables.numbers import matches, parse_numbers

MAX_CATEGORIES = 100
LARGEST = 1e100  # squares of anything larger overflow in the sums of a model
_ID_NAME = re.compile(
    r"(?i:^|.*[\W_])(?i:id|uuid|ssn|phone|zip|zipcode|postcode)$|.*[a-z](Id|ID)$|(?i:id)[\W_]"
)
_ROW_NAME = re.compile(
    r"(?i)(.*[\W_])?(key|no|nr|num|number|code|mrn|row|index|record|case|subject|patient|person)$|Unnamed: 0"
)
_TIMES = {"datetime", "datetime64", "date", "timedelta", "timedelta64"}


class Skip(NamedTuple):
    """A column does not apply to the rows in which `question` has one of these `answers`."""

    question: Hashable
    answers: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Variable:
    """A column that takes part. `kind` is numeric, date, binary, ordered or categorical.

    `values` holds its numbers, or the codes of its categories, and NaN for a missing value.
    """

    name: Hashable
    kind: str
    values: np.ndarray
    skips: tuple[Skip, ...] = ()
    sentinels: tuple[float, ...] = ()  # the codes that were taken for missing values
    spellings: tuple[str, ...] = ()  # two that were taken for one category

    @cached_property
    def missing_rows(self) -> np.ndarray:
        return np.flatnonzero(np.isnan(self.values))

    @cached_property
    def observed_rows(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def observed(self) -> np.ndarray:
        return self.values[self.observed_rows]

    @cached_property
    def _tally(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.observed, return_counts=True)

    @property
    def levels(self) -> np.ndarray:
        return self._tally[0]

    @cached_property
    def codes(self) -> np.ndarray:
        """The level of each observed value."""
        return np.searchsorted(self.levels, self.observed)

    @property
    def is_quantity(self) -> bool:
        return self.kind in ("numeric", "date")

    @cached_property
    def is_heaped(self) -> bool:
        """Whether one of many values stands out, as 0 does in spending."""
        counts = np.sort(self._tally[1])
        return len(counts) > 10 and counts[-1] > max(4, 0.1 * len(self.observed_rows), 3 * counts[-2])

    @cached_property
    def is_piled_at_floor(self) -> bool:
        return self._tally[1][0] > max(2, 0.02 * len(self.observed_rows))

    @cached_property
    def is_count(self) -> bool:
        """Whole numbers, mostly small, with a tail to the right."""
        levels, counts = self._tally
        if self.kind != "numeric" or levels[0] < 0 or levels[-1] > 1e9 or self._limits[2] != 0:
            return False
        thins_out = (
            counts[-1] <= max(counts[-2], 2, 0.02 * len(self.observed_rows)) and _skew(self.observed) > 0.3
        )
        return bool(thins_out and levels[1] - levels[0] < 3 and np.median(self.observed) <= 20)

    @cached_property
    def has_two_parts(self) -> bool:
        """Whether there is a heap at the lowest value, and amounts above it."""
        counts = self._tally[1]
        if self.kind != "numeric" or len(counts) <= 10 or not self.is_piled_at_floor:
            return False
        if self.is_heaped:
            return counts.argmax() == 0
        return self.levels[0] == 0 and self.log_offset is not None and not self.is_count

    @cached_property
    def log_offset(self) -> float | None:
        """What to add before taking logarithms; None if they cannot be taken, or add no symmetry."""
        if self.kind != "numeric" or self.levels[0] < 0:
            return None
        offset = 0.0 if self.levels[0] else self.levels[1]
        return offset if abs(_skew(np.log(self.observed + offset))) < abs(_skew(self.observed)) else None

    def features(self, values: np.ndarray) -> np.ndarray:
        """Shape (n, width): the values, or an indicator for each category after the first."""
        if self.is_quantity or len(self.levels) <= 2:
            return values[:, None]
        return np.where(np.isnan(values)[:, None], np.nan, values[:, None] == self.levels[1:])

    @cached_property
    def _limits(self) -> tuple[float, float, int | None]:
        """The floor, ceiling and decimals that the observed values seem to respect."""
        levels, counts = self._tally
        piled = counts[[0, -1]] > max(2, 0.02 * len(self.observed_rows))
        floor = levels[0] if piled[0] else 0.0 if levels[0] >= 0 else -np.inf
        tops = [top for top in (1.0, 100.0) if levels[0] >= 0 and 0.9 * top <= levels[-1] <= top]
        ceiling = levels[-1] if piled[1] else min(tops, default=np.inf)
        decimals = next((places for places in range(5) if (levels.round(places) == levels).all()), None)
        return floor, ceiling, decimals

    def plausible(self, values: np.ndarray) -> np.ndarray:
        """Rounded as the observed values are; one that reaches a limit becomes the observed extreme."""
        if len(self.levels) <= 10 and len(self.observed_rows) >= 2 * len(
            self.levels
        ):  # a scale with few steps
            return self.levels[self._nearest_level(values)]
        floor, ceiling, decimals = self._limits
        reach = (self.levels[-1] - self.levels[0]) / 2  # lest an outlying predictor give an absurd value
        values = values.clip(self.levels[0] - reach, self.levels[-1] + reach)
        values = values if decimals is None else values.round(decimals)
        if len(self.observed_rows) >= 10 * len(self.levels):  # so many rows that a gap between levels is real
            inside = (self.levels[0] < values) & (values < self.levels[-1])
            values = np.where(inside, self.levels[self._nearest_level(values)], values)
        return np.where(values <= floor, self.levels[0], np.where(values >= ceiling, self.levels[-1], values))

    def _nearest_level(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, values)

    @cached_property
    def level_rows(self) -> np.ndarray:
        """A row that holds each level."""
        return self.observed_rows[np.unique(self.observed, return_index=True)[1]]

    def filled(self, fills: ArrayLike) -> np.ndarray:
        values = self.values.copy()
        values[self.missing_rows] = fills
        return values

    def written(self, series: pd.Series, fills: np.ndarray) -> pd.Series:
        """The series with its missing values filled and its type kept."""
        if is_number(series) and self.kind == "numeric":
            return with_numbers(series, self.missing_rows, fills)
        rows = np.arange(len(series))
        examples = self.level_rows
        if self.spellings:  # the commonest of each category
            spelling = pd.factorize(series.iloc[self.observed_rows])[0]
            order = np.lexsort((-np.bincount(spelling)[spelling], self.codes))
            examples = self.observed_rows[order[np.unique(self.codes[order], return_index=True)[1]]]
        rows[self.missing_rows] = examples[self._nearest_level(fills)]
        return series.iloc[rows].set_axis(series.index)


def _skew(values: np.ndarray) -> float:
    return float(np.mean(((values - values.mean()) / (values.std() or 1)) ** 3))


def is_number(series: pd.Series) -> bool:
    return types.is_float_dtype(series.dtype) or types.is_integer_dtype(series.dtype)


def with_numbers(series: pd.Series, rows: np.ndarray, numbers: np.ndarray) -> pd.Series:
    storage = np.dtype(getattr(series.dtype, "numpy_dtype", series.dtype))
    if storage.kind in "iu":
        limits = np.iinfo(storage)
        numbers = np.clip(numbers, limits.min, np.nextafter(float(limits.max), 0)).round()
    series = series.copy()
    series.array[rows] = numbers.astype(storage)
    return series


def is_missing(series: pd.Series) -> np.ndarray:
    """None, NaN, NA, NaT and blank text."""
    if is_number(series):
        return np.isnan(series.to_numpy(float, na_value=np.nan))
    return _codes(series)[0] < 0


def _codes(series: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes, with -1 for a missing value, and the distinct values, in their order if they have one."""
    try:
        codes, distinct = pd.factorize(series, sort=isinstance(series.dtype, pd.CategoricalDtype))
    except (TypeError, NotImplementedError):  # lists and the like in the cells
        return np.where(series.isna(), -1, 0), pd.Index([])
    distinct = pd.Index(distinct.astype(object), object, tupleize_cols=False)
    texts = _texts(distinct)
    marked = among(texts, ALL)  # "n/a" is a missing value among numbers, but may be an answer among words
    among_numbers = 0 < marked.sum() < len(marked) and not np.isnan(_as_numbers(distinct[~marked])).any()
    kept = ~(marked if among_numbers else among(texts, [""]))
    return np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[codes], distinct[kept]


def _texts(distinct: pd.Index) -> pa.Array:
    return pa.array([str(value).strip() for value in distinct], pa.string())


def _as_numbers(distinct: pd.Index) -> np.ndarray:
    texts = _texts(distinct)
    is_code = matches(texts, r"^0\d").any()
    return np.full(len(texts), np.nan) if is_code else parse_numbers(texts)


def read_column(series: pd.Series, chosen: bool) -> Variable | str:
    """The column for the models, or why it is passed through. A `chosen` one is never an identifier."""
    spellings: tuple[str, ...] = ()
    if is_number(series):
        return _numeric(series.name, series.to_numpy(float, na_value=np.nan), chosen)
    codes, distinct = _codes(series)
    seen = codes >= 0
    if not len(distinct):
        return "not plain values" if seen.any() else "empty"
    if not chosen and _ID_NAME.match(str(series.name)) and not _are_groups(len(distinct), seen.sum()):
        return "identifier"
    if not isinstance(series.dtype, pd.CategoricalDtype):
        if types.infer_dtype(distinct) in _TIMES:
            spans = "timedelta" in types.infer_dtype(distinct)
            times = pd.to_timedelta(distinct) if spans else pd.to_datetime(distinct, utc=True)
            return Variable(series.name, "date", np.where(seen, times.asi8[codes], np.nan))
        numbers = _as_numbers(distinct)
        words = np.isnan(numbers)
        if not words.any():
            return _numeric(series.name, np.where(seen, numbers[codes], np.nan), chosen)
        if len(numbers) > 10 and words.mean() < 0.2 and not chosen:
            return f"numbers mixed with text such as {distinct[words.argmax()]!r}"
        codes, distinct, spellings = _one_spelling(codes, distinct)
        if not chosen and len(distinct) > 2 and len(distinct) == seen.sum():
            return "identifier or free text"
        if not chosen and len(distinct) > max(10, seen.sum() / 2):
            return "free text"
    if len(distinct) > MAX_CATEGORIES:
        return f"more than {MAX_CATEGORIES} categories"
    ordered = getattr(series.dtype, "ordered", False)
    kind = "binary" if len(distinct) <= 2 else "ordered" if ordered else "categorical"
    return Variable(series.name, kind, np.where(seen, codes, np.nan), spellings=spellings)


def _one_spelling(codes: np.ndarray, distinct: pd.Index) -> tuple[np.ndarray, pd.Index, tuple[str, ...]]:
    """Yes, YES and "yes." as one category, unless case is all that tells any apart, as with AA, Aa and aa."""
    if len(distinct) > 10 * MAX_CATEGORIES:
        return codes, distinct, ()
    merged, _ = pd.factorize(pd.Index([plain_spelling(str(value)) for value in distinct], object))
    _, first, counts = np.unique(merged, return_index=True, return_counts=True)
    if len(first) in (1, len(distinct)):
        return codes, distinct, ()
    example = tuple(map(str, distinct[merged == counts.argmax()][:2]))
    return np.append(merged, -1)[codes], distinct[first], example


def as_categories(series: pd.Series) -> Variable | str:
    """The column as unordered categories, even if they are written as numbers."""
    column = read_column(series, chosen=True)
    if isinstance(column, str) or len(column.levels) <= 2:
        return column
    if len(column.levels) > MAX_CATEGORIES:
        raise JlinkError(
            f"column {series.name!r} has {len(column.levels):,} categories; the limit is {MAX_CATEGORIES}, "
            "so merge the rare ones"
        )
    return replace(column, kind="categorical")


def _numeric(name: Hashable, values: np.ndarray, chosen: bool) -> Variable | str:
    if (huge := np.abs(values) > LARGEST).any():
        raise JlinkError(
            f"column {name!r} holds {values[huge][0]:g}, which no model can take; "
            "correct it, or set it to NaN to have it imputed"
        )
    column = Variable(name, "numeric", values)
    levels = column.levels
    if not len(levels):
        return "empty"
    if 0 < levels[-1] - levels[0] < 1 / LARGEST:
        raise JlinkError(f"column {name!r} varies by less than {1 / LARGEST:g}; give it in smaller units")
    if not chosen and (levels == levels.round()).all():
        if _ID_NAME.match(str(name)) and len(levels) > 2:
            return (
                Variable(name, "categorical", values)
                if _are_groups(len(levels), len(values))
                else "identifier"
            )
        if _are_serial_numbers(column):
            return "identifier"
    if levels[0] > 1e7 and levels[-1] < 1e8 and _are_dates(levels):
        return Variable(name, "date", values)
    return Variable(name, "binary", values) if len(levels) == 2 else column


def _are_serial_numbers(column: Variable) -> bool:
    """Whether whole numbers label the rows, as a patient number does, rather than measure them."""
    levels, named = column.levels, _ROW_NAME.match(str(column.name))
    count, span = len(levels), levels[-1] - levels[0] + 1
    unique = count >= 0.9 * len(column.observed_rows)
    if named and count == len(column.values) > span / 2:
        return True
    if count < 5 or levels[0] < 0 or _are_dates(levels) or np.mean(levels % 100 == 0) > 0.5:
        return False
    digits = np.log10(levels + 0.5).astype(int) + 1
    usual = np.bincount(digits).argmax()
    if np.mean(digits == usual) >= 0.85 and usual >= (4 if named and unique else 8 if unique else 9):
        return True
    # So many measurements in so narrow a range would have some ties. Complete, such a column may be a time.
    return bool(len(column.missing_rows)) and count == len(column.observed_rows) and count**2 > 40 * span


def _are_dates(numbers: np.ndarray) -> bool:
    """Whether they read as 19560409 does."""
    parts = np.column_stack([numbers // 10_000, numbers // 100 % 100, numbers % 100]).astype(int)
    return bool(is_possible(parts).mean() > 0.9)


def _are_groups(distinct: int, rows: int) -> bool:
    """A `region_id` with few values labels groups, which predict; a `person_id` does not."""
    return distinct <= min(20, rows / 10)
