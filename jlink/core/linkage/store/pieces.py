"""A field as it lies on the workers: a piece for each part of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask import delayed
from dask.delayed import Delayed

from jlink.core.linkage.schema import text as t
from jlink.core.linkage.schema.cleaning import number_values, numbers_in
from jlink.core.linkage.schema.distinct import Distinct
from jlink.core.linkage.schema.fields import Counted, Field, Rewrite, field_of, first_counts_of
from jlink.core.linkage.schema.records import hashed
from jlink.core.linkage.schema.usage import WORD_SLOTS, Usage, word_slots
from jlink.core.linkage.store.cluster import Cluster

if TYPE_CHECKING:
    from jlink.core.linkage.store.records import Parts


class Layout(NamedTuple):
    cluster: Cluster
    sources: np.ndarray  # (parts,) the table of each
    starts: np.ndarray  # (parts + 1,) in the user's tables, stacked


class Piece(NamedTuple):
    texts: pa.Array  # cleaned
    rows: np.ndarray  # each row's place in `texts`, or -1
    counts: np.ndarray  # (texts,) in the whole tables
    first_counts: np.ndarray

    @classmethod
    def missing(cls, rows: int) -> "Piece":
        none = np.zeros(0, np.int32)
        return cls(pa.array([], pa.large_string()), np.full(rows, -1, np.int32), none, none)

    def take(self, rows: np.ndarray) -> "Piece":
        codes = self.rows[rows]
        places, codes = np.where(codes < 0, -1, np.cumsum(codes >= 0, dtype=np.int32) - 1), codes[codes >= 0]
        return Piece(self.texts.take(codes), places, self.counts[codes], self.first_counts[codes])


def joined(field: Field, pieces: Sequence[Piece]) -> Field:
    """The field for the rows of some pieces, one after another."""
    return _joined(field.name, field.kind, field.usage, pieces)


def _joined(name: str, kind: str, usage: Usage, pieces: Sequence[Piece]) -> Field:
    texts, rows, counts, first_counts = zip(*pieces, strict=True)
    counted = Counted(usage, np.concatenate(counts), np.concatenate(first_counts))
    return field_of(
        name, kind, t.Texts.of(pa.concat_arrays(texts)), list(map(Distinct, texts, rows)), counted
    )


@dataclass(frozen=True)
class Pieces:
    """Stands in for the arrays of a `Field`."""

    layout: Layout
    futures: list[Any]

    def texts_at(self, rows: np.ndarray) -> list[str]:
        homes = np.searchsorted(self.layout.starts, rows, "right") - 1
        tasks = [
            delayed(_texts_at)(self.futures[home], rows[homes == home] - self.layout.starts[home])
            for home in np.unique(homes)
        ]
        texts = np.empty(len(rows), object)
        found = self.layout.cluster.results(tasks, "Sampling")
        texts[np.argsort(homes, kind="stable")] = [text for some in found for text in some]
        return texts.tolist()

    def each(self, task: Callable[..., Any], fields: Sequence[Field]) -> list[Any]:
        """`task(*fields)` for each part."""
        return self.layout.cluster.results(self._tasks(task, fields), "Reading columns")

    def rewritten(self, field: Field, rewrite: Rewrite, others: Sequence[Field]) -> Field:
        tasks = self._tasks(partial(_rewritten, rewrite), [field, *others])
        return counted(field.name, field.kind, self.layout, tasks)

    def hashed(self, fields: Sequence[Field], source: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """As `hashed` gives for a table, but that the codes stay where they are."""
        tasks = self._tasks(lambda *some: hashed(some, slice(None), seed)[0], fields)
        own = [task for task, table in zip(tasks, self.layout.sources, strict=True) if table == source]
        hashes = np.concatenate(self.layout.cluster.results(own, "Arranging"))
        return hashes, np.zeros((0, len(fields)), np.int32)

    def placed(self, rows: np.ndarray) -> "Parts":
        from jlink.core.linkage.store.records import Parts

        return Parts.of(self.layout, rows)

    def _tasks(self, task: Callable[..., Any], fields: Sequence[Field]) -> list[Delayed]:
        sent = self.layout.cluster.sent("field", partial(_on_part, task, bare(fields)))
        return [sent(int(source), pieces_of(fields, part)) for part, source in enumerate(self.layout.sources)]


def bare(fields: Sequence[Field]) -> list[Field]:
    """Fit to be sent to a worker."""
    return [replace(field, remote=None) for field in fields]


def pieces_of(fields: Sequence[Field], part: int) -> list[Any]:
    return [field.remote and field.remote.futures[part] for field in fields]


def _on_part(task: Callable[..., Any], fields: Sequence[Field], source: int, pieces: Sequence[Piece]) -> Any:
    """To the task it is as if the other tables had no rows."""
    tables = range(len(fields[0].usage.filled))
    return task(*(
        joined(field, [piece if table == source else Piece.missing(0) for table in tables])
        for field, piece in zip(fields, pieces, strict=True)
    ))  # fmt: skip


def _texts_at(piece: Piece, rows: np.ndarray) -> list[str]:
    return [text or "" for text in Distinct(piece.texts, piece.rows[rows]).spelt()]


def _rewritten(rewrite: Rewrite, field: Field, *others: Field) -> Distinct:
    part = max(rewrite(field, *others), key=lambda table: len(table.rows))
    return values_of(
        field.kind, t.clean(part.texts) if field.kind == "text" else t.Texts.of(part.texts), part.rows
    )


def values_of(kind: str, texts: t.Texts, rows: np.ndarray) -> Distinct:
    """Without the cleaned texts that repeat or say nothing."""
    code_of, spelling = number_values(kind, texts.hashes())
    return Distinct(texts.arrow().take(spelling), np.append(code_of, np.int32(-1)).take(rows))


class Tally(NamedTuple):
    """Of the values of one part."""

    hashes: np.ndarray
    counts: np.ndarray
    numbers: np.ndarray  # if they are dates or numbers
    words: np.ndarray  # how many each has
    slots: np.ndarray  # of the words of a text
    slot_counts: np.ndarray


def counted(name: str, kind: str, layout: Layout, parts: Sequence[Delayed]) -> Field:
    """From tasks that give the `values_of` each part. Only hashes and counts come to this process."""
    cluster = layout.cluster
    values = cluster.started(parts)
    tallies = cluster.results([delayed(_tally)(kind, part) for part in values], f"Counting {name}")
    hashes, counts, numbers, words, slots, slot_counts = map(np.concatenate, zip(*tallies, strict=True))
    ends = np.cumsum([0, *(len(tally.hashes) for tally in tallies)])
    del tallies
    codes, firsts = t.number_hashes(hashes, np.ones(len(hashes), bool))
    bounds = ends[np.searchsorted(layout.sources, np.arange(layout.sources[-1] + 2))]
    by_table = [
        np.bincount(codes[start:stop], counts[start:stop], len(firsts)).astype(np.int32)
        for start, stop in pairwise(bounds)
    ]
    size = word_slots(kind, n_words := int(words[firsts].sum()))
    word_counts = np.bincount(slots & size - 1, slot_counts, size).astype(np.int32)
    usage = Usage.of(kind, by_table, numbers[firsts] if len(numbers) else numbers, n_words, word_counts)
    totals, first_counts = reduce(np.add, by_table), first_counts_of(kind, by_table)
    pieces = [
        delayed(_piece)(part, totals[own], first_counts[own])
        for part, own in zip(values, np.split(codes, ends[1:-1]), strict=True)
    ]
    return replace(
        _joined(name, kind, usage, [Piece.missing(0)]), remote=Pieces(layout, cluster.started(pieces))
    )


def _tally(kind: str, part: Distinct) -> Tally:
    texts = t.Texts.of(part.texts)
    field = field_of("", kind, texts, [part])
    counts, words = field.values[:, t.COUNT].copy(), field.values[:, t.WORDS].astype(np.uint8)
    numbers = numbers_in(kind, texts, np.arange(len(counts) * (kind in ("date", "number"))))
    slot_counts = np.bincount(
        field.words[:, t.HASH] & WORD_SLOTS - 1, np.repeat(counts, words * (kind == "text"))
    )
    slots = np.flatnonzero(slot_counts).astype(np.int32)
    return Tally(texts.hashes(), counts, numbers, words, slots, slot_counts[slots].astype(np.int32))


def _piece(part: Distinct, counts: np.ndarray, first_counts: np.ndarray) -> Piece:
    return Piece(*part, counts, first_counts)
