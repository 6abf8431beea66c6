"""The user's tables as partitions, which workers read when they need them."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask import compute, delayed
from dask.delayed import Delayed

from jlink.core.errors import JlinkError
from jlink.core.linkage.schema.columns import find_column
from jlink.core.linkage.store.distributed.cluster import exchanged
from jlink.core.linkage.store.inputs import goes_by_index
from jlink.core.memory import require_memory
from jlink.core.tables import as_table, is_dask, is_folder
from jlink.core.tables.frames import checked
from jlink.core.tables.parquet import row_groups
from jlink.core.work import gathered, spans

SAMPLED = 2_000  # rows of a table that are kept here
SENT = 100_000  # rows in each partition of a table that is in memory


class Survey(NamedTuple):
    """Of a partition."""

    ids: pd.DataFrame
    sample: pd.DataFrame
    sizes: pd.Series  # in bytes, by column


@dataclass(frozen=True)
class Parted:
    label: str
    client: Any
    partitions: list[Delayed]
    kept: list[Any]  # futures that spare Dask computing the user's frame anew
    starts: np.ndarray  # (partitions + 1,)
    sample: pd.DataFrame
    sizes: pd.Series

    @classmethod
    def of(cls, source: Any, label: str, id: object, client: Any) -> tuple["Parted", pd.DataFrame]:
        """With a frame of what identifies its rows."""
        partitions = _partitions(source, label)
        kept = client.compute(partitions) if is_dask(source) else []
        sampled = max(20, SAMPLED // len(partitions))
        tasks = [delayed(_survey)(partition, id, label, sampled) for partition in partitions]
        surveys = gathered(client, client.compute(tasks), f"Reading {label}")
        filled = [(one, survey) for one, survey in zip(partitions, surveys, strict=True) if len(survey.ids)]
        sample = checked(pd.concat([survey.sample for _, survey in filled] or [surveys[0].sample]), label)
        verified = [
            delayed(_unchanged)(one, _mark(len(survey.ids), survey.sample), label, sampled)
            for one, survey in filled
        ]
        starts = np.cumsum([0, *(len(survey.ids) for _, survey in filled)])
        sizes = sum(survey.sizes for _, survey in filled)
        ids = pd.concat([survey.ids for _, survey in filled])
        return cls(label, client, verified, kept, starts, sample, sizes), ids

    def __len__(self) -> int:
        return int(self.starts[-1])

    def part(self, rows: slice) -> Delayed:
        first, last = np.searchsorted(self.starts, [rows.start, rows.stop - 1], "right") - 1
        start, stop = (int(row - self.starts[first]) for row in (rows.start, rows.stop))
        return delayed(_between)(self.partitions[first : last + 1], start, stop)

    def take(self, rows: np.ndarray) -> pd.DataFrame:
        """Some rows, given in order."""
        homes = np.searchsorted(self.starts, rows, "right") - 1
        return self._joined(
            [self.partitions[home].take(rows[homes == home] - self.starts[home]) for home in np.unique(homes)]
        )

    def each(self, task: Callable[[pd.DataFrame], Any]) -> list[Any]:
        """Its result for each partition."""
        return gathered(
            self.client,
            self.client.compute(list(map(delayed(task), self.partitions))),
            f"Reading {self.label}",
        )

    def columns(self, names: list[Any]) -> pd.DataFrame:
        remedy = "use `merged(lazy=True)` or `export('folder/')`, which leave it to the workers"
        require_memory(3 * self.sizes[names].sum(), f"bringing {self.label} here from the cluster", remedy)
        return self._joined([delayed(_picker(names))(partition) for partition in self.partitions])

    def dealt(self, parts: Sequence[np.ndarray]) -> list[Delayed]:
        """A frame for each part, which lists rows in order. Each partition is read once for them all."""
        bounds = np.array([rows.searchsorted(self.starts) for rows in parts])
        pieces: list[list[Delayed]] = [[] for _ in parts]
        for home, (partition, start) in enumerate(zip(self.partitions, self.starts, strict=False)):
            owed = np.flatnonzero(bounds[:, home + 1] > bounds[:, home]).tolist()
            rows = [parts[part][slice(*bounds[part, home : home + 2])] - start for part in owed]
            taken = exchanged([delayed(partial(_taken, rows))(partition)], len(owed))
            for part, own in zip(owed, taken, strict=True):
                pieces[part] += own
        return [delayed(partial(_like, self.sample.iloc[:0]))(own) for own in pieces]

    def computed(self, tasks: list[Delayed], label: str) -> list[Any]:
        """On threads, once the client is closed."""
        if self.client.status != "running":
            return list(compute(*tasks, scheduler="threads"))
        return gathered(self.client, self.client.compute(tasks, optimize_graph=False), label)

    def _joined(self, tasks: list[Delayed]) -> pd.DataFrame:
        return pd.concat(self.computed(tasks, f"Reading {self.label}"))


def _partitions(source: Any, label: str) -> list[Delayed]:
    if is_dask(source):
        return (source if source.ndim == 2 else source.to_frame()).to_delayed()
    if is_folder(source):
        return [delayed(read)() for read in row_groups(source)]
    table = as_table(source, label)
    return [delayed([table.iloc[rows]], traverse=False)[0] for rows in spans(len(table), SENT)]


def _survey(frame: pd.DataFrame, id: object, label: str, sampled: int) -> Survey:
    by_index = goes_by_index(frame, id)
    ids = frame[[]] if by_index else find_column(frame, id, label).to_frame().reset_index(drop=True)
    return Survey(ids, _sample(frame, sampled), frame.memory_usage(index=False, deep=True))


def _sample(frame: pd.DataFrame, size: int) -> pd.DataFrame:
    return frame.take(np.arange(0, len(frame), max(1, len(frame) // size)))


def _mark(rows: int, sample: pd.DataFrame) -> str:
    return hashlib.sha256(f"{rows}{sample.to_csv()}".encode(errors="replace")).hexdigest()


def _unchanged(frame: pd.DataFrame, mark: str, label: str, sampled: int) -> pd.DataFrame:
    """Rows are known by their places, so a partition that came out differently would give them the wrong ids."""
    if _mark(len(frame), _sample(frame, sampled)) != mark:
        raise JlinkError(
            f"the rows of {label} have changed, or come in another order, since it was first read; "
            "write it to a folder of Parquet files, and link that"
        )
    return frame


def _between(frames: list[pd.DataFrame], start: int, stop: int) -> pd.DataFrame:
    return pd.concat(frames).iloc[start:stop]


def _taken(rows: list[np.ndarray], frame: pd.DataFrame) -> list[pd.DataFrame]:
    return [frame.take(some) for some in rows]


def _like(empty: pd.DataFrame, frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([frame.astype(empty.dtypes.to_dict()) for frame in frames] or [empty], ignore_index=True)


def _picker(names: list[Any]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda frame: frame[names]
