"""The user's tables, with what each is called and what identifies its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
from jlink.core.linkage.schema.sampled import Sample
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store.arrange import Keep
from jlink.core.linkage.store.memory import records_in_memory
from jlink.core.linkage.store.records import Records
from jlink.core.linkage.values.distinct import distinct
from jlink.core.linkage.values.texts import Texts
from jlink.core.tables import as_table, location_of
from jlink.core.tables.frames import TEXT
from jlink.core.work import in_threads

MAX_TABLES = 26
FEWEST_SAMPLED, MOST_SAMPLED = 5_000, 150_000  # rows of a table


@dataclass(frozen=True)
class Inputs:
    tables: Sequence[pd.DataFrame]
    labels: list[str]
    ids: list[pd.Index]
    id_columns: list[object]  # None where rows go by their index
    paths: Sequence[Path | None] = field(default=(None,), kw_only=True)  # None for a table in memory

    in_memory: ClassVar[bool] = True  # if not, using `tables` brings them here from a cluster

    @classmethod
    def of(
        cls, sources: Sequence[object], id: str | Sequence[str] | None, labels: Sequence[str] | None = None
    ) -> "Inputs":
        labels, wanted = named(sources, id, labels)
        tables = [as_table(source, label) for source, label in zip(sources, labels, strict=True)]
        found = in_threads(
            lambda given: identified(*given), zip(tables, wanted, labels, strict=True), "Checking ids"
        )
        ids, id_columns = [ids for ids, _ in found], [column for _, column in found]
        return cls(tables, labels, ids, id_columns, paths=list(map(location_of, sources)))

    @property
    def sizes(self) -> list[int]:
        return [len(ids) for ids in self.ids]

    @property
    def samples(self) -> Sequence[pd.DataFrame]:
        """The tables or, if they are on a cluster, some rows of each."""
        return self.tables

    def sample(self, matches: int) -> Sample:
        """Rows chosen by their hashes, so many that they would hold these `matches` if every row had a partner."""
        size = int(np.clip(np.sqrt(matches * max(self.sizes)), FEWEST_SAMPLED, MOST_SAMPLED))
        # A table that is smaller than that leaves the others to make up for it.
        size = min(size * size // min(size, *self.sizes), MOST_SAMPLED)
        chosen = []
        for hashes in self._hashes:
            rows = np.argpartition(hashes, size)[:size] if len(hashes) > size else np.arange(len(hashes))
            chosen.append(rows[np.argsort(hashes[rows], kind="stable")])
        tables = [self.take(source, rows).reset_index(drop=True) for source, rows in enumerate(chosen)]
        order = sorted(range(len(tables)), key=lambda at: (self.sizes[at], self._hashes[at].sum()))
        rows = np.concatenate([rows + start for rows, start in zip(chosen, self.starts, strict=False)])
        whole = size >= min(max(self.sizes), MOST_SAMPLED)
        return Sample(self._without_ids(tables), list(self.labels), rows, order, whole)

    @cached_property
    def _hashes(self) -> list[np.ndarray]:
        """Of each row's id or, if it goes by its index, of its values. Tables may well use the same ids."""

        def hashes(source: int) -> np.ndarray:
            own = (
                self.row_hashes(source)
                if self.id_columns[source] is None
                else _hashed(self.ids[source].to_series())
            )
            return _mixed(own + own.sum())

        return in_threads(hashes, range(len(self.ids)), "Sampling")

    def row_hashes(self, source: int) -> np.ndarray:
        return hash_rows(self.tables[source])

    def take(self, source: int, rows: np.ndarray) -> pd.DataFrame:
        return self.tables[source].take(rows)

    def encode(self, fields: Sequence[FieldSpec], keep: Keep, seed: int) -> tuple[Records, dict[str, str]]:
        """With the fields that prove to be of no use in the whole tables, each with the reason."""
        return records_in_memory(self.without_ids(), self.labels, fields, keep, seed)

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
        return self._without_ids(self.samples if sampled else self.tables)

    def _without_ids(self, tables: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
        both = zip(tables, self.id_columns, strict=True)
        return [table if column is None else table.drop(columns=[column]) for table, column in both]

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


def named(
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
    hashes = np.sort(Texts.of(pa.chunked_array(pa.array(series.array)).combine_chunks()).hashes())
    return bool((hashes[1:] == hashes[:-1]).any())


def hash_rows(table: pd.DataFrame) -> np.ndarray:
    """Whatever the order of the columns."""
    return sum((_mixed(_hashed(column)) for _, column in table.items()), np.zeros(len(table), np.int64))


def _hashed(series: pd.Series) -> np.ndarray:
    if isinstance(series.dtype, pd.StringDtype):
        return Texts.of(pa.chunked_array(pa.array(series.array)).combine_chunks().fill_null("")).hashes()
    if series.dtype.kind in "iu" and not series.hasnans:
        return _mixed(series.to_numpy().astype(np.int64) + 1)
    values = distinct(series)
    return np.append(Texts.of(values.texts).hashes(), 0)[values.rows]


def _mixed(hashes: np.ndarray) -> np.ndarray:
    hashes = hashes * 0x2545F4914F6CDD1D
    return (hashes ^ hashes >> 29 & 0x7FFFFFFFF) * 0x7FB5D329728EA185
