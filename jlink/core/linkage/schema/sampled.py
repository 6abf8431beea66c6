"""A sample of the tables, from which the schema is inferred."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.kinds import kind_of
from jlink.core.linkage.comparators.place import Cell
from jlink.core.linkage.schema.spec import FieldSpec, Source
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.texts import Texts, clean
from jlink.core.linkage.values.vocabulary import MAX_WORDS, Coded, Vocabulary

LONGEST = 1_000  # characters of a cell that inference reads


class Tokens(NamedTuple):
    rows: np.ndarray  # of the sample, stacked
    hashes: np.ndarray
    short: np.ndarray  # whether each is so short that unrelated columns may hold it

    @staticmethod
    def join(parts: Sequence["Tokens"]) -> "Tokens":
        return Tokens(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Sample:
    """Tables are in the user's order, and their rows in an order that depends on their content alone."""

    tables: list[pd.DataFrame]  # without their ids
    labels: list[str]
    rows: np.ndarray  # (records,) of each among the user's tables, stacked
    order: list[int]  # of the tables, by their content alone; the smallest first
    whole: bool  # no larger sample is to be had

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *map(len, self.tables)])

    @cached_property
    def table(self) -> np.ndarray:
        """Of each record."""
        return np.repeat(np.arange(len(self.tables)), np.diff(self.starts))

    @cached_property
    def in_order(self) -> np.ndarray:
        """The records, with the tables in `order`."""
        return np.argsort(np.argsort(self.order)[self.table], kind="stable")

    def field(self, spec: FieldSpec) -> "SampledField":
        parts = [spec.read(at, table) for at, table in enumerate(self.tables)]
        parts = [part.respelt(pc.utf8_slice_codeunits(part.texts, 0, LONGEST)) for part in parts]
        return SampledField(spec if spec.kind else replace(spec, kind=kind_of(parts)), parts, self)

    def column(self, table: int, name: str, source: Source) -> "SampledField":
        """A field that only one table has."""
        return self.field(FieldSpec(name, (None,) * len(self.tables)).with_source(table, source))


