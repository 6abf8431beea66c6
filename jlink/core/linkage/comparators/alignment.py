"""Align the words of two texts, allowing for typos, abbreviations, acronyms, and words joined or split."""

from typing import NamedTuple

import numpy as np

from jlink.core.kernels import inner_kernel
from jlink.core.linkage.comparators.nicknames import are_nicknames
from jlink.core.linkage.comparators.strings import bit_count, common_start, contracts, edits
from jlink.core.linkage.values.texts import NINE
from jlink.core.linkage.values.vocabulary import (
    BITS,
    FIRST_WORD,
    HASH,
    LENGTH,
    NUMERAL,
    START,
    WORDS,
    sound_of,
)

MOST_PAIRS = 500  # of words; longer texts have enough that are equal
BY_HASH, BY_FIRST, BY_LAST = 128, 256, 384  # where `masks` indexes the second text's words


class Side(NamedTuple):
    """One text's words. Information is in the units of the table of words."""

    shared: float  # the information that the other text has too
    total: float
    spare: int  # the words with no counterpart
    spare_word: float  # the information in the rarest of those
    spare_numeral: float  # and in the rarest that has digits, or is an ordinal
    spare_ordinal: bool
    rarest: float  # the information in the rarest word that is shared
    code: float  # and in the rarest such word of four characters or more that has digits


class Marks(NamedTuple):
    """Of one text, as its words find counterparts."""

    used: int  # a bit for each word
    shared: float
    total: float
    rarest: float
    code: float


@inner_kernel
def align(
    data: np.ndarray,
    values: np.ndarray,
    words: np.ndarray,
    nicknames: np.ndarray,
    x: int,
    y: int,
    masks: np.ndarray,
) -> tuple[Side, Side]:
    if values[x, HASH] > values[y, HASH]:  # so that the order of the two plays no part
        x, y = y, x
    first_x, first_y = np.int64(values[x, FIRST_WORD]), np.int64(values[y, FIRST_WORD])
    end_x, end_y = first_x + values[x, WORDS], first_y + values[y, WORDS]
    one = other = Marks(0, 0.0, 0.0, 0.0, 0.0)
    for j in range(first_y, end_y):
        for slot in _slots(data, words, j):
            masks[slot] |= 1 << j - first_y
    # Equal words first, then those that are joined or split, so that a near one does not take their place.
    for stage in range(3 if (end_x - first_x) * (end_y - first_y) <= MOST_PAIRS else 1):
        for i in range(first_x, end_x):
            by_hash, by_first, by_last = _slots(data, words, i)
            options = masks[by_hash] if stage == 0 else masks[by_first]
            if stage == 2:
                options = (1 << end_y - first_y) - 1 if len(nicknames) else options | masks[by_last]
            while options:
                j, options = first_y + bit_count((options & -options) - 1), options & (options - 1)
                taken = (one.used >> i - first_x & 1) + (other.used >> j - first_y & 1)
                last_i, last_j, likeness, bits = i, j, 0.0, 1e9
                if words[i, HASH] == words[j, HASH]:
                    likeness = 1.0
                elif stage == 1 and taken < 2:
                    last_i, last_j, likeness = _run(data, words, i, end_x, j, end_y, taken == 0)
                elif stage == 2 and taken == 0:
                    likeness = _word_likeness(data, words, nicknames, i, j, masks)
                    bits = min(words[i, BITS], words[j, BITS])  # a typo is rare, but says no more for that
                if likeness and taken < 2:
                    one = _marked(one, words, first_x, i, last_i, likeness, bits)
                    other = _marked(other, words, first_y, j, last_j, likeness, bits)
    for j in range(first_y, end_y):
        for slot in _slots(data, words, j):
            masks[slot] = 0
    return _side(one, words, first_x, end_x), _side(other, words, first_y, end_y)


@inner_kernel
def _slots(data: np.ndarray, words: np.ndarray, word: int) -> tuple[int, int, int]:
    """Equal words share the first of these places in `masks`, and words that are alike one of the others."""
    first, last = data[words[word, START]], data[words[word, START] + words[word, LENGTH] - 1]
    return BY_HASH + (words[word, HASH] & 127), BY_FIRST + first, BY_LAST + last


@inner_kernel
def _marked(
    marks: Marks, words: np.ndarray, base: int, first: int, last: int, likeness: float, most: float
) -> Marks:
    used, shared, total, rarest, code = marks
    for word in range(first, last + 1):
        if not used >> word - base & 1:
            bits = min(words[word, BITS], most)
            used, shared, total = used | 1 << word - base, shared + bits * likeness, total + bits
            rarest = max(rarest, bits * likeness)
            code = max(code, bits * likeness * (words[word, NUMERAL] > 0 and words[word, LENGTH] > 3))
    return Marks(used, shared, total, rarest, code)


