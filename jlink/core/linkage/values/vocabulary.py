"""A field's distinct values, laid out for compiled comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.values.frequencies import Frequencies
from jlink.core.linkage.values.texts import NINE, SPACE, Texts, hash_bytes, number_hashes

# Columns of a table of values, and of a table of words, which shares the first three.
START, LENGTH, HASH, COUNT, SOUND, BAG, FIRST_WORD, WORDS = range(8)
BITS, NUMERAL = 3, 4  # a word's information; a hash of its digits, or 0, or -1 for such as II and Jr
BIT = 16  # information is kept in sixteenths of a bit
MAX_WORDS = 63
WORD_SLOTS = 1 << 21  # at most

# Consonants that sound alike share a class; the other letters have none.
_SOUNDS = np.zeros(256, np.int64)
for _class, _letters in enumerate(["bfpvw", "cgjkqsxz", "dt", "l", "mn", "r"], 1):
    _SOUNDS[list(_letters.encode())] = _class
ORDINALS = ("jr", "jnr", "junior", "sr", "snr", "senior", "ii", "iii", "iv", "vii", "viii")
_ORDINALS = tuple(int.from_bytes(word.encode()) for word in ORDINALS)


class Coded(NamedTuple):
    """Cleaned texts, numbered."""

    texts: Texts
    places: np.ndarray  # (values,) of each in `texts`
    hashes: np.ndarray  # (values,)
    codes: list[np.ndarray]  # by table, the value of each row, or -1

    @classmethod
    def of(
        cls, texts: Texts, sizes: Sequence[int], rows: Sequence[np.ndarray], blanks: np.ndarray
    ) -> "Coded":
        """Each table has so many of the `texts`, and its `rows` point into them. `blanks` are hashes."""
        hashes, firsts = texts.hashes(), np.cumsum([0, *sizes])
        code_of, places = number_hashes(hashes, ~pd.Index(hashes).isin(blanks))
        codes = [
            np.append(code_of[first:last], np.int32(-1)).take(own)
            for own, first, last in zip(rows, firsts, firsts[1:], strict=False)
        ]
        return cls(texts, places, hashes[places], codes)

    def arrow(self) -> pa.Array:
        return self.texts.arrow().take(self.places)

    def counts(self, wanted: Sequence[np.ndarray | slice] | None = None) -> list[np.ndarray]:
        """Of each value in each table, or in the `wanted` rows of each."""
        tables = zip(self.codes, wanted or [slice(None)] * len(self.codes), strict=True)
        size = len(self.places) + 1
        return [np.bincount(codes[rows] + 1, minlength=size)[1:].astype(np.int32) for codes, rows in tables]

    @property
    def filled(self) -> list[int]:
        return [int(np.count_nonzero(codes >= 0)) for codes in self.codes]


@dataclass(frozen=True)
class Vocabulary:
    frequencies: Frequencies
    data: np.ndarray  # the cleaned text of the values, as bytes
    values: np.ndarray  # (values, 8)
    first_counts: np.ndarray  # (values,) in the first of two tables; otherwise zeros
    words: np.ndarray  # (words, 5), for the kinds that are compared word by word
    sketches: np.ndarray  # (values,) to tell cheaply that two strings are different
    numbers: np.ndarray  # (values,) the day of a date; a number on the scale that closeness is judged on
    # Of titles only: the nearest neighbours of each value, the best first, and its likeness to them.
    neighbours: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int32))
    likeness: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.float32))
    # And the table that alone holds it, if there are several; or -1.
    tables: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int8))

    def __len__(self) -> int:
        return len(self.values)

    def text(self, code: int) -> str:
        start, length = self.values[code, [START, LENGTH]]
        return self.data[start : start + length].tobytes().decode()


def tables_of(coded: Coded, worded: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bytes, the values and, if `worded`, their words. Counts and information are still to be filled in."""
    data, values = np.require(coded.texts.data, requirements="W"), np.zeros((len(coded.places), 8), np.int32)
    values[:, START], values[:, HASH] = coded.texts.offsets[coded.places], coded.hashes
    values[:, LENGTH] = np.diff(coded.texts.offsets)[coded.places]
    words = np.empty((_describe(data, values) * worded, 5), np.int32)
    if worded:
        _split_words(data, values, words)
    return data, values, words