@dataclass(frozen=True, eq=False)
class SampledField:
    spec: FieldSpec
    parts: list[Distinct]
    sample: Sample

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def kind(self) -> str:
        return self.spec.kind

    @cached_property
    def table(self) -> int:
        """The first that has the field."""
        return next(at for at, source in enumerate(self.spec.sources) if source)

    @cached_property
    def source(self) -> Source:
        return next(filter(None, self.spec.sources))

    @cached_property
    def coded(self) -> Coded:
        return self.spec.comparator.code(self.parts, self.name, self.sample.labels)

    @cached_property
    def codes(self) -> np.ndarray:
        """Of each record."""
        return np.concatenate(self.coded.codes)

    @cached_property
    def counts(self) -> np.ndarray:
        """Of each value."""
        return np.sum(self.coded.counts(), axis=0)

    @cached_property
    def chance(self) -> float:
        """That two records agree, both having a value."""
        return float(((self.counts / self.counts.sum()) ** 2).sum()) if len(self.counts) else 1.0

    @cached_property
    def numbers(self) -> np.ndarray:
        """Of each record, or NaN."""
        return np.append(self.spec.comparator.numbers(self.coded), np.nan)[self.codes]

    @cached_property
    def whole_numbers(self) -> bool:
        return self.kind == "number" and len(self.counts) > 0 and not (self.numbers % 1 > 0).any()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.spec.comparator.vocabulary(self.coded, self.coded.counts())

    @cached_property
    def originals(self) -> Distinct:
        """The uncleaned texts of all the records."""
        firsts = np.cumsum([0, *(len(part.texts) for part in self.parts)])
        rows = [
            np.where(part.rows < 0, -1, part.rows + first)
            for part, first in zip(self.parts, firsts, strict=False)
        ]
        return Distinct(pa.concat_arrays([part.texts for part in self.parts]), np.concatenate(rows))

    def texts(self, records: np.ndarray) -> list[str]:
        """Cleaned; empty where missing."""
        return _spelt(self.coded.arrow(), self.codes[records])

    def raw_texts(self, records: np.ndarray) -> list[str]:
        return _spelt(
            self.originals.texts, np.where(self.codes[records] < 0, -1, self.originals.rows[records])
        )

    def states(self, pairs: np.ndarray) -> np.ndarray:
        """How the field compares in some pairs of records."""
        comparator = self.spec.comparator.given(self.vocabulary.frequencies)
        levels, _ = comparator.compare(
            self.vocabulary, self.codes[pairs[:, 0]], self.codes[pairs[:, 1]], False, 1.0
        )
        return comparator.levels(False).column("state", np.uint8)[levels]

    def differs(self, pairs: np.ndarray) -> np.ndarray:
        return self.states(pairs) >= lv.FAR

    def sharing(self, most: int) -> np.ndarray:
        """Pairs of records that have the same value, each record in at most two."""
        records = np.flatnonzero(self.codes >= 0)
        mask = (1 << len(self.codes).bit_length()) - 1
        records = np.sort(self.coded.hashes[self.codes[records]] & ~mask | records) & mask
        pairs = np.column_stack([records[:-1], records[1:]])[np.diff(self.codes[records]) == 0]
        return pairs[:: 1 + len(pairs) // most]

    @cached_property
    def tokens(self) -> Tokens:
        """Its words, or its whole values. A place is the cell that it lies in."""
        if self.kind == "place":
            rows = np.flatnonzero(self.codes >= 0)
            cells = Cell(500).of(self.numbers[rows]).astype(np.int64) * 0x2545F4914F6CDD1D
            return Tokens(rows, cells, np.zeros(len(rows), bool))
        texts = self.coded.arrow()
        return _by_record(
            self.codes,
            len(texts),
            *(Texts.of(texts).words() if self.worded else (np.arange(len(texts)), texts)),
        )

    @cached_property
    def words(self) -> float:
        """The mean number in a cell, as written, of the first table that has the field."""
        texts = self.raw_texts(np.arange(*self.sample.starts[self.table : self.table + 2])[:500])
        return float(np.mean([len(text.replace(",", " ").split()) for text in texts]))

    @property
    def worded(self) -> bool:
        return self.kind in ("name", "text", "title", "list")

    @cached_property
    def pieces(self) -> Tokens:
        """Its tokens, and the words of its values as they were written, which another column may hold."""
        if self.worded:
            return self.tokens
        texts, codes = self.originals.texts, np.where(self.codes < 0, -1, self.originals.rows)
        if self.kind == "date":
            texts, codes = pc.replace_substring_regex(self.coded.arrow(), "(....)(..)", r"\1 \2 "), self.codes
        return Tokens.join([self.tokens, _by_record(codes, len(texts), *clean(texts).words())])


def _spelt(texts: pa.Array, codes: np.ndarray) -> list[str]:
    return Distinct(texts, codes).by_row().fill_null("").to_pylist()


def _by_record(codes: np.ndarray, values: int, owners: np.ndarray, words: pa.Array) -> Tokens:
    """From the words of each value to those of each record."""
    words = pc.utf8_ltrim(words, "0")
    lengths = pc.binary_length(words).to_numpy()
    short = (lengths < 2) | ((lengths < 4) & ~pc.ascii_is_alpha(words).to_numpy(zero_copy_only=False))
    every = np.bincount(owners, minlength=values + 1)  # none for the code -1
    count = np.minimum(every, MAX_WORDS)[codes]
    places = np.repeat((np.cumsum(every) - every)[codes] - np.cumsum(count) + count, count) + np.arange(
        count.sum()
    )
    return Tokens(np.repeat(np.arange(len(codes)), count), Texts.of(words).hashes()[places], short[places])
