"""Numbers: ages and years, which are compared in steps of one, and amounts, in fractions of their range."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import Comparator, Examples, Grading
from jlink.core.linkage.comparators.date import DIGIT, STEPS, find_generations, step_level
from jlink.core.linkage.comparators.keys import WHOLE_VALUE, grids
from jlink.core.linkage.comparators.strings import edits
from jlink.core.linkage.values.frequencies import Frequencies, Scale
from jlink.core.linkage.values.texts import Texts
from jlink.core.linkage.values.vocabulary import COUNT, LENGTH, START, Coded, Vocabulary
from jlink.core.tables.numbers import parse_numbers

BY_A_DIGIT = 6  # added to the level of a whole number's distance above 2, where one digit slipped
FRACTIONS = 11  # of the range: 1/2048, 1/1024 and so on up to 1/2
FILLER_NUMBERS = [-9999, -999, -99, -9, 99, 999, 9999, 99999, 999999]


class Number(Comparator):
    kind = "number"
    keys: ClassVar = {"": WHOLE_VALUE, **grids("fine", 1 / 256), **grids("coarse", 1 / 16)}
    measured = contextual = True

    @staticmethod
    def recognises(examples: Examples) -> bool:
        return len(examples.numbers) > 0

    def clean(self, texts: Sequence[pa.Array], name: str, labels: Sequence[str]) -> Texts:
        numbers = np.concatenate([parse_numbers(column) for column in texts]) + 0.0  # no negative zero
        numbers[np.abs(numbers) > 1e150] = np.nan
        filler = np.isin(numbers, FILLER_NUMBERS)
        if len(usual := numbers[np.isfinite(numbers) & ~filler]):
            low, high = usual.min(), usual.max()
            filler &= (numbers < low - (high - low) / 2) | (numbers > high + (high - low) / 2)
        blank = ~np.isfinite(numbers) | (filler & (len(usual) > 0))
        return Texts.of(pc.cast(pa.array(numbers, mask=blank), pa.string()).fill_null(""))

    def numbers(self, coded: Coded) -> np.ndarray:
        return np.array(coded.arrow().cast(pa.float64()))

    def scale(self, numbers: np.ndarray, counts: np.ndarray) -> Scale:
        if not len(numbers):
            return Scale()
        low, middle, high = np.quantile(numbers, [0.1, 0.5, 0.9], weights=counts, method="inverted_cdf")
        if not (numbers % 1).any() and high - low <= 400:
            return Scale(whole=True)
        if low > 0 and high - middle > 2 * (middle - low):
            return Scale(False, low / 10, np.arcsinh(10 * high / low) - np.arcsinh(10))
        return Scale(range=high - low or 1)

    def given(self, frequencies: Frequencies) -> Comparator:
        return (WholeNumber if frequencies.scale.whole else Number)(self.role)

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        labels = [f"within 1/{2 ** (FRACTIONS - step)} of the spread" for step in range(FRACTIONS)]
        return lv.ComparisonLevels.between("real number", 0.002, lv.distances(labels, 7, signed, 0.5))

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade_real(*pairs, vocabulary.numbers)


class WholeNumber(Number):
    keys: ClassVar = {"": WHOLE_VALUE, **grids("near", 6)}

    def levels(self, signed: bool) -> lv.ComparisonLevels:
        near = lv.distances([f"within {step}" for step in STEPS[:-1]], 2, signed, 0.15)
        slips = {
            code + BY_A_DIGIT: (f"{label}, by one digit", lv.FAR, 0.005)
            for code, (label, state, _) in near.items()
            if state == lv.FAR
        }
        slips[DIGIT] = "one digit slipped", lv.FAR, 0.02
        slips |= lv.generations(signed) if self.role == "birth" else {}
        return lv.ComparisonLevels.between("whole number", 0.05, near | slips)

    def grade(self, vocabulary: Vocabulary, pairs: Grading) -> None:
        _grade_whole(*pairs, vocabulary.data, vocabulary.values, vocabulary.numbers)
        if self.role == "birth":
            find_generations(*pairs, vocabulary.numbers, 1.0)


@tight_kernel
def _grade_real(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, numbers: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        gap = numbers[right[pair]] - numbers[left[pair]]
        for step in range(FRACTIONS):
            if abs(gap) <= 0.5**FRACTIONS * (1 << step):
                levels[pair] = lv.DISTANCE + 2 * step + (signed and gap < 0)
                break


@tight_kernel
def _grade_whole(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, signed: bool, smoothing: float, masks: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, data: np.ndarray, values: np.ndarray, numbers: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y = left[pair], right[pair]
        level = step_level(numbers[y] - numbers[x], signed, len(STEPS) - 1)
        if level != lv.DIFFERENT:
            term_frequency[pair] = np.sqrt((values[x, COUNT] + smoothing) * (values[y, COUNT] + smoothing))
        if abs(numbers[y] - numbers[x]) > 2:
            a, b = np.int64(values[x, START]), np.int64(values[y, START])
            if edits(data, a, np.int64(values[x, LENGTH]), b, np.int64(values[y, LENGTH]), masks) == 1:
                level = DIGIT if level == lv.DIFFERENT else level + BY_A_DIGIT
        levels[pair] = level
