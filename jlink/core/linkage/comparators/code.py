"""Codes: postcodes, phone and id numbers, whose digits label rather than measure."""

import re
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import FILLERS, SHORT, Comparator, Examples, Grading
from jlink.core.linkage.comparators.date import are_years
from jlink.core.linkage.comparators.keys import END3, PREFIX, START3, SUFFIX, WHOLE_VALUE
from jlink.core.linkage.comparators.name import variant_frequency
from jlink.core.linkage.comparators.strings import at_an_end, common_start, edits
from jlink.core.linkage.values.texts import Texts, clean
from jlink.core.linkage.values.vocabulary import LENGTH, START, Vocabulary

TYPO, TYPOS, CONTAINED, HALF = range(3, 7)


class Code(Comparator):
    kind = "code"
    keys: ClassVar = {"": WHOLE_VALUE, "start": START3, "end": END3, "prefix": PREFIX, "suffix": SUFFIX}
    fillers = (*FILLERS, "0", "na", "none", "null", *("9" * width for width in range(5, 13)))
    screen = SHORT

    @staticmethod
    def recognises(examples: Examples) -> bool:
        if len(numbers := examples.numbers):  # zero-padded, long, or all of one width, and not years
            if (numbers % 1).any() or (numbers < 0).any() or are_years(numbers):
                return False
            width = np.floor(np.log10(np.maximum(numbers, 1))) + 1
            usual, padded = np.median(width), any(re.match(r"0\d\d", text) for text in examples.texts)
            return bool(padded or usual >= 8 or (usual >= 4 and (width == usual).mean() > 0.8))
        return bool(np.mean(list(map(_is_code, examples.cleaned))) > 0.6)

    def clean(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        return clean(pa.concat_arrays(texts), spaces=False)

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        levels = {
            TYPO: ("one typo", lv.CLOSE, 0.08),
            TYPOS: ("two typos", lv.CLOSE, 0.03),
            CONTAINED: ("one within the other", lv.CLOSE, 0.02),
            HALF: ("same first half", lv.FAR, 0.02),
        }
        return lv.ComparisonLevels.between(self.kind, 0.002, levels)

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade(*pairs, vocabulary.data, vocabulary.values, vocabulary.first_counts)


def _is_code(text: str) -> bool:
    digits, worded = sum(map(str.isdigit, text)), " " in text and re.search("[a-z]{4}", text)
    return digits > 0 and (not worded or digits > 0.7 * len(text.replace(" ", "")))


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, data: np.ndarray, values: np.ndarray, firsts: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y = np.int64(left[pair]), np.int64(right[pair])
        if values[x, LENGTH] > values[y, LENGTH]:
            x, y = y, x
        a, b = np.int64(values[x, START]), np.int64(values[y, START])
        short, long = np.int64(values[x, LENGTH]), np.int64(values[y, LENGTH])
        distance = edits(data, a, short, b, long, masks)
        if (distance == 1 and long > 2) or (distance == 2 and long > 5):
            levels[pair] = TYPO if distance == 1 else TYPOS
        elif short >= 5 and at_an_end(data, a, short, b, long):
            levels[pair] = CONTAINED
        elif 2 * common_start(data, a, b, short) >= short > 3:
            levels[pair] = HALF
        if TYPO <= levels[pair] <= CONTAINED:
            term_frequency[pair] = variant_frequency(values, firsts, x, y)
