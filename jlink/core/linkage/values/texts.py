"""Text as bytes: cleaning, hashing and numbering, in compiled loops."""

import html
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from jlink.core.kernels import inner_kernel, tight_kernel

SPACE, ZERO, NINE = ord(" "), ord("0"), ord("9")
_SYLLABLE = re.compile("[\u3400-\u9fff\uac00-\ud7a3]")


class Texts(NamedTuple):
    """Text i is data[offsets[i]:offsets[i + 1]]. What stands for a null is undefined."""

    data: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array) -> "Texts":
        texts = texts.cast(pa.large_string())
        _, offsets, data = texts.buffers()
        bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
        return cls(np.frombuffer(data or b"", np.uint8), bounds)

    def arrow(self) -> pa.Array:
        return pa.LargeStringArray.from_buffers(len(self.offsets) - 1, *map(pa.py_buffer, self[::-1]))

    def words(self) -> tuple[np.ndarray, pa.Array]:
        """Of cleaned texts: the text that each word is in, and the words."""
        lists = pc.split_pattern(self.arrow(), " ")
        words = lists.flatten()
        filled = pc.not_equal(words, "")
        return lists.value_parent_indices().filter(filled).to_numpy(), words.filter(filled)

    def hashes(self) -> np.ndarray:
        hashes = np.empty(len(self.offsets) - 1, np.int64)
        _hash_each(*map(_read_only, self), hashes)
        return hashes


def _read_only(array: np.ndarray) -> np.ndarray:
    """As Arrow's buffers may be, so that a kernel compiles for one type of array only."""
    array = array.view()
    array.flags.writeable = False
    return array


def number_hashes(hashes: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A code for each wanted hash and -1 for the others, and the first place of each code."""
    codes, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    size = 1 << 12
    while (count := _number(hashes, wanted, np.zeros(size, np.int64), codes, firsts)) < 0:
        size = min(size << 6, 2 << len(hashes).bit_length())  # a small table is much faster, if it will do
    return codes, firsts[:count]


@tight_kernel
def _number(
    hashes: np.ndarray, wanted: np.ndarray, table: np.ndarray, codes: np.ndarray, firsts: np.ndarray
) -> int:
    """A slot holds the high half of a hash and its code plus one. Gives up, with -1, when half are full."""
    mask, count = len(table) - 1, 0
    for index in range(len(hashes)):
        value, codes[index] = hashes[index], -1
        if wanted[index]:
            slot = value & mask
            while table[slot] and (
                (table[slot] ^ value) >> 32 or hashes[firsts[(table[slot] & 0xFFFFFFFF) - 1]] != value
            ):
                slot = (slot + 1) & mask
            if not table[slot]:
                if 2 * count > mask:
                    return -1
                firsts[count], table[slot] = index, value >> 32 << 32 | count + 1
                count += 1
            codes[index] = (table[slot] & 0xFFFFFFFF) - 1
    return count


def romanised(text: str) -> str:
    """Han and Hangul are written without spaces, and each of their syllables becomes a word."""
    return anyascii(_SYLLABLE.sub(r" \g<0> ", unicodedata.normalize("NFKC", html.unescape(text))))


def clean(texts: pa.Array, spaces: bool = True) -> Texts:
    """Lower-case Latin letters and digits, with single spaces between words. Without `spaces`, a code."""
    raw = Texts.of(texts)
    if raw.data.max(initial=0) > 127 or (raw.data == ord("&")).any():
        foreign = pc.or_(pc.invert(pc.string_is_ascii(texts)), pc.match_substring(texts, "&")).fill_null(
            False
        )
        latin = list(map(romanised, texts.filter(foreign).to_pylist()))
        raw = Texts.of(pc.replace_with_mask(texts, foreign, pa.array(latin, texts.type)))
    data, offsets = raw.data.copy(), raw.offsets.copy()
    _clean_in_place(data, offsets, spaces)
    return Texts(data[: offsets[-1]], offsets)


@tight_kernel
def _clean_in_place(data: np.ndarray, offsets: np.ndarray, spaces: bool) -> None:
    at, start = 0, offsets[0]
    for index in range(len(offsets) - 1):
        first, gap = at, False
        for position in range(start, offsets[index + 1]):
            byte = data[position] + 32 * (65 <= data[position] <= 90)
            if 97 <= byte <= 122 or ZERO <= byte <= NINE:
                if gap and spaces and at > first:
                    data[at] = SPACE
                    at += 1
                if not spaces and at == first + 1 and data[first] == ZERO:
                    at = first  # spreadsheets drop the leading zeros of codes
                data[at] = byte
                at, gap = at + 1, False
            elif byte != 39 and byte != 96:  # an apostrophe does not end a word
                gap = True
        start, offsets[index] = offsets[index + 1], first
    offsets[-1] = at


@inner_kernel
def mix(value: int) -> int:
    """Spread the bits of a 64-bit integer."""
    value = (value ^ ((value >> 31) & 0x1FFFFFFFF)) * 0x7FB5D329728EA185
    return value ^ ((value >> 29) & 0x7FFFFFFFF)


@inner_kernel
def hash_bytes(data: np.ndarray, start: int, stop: int) -> int:
    value = 0x2545F4914F6CDD1D
    for position in range(start, stop):
        value = (value ^ data[position]) * 0x100000001B3
    return mix(value)


@tight_kernel
def _hash_each(data: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> None:
    for index in range(len(hashes)):
        hashes[index] = hash_bytes(data, offsets[index], offsets[index + 1])


def hashes_of(texts: Sequence[str]) -> np.ndarray:
    return Texts.of(pa.array(texts, pa.large_string())).hashes()
