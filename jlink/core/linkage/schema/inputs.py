"""The user's tables, with what each is called and what identifies its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from string import ascii_lowercase
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.linkage.schema.columns import Column, find_column
from jlink.core.linkage.schema.text import Texts
from jlink.core.tables import as_table, is_dask, is_folder, location_of
from jlink.core.tables.frames import TEXT
from jlink.core.work import in_threads

MAX_TABLES = 26


@dataclass(frozen=True)
class Inputs:
    tables: Sequence[pd.DataFrame]
    labels: list[str]
    ids: list[pd.Index]
    id_columns: list[object]  # None where rows go by their index
    paths: Sequence[Path | None] = field(default=(None,), kw_only=True)  # None for a table in memory

    spread: ClassVar[bool] = False  # the tables lie on a cluster, and using `tables` brings them here

    @classmethod
    def of(
        cls,
        sources: Sequence[object],
        id: str | Sequence[str] | None,
        labels: Sequence[str] | None = None,
        executor: Any = None,
    ) -> "Inputs":
        labels, wanted = _named(sources, id, labels)
        paths = list(map(location_of, sources))
        if executor is not None and any(is_dask(source) or is_folder(source) for source in sources):
            from jlink.core.linkage.store.inputs import SpreadInputs

            return replace(SpreadInputs.on(executor, sources, labels, wanted), paths=paths)
        tables = [as_table(source, label) for source, label in zip(sources, labels, strict=True)]
        found = in_threads(
            lambda given: identified(*given), zip(tables, wanted, labels, strict=True), "Checking ids"
        )
        return cls(tables, labels, [ids for ids, _ in found], [column for _, column in found], paths=paths)

    @property
    def sizes(self) -> list[int]:
        return [len(ids) for ids in self.ids]

    @property
    def samples(self) -> Sequence[pd.DataFrame]:
        """The tables or, if they are spread, some rows of each."""
        return self.tables

    def columns(self, source: int, names: list[Any]) -> pd.DataFrame:
        table = self.tables[source]
        return table.iloc[:, [table.columns.get_loc(name) for name in names]]

    def fetch(self, rows: Sequence[int]) -> None:
        """Be ready to give the `value`s of some stacked rows."""

    def value(self, column: Column, source: int, row: int) -> object:
        return cast(pd.Series, column.series[source]).array[row]

    def again(self) -> tuple[Sequence[object], Any]:
        """The tables and the executor to link them once more."""
        return self.tables, None

    @cached_property
    def starts(self) -> np.ndarray:
        """Of each table, when they are stacked."""
        return np.cumsum([0, *self.sizes])

    def without_ids(self, sampled: bool = False) -> list[pd.DataFrame]:
        tables = zip(self.samples if sampled else self.tables, self.id_columns, strict=True)
        return [table if column is None else table.drop(columns=[column]) for table, column in tables]

    def source(self, rows: np.ndarray) -> np.ndarray:
        """The table that each stacked row belongs to."""
        return sum((rows >= start for start in self.starts[1:-1]), np.zeros(len(rows), np.int8))

    def ids_of(self, rows: np.ndarray) -> pd.Index:
        sources = self.source(rows)
        first, last = (sources.min(), sources.max()) if len(rows) else (0, 0)
        ids, rows = self.ids[first : last + 1], rows - self.starts[first]
        if len({some.dtype for some in ids}) > 1:  # a common number type would round ids past 2^53
            return pd.Index(np.concatenate([some.to_numpy(object) for some in ids])[rows], object)
        return ids[0].append(ids[1:]).take(rows)

    def rows_of(self, ids: Sequence[object] | pd.Series, source: int) -> np.ndarray:
        """The stacked rows that have these ids in one table."""
        ids = pd.Index(ids, tupleize_cols=False)
        rows = self.ids[source].get_indexer(ids)
        if (rows < 0).any():  # an id that has been through a file may have changed type
            rows = self.ids[source].astype(TEXT).get_indexer_for(ids.astype(TEXT))
        if len(rows) != len(ids) or (rows < 0).any():
            raise JlinkError(
                f"{self.labels[source]} has no row with id {ids.difference(self.ids[source], sort=False).tolist()[0]!r}"
            )
        return rows + self.starts[source]

    def rows_of_pairs(self, pairs: pd.DataFrame, option: str) -> tuple[np.ndarray, np.ndarray]:
        """From ids in `left` and `right`, and, with over two tables, `left_source` and `right_source`."""
        needed = ["left", "right", *(["left_source", "right_source"] if len(self.tables) > 2 else [])]
        if not set(needed) <= set(pairs.columns):
            raise JlinkError(f"the table given as `{option}` needs the columns {', '.join(needed)}")
        sides = []
        for side, usual in (("left", 0), ("right", len(self.tables) - 1)):
            sources = pairs.get(f"{side}_source", pd.Series(usual, pairs.index)).to_numpy()
            if not np.isin(sources, np.arange(len(self.tables))).all():
                raise JlinkError(
                    f"{side}_source in `{option}` must number the tables from 0 to {len(self.tables) - 1}"
                )
            rows = np.zeros(len(pairs), np.int64)
            for source in np.unique(sources):
                rows[sources == source] = self.rows_of(pairs[side][sources == source], int(source))
            sides.append(rows)
        return sides[0], sides[1]


def _named(
    sources: Sequence[object], id: str | Sequence[str] | None, labels: Sequence[str] | None
) -> tuple[list[str], list[Any]]:
    """What each table and its id column are called."""
    if len(sources) > MAX_TABLES:
        raise JlinkError(
            f"{len(sources)} tables were given, and the limit is {MAX_TABLES}; stack those that are alike"
        )
    if labels is None:
        names = zip(sources, ascii_lowercase, strict=False)
        labels = [Path(source).name if isinstance(source, str | PathLike) else name for source, name in names]
    if len(set(labels)) != len(sources):
        labels = list(ascii_lowercase[: len(sources)])
    wanted = list(id) if isinstance(id, list | tuple) else [id] * len(sources)
    if len(wanted) != len(sources):
        raise JlinkError(
            f"`id` names {len(wanted)} columns for {len(sources)} tables; name one, or one for each"
        )
    return list(labels), wanted


def goes_by_index(table: pd.DataFrame, name: object) -> bool:
    return name is None or (name == table.index.name and name not in list(table.columns))


def identified(table: pd.DataFrame, name: object, label: str) -> tuple[pd.Index, object]:
    """The ids, and their column."""
    if goes_by_index(table, name):
        return (table.index.to_flat_index() if table.index.is_unique else pd.RangeIndex(len(table))), None
    series = find_column(table, name, label)
    if series.isna().any():
        raise JlinkError(
            f"id column {series.name!r} of {label} is empty in {series.isna().sum():,} rows; fill it, or leave `id` out"
        )
    if _may_repeat(series) and len(repeats := series[series.duplicated()].unique()):
        shown = ", ".join(map(repr, pd.Series(repeats[:3]).tolist()))
        raise JlinkError(
            f"id column {series.name!r} of {label} repeats {shown}; name a column that does not, or leave `id` out"
        )
    return pd.Index(series.array, name=None, tupleize_cols=False), series.name


def _may_repeat(series: pd.Series) -> bool:
    if not isinstance(series.dtype, pd.StringDtype):
        return True
    hashes = np.sort(Texts.of(pa.chunked_array(pa.array(series)).combine_chunks()).hashes())
    return bool((hashes[1:] == hashes[:-1]).any())
