"""Bring together the records that some pairs need, from whichever parts hold them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask import delayed
from dask.delayed import Delayed

from jlink.core.linkage.store.arrange import Arrangement
from jlink.core.linkage.store.distributed.cluster import Cluster, exchanged
from jlink.core.linkage.store.distributed.pieces import Layout, Piece, joined
from jlink.core.linkage.store.pairs import pack, union, unpack
from jlink.core.linkage.store.records import Field, LocalRecords, Records, Task
from jlink.core.work import spans

WAVE = 20  # chunks of pairs whose records are fetched in one pass over the parts


class Placed(NamedTuple):
    """The records of a part."""

    positions: np.ndarray  # in Records, in order
    rows: np.ndarray  # of each, in the part


class Batch(NamedTuple):
    """Some records, field by field."""

    positions: np.ndarray
    pieces: list[Piece]


@dataclass(frozen=True)
class Shard(LocalRecords):
    """Some of the records, under the positions and with the counts that they have among all."""

    held: np.ndarray  # their positions, in order

    def holding(self, batches: Sequence[Batch]) -> "Shard":
        positions = np.concatenate([batch.positions for batch in batches])
        order = np.argsort(positions, kind="stable")
        fields = [
            joined(field, [batch.pieces[at] for batch in batches]) for at, field in enumerate(self.fields)
        ]
        codes = np.column_stack([codes[order] for _, codes in fields])
        return replace(self, vocabularies=[one for one, _ in fields], codes=codes, held=positions[order])

    def places(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.held, rows)


@dataclass(frozen=True)
class DistributedRecords(Records):
    cluster: Cluster
    pieces: list[list[Any]]  # futures, by field and part
    placed: list[Any]  # futures, by part

    @classmethod
    def of(
        cls, fields: Sequence[tuple[Field, list[Any]]], layout: Layout, arrangement: Arrangement
    ) -> "DistributedRecords":
        rows = arrangement.rows
        positions = np.empty(len(rows), np.int32)
        positions[rows] = np.arange(len(rows), dtype=np.int32)
        placed = layout.cluster.started(
            [delayed(_placed)(part) for part in np.split(positions, layout.starts[1:-1])]
        )
        known, pieces = map(list, zip(*fields, strict=True))
        return cls(known, arrangement.sources, arrangement.starts, rows, True, layout.cluster, pieces, placed)

    @property
    def shard(self) -> Shard:
        """With no record as yet, and nothing that a worker has no use for."""
        fields, none = (
            [replace(one, spec=replace(one.spec, sources=())) for one in self.fields],
            np.zeros(0, np.int32),
        )
        return Shard(fields, self.sources, self.starts, none, self.signed, [], none, {}, none)

    @property
    def batch(self) -> int:
        return max(super().batch, len(self) // 4)  # each is a pass over all the records

    def pieces_of(self, part: int, fields: Collection[int] | None = None) -> list[Any]:
        return [own[part] if fields is None or at in fields else None for at, own in enumerate(self.pieces)]

    def among(self, rows: np.ndarray) -> Shard:
        (batches,) = self._batches([self.cluster.held(pack(rows, rows))])
        return self.shard.holding(self.cluster.results(batches, "Sampling"))

    def chunks(self, pairs: Any, count: int | None = None) -> list[Delayed]:
        """The pairs are here, or else a future of `count` of them."""
        if count is None:
            return [delayed(np.asarray)(pairs[rows]) for rows in spans(len(pairs), self.cluster.chunk)]
        return [delayed(_copied)(pairs, rows) for rows in spans(count, self.cluster.chunk)]

    def map(self, task: Task, chunks: Sequence[Any], executor: Any = None) -> list[Any]:
        sent = self.cluster.sent("Comparing", partial(_on_chunk, task, self.shard))
        results: list[Any] = []
        # A part may owe all its records to every chunk of a wave, the more likely the fewer parts there are.
        for number, wave in enumerate(waves := spans(len(chunks), min(WAVE, 2 * len(self.placed))), 1):
            pairs = self.cluster.started(chunks[wave])
            tasks = map(sent, pairs, self._batches(pairs))
            results += self.cluster.results(list(tasks), f"Comparing ({number} of {len(waves)})")
        return results

    def _batches(self, chunks: Sequence[Any]) -> list[list[Delayed]]:
        wanted = delayed(_wanted)(list(chunks))
        owed = [
            delayed(_owed)(wanted, len(chunks), placed, self.pieces_of(part))
            for part, placed in enumerate(self.placed)
        ]
        return exchanged(owed, len(chunks))


def _placed(positions: np.ndarray) -> Placed:
    rows = np.argsort(positions).astype(np.int32)
    return Placed(positions[rows], rows)


def _copied(pairs: np.ndarray, rows: slice) -> np.ndarray:
    return pairs[rows].copy()


def _wanted(chunks: Sequence[np.ndarray]) -> np.ndarray:
    """Each record packed with each chunk that needs it, in order."""
    return union([pack(side, number) for number, pairs in enumerate(chunks) for side in unpack(pairs)])


def _owed(wanted: np.ndarray, chunks: int, placed: Placed, pieces: Sequence[Piece]) -> list[Batch]:
    first, last = (np.searchsorted(wanted, pack(placed.positions, end)) for end in (0, chunks))
    own = np.repeat(np.arange(len(first)), last - first)
    chunk = unpack(wanted[(last - np.cumsum(last - first))[own] + np.arange(len(own))])[1]
    return [
        Batch(placed.positions[some], [piece.take(placed.rows[some]) for piece in pieces])
        for some in (own[chunk == number] for number in range(chunks))
    ]


def _on_chunk(task: Task, shard: Shard, pairs: np.ndarray, batches: Sequence[Batch]) -> Any:
    return task(shard.holding(batches), pairs)
