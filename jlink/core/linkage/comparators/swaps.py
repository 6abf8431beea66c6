"""Values that stand in one another's columns, as a given name and a surname may."""

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.strings import share_half, start_alike
from jlink.core.linkage.values.vocabulary import HASH


@tight_kernel
def find_swaps(
    codes_left: np.ndarray, codes_right: np.ndarray, index: int, other: int, mutual: bool, values: np.ndarray,
    other_values: np.ndarray, sketches: np.ndarray, other_sketches: np.ndarray, states: np.ndarray,
    levels: np.ndarray,
) -> None:  # fmt: skip
    """Mark the pairs that disagree here because the left value is in the other column of the right record.

    The converse is the other column's to mark, if it can, so that one coincidence counts once. Where the
    converse holds, the left value need only resemble what is in that column.
    """
    for pair in range(len(levels)):
        if states[levels[pair, index]] >= lv.FAR:
            own, x, y = codes_left[pair, index], codes_left[pair, other], codes_right[pair, other]
            forth = y >= 0 and values[own, HASH] == other_values[y, HASH]
            if x >= 0 and values[codes_right[pair, index], HASH] == other_values[x, HASH]:
                here, there = sketches[own], other_sketches[y]
                forth = y < 0 or not mutual or start_alike(here, there) or share_half(here, there)
            if x != y and forth:
                levels[pair, index] = lv.SWAPPED
