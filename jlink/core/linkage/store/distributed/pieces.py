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


def joined(field: Field, pieces: Sequence[Piece]) -> tuple[Vocabulary, np.ndarray]:
    """The values and the codes of the rows of some pieces, one after another."""
    texts, rows, counts, firsts = zip(*pieces, strict=True)
    coded = Coded.of(Texts.of(pa.concat_arrays(texts)), list(map(len, texts)), rows, NO_BLANKS)
    own = (np.concatenate(part)[coded.places] for part in (counts, firsts))
    return field.comparator.part_of_vocabulary(coded, field.frequencies, *own), np.concatenate(coded.codes)


class PartCounts(NamedTuple):
    hashes: np.ndarray  # of the values
    counts: np.ndarray
    numbers: np.ndarray  # if they are measured
    words: np.ndarray  # how many each has
    slots: np.ndarray  # of the words
    slot_counts: np.ndarray
    filled: np.ndarray  # (1,)


def counted(
    spec: FieldSpec, layout: Layout, parts: Sequence[Any], wanted: Sequence[Any]
) -> tuple[Field, list[Any]]:
    """The field and its pieces, from each part's cleaned values and the rows of it that count.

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
        delayed(_piece)(part, totals[some], in_first[some]) for part, some in zip(parts, own, strict=True)
    ]
    return Field(spec, frequencies), cluster.started(pieces)


def _count(comparator: Comparator, part: Distinct, wanted: np.ndarray | slice) -> PartCounts:
    coded = Coded.of(Texts.of(part.texts), [len(part.texts)], [part.rows], NO_BLANKS)
    (counts,), (_, values, words) = coded.counts([wanted]), v.tables_of(coded, comparator.worded)
    sizes = (values[:, v.WORDS] * comparator.worded).astype(np.uint8)
    slot_counts = np.bincount(words[:, v.HASH] & v.WORD_SLOTS - 1, np.repeat(counts, sizes))
    slots, numbers = np.flatnonzero(slot_counts).astype(np.int32), comparator.numbers(coded)
    return PartCounts(
        coded.hashes, counts, numbers[: len(numbers) * comparator.measured], sizes, slots,
        slot_counts[slots].astype(np.int32), np.array(coded.filled),
    )  # fmt: skip


def _piece(part: Distinct, counts: np.ndarray, firsts: np.ndarray) -> Piece:
    return Piece(*part, counts, firsts)
