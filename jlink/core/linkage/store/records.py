"""Bring together the records that some pairs need, from whichever parts hold them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask import delayed
from dask.delayed import Delayed

from jlink.core.linkage.blocking.candidates import pack, union, unpack
from jlink.core.linkage.comparators.compare import Compared, compare
from jlink.core.linkage.schema.records import Records
from jlink.core.linkage.store.cluster import Cluster, exchanged
from jlink.core.linkage.store.pieces import Layout, Piece, bare, joined, pieces_of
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
class Shard(Records):
    """Some of the records, under the positions and with the counts that they have among all."""

    held: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))  # their positions, in order
    swaps: dict[int, int] = field(default_factory=dict)

    @classmethod
    def of(cls, records: Records, swaps: dict[int, int] | None = None) -> "Shard":
        """With no record as yet."""
        fields, rows = bare(records.fields), np.zeros(0, np.int32)
        return cls(
            fields,
            records.sources,
            records.starts,
            rows,
            records.codes,
            {},
            records.signed,
            swaps=swaps or {},
        )

    def holding(self, batches: Sequence[Batch]) -> "Shard":
        positions = np.concatenate([batch.positions for batch in batches])
        order = np.argsort(positions, kind="stable")
        fields = [joined(one, [batch.pieces[at] for batch in batches]) for at, one in enumerate(self.fields)]
        codes = np.column_stack([one.codes[order] for one in fields])
        return replace(self, fields=fields, codes=codes, held=positions[order])

    def places(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.held, rows)


@dataclass(frozen=True)
class Parts:
    """Stands in for the codes of `Records`."""

    cluster: Cluster
    placed: list[Any]  # futures

    @classmethod
    def of(cls, layout: Layout, rows: np.ndarray) -> "Parts":
        positions = np.empty(len(rows), np.int32)
        positions[rows] = np.arange(len(rows), dtype=np.int32)
        tasks = [delayed(_placed)(part) for part in np.split(positions, layout.starts[1:-1])]
        return cls(layout.cluster, layout.cluster.started(tasks))

    def among(self, records: Records, rows: np.ndarray) -> Shard:
        (batches,) = self._batches(records, [self.cluster.held(pack(rows, rows))])
        return Shard.of(records).holding(self.cluster.results(batches, "Sampling"))

    def compare(self, records: Records, left: np.ndarray, right: np.ndarray) -> Compared:
        chunks = self.chunks(pack(left, right))
        return Compared.join(
            self.on_pairs(records, lambda some, pairs: compare(some, *unpack(pairs)), chunks)
        )

    def chunks(self, pairs: Any, count: int | None = None) -> list[Delayed]:
        """Of packed pairs, which are here or else a future of `count` of them."""
        if count is None:
            return [delayed(np.asarray)(pairs[rows]) for rows in spans(len(pairs), self.cluster.chunk)]
        return [delayed(_copied)(pairs, rows) for rows in spans(count, self.cluster.chunk)]

    def on_pairs(
        self, records: Records, task: Callable[[Records, np.ndarray], Any], chunks: Sequence[Delayed]
    ) -> list[Any]:
        """`task(records, pairs)` for each chunk."""
        sent = self.cluster.sent("Comparing", partial(_on_chunk, task, Shard.of(records, records.swaps)))
        results: list[Any] = []
        # A part may owe all its records to every chunk of a wave, the more likely the fewer parts there are.
        for number, wave in enumerate(waves := spans(len(chunks), min(WAVE, 2 * len(self.placed))), 1):
            pairs = self.cluster.started(chunks[wave])
            tasks = map(sent, pairs, self._batches(records, pairs))
            results += self.cluster.results(list(tasks), f"Comparing ({number} of {len(waves)})")
        return results

    def _batches(self, records: Records, chunks: Sequence[Any]) -> list[list[Delayed]]:
        wanted = delayed(_wanted)(list(chunks))
        owed = [
            delayed(_owed)(wanted, len(chunks), placed, pieces_of(records.fields, part))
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


def _on_chunk(task: Callable[..., Any], shard: Shard, pairs: np.ndarray, batches: Sequence[Batch]) -> Any:
    return task(shard.holding(batches), pairs)
