"""Names: single words, mostly, that are misspelt, shortened and misheard."""

from typing import ClassVar

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import SHORT, Comparator, Examples, Grading
from jlink.core.linkage.comparators.keys import END3, START3, WHOLE_VALUE, Slice, Stored
from jlink.core.linkage.comparators.nicknames import are_nicknames, nickname_table
from jlink.core.linkage.comparators.strings import at_an_end, common_start, contracts, edits
from jlink.core.linkage.values.texts import SPACE
from jlink.core.linkage.values.vocabulary import BAG, COUNT, HASH, LENGTH, SOUND, START, WORDS, Vocabulary

REORDERED, RESPELT, TYPO, TYPOS, CONTAINED, NICKNAME, SOUNDS, SIMILAR, INITIAL, PARTLY, FAINTLY = range(3, 14)


class Name(Comparator):
    kind = "name"
    keys: ClassVar = {
        "": WHOLE_VALUE, "rare": WHOLE_VALUE, "sound": Stored(SOUND), "initial": Slice(0, 1),
        "start": START3, "end": END3,
    }  # fmt: skip
    screen, long_tailed = SHORT, True

    @staticmethod
    def recognises(examples: Examples) -> bool:
        return True

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        levels = {
            REORDERED: ("other spacing or order", lv.CLOSE, 0.01),
            RESPELT: ("one letter, same sound", lv.CLOSE, 0.03),
            TYPO: ("one typo", lv.CLOSE, 0.08),
            TYPOS: ("two typos", lv.CLOSE, 0.03),
            lv.SWAPPED: ("in another column", lv.FAR, 0.01),
            CONTAINED: ("one within the other", lv.CLOSE, 0.02),
            NICKNAME: ("nickname", lv.CLOSE, 0.01),
            INITIAL: ("initial", lv.CLOSE, 0.02),
            SOUNDS: ("sounds alike", lv.CLOSE, 0.01),
            SIMILAR: ("60% alike", lv.CLOSE, 0.01),
            PARTLY: ("40% alike", lv.FAR, 0.01),
            FAINTLY: ("same first letter", lv.FAR, 0.01),
        }
        return lv.ComparisonLevels.between(self.kind, 0.01, levels)

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade(*pairs, vocabulary.data, vocabulary.values, vocabulary.first_counts)
        if self.role == "given":
            _find_nicknames(*pairs, vocabulary.values, nickname_table())


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, data: np.ndarray, values: np.ndarray, firsts: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y = np.int64(left[pair]), np.int64(right[pair])
        levels[pair] = level = _level(data, values, x, y, masks)
        if level == lv.EXACT:
            term_frequency[pair] = values[x, COUNT] + values[y, COUNT] - 2 + smoothing
        elif REORDERED <= level <= SIMILAR:
            term_frequency[pair] = variant_frequency(values, firsts, x, y)


@inner_kernel
def variant_frequency(values: np.ndarray, firsts: np.ndarray, x: int, y: int) -> float:
    """A spelling that is rare, or that only the other table uses, is a variant of the same name.

    Two that are both common in one table are two names.
    """
    both = min(firsts[x], firsts[y]) + min(values[x, COUNT] - firsts[x], values[y, COUNT] - firsts[y])
    return 1.0 + max(values[x, COUNT], values[y, COUNT]) + 30 * max(both - 1, 0)


@inner_kernel
def _same_letters(data: np.ndarray, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Seo Min is Seomin, and De Vries is Devries."""
    while a < a_end and b < b_end:
        if data[a] != data[b] and data[a] != SPACE and data[b] != SPACE:
            return False
        a, b = a + (data[a] == SPACE or data[b] != SPACE), b + (data[b] == SPACE or data[a] != SPACE)
    return True


@inner_kernel
def _level(data: np.ndarray, values: np.ndarray, x: int, y: int, masks: np.ndarray) -> int:
    if values[x, LENGTH] > values[y, LENGTH]:
        x, y = y, x
    a, b = np.int64(values[x, START]), np.int64(values[y, START])
    short, long = np.int64(values[x, LENGTH]), np.int64(values[y, LENGTH])
    if short == 1:
        return INITIAL if data[a] == data[b] else lv.DIFFERENT
    if values[x, BAG] == values[y, BAG] and values[y, WORDS] > 1:
        return lv.EXACT if _same_letters(data, a, a + short, b, b + long) else REORDERED
    distance, sounds = edits(data, a, short, b, long, masks), values[x, SOUND] == values[y, SOUND] > 7
    if distance == 1 and long > 2:
        return RESPELT if sounds else TYPO
    if distance == 2 and long > 4:
        return SOUNDS if sounds else TYPOS
    if short >= 3 and at_an_end(data, a, short, b, long):
        return CONTAINED
    if data[a + short - 1] == data[b + long - 1] and contracts(data, a, short, b, long):
        return CONTAINED
    if values[x, BAG] == values[y, BAG]:
        return REORDERED
    start = common_start(data, a, b, short)
    if sounds and (start > 0 or 2 * distance <= long):
        return SOUNDS
    # Of a double name, the half that one record lacks is no error.
    spare = (long - short) * (values[y, WORDS] > values[x, WORDS] and short > 4)
    alike = 1 - (distance - spare) / (long - spare) - 0.15 * (spare > 0) + 0.08 * min(start, 4)
    if alike >= 0.4:
        return SIMILAR if alike >= 0.6 else PARTLY
    return FAINTLY if start else lv.DIFFERENT


@tight_kernel
def _find_nicknames(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, values: np.ndarray, table: np.ndarray,
) -> None:  # fmt: skip
    """Among all the pairs, since Dick and Richard do not pass the screen."""
    for pair in range(len(left)):
        x, y = left[pair], right[pair]
        unlike = levels[pair] == lv.DIFFERENT or levels[pair] >= SIMILAR
        if unlike and are_nicknames(table, values[x, HASH], values[y, HASH]):
            levels[pair], term_frequency[pair] = NICKNAME, 1 + max(values[x, COUNT], values[y, COUNT])