@inner_kernel
def _side(marks: Marks, words: np.ndarray, first: int, end: int) -> Side:
    total, spare, rarest, numeral, ordinal = marks.total, 0, 0.0, 0.0, False
    for word in range(first, end):
        if not marks.used >> word - first & 1:
            bits = words[word, BITS]
            total, spare, rarest = total + bits, spare + 1, max(rarest, bits)
            numeral, ordinal = (
                max(numeral, bits * (words[word, NUMERAL] != 0)),
                ordinal | (words[word, NUMERAL] < 0),
            )
    return Side(marks.shared, total, spare, rarest, numeral, ordinal, marks.rarest, marks.code)


@inner_kernel
def _run(
    data: np.ndarray, words: np.ndarray, i: int, end_i: int, j: int, end_j: int, free: bool
) -> tuple[int, int, float]:
    """One word against several that start alike: the last word on each side, and their likeness."""
    turned = words[i, LENGTH] < words[j, LENGTH]
    long, short, end = (j, i, end_i) if turned else (i, j, end_j)
    last, likeness = _spelt_out(data, words, long, short, end)
    if likeness:
        return (last, j, likeness) if turned else (i, last, likeness)
    last_j = max(_acronym(data, words, i, j, end_j), j)
    last_i = max(_acronym(data, words, j, i, end_i), i) if last_j == j else i
    return last_i, last_j, 0.85 * (free and last_i + last_j > i + j)


@inner_kernel
def _spelt_out(data: np.ndarray, words: np.ndarray, whole: int, first: int, end: int) -> tuple[int, float]:
    """KXTSC14W is KX TSC14W. A code may also differ after its last digit, where it names a colour or a size."""
    start, length, matched, last = np.int64(words[whole, START]), words[whole, LENGTH], 0, first
    for word in range(first, end):
        at, size = np.int64(words[word, START]), np.int64(words[word, LENGTH])
        shared = common_start(data, start + matched, at, min(size, length - matched))
        if shared and (shared == size or data[at + shared] > NINE):  # and not 400 of 4000
            matched, last = matched + shared, word
        if shared < size or matched == length:
            break
    if matched == length and last > first:
        return last, 0.95
    for position in range(start + matched, start + length):
        if data[position] <= NINE:
            return last, 0.0
    return last, (0.5 + 0.4 * matched / length) * (
        words[whole, NUMERAL] > 0 and matched >= min(4, length - 2)
    )


@inner_kernel
def _acronym(data: np.ndarray, words: np.ndarray, acronym: int, first: int, end: int) -> int:
    """The last of the words that it stands for, or 0. Short words such as "of" may be passed over."""
    start, length, matched = words[acronym, START], words[acronym, LENGTH], 0
    for word in range(first, end * (words[acronym, NUMERAL] == 0 and 2 <= length <= 8)):
        if data[words[word, START]] == data[start + matched]:
            matched += 1
            if matched == length:
                return word * (length > 2 or word == first + 1)
        elif words[word, LENGTH] > 3:
            break
    return 0


@inner_kernel
def _word_likeness(
    data: np.ndarray, words: np.ndarray, nicknames: np.ndarray, x: int, y: int, masks: np.ndarray
) -> float:
    """For two unequal words: how much of the commoner one's information they share."""
    if words[x, NUMERAL] != words[y, NUMERAL] or words[x, NUMERAL] < 0:
        return 0.0
    if words[x, LENGTH] > words[y, LENGTH]:
        x, y = y, x
    a, b = np.int64(words[x, START]), np.int64(words[y, START])
    short, long = np.int64(words[x, LENGTH]), np.int64(words[y, LENGTH])
    start, ends_alike = common_start(data, a, b, short), data[a + short - 1] == data[b + long - 1]
    if start == short:  # an abbreviation
        return 0.9 if short > 2 else 0.5
    near = short > 3 and long - short <= 2 and (start > 0 or ends_alike)
    if near and edits(data, a, short, b, long, masks) <= 1 + (short > 7 and start > 0):
        return 0.8
    if (ends_alike or short > 2) and short <= 5 and contracts(data, a, short, b, long):
        return 0.8
    if not len(nicknames):
        return 0.7 * (start >= 5)  # one stem
    if are_nicknames(nicknames, words[x, HASH], words[y, HASH]):
        return 0.8
    return 0.7 * (near and sound_of(data, a, a + short) == sound_of(data, b, b + long) > 7)
