"""All the records of all the tables, each a row of integer codes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from jlink.core.linkage.comparators import custom
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import Comparator
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.comparators.keys import KeyFunction
from jlink.core.linkage.comparators.swaps import find_swaps
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store.pairs import NO_PAIRS, pack, union, unpack
from jlink.core.linkage.values.frequencies import Frequencies
from jlink.core.linkage.values.vocabulary import Vocabulary
from jlink.core.work import in_threads, on_cluster, spans

CHUNK = 50_000  # pairs
HOLDERS = 6  # of a title, that are paired with those of each neighbouring title

Task = Callable[["LocalRecords", np.ndarray], Any]  # of packed pairs


@dataclass(frozen=True)
class Field:
    """What is known of a field from the whole tables."""

    spec: FieldSpec
    frequencies: Frequencies

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def kind(self) -> str:
        return self.spec.kind

    @cached_property
    def comparator(self) -> Comparator:
        return self.spec.comparator.given(self.frequencies)

    @property
    def keys(self) -> Mapping[str, KeyFunction]:
        return custom.KEYS if self.spec.likeness else self.comparator.keys

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        return custom.LEVELS if self.spec.likeness else self.comparator.levels(signed)


@dataclass(frozen=True)
class Records(ABC):
    """Tables, records and fields stand in an order that depends on their content alone.

    Everything computed from them is therefore the same however the user's tables were sorted, and
    the first records of a table are a random sample of it. The smallest table comes first.
    """

    fields: list[Field]  # the most discriminating first
    sources: np.ndarray  # (tables,) each table's place among the user's arguments
    starts: np.ndarray  # (tables + 1,) the first record of each table
    rows: np.ndarray  # (records,) each record's row in the user's tables, stacked in the user's order
    signed: bool  # the tables are taken to be free of duplicates

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def table(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sources), dtype=np.int8), self.sizes)

    @cached_property
    def positions(self) -> np.ndarray:
        """Of each of the user's stacked rows."""
        positions = np.empty(len(self.rows), np.int32)
        positions[self.rows] = np.arange(len(self.rows), dtype=np.int32)
        return positions

    @cached_property
    def levels(self) -> list[lv.ComparisonLevels]:
        return [field.levels(self.signed) for field in self.fields]

    @cached_property
    def states(self) -> np.ndarray:
        return np.array([levels.column("state", np.uint8) for levels in self.levels])

    @cached_property
    def swaps(self) -> dict[int, int]:
        """For some names and texts, the other such field whose values they may hold."""
        places = {field.name: index for index, field in enumerate(self.fields)}
        return {
            index: places[one.spec.swap] for index, one in enumerate(self.fields) if one.spec.swap in places
        }

    @cached_property
    def title_alone(self) -> bool:
        """Whether there is a title, and no other field that could tell the records apart."""
        every = [field.frequencies for field in self.fields]
        selective = sum(one.chance < 0.05 and one.present > len(self) / 2 for one in every)
        return selective < 2 and any(field.kind == "title" for field in self.fields)

    @property
    def batch(self) -> int:
        """How many pairs are worth asking for at once."""
        return 10_000

    @property
    def neighbours(self) -> np.ndarray:
        """Packed pairs of records whose titles are nearest neighbours."""
        return NO_PAIRS

    def compare(self, left: np.ndarray, right: np.ndarray) -> Compared:
        return Compared.join(self.map(_compare, self.chunks(pack(left, right))))

    @abstractmethod
    def among(self, rows: np.ndarray) -> "LocalRecords":
        """Records that have at least these in this process."""

    @abstractmethod
    def chunks(self, pairs: np.ndarray) -> list[Any]:
        """Packed pairs, in pieces of a size for one task."""

    @abstractmethod
    def map(self, task: Task, chunks: Sequence[Any], executor: Any = None) -> list[Any]:
        """`task(records, pairs)` for each chunk, with at least its records at hand."""


@dataclass(frozen=True)
class LocalRecords(Records):
    vocabularies: list[Vocabulary]
    codes: np.ndarray  # (records, fields)
    custom: Mapping[str, custom.Custom]

    def among(self, rows: np.ndarray) -> "LocalRecords":
        return self

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where some records stand in `codes`."""
        return rows

    def codes_of(self, rows: np.ndarray) -> np.ndarray:
        return self.codes.take(self.places(rows), axis=0)

    def chunks(self, pairs: np.ndarray) -> list[Any]:
        return [pairs[rows] for rows in spans(len(pairs), CHUNK)]

    def map(self, task: Task, chunks: Sequence[Any], executor: Any = None) -> list[Any]:
        bound = partial(task, self)
        return (
            on_cluster(executor, bound, chunks, "Comparing")
            if executor
            else in_threads(bound, chunks, "Comparing")
        )

    @cached_property
    def neighbours(self) -> np.ndarray:
        found = []
        for vocabulary, codes in zip(self.vocabularies, self.codes.T, strict=True):
            if len(vocabulary.neighbours):
                value, rank = np.nonzero((vocabulary.neighbours >= 0) & (vocabulary.likeness > 0.2))
                found.append(_holders(codes, value, vocabulary.neighbours[value, rank], len(vocabulary)))
        return union(found)

    def compare_here(self, left: np.ndarray, right: np.ndarray) -> Compared:
        shape = len(left), len(self.fields)
        pairs = Compared(left, right, np.empty(shape, np.uint8), np.empty(shape, np.float32))
        first, second = self.codes_of(left), self.codes_of(right)
        for index, (field, own) in enumerate(zip(self.fields, self.vocabularies, strict=True)):
            smoothing = field.frequencies.smoothing[self.sources[-1]]
            levels, frequency = field.comparator.compare(
                own, first[:, index], second[:, index], self.signed, smoothing
            )
            if function := self.custom.get(field.name):
                present, frequency[:] = np.flatnonzero(levels), 1
                levels[present] = function.levels(self.rows[left[present]], self.rows[right[present]])
            pairs.levels[:, index], pairs.term_frequency[:, index] = levels, frequency
            if (other := self.swaps.get(index)) is not None and len(own):
                find_swaps(
                    first, second, index, other, self.swaps.get(other) == index, own.values,
                    self.vocabularies[other].values, own.sketches, self.vocabularies[other].sketches,
                    self.states[index], pairs.levels,
                )  # fmt: skip
        return pairs


def _compare(records: LocalRecords, pairs: np.ndarray) -> Compared:
    return records.compare_here(*unpack(pairs))


def _holders(codes: np.ndarray, one: np.ndarray, other: np.ndarray, values: int) -> np.ndarray:
    """From pairs of values to packed pairs of records. Each holder of one meets a few holders of the other."""
    order = np.argsort(codes, kind="stable")
    counts = np.bincount(codes + 1, minlength=values + 1)
    firsts, counts = np.cumsum(counts)[:-1], counts[1:]
    one, other = unpack(union([pack(np.minimum(one, other), np.maximum(one, other))]))
    one, other = np.where(counts[one] >= counts[other], [one, other], [other, one])
    fewer = np.minimum(counts[other], HOLDERS)
    sizes = np.minimum(counts[one], HOLDERS**2) * fewer
    couple = np.repeat(np.arange(len(sizes)), sizes)
    turn, step = np.divmod(np.arange(len(couple)) - (np.cumsum(sizes) - sizes)[couple], fewer[couple])
    one, other = one[couple], other[couple]
    left, right = (
        order[firsts[one] + turn],
        order[firsts[other] + (turn + step * counts[other] // fewer[couple]) % counts[other]],
    )
    return pack(np.minimum(left, right), np.maximum(left, right))[left != right]
