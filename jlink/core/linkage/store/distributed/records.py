"""Bring together the records that some pairs need, from whichever parts hold them."""

from collections.abc import Callable, Collection, Sequence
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
        order = np.argsort(positions, kind="stable") if len(batches) > 1 else slice(None)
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
    placed: list[Any]  # futures of each part's positions, in order, which is the order of its pieces' rows
    known: Any  # a future of the fields, whose counts of words take megabytes

    @classmethod
    def of(
        cls,
        fields: Sequence[tuple[Field, list[Any]]],
        layout: Layout,
        arrangement: Arrangement,
        rows: np.ndarray,
        placed: list[Any],
    ) -> "DistributedRecords":
        own, pieces = map(list, zip(*fields, strict=True))
        known = layout.cluster.held([replace(one, spec=replace(one.spec, sources=())) for one in own])
        return cls(
            own, arrangement.sources, arrangement.starts, rows, True, layout.cluster, pieces, placed, known
        )

    def shard(self, fields: list[Field]) -> Shard:
        """With no record as yet, and nothing that a worker has no use for."""
        none = np.zeros(0, np.int32)
        return Shard(fields, self.sources, self.starts, none, self.signed, [], none, {}, none)

    def sent(self, name: str, task: Callable[..., Any]) -> Callable[..., Delayed]:
        """As `Cluster.sent`, for a task whose first argument is an empty shard."""
        return partial(self.cluster.sent(name, partial(_with_shard, task, self.shard([]))), self.known)

    @property
    def batch(self) -> int:
        return max(super().batch, len(self) // 4)  # each is a pass over all the records

    def pieces_of(self, part: int, fields: Collection[int] | None = None) -> list[Any]:
        return [own[part] if fields is None or at in fields else None for at, own in enumerate(self.pieces)]

    def among(self, rows: np.ndarray) -> Shard:
        (batches,) = self._batches([self.cluster.held(pack(rows, rows))])
        return self.shard(self.fields).holding(self.cluster.results(batches, "Sampling"))

    def chunks(self, pairs: Any, count: int | None = None) -> list[Delayed]:
        """The pairs are here, or else a future of `count` of them."""
        if count is None:
            return [delayed(np.asarray)(pairs[rows]) for rows in spans(len(pairs), self.cluster.chunk)]
        return [delayed(_copied)(pairs, rows) for rows in spans(count, self.cluster.chunk)]

    def map(self, task: Task, chunks: Sequence[Any], executor: Any = None) -> list[Any]:
        sent = self.sent("Comparing", partial(_on_chunk, task))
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


def _copied(pairs: np.ndarray, rows: slice) -> np.ndarray:
    return pairs[rows].copy()


def _wanted(chunks: Sequence[np.ndarray]) -> np.ndarray:
    """Each record packed with each chunk that needs it, in order."""
    return union([pack(side, number) for number, pairs in enumerate(chunks) for side in unpack(pairs)])


def _owed(wanted: np.ndarray, chunks: int, positions: np.ndarray, pieces: Sequence[Piece]) -> list[Batch]:
    if len(wanted) < len(positions):  # the shorter list is looked up in the longer
        records, chunk = unpack(wanted)
        places = np.searchsorted(positions, records)
        here = positions.take(places, mode="clip") == records
        places, chunk = places[here], chunk[here]
    else:
        first, last = (np.searchsorted(wanted, pack(positions, end)) for end in (0, chunks))
        places = np.repeat(np.arange(len(first)), last - first)
        chunk = unpack(wanted[(last - np.cumsum(last - first))[places] + np.arange(len(places))])[1]
    return [
        Batch(positions.take(some), [piece.take(some) for piece in pieces])
        for some in (places[chunk == number] for number in range(chunks))
    ]


def _with_shard(task: Callable[..., Any], shard: Shard, fields: list[Field], *arguments: Any) -> Any:
    return task(replace(shard, fields=fields), *arguments)


def _on_chunk(task: Task, shard: Shard, pairs: np.ndarray, batches: Sequence[Batch]) -> Any:
    return task(shard.holding(batches), pairs)
