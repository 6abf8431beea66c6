"""Ways to make a blocking key from a value. Each gives a hash for some codes of a vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.values.texts import hash_bytes
from jlink.core.linkage.values.vocabulary import BIT, BITS, FIRST_WORD, HASH, LENGTH, START, WORDS, Vocabulary

KeyFunction = Callable[[Vocabulary, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Stored:
    """A column of the table of values."""

    column: int

    def __call__(self, vocabulary: Vocabulary, codes: np.ndarray) -> np.ndarray:
        return vocabulary.values[codes, self.column]


@dataclass(frozen=True)
class Slice:
    """Some characters; a negative `first` counts from the end."""

    first: int
    last: int = 0

    def __call__(self, vocabulary: Vocabulary, codes: np.ndarray) -> np.ndarray:
        hashes = np.empty(len(codes), np.int32)
        _slices(vocabulary.data, vocabulary.values, codes, self.first, self.last, hashes)
        return hashes


@dataclass(frozen=True)
class Grid:
    """Close numbers share a cell in at least one of two staggered grids."""

    width: float
    offset: float = 0

    def __call__(self, vocabulary: Vocabulary, codes: np.ndarray) -> np.ndarray:
        return np.floor(vocabulary.numbers.take(codes) / self.width + self.offset) % 2**30


@dataclass(frozen=True)
class RareWord:
    """The rarest word or, of `rank` 1, the next."""

    rank: int

    def __call__(self, vocabulary: Vocabulary, codes: np.ndarray) -> np.ndarray:
        hashes, unique = np.empty(len(codes), np.int32), np.log2(vocabulary.frequencies.counted + 1) - 0.5
        _rare_words(vocabulary.values, vocabulary.words, codes, self.rank, unique * BIT, hashes)
        return hashes


WHOLE_VALUE = Stored(HASH)
START3, END3, PREFIX, SUFFIX = Slice(0, 3), Slice(-3), Slice(0, 6), Slice(-6)


def grids(name: str, width: float) -> dict[str, Grid]:
    return {name: Grid(width), f"{name}2": Grid(width, 0.5)}


@tight_kernel
def _slices(
    data: np.ndarray, values: np.ndarray, codes: np.ndarray, first: int, last: int, hashes: np.ndarray
) -> None:
    for index in range(len(codes)):
        start, length = values[codes[index], START], values[codes[index], LENGTH]
        low, high = (max(length + first, 0), length) if first < 0 else (first, min(last, length))
        hashes[index] = hash_bytes(data, start + low, start + high)


@tight_kernel
def _rare_words(
    values: np.ndarray, words: np.ndarray, codes: np.ndarray, rank: int, unique: float, hashes: np.ndarray
) -> None:
    """Words that only one record holds are passed over: they are typos, and can pair nothing."""
    for index in range(len(codes)):
        first = values[codes[index], FIRST_WORD]
        best = second = np.int64(words[first, HASH]) & 0xFFFFFFFF
        for word in range(first, first + values[codes[index], WORDS]):
            if words[word, BITS] < unique:
                ranked = np.int64(words[word, BITS]) << 32 | np.int64(words[word, HASH]) & 0xFFFFFFFF
                if ranked > best:
                    best, second = ranked, best
                elif second < ranked < best:
                    second = ranked
        hashes[index] = second if rank else best
