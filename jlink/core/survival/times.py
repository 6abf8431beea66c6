"""Columns of dates or times, as numbers."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.stats.expressions import column_named
from jlink.core.stats.variables import column_names
from jlink.core.tables.dates import is_possible, parts_and_order
from jlink.core.tables.frames import TEXT
from jlink.core.tables.missing import ALL, among
from jlink.core.tables.numbers import as_array, parse_numbers
from jlink.core.wording import listed

YEAR = 365.25  # days


@dataclass(frozen=True, eq=False)
class Times:
    """Dates are in years since 1970. A missing value is NaN, and so is one among the `unreadable` texts."""

    values: np.ndarray
    dated: bool | None  # None if there is no value to tell by
    label: str
    unreadable: tuple[str, ...] = ()

    @property
    def is_indicator(self) -> bool:
        """Whether it holds only 1 for an event and 0 for none."""
        return self.dated is False and bool(np.isin(self.values[~np.isnan(self.values)], [0, 1]).all())

    def checked(self) -> "Times":
        if self.unreadable:
            raise JlinkError(
                f"{self.label} holds text that is no date or time ({listed(map(repr, self.unreadable), 3)}); "
                "mend or blank it"
            )
        return self


def times_in(table: pd.DataFrame, given: object, option: str, constant: bool = False) -> Times:
    """The column that `given` names; or, if it may be a `constant`, that one date or number in every row."""
    names = column_names(table)
    if pd.api.types.is_list_like(given):
        raise JlinkError(f"{option} is the name of one column of the table, not a {type(given).__name__}")
    if constant and (not isinstance(given, str) or given.casefold() not in map(str.casefold, names)):
        one = read_times(
            pd.Series([float(given) if isinstance(given, Real) else given]), f"{option} ({given})"
        )
        if np.isfinite(one.values[0]):
            return Times(np.full(len(table), one.values[0]), one.dated, one.label)
    name = column_named(str(given), names)
    return read_times(table.iloc[:, names.index(name)], f"column {name!r}")


def read_times(column: pd.Series, label: str) -> Times:
    column = column.infer_objects()
    if column.isna().all():
        return Times(np.full(len(column), np.nan), None, label)
    if isinstance(column.dtype, np.dtype | pd.DatetimeTZDtype) and column.dtype.kind == "M":
        seconds = column.dt.tz_localize(None).to_numpy().astype("datetime64[s]") - np.datetime64(0, "s")
        return Times(seconds / np.timedelta64(1, "D") / YEAR, True, label)
    if column.dtype.kind == "m":
        return Times((column / pd.Timedelta(days=YEAR)).to_numpy(float, na_value=np.nan), False, label)
    if column.dtype.kind in "biuf" or pd.api.types.infer_dtype(column) == "boolean":
        values = column.to_numpy(float, na_value=np.nan)
        known = values[~np.isnan(values)]
        if np.isinf(known).any():
            raise JlinkError(f"{label} holds an infinite time; blank it")
        if not (known.min() > 1.5e7 and known.max() < 2.2e7 and (known % 1 == 0).all()):  # such as 20191231
            return Times(values, False, label)
        column = column.astype("Int64")
    codes, distinct = pd.factorize(column.astype(TEXT))
    texts = as_array(pa.array(distinct.str.strip(), pa.string()))
    given, values = ~among(texts, ALL), parse_numbers(texts)
    parts, order = parts_and_order(texts)
    if dated := 2 * (parts[:, 1] > 0).sum() > given.sum():
        if order is None:
            raise JlinkError(
                f"the dates of {label}, such as {distinct[given][0]!r}, could be day first or month first; "
                "write them as year-month-day"
            )
        values = _years(parts)
    unreadable = tuple(distinct[given & np.isnan(values)][:4])
    return Times(np.append(values, np.nan)[codes], bool(dated) if given.any() else None, label, unreadable)


def _years(parts: np.ndarray) -> np.ndarray:
    """A date without its day is the 15th, and one without its month 1 July."""
    year, month, day = parts.T.astype(np.int64)
    month, day = np.where(month, month, 7), np.where(day, day, np.where(month, 15, 1))
    days = (
        ((year - 1970) * 12 + month - 1).astype("datetime64[M]").astype("datetime64[D]").astype(float)
        + day
        - 1
    )
    return np.where(is_possible(np.column_stack([year, month, day])), days / YEAR, np.nan)


def are_dates(*columns: Times) -> bool:
    kinds = {times.dated: times.label for times in columns if times.dated is not None}
    if len(kinds) > 1:
        raise JlinkError(
            f"{kinds[True]} holds dates, but {kinds[False]} holds numbers; give dates in both, or times in both"
        )
    return True in kinds
