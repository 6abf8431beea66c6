"""What a kind of field must say: how to recognise, clean, block and compare its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError
from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.keys import WHOLE_VALUE, KeyFunction
from jlink.core.linkage.comparators.strings import SCRATCH, share_bigrams, share_half, start_alike
from jlink.core.linkage.values import vocabulary as v
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.frequencies import Frequencies, Scale
from jlink.core.linkage.values.texts import Texts, clean, hashes_of
from jlink.core.linkage.values.vocabulary import COUNT, Coded, Vocabulary
from jlink.core.tables.limits import MAX_CELL
from jlink.core.tables.numbers import parse_numbers

# As they are once cleaned. Null, Na and None are left out, for they are surnames too.
FILLERS = (
    "", "unknown", "unk", "not known", "notknown", "missing", "n a", "not available", "not stated",
    "not recorded", "no name", "xxx", "xxxx", "sconosciuto", "sconosciuta", "ignoto", "non noto", "n d", "okand",
    "saknas", "desconocido", "inconnu", "unbekannt", "onbekend",
)  # fmt: skip

# Which unequal values `grade` is to see: those whose sketches are alike as short or as long strings, all, or none.
SHORT, LONG, ALL, NONE = range(4)


class Examples:
    """Some distinct values of a field, by which its kind is recognised."""

    def __init__(self, parts: Sequence[Distinct]) -> None:
        self.by_table = [sample for part in parts if len(sample := part.sample())]
        self.distinct = max(len(part.texts) for part in parts)
        self.repeated = sum(len(part.rows) for part in parts) >= 4 * self.distinct

    @cached_property
    def texts(self) -> list[str]:
        return [text for sample in self.by_table for text in sample.to_pylist()]

    @cached_property
    def cleaned(self) -> list[str]:
        return [text for text in clean(pa.array(self.texts, pa.string())).arrow().to_pylist() if text] or [""]

    @cached_property
    def numbers(self) -> np.ndarray:
        """If nearly all are numbers, those; otherwise none."""
        numbers = np.concatenate([parse_numbers(sample) for sample in self.by_table])
        numeric = np.isfinite(numbers).mean() > 0.85 and not (self.distinct <= 2 and self.repeated)
        return numbers[np.isfinite(numbers) & numeric]


class Grading(NamedTuple):
    """Pairs of values on their way to a level."""

    left: np.ndarray  # (pairs,) codes
    right: np.ndarray
    todo: np.ndarray  # the pairs that the screen left open
    signed: bool  # the tables are free of duplicates, so higher and lower have a meaning
    smoothing: float
    masks: np.ndarray  # scratch space, left as zeros
    levels: np.ndarray  # (pairs,) to fill in
    term_frequency: np.ndarray


@dataclass(frozen=True)
class Comparator:
    """A kind of field. Each has a file in this package, and a place in `KINDS`."""

    role: str = "other"

    kind: ClassVar[str]
    keys: ClassVar[Mapping[str, KeyFunction]] = {"": WHOLE_VALUE}
    fillers: ClassVar[Sequence[str]] = FILLERS
    screen: ClassVar[int] = ALL
    worded: ClassVar[bool] = False  # compared word by word
    long_tailed: ClassVar[bool] = False  # its values' frequencies are taken to differ much
    measured: ClassVar[bool] = False  # its values lie on a scale
    contextual: ClassVar[bool] = False  # how one value is read depends on the rest of its column

    @property
    def personal(self) -> bool:
        """It holds a person's names, of which even a common one counts."""
        return self.role in ("given", "surname", "full_name")

    @staticmethod
    def recognises(examples: Examples) -> bool:
        return False

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        raise NotImplementedError

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        """Give the open pairs their levels and term frequencies."""

    def clean(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        """One spelling for each value: the distinct texts of each table, one table after another."""
        return clean(pa.concat_arrays(texts))

    def numbers(self, coded: Coded) -> np.ndarray:
        """What the values measure, if they are `measured`."""
        return np.zeros(len(coded.places))

    def scale(self, numbers: np.ndarray, counts: np.ndarray) -> Scale:
        return Scale()

    def given(self, frequencies: Frequencies) -> "Comparator":
        """The comparator that suits such values."""
        return self

    def chains(self) -> list[list[int]]:
        """Runs of levels along which the weight may not rise."""
        return []

    def cleaned(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        """As `clean`, within the limits of size."""
        for column, label in zip(texts, labels, strict=True):
            if (pc.max(pc.binary_length(column)).as_py() or 0) > 4 * MAX_CELL:
                raise JlinkError(
                    f"column {name!r} of {label} has a cell of over {MAX_CELL:,} characters; leave it out with `on`"
                )
        cleaned = self.clean(texts, name, labels)
        if len(cleaned.data) >= 2**30:
            raise JlinkError(
                f"column {name!r} holds over 1 GB of distinct text; leave it out with `on`, or shorten it"
            )
        return cleaned

    def code(self, parts: Sequence[Distinct], name: str, labels: Sequence[str]) -> Coded:
        texts = [part.texts for part in parts]
        return Coded.of(
            self.cleaned(texts, name, labels),
            list(map(len, texts)),
            [part.rows for part in parts],
            hashes_of(self.fillers),
        )

    def frequencies(
        self, by_table: Sequence[np.ndarray], filled: Sequence[int], numbers: np.ndarray, words: np.ndarray
    ) -> Frequencies:
        scale = self.scale(numbers, np.sum(by_table, axis=0))
        return Frequencies.of(by_table, filled, self.long_tailed, scale, words)

    def vocabulary(self, coded: Coded, by_table: Sequence[np.ndarray]) -> Vocabulary:
        """Of whole tables, in which the values have these counts."""
        (_, values, words), numbers = (tables := v.tables_of(coded, self.worded)), self.numbers(coded)
        counts = np.sum(by_table, axis=0)
        held = np.repeat(counts, values[:, v.WORDS] * self.worded)
        word_counts = v.word_counts(words[:, v.HASH], held, len(words))
        frequencies = self.frequencies(by_table, coded.filled, numbers, word_counts)
        return _assembled(tables, numbers, frequencies, counts, first_counts(by_table), self.personal)

    def part_of_vocabulary(
        self, coded: Coded, frequencies: Frequencies, counts: np.ndarray, firsts: np.ndarray
    ) -> Vocabulary:
        """Of some records, with the counts that their values have in the whole tables."""
        return _assembled(
            v.tables_of(coded, self.worded), self.numbers(coded), frequencies, counts, firsts, self.personal
        )

    def compare(
        self, vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray, signed: bool, smoothing: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The levels and term frequencies of pairs of codes."""
        levels, term_frequency = np.zeros(len(left), np.uint8), np.ones(len(left), np.float32)
        if len(vocabulary):  # a few records may all lack the field
            left, right = (np.ascontiguousarray(side, np.int32) for side in (left, right))
            todo, masks = np.empty(len(left), np.int32), np.zeros(SCRATCH, np.int64)
            values, sketches = vocabulary.values, vocabulary.sketches
            count = _screen(
                left, right, self.screen, smoothing, values, sketches, levels, term_frequency, todo
            )
            self.grade(
                vocabulary,
                Grading(left, right, todo[:count], signed, smoothing, masks, levels, term_frequency),
            )
        return levels, term_frequency

    def order(self, vocabulary: Vocabulary, codes: np.ndarray) -> np.ndarray:
        """A sort key that keeps close numbers, and texts that start alike, together."""
        if not len(vocabulary):
            return np.full(len(codes), np.inf if self.measured else 0)
        if self.measured:
            return np.where(codes < 0, np.inf, vocabulary.numbers[codes])
        key, (start, length) = np.zeros(len(codes), np.int64), vocabulary.values[codes, :2].T
        for offset in range(8):
            key = key << 7 | vocabulary.data.take(start + offset, mode="clip") * (offset < length)
        return key * (codes >= 0)


def first_counts(by_table: Sequence[np.ndarray]) -> np.ndarray:
    return by_table[0] if len(by_table) == 2 else np.zeros(len(by_table[0]), np.int32)


def _assembled(
    tables: tuple[np.ndarray, np.ndarray, np.ndarray],
    numbers: np.ndarray,
    frequencies: Frequencies,
    counts: np.ndarray,
    firsts: np.ndarray,
    personal: bool,
) -> Vocabulary:
    data, values, words = tables
    values[:, COUNT], sketches = counts, np.empty(len(values), np.int64)
    v.weigh_words(words, frequencies)
    v.sketch(data, values, words, personal or not len(words), sketches)
    numbers = frequencies.scale.standardised(numbers)
    return Vocabulary(frequencies, data, values, firsts.astype(np.int32), words, sketches, numbers)


@tight_kernel
def _screen(
    left: np.ndarray, right: np.ndarray, screen: int, smoothing: float, values: np.ndarray, sketches: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, todo: np.ndarray,
) -> int:  # fmt: skip
    """Settle the missing, the equal and the plainly different, without branching, and list the other pairs."""
    count = 0
    for pair in range(len(left)):
        x, y = max(left[pair], 0), max(right[pair], 0)
        present = (left[pair] >= 0) & (right[pair] >= 0)
        equal = present & (x == y)
        if screen == LONG:
            alike = (share_bigrams(sketches[x], sketches[y]) >= 5) | share_half(sketches[x], sketches[y])
        elif screen == SHORT:
            alike = (share_bigrams(sketches[x], sketches[y]) >= 2) | start_alike(sketches[x], sketches[y])
        else:
            alike = screen == ALL
        levels[pair] = present * lv.DIFFERENT + equal * (lv.EXACT - lv.DIFFERENT)
        # The pair itself is no evidence that its value is common.
        term_frequency[pair] = 1 + equal * (max(values[x * equal, COUNT], 2) - 3 + smoothing)
        todo[count] = pair
        count += present & (x != y) & alike
    return count
