"""Capture histories: how many people are on each combination of lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.likelihood.hypergeometric import LARGEST_COUNT
from jlink.core.tables.checks import as_numbers, require_one_spelling

MOST_LISTS = 12
MARKS = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "x"], 1.0)
MARKS |= dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], 0.0) | {"": np.nan}


@dataclass(frozen=True)
class Histories:
    """`counts[h]` people are on exactly the lists whose bits are set in h. `counts[0]` is zero."""

    lists: tuple[str, ...]
    counts: np.ndarray

    @cached_property
    def membership(self) -> np.ndarray:
        """A row of zeros and ones for each history."""
        return (np.arange(len(self.counts))[:, None] >> np.arange(len(self.lists))) & 1

    @property
    def seen(self) -> int:
        return int(self.counts.sum())

    @property
    def sizes(self) -> np.ndarray:
        return self.counts @ self.membership

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.membership, columns=list(self.lists))
        table.insert(len(self.lists), "count", self.counts.astype(int), allow_duplicates=True)
        return table[1:].reset_index(drop=True)


def column_named(table: pd.DataFrame, name: str) -> Any:
    """The column with this name in any letter case, or None."""
    return next((column for column in table.columns if str(column).strip().casefold() == name), None)


def read_histories(
    table: pd.DataFrame, lists: Sequence[Any] | None, count: Any, by: Any
) -> dict[str, Histories]:
    """The histories of each stratum; with no `by`, there is one."""
    count = column_named(table, "count") if count is None else count
    lists = [lists] if isinstance(lists, str) else lists
    for column in [*(() if lists is None else lists), *(name for name in (count, by) if name is not None)]:
        require_column(column, table.columns, "the capture histories")
    table = table.dropna(how="all")
    marks = _list_columns(table, lists, count, by)
    codes = sum(values.astype(np.int64) << bit for bit, values in enumerate(marks.values()))
    weights = np.ones(len(table)) if count is None else _weights(table[count], np.asarray(codes))
    if unlisted := weights[codes == 0].sum():
        if lists is None:
            raise JlinkError(
                f"the capture histories have {unlisted:,.0f} on none of the lists, which is the number "
                "to be estimated; remove those rows"
            )
        weights = np.where(codes == 0, 0, weights)  # they are only on lists that were left out
    if by is not None and table[by].isna().any():
        raise JlinkError(f"column {by!r} has missing values; give every row a stratum")
    strata = {"": slice(None)} if by is None else table.groupby(by, observed=True).indices
    require_one_spelling(strata, by)
    names = tuple(map(str, marks))
    return {
        str(label): Histories(names, np.bincount(np.asarray(codes)[rows], weights[rows], 2 ** len(names)))
        for label, rows in strata.items()
    }


def _list_columns(
    table: pd.DataFrame, lists: Sequence[Any] | None, count: Any, by: Any
) -> dict[Any, np.ndarray]:
    marks = {}
    for column in [name for name in table.columns if name not in (count, by)] if lists is None else lists:
        values = table[column]
        if lists is None and _identifies_rows(values, count):
            continue
        codes, distinct = pd.factorize(values)
        texts = [str(value).strip().casefold() for value in distinct[: 10 * len(MARKS)]]
        if len(texts) < len(distinct) or not set(texts) <= set(MARKS):
            wrong = next((text for text in texts if text not in MARKS), texts[-1])
            raise JlinkError(
                f"column {column!r} of the capture histories has {wrong!r}, but a list holds 1 or 0 (or yes "
                "or no); name the lists with lists=, a column of counts with count=, or strata with by="
            )
        marks[column] = np.array([*(MARKS[text] for text in texts), np.nan])[codes]
    if not 2 <= len(marks) <= MOST_LISTS:
        raise JlinkError(
            f"capture histories need from 2 to {MOST_LISTS} lists, a column each; got {len(marks)}"
        )
    if any((values == 0).any() for values in marks.values()):  # otherwise a blank is the mark for no
        for column, values in marks.items():
            if np.isnan(values).any():
                raise JlinkError(f"list {column!r} has blanks beside its marks; fill them with 1 or 0")
    return {column: values == 1 for column, values in marks.items()}


def _identifies_rows(values: pd.Series, count: Any) -> bool:
    """Distinct numbers might be counts under another name, so they must be called an id or run 1, 2, 3."""
    if len(values) < 3 or values.iloc[:100].duplicated().any() or not values.is_unique:
        return False
    if count is not None or values.dtype.kind not in "iuf":
        return True
    words = str(values.name).casefold().replace("_", " ").split()
    return "id" in words or bool((values.diff().iloc[1:] == 1).all())


def _weights(counts: pd.Series, codes: np.ndarray) -> np.ndarray:
    name = f"column {counts.name!r} of the capture histories"
    weights = as_numbers(counts, name)
    weights = np.where(np.isnan(weights) & (codes == 0), 0, weights)  # the unseen row, left blank
    if np.isnan(weights).any():
        raise JlinkError(f"{name} has a missing count; fill it in, with 0 if nobody has that history")
    if len(wrong := weights[~((weights >= 0) & (weights <= LARGEST_COUNT) & (weights % 1 == 0))]):
        raise JlinkError(f"{name} must hold whole numbers from 0 to {LARGEST_COUNT:,}, but has {wrong[0]:g}")
    return weights
