"""A field as it lies on the workers: a piece for each part of the rows."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask import delayed

from jlink.core.linkage.comparators.base import Comparator, first_counts
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store.distributed.cluster import Cluster
from jlink.core.linkage.store.records import Field
from jlink.core.linkage.values import vocabulary as v
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.texts import Texts, number_hashes
from jlink.core.linkage.values.vocabulary import Coded, Vocabulary

NO_BLANKS = np.zeros(0, np.int64)


class Layout(NamedTuple):
    cluster: Cluster
    sources: np.ndarray  # (parts,) the table of each
    starts: np.ndarray  # (parts + 1,) in the user's tables, stacked

    def placed(self, rows: np.ndarray) -> tuple[list[Any], list[Any]]:
        """Futures by part: its rows in the order that they have among the arranged `rows`, and their positions."""
        positions = np.empty(len(rows), np.int32)
        positions[rows] = np.arange(len(rows), dtype=np.int32)
        parts = [delayed(np.asarray)(part) for part in np.split(positions, self.starts[1:-1])]
        futures = self.cluster.started([*map(delayed(np.argsort), parts), *map(delayed(np.sort), parts)])
        return futures[: len(parts)], futures[len(parts) :]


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
        """With each text once."""
        codes = self.rows.take(rows)
        places, firsts = number_hashes(codes.astype(np.int64) * 0x2545F4914F6CDD1D, codes >= 0)
        kept = codes.take(firsts)
        return Piece(self.texts.take(kept), places, self.counts.take(kept), self.first_counts.take(kept))


def joined(field: Field, pieces: Sequence[Piece]) -> tuple[Vocabulary, np.ndarray]:
    """The values and the codes of the rows of some pieces, one after another."""
    texts, rows, counts, firsts = zip(*pieces, strict=True)
    if len(pieces) == 1:
        coded = _coded(texts[0], rows[0])
    else:
        coded = Coded.of(Texts.of(pa.concat_arrays(texts)), list(map(len, texts)), rows, NO_BLANKS)
    own = (np.concatenate(part).take(coded.places) for part in (counts, firsts))
    return field.comparator.part_of_vocabulary(coded, field.frequencies, *own), np.concatenate(coded.codes)


def _coded(distinct: pa.Array, rows: np.ndarray) -> Coded:
    """Of texts that are distinct already, and need no numbering."""
    texts = Texts.of(distinct)
    return Coded(texts, np.arange(len(distinct), dtype=np.int32), texts.hashes(), [rows])


class PartCounts(NamedTuple):
    hashes: np.ndarray  # of the values
    counts: np.ndarray
    numbers: np.ndarray  # if they are measured
    words: np.ndarray  # how many each has
    slots: np.ndarray  # of the words
    slot_counts: np.ndarray
    filled: np.ndarray  # (1,)


def counted(
    spec: FieldSpec, layout: Layout, parts: Sequence[Any], wanted: Sequence[Any], order: Sequence[Any]
) -> tuple[Field, list[Any]]:
    """The field and its pieces, from each part's cleaned values, the rows of it that count, and their order.

    Only hashes and counts come to this process.
    """
    cluster, comparator = layout.cluster, spec.comparator
    tasks = [delayed(_count)(comparator, part, rows) for part, rows in zip(parts, wanted, strict=True)]
    found = cluster.results(tasks, f"Counting {spec.name}")
    hashes, counts, numbers, words, slots, slot_counts, filled = map(np.concatenate, zip(*found, strict=True))
    ends = np.cumsum([0, *(len(one.hashes) for one in found)])
    del found
    codes, firsts = number_hashes(hashes, np.ones(len(hashes), bool))
    bounds = ends[np.searchsorted(layout.sources, np.arange(layout.sources[-1] + 2))]
    by_table = [
        np.bincount(codes[start:stop], counts[start:stop], len(firsts)).astype(np.int32)
        for start, stop in pairwise(bounds)
    ]
    frequencies = comparator.frequencies(
        by_table,
        np.bincount(layout.sources, filled).tolist(),
        numbers[firsts] if len(numbers) else numbers,
        v.word_counts(slots, slot_counts, int(words[firsts].sum())),
    )
    totals, in_first = reduce(np.add, by_table), first_counts(by_table)
    own = np.split(codes, ends[1:-1])
    pieces = [
        delayed(_piece)(part, rows, totals[some], in_first[some])
        for part, rows, some in zip(parts, order, own, strict=True)
    ]
    return Field(spec, frequencies), cluster.started(pieces)


def _count(comparator: Comparator, part: Distinct, wanted: np.ndarray | slice) -> PartCounts:
    coded = _coded(*part)
    (counts,), (_, values, words) = coded.counts([wanted]), v.tables_of(coded, comparator.worded)
    sizes = (values[:, v.WORDS] * comparator.worded).astype(np.uint8)
    slot_counts = np.bincount(words[:, v.HASH] & v.WORD_SLOTS - 1, np.repeat(counts, sizes))
    slots, numbers = np.flatnonzero(slot_counts).astype(np.int32), comparator.numbers(coded)
    return PartCounts(
        coded.hashes, counts, numbers[: len(numbers) * comparator.measured], sizes, slots,
        slot_counts[slots].astype(np.int32), np.array(coded.filled),
    )  # fmt: skip


def _piece(part: Distinct, order: np.ndarray, counts: np.ndarray, firsts: np.ndarray) -> Piece:
    return Piece(part.texts, part.rows.take(order), counts, firsts)
