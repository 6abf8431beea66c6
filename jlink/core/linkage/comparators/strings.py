"""Compiled comparisons of two names, codes or texts.

A string is a row of a table whose first columns are START, LENGTH and HASH. Each comparison returns a level.
"""

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.schema.text import (
    BAG,
    BIT,
    BITS,
    FIRST_WORD,
    HASH,
    LENGTH,
    NINE,
    SOUND,
    START,
    WORDS,
)

# `masks` is scratch space, left as zeros. `edits` takes the first 128, and the rest index the words of a text.
BY_HASH, BY_FIRST, BY_LAST, SCRATCH = 128, 256, 384, 512


@inner_kernel
def bit_count(bits: int) -> int:
    bits -= bits >> 1 & 0x5555555555555555
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@tight_kernel
def edits(data: np.ndarray, a: int, length_a: int, b: int, length_b: int, masks: np.ndarray) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours, by Hyyrö's bit-parallel method.

    Of long strings, the first 63 characters that differ count.
    """
    while length_a and length_b and data[a] == data[b]:
        a, b, length_a, length_b = a + 1, b + 1, length_a - 1, length_b - 1
    while length_a and length_b and data[a + length_a - 1] == data[b + length_b - 1]:
        length_a, length_b = length_a - 1, length_b - 1
    if length_a == 0 or length_b == 0 or min(length_a, length_b) > 63:
        return max(length_a, length_b)
    if length_a > length_b:
        a, b, length_a, length_b = b, a, length_b, length_a
    for offset in range(length_a):
        masks[data[a + offset]] |= 1 << offset
    distance, last = length_a, 1 << (length_a - 1)
    up, down, diagonal, previous = -1, 0, 0, 0
    for offset in range(length_b):
        equal = masks[data[b + offset]]
        swap = ((~diagonal & equal) << 1) & previous
        diagonal = (((equal & up) + up) ^ up) | equal | down | swap
        right, left = down | ~(diagonal | up), diagonal & up
        distance += ((right & last) != 0) - ((left & last) != 0)
        right = (right << 1) | 1
        up, down, previous = (left << 1) | ~(diagonal | right), right & diagonal, equal
    for offset in range(length_a):
        masks[data[a + offset]] = 0
    return distance


@inner_kernel
def common_start(data: np.ndarray, a: int, b: int, most: int) -> int:
    shared = 0
    while shared < most and data[a + shared] == data[b + shared]:
        shared += 1
    return shared


@inner_kernel
def compare_short(data: np.ndarray, values: np.ndarray, x: int, y: int, code: bool, masks: np.ndarray) -> int:
    """Two names or, with `code`, two codes."""
    if values[x, LENGTH] > values[y, LENGTH]:
        x, y = y, x
    a, b = np.int64(values[x, START]), np.int64(values[y, START])
    short, long = np.int64(values[x, LENGTH]), np.int64(values[y, LENGTH])
    if short == 1 and not code:
        return lv.INITIAL if data[a] == data[b] else lv.DIFFERENT
    distance = edits(data, a, short, b, long, masks)
    sounds = values[x, SOUND] == values[y, SOUND] > 7 and not code
    if distance == 1 and long > 2:
        return lv.RESPELT if sounds else lv.TYPO
    if distance == 2 and long > 4 + code:
        return lv.SOUNDS if sounds else lv.TYPOS
    start = common_start(data, a, b, short)
    within = start == short or common_start(data, a, b + long - short, short) == short
    if within and short >= 3 + 2 * code:
        return lv.CONTAINED
    if code:
        return lv.PARTLY if 2 * start >= short > 3 else lv.DIFFERENT
    kept = 0
    for offset in range(long if start and data[a + short - 1] == data[b + long - 1] else 0):
        if kept < short and data[a + kept] == data[b + offset]:
            kept += 1
    if kept == short:  # a contraction, such as Wm or Chas
        return lv.CONTAINED
    if values[x, BAG] == values[y, BAG]:
        return lv.REORDERED
    if sounds and (start > 0 or 2 * distance <= long):
        return lv.SOUNDS
    alike = 1 - distance / long + 0.08 * min(start, 4)
    if alike >= 0.4:
        return lv.SIMILAR if alike >= 0.6 else lv.PARTLY
    return lv.FAINTLY if start else lv.DIFFERENT


@inner_kernel
def _word_likeness(data: np.ndarray, words: np.ndarray, x: int, y: int, masks: np.ndarray) -> float:
    """For two unequal words: how much of the commoner one's information they share."""
    a, b = np.int64(words[x, START]), np.int64(words[y, START])
    length_a, length_b = np.int64(words[x, LENGTH]), np.int64(words[y, LENGTH])
    short = min(length_a, length_b)
    if data[a] <= NINE or data[b] <= NINE:
        return 0.0
    if data[a] == data[b] and common_start(data, a, b, short) == short:
        return 0.9 if short > 2 else 0.5  # an abbreviation
    if short < 4 or abs(length_a - length_b) > 2:
        return 0.0
    if data[a] != data[b] and data[a + length_a - 1] != data[b + length_b - 1]:
        return 0.0
    return 0.8 if edits(data, a, length_a, b, length_b, masks) <= 1 + (short > 6) else 0.0


