"""Last observation carried forward, across the columns of a wide table or down the rows of a long one."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.imputation.columns import Variable, is_missing, is_number, read_column
from jlink.core.imputation.design import Incomplete
from jlink.core.tables.frames import TEXT, own_copy


def find_visits(names: Sequence[Hashable]) -> list[list[Hashable]]:
    """Runs of columns whose names differ only in their last number, as bmd1, bmd2 and bmd10 do."""
    runs: dict[tuple[str, str], list[tuple[int, int, Hashable]]] = defaultdict(list)
    for name in names:
        if parts := re.fullmatch(r"(.*?)(\d+)(\D*)", str(name)):
            runs[parts[1], parts[3]].append((int(parts[2]), len(runs[parts[1], parts[3]]), name))
    return [[name for *_, name in sorted(run)] for run in runs.values() if len(run) > 1]


def locf_wide(frame: pd.DataFrame, runs: Sequence[Sequence[Hashable]]) -> pd.DataFrame:
    frame = own_copy(frame)
    for earlier, later in (pair for run in runs for pair in pairwise(run)):
        rows = np.flatnonzero(is_missing(frame[later]) & ~is_missing(frame[earlier]))
        values, target = frame[earlier].iloc[rows], frame[later].copy()
        try:
            if is_number(values) != is_number(target) and len(rows):
                raise TypeError
            target.iloc[rows] = values.to_numpy()
        except (TypeError, ValueError):
            raise JlinkError(
                f"values of {earlier!r} ({values.dtype}) cannot be carried into {later!r} ({target.dtype}); "
                "give the visits one type, with the same categories"
            ) from None
        frame[later] = target
    return frame


def locf_long(table: Incomplete, id: Hashable | None, time: Hashable | None) -> pd.DataFrame:
    """Within each person, in order of `time` or else of the rows. A row with no id or time stays as it is."""
    frame, rows = table.frame, np.arange(len(table.frame))
    person = np.zeros(len(rows)) if id is None else np.where(is_missing(frame[id]), -1, _people(frame[id]))
    when = rows if time is None else _times(frame[time])
    order = np.lexsort((when, person))
    order = order[((person >= 0) & ~np.isnan(when))[order]]
    carried = own_copy(frame)
    for column in table.columns:
        if len(column.missing_rows) and column.name != time:
            origin = pd.Series(np.where(np.isnan(column.values), np.nan, rows)[order], order)
            origin = origin.groupby(person[order]).ffill().reindex(rows).fillna(pd.Series(rows))
            carried[column.name] = frame[column.name].iloc[origin.to_numpy(int)].set_axis(frame.index)
    return carried


def _people(series: pd.Series) -> np.ndarray:
    return pd.factorize(series.astype(TEXT))[0]


def _times(series: pd.Series) -> np.ndarray:
    column = read_column(series, chosen=True)
    ordered = getattr(series.dtype, "ordered", False)
    if isinstance(column, Variable) and (column.is_quantity or ordered or is_number(series)):
        return column.values
    raise JlinkError(
        f"the time column {series.name!r} has no order; give numbers, dates or an ordered categorical"
    )