def word_counts(slots: np.ndarray, counts: np.ndarray, words: int) -> np.ndarray:
    """From the hashes of some words and the records that hold each. The field's values have so many `words`."""
    size = min(WORD_SLOTS, 16 << words.bit_length())
    return np.bincount(slots & size - 1, counts, size).astype(np.int32)


def weigh_words(words: np.ndarray, frequencies: Frequencies) -> None:
    counts = frequencies.word_counts.take(words[:, HASH] & len(frequencies.word_counts) - 1)
    rarity = np.float32(frequencies.counted + 1) / np.maximum(counts, 1).astype(np.float32)
    words[:, BITS] = BIT * np.maximum(np.log2(rarity), 0.25)


@inner_kernel
def sound_of(data: np.ndarray, start: int, stop: int) -> int:
    """The classes of the consonants, as in Soundex but with the first letter classed too."""
    sound, previous = 0, 0
    for position in range(start, stop):
        if data[position] != SPACE:
            if _SOUNDS[data[position]] != previous and _SOUNDS[data[position]]:
                sound = sound * 7 + _SOUNDS[data[position]]
            previous = _SOUNDS[data[position]]
    return sound & 0x7FFFFFFF


@tight_kernel
def _describe(data: np.ndarray, values: np.ndarray) -> int:
    """Fill in each value's sound, its bag of characters and its words; returns the words in all."""
    words = 0
    for value in range(len(values)):
        bag, count, start = 0, 1, np.int64(values[value, START])
        for position in range(start, start + values[value, LENGTH]):
            byte = data[position]
            count += byte == SPACE
            bag += byte * byte * byte * (byte + 7919) * (byte != SPACE)
        values[value, SOUND], values[value, BAG] = sound_of(data, start, start + values[value, LENGTH]), bag
        values[value, FIRST_WORD], values[value, WORDS] = words, min(count, MAX_WORDS)
        words += values[value, WORDS]
    return words


@tight_kernel
def _split_words(data: np.ndarray, values: np.ndarray, words: np.ndarray) -> None:
    for value in range(len(values)):
        start = np.int64(values[value, START])
        stop = start + values[value, LENGTH]
        for word in range(values[value, FIRST_WORD], values[value, FIRST_WORD] + values[value, WORDS]):
            end, digits, letters = start, 0, 0
            while end < stop and data[end] != SPACE:
                digits = (digits * 31 + data[end]) % 1_000_003 + 1 if data[end] <= NINE else digits
                end, letters = end + 1, letters << 8 | data[end]
            for ordinal in _ORDINALS:
                digits = -1 if letters == ordinal else digits
            words[word, START], words[word, LENGTH], words[word, NUMERAL] = start, end - start, digits
            words[word, HASH] = hash_bytes(data, start, end)
            start = end + 1


@inner_kernel
def _bigrams(data: np.ndarray, start: int, stop: int) -> int:
    """A bit for each two neighbouring characters, the ends counting as spaces."""
    bits, previous = 0, SPACE
    for position in range(start, stop + 1):
        byte = data[position] + 0 if position < stop else SPACE
        bits |= 1 << (((previous * 131 + byte) * 0x9E3779B1 >> 20 & 0xFFFF) * 56 >> 16)
        previous = byte
    return bits


@tight_kernel
def sketch(
    data: np.ndarray, values: np.ndarray, words: np.ndarray, whole: bool, sketches: np.ndarray
) -> None:
    """Strings whose sketches share few bits are different. The top byte is the first character.

    Unless `whole`, long words far commoner than its rarest are left out, or every "street" would resemble each other.
    """
    for value in range(len(values)):
        start, first, bits = np.int64(values[value, START]), values[value, FIRST_WORD], 0
        if whole:
            bits = _bigrams(data, start, start + values[value, LENGTH])
        else:
            rarest = 0
            for word in range(first, first + values[value, WORDS]):
                rarest = max(rarest, words[word, BITS])
            for word in range(first, first + values[value, WORDS]):
                if words[word, BITS] >= min(rarest // 2, 3 * BIT) or words[word, LENGTH] < 4:
                    at = np.int64(words[word, START])
                    bits |= _bigrams(data, at, at + words[word, LENGTH])
        sketches[value] = bits | np.int64(data[start]) << 56
