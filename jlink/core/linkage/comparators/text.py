"""Text of several words: addresses, full names, e-mail addresses and descriptions."""

from typing import ClassVar

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.alignment import Side, align
from jlink.core.linkage.comparators.base import LONG, Comparator, Examples, Grading
from jlink.core.linkage.comparators.keys import PREFIX, START3, SUFFIX, WHOLE_VALUE, RareWord, Stored
from jlink.core.linkage.comparators.nicknames import NO_NICKNAMES, nickname_table
from jlink.core.linkage.comparators.strings import common_start, edits
from jlink.core.linkage.values.vocabulary import BAG, BIT, COUNT, LENGTH, START, WORDS, Vocabulary

REORDERED, TYPO, TYPOS, VERY_SIMILAR, CONTAINED, SIMILAR, OTHER_WORD, PARTLY, FAINTLY, STARTING = range(3, 13)
GRADES = {
    VERY_SIMILAR: ("80% alike", lv.CLOSE, 0.03),
    SIMILAR: ("60% alike", lv.CLOSE, 0.03),
    PARTLY: ("40% alike", lv.REMOTE, 0.02),
    FAINTLY: ("20% alike", lv.APART, 0.02),
}


class Text(Comparator):
    kind = "text"
    keys: ClassVar = {
        "": WHOLE_VALUE, "word": RareWord(0), "word2": RareWord(1), "start": START3, "prefix": PREFIX,
        "suffix": SUFFIX, "letters": Stored(BAG),
    }  # fmt: skip
    screen, worded, long_tailed = LONG, True, True

    @staticmethod
    def recognises(examples: Examples) -> bool:
        return are_emails(examples) or bool(np.mean([" " in text for text in examples.cleaned]) > 0.4)

    @property
    def nicknames(self) -> np.ndarray:
        return nickname_table() if self.personal else NO_NICKNAMES

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        levels = GRADES | {
            REORDERED: ("other spacing or order", lv.CLOSE, 0.01),
            TYPO: ("one typo", lv.CLOSE, 0.08),
            TYPOS: ("two typos", lv.CLOSE, 0.03),
            CONTAINED: ("one within the other", lv.CLOSE, 0.01),
            STARTING: ("one starts the other", lv.CLOSE, 0.01),
            OTHER_WORD: ("alike but for a word", lv.FAR, 0.02),
            lv.SWAPPED: ("in another column", lv.FAR, 0.01),
        }
        order = sorted(levels, key=lambda code: CONTAINED - 0.5 if code == STARTING else code)
        return lv.ComparisonLevels.between(self.kind, 0.002, {code: levels[code] for code in order})

    def chains(self) -> list[list[int]]:
        return [[TYPO, TYPOS, VERY_SIMILAR, SIMILAR, OTHER_WORD, PARTLY, FAINTLY, lv.DIFFERENT]]

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade(*pairs, vocabulary.data, vocabulary.values, vocabulary.words, self.nicknames)


def are_emails(examples: Examples) -> bool:
    return bool(np.mean(["@" in text for text in examples.texts]) > 0.5)


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, data: np.ndarray, values: np.ndarray, words: np.ndarray,
    nicknames: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y = np.int64(left[pair]), np.int64(right[pair])
        one, other = align(data, values, words, nicknames, x, y, masks)
        levels[pair] = level = _level(data, values, x, y, one, other, masks)
        if level == REORDERED:
            term_frequency[pair] = values[x, COUNT] + values[y, COUNT] - 2 + smoothing
        elif level in (CONTAINED, STARTING) and len(nicknames):  # in a name, no word is a filler
            term_frequency[pair] = 2.0 ** (-min(one.rarest, other.rarest) / BIT)
        elif level > TYPOS:
            term_frequency[pair] = 2.0 ** (-0.5 * min(one.rarest, other.rarest) / BIT)


@inner_kernel
def _level(
    data: np.ndarray, values: np.ndarray, x: int, y: int, one: Side, other: Side, masks: np.ndarray
) -> int:
    """By the words that they share, weighted by rarity."""
    length_x, length_y = np.int64(values[x, LENGTH]), np.int64(values[y, LENGTH])
    distance = long = max(length_x, length_y)
    alike = (one.shared + other.shared) / (one.total + other.total)
    if values[x, BAG] == values[y, BAG] and (alike > 0.94 or length_x != length_y):
        return REORDERED
    if abs(length_x - length_y) <= 2 + long // 8:
        distance = edits(
            data, np.int64(values[x, START]), length_x, np.int64(values[y, START]), length_y, masks
        )
    numbers = one.spare_numeral > 0 and other.spare_numeral > 0  # number 12 is no typo for number 17
    if distance <= 2 and 4 * distance <= long and not numbers:
        return TYPO if distance == 1 else TYPOS
    spelling = (1 - 2 * distance / long) * (not numbers)  # sees typos that split or join words
    telling = 4 * min(one.spare, other.spare) >= min(values[x, WORDS], values[y, WORDS])
    if alike >= 0.6 > spelling and (telling or (one.spare_ordinal and other.spare_ordinal)):
        return OTHER_WORD  # John Zamboni and Mary Zamboni, however rare the surname
    alike = max(alike, spelling)
    if alike >= 0.8:
        return VERY_SIMILAR
    if min(one.spare, other.spare) == 0 and alike >= 0.4:
        short = min(length_x, length_y)
        start = common_start(data, np.int64(values[x, START]), np.int64(values[y, START]), short)
        return STARTING if start == short else CONTAINED
    if alike >= 0.4:
        return SIMILAR if alike >= 0.6 else PARTLY
    return FAINTLY if alike >= 0.2 else lv.DIFFERENT