@inner_kernel
def _slots(data: np.ndarray, words: np.ndarray, word: int) -> tuple[int, int, int]:
    """Equal words share the first of these places in `masks`, and words that are alike one of the others."""
    first, last = data[words[word, START]], data[words[word, START] + words[word, LENGTH] - 1]
    return BY_HASH + (words[word, HASH] & 127), BY_FIRST + first, BY_LAST + last


@inner_kernel
def compare_texts(
    data: np.ndarray, values: np.ndarray, words: np.ndarray, x: int, y: int, masks: np.ndarray
) -> tuple[int, float]:
    """By the words they share, weighted by rarity. Also gives the bits in the rarest of those words."""
    if values[x, HASH] > values[y, HASH]:
        x, y = y, x
    first_x, first_y = np.int64(values[x, FIRST_WORD]), np.int64(values[y, FIRST_WORD])
    count_x, count_y = values[x, WORDS], values[y, WORDS]
    used_x, used_y, shared, unshared, rarest = 0, 0, 0.0, 0.0, 0.0
    for j in range(count_y):
        for slot in _slots(data, words, first_y + j):
            masks[slot] |= 1 << j
    for fuzzy in range(2):  # equal words first, so that a near one does not take their place
        for i in range(count_x):
            by_hash, by_first, by_last = _slots(data, words, first_x + i)
            options = (masks[by_first] | masks[by_last] if fuzzy else masks[by_hash]) & ~used_y
            while options and not used_x >> i & 1:
                j, options = bit_count((options & -options) - 1), options & (options - 1)
                if fuzzy:
                    likeness = _word_likeness(data, words, first_x + i, first_y + j, masks)
                else:
                    likeness = 1.0 * (words[first_x + i, HASH] == words[first_y + j, HASH])
                if likeness:
                    bits = min(words[first_x + i, BITS], words[first_y + j, BITS])
                    used_x, used_y = used_x | 1 << i, used_y | 1 << j
                    shared, unshared = shared + 2 * bits * likeness, unshared + 2 * bits * (1 - likeness)
                    rarest = max(rarest, bits * likeness / BIT)
    spare_x, spare_y, spare_number, odd_x, odd_y = 0.0, 0.0, 0, 0, 0
    for i in range(count_x):
        if not used_x >> i & 1:
            spare_x, odd_x = spare_x + words[first_x + i, BITS], odd_x + 1
            spare_number |= data[words[first_x + i, START]] <= NINE
    for j in range(count_y):
        for slot in _slots(data, words, first_y + j):
            masks[slot] = 0
        if not used_y >> j & 1:
            spare_y, odd_y = spare_y + words[first_y + j, BITS], odd_y + 1
            spare_number |= 2 * (data[words[first_y + j, START]] <= NINE)

    length_x, length_y = np.int64(values[x, LENGTH]), np.int64(values[y, LENGTH])
    long = max(length_x, length_y)
    distance = long
    if abs(length_x - length_y) <= 2 + long // 8:
        distance = edits(
            data, np.int64(values[x, START]), length_x, np.int64(values[y, START]), length_y, masks
        )
    if values[x, BAG] == values[y, BAG] and (unshared + spare_x + spare_y == 0 or length_x != length_y):
        return lv.REORDERED, rarest
    if distance <= 2 and 4 * distance <= long and spare_number != 3:  # number 12 is no typo for number 17
        return (lv.TYPO if distance == 1 else lv.TYPOS), rarest
    alike = shared / (shared + unshared + spare_x + spare_y)
    spelling = (1 - 2 * distance / long) * (spare_number != 3)  # sees typos that split or join words
    if alike >= 0.6 > spelling and 4 * odd_x >= count_x and 4 * odd_y >= count_y:
        return lv.OTHER_WORD, rarest  # John Zamboni and Mary Zamboni, however rare the surname
    alike = max(alike, spelling)
    if alike >= 0.8:
        return lv.VERY_SIMILAR, rarest
    if min(spare_x, spare_y) == 0 and alike >= 0.4:
        return lv.CONTAINED, rarest
    if alike >= 0.4:
        return (lv.SIMILAR if alike >= 0.6 else lv.PARTLY), rarest
    return (lv.FAINTLY if alike >= 0.2 else lv.DIFFERENT), rarest
