"""Compiled measures of how alike two strings of bytes are."""

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel

SCRATCH = (
    512  # `masks` is scratch space, left as zeros. `edits` takes the first 128, and the rest index words.
)
BIGRAMS = (1 << 56) - 1  # the bits of a sketch below its first character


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
def at_an_end(data: np.ndarray, a: int, short: int, b: int, long: int) -> bool:
    """The short string begins or ends the long one."""
    return common_start(data, a, b, short) == short or common_start(data, a, b + long - short, short) == short


@inner_kernel
def contracts(data: np.ndarray, a: int, short: int, b: int, long: int) -> bool:
    """The short string is the long one with letters left out, though not the first: Wm, Chas, Mfg."""
    kept = 0
    for offset in range(long * (data[a] == data[b])):
        kept += kept < short and data[a + kept] == data[b + offset]
    return kept == short


@inner_kernel
def start_alike(one: int, other: int) -> bool:
    """Of two sketches, as are the next two."""
    return (one ^ other) >> 56 == 0


@inner_kernel
def share_bigrams(one: int, other: int) -> int:
    return bit_count(one & other & BIGRAMS)


@inner_kernel
def share_half(one: int, other: int) -> bool:
    return 2 * share_bigrams(one, other) >= min(bit_count(one & BIGRAMS), bit_count(other & BIGRAMS))
