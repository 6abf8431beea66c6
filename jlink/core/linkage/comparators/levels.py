"""The levels of agreement that a comparison can give, for each kind of field."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# What one field's level says to the fields that depend on it.
ABSENT, SAME, CLOSE, FAR, REMOTE, APART = range(6)
STATES = 6
MAX_LEVELS = 32

# Levels that every kind has.
MISSING, EXACT, DIFFERENT = range(3)
# Names, codes and text.
REORDERED, TYPO, TYPOS, SWAPPED, CONTAINED, INITIAL, SOUNDS, VERY_SIMILAR, SIMILAR, PARTLY, FAINTLY = range(
    3, 14
)
RESPELT, OTHER_WORD = VERY_SIMILAR, INITIAL  # in names only, and in text only
# Dates and numbers. A distance has two levels, for a higher and a lower second value.
DIGIT, DAY_MONTH, YEAR_ONLY, NEXT_YEAR, TWO_PARTS, SAME_YEAR, NEAR_YEARS = range(3, 10)
DISTANCE = 10
STEPS = (1, 2, 3, 5, 10, 20)  # days, or units of a whole number
BY_A_DIGIT = 6  # added to the level of a whole number's distance above 2, where one digit slipped
FRACTIONS = 11  # of a number's spread: 1/2048, 1/1024 and so on up to 1/2

# How the kernel compares.
NAME, TEXT, CODE, CATEGORY, DATE, WHOLE, REAL, CUSTOM = range(8)


class Level(NamedTuple):
    label: str
    state: int
    prior: float  # its share among matches, before any data is seen


@dataclass(frozen=True)
class ComparisonLevels:
    method: int
    levels: dict[int, Level]  # from best agreement to worst
    chance: float  # of exact agreement by chance, for tables too small to tell

    def column(self, part: str, dtype: type) -> np.ndarray:
        column: np.ndarray = np.zeros(MAX_LEVELS, dtype)
        column[list(self.levels)] = [getattr(level, part) for level in self.levels.values()]
        return column


def _ladder(method: int, chance: float, between: dict[int, tuple[str, int, float]]) -> ComparisonLevels:
    exact = 0.92 - sum(prior for _, _, prior in between.values())
    levels = {EXACT: ("equal", SAME, exact), **between, DIFFERENT: ("different", APART, 0.08)}
    return ComparisonLevels(method, {code: Level(*level) for code, level in levels.items()}, chance)


def _distances(
    labels: list[str], close: int, signed: bool, share: float
) -> dict[int, tuple[str, int, float]]:
    sides = (", higher", ", lower") if signed else ("",)
    return {
        DISTANCE + 2 * step + lower: (
            label + side,
            CLOSE if step < close else FAR,
            share / len(labels) / len(sides),
        )
        for step, label in enumerate(labels)
        for lower, side in enumerate(sides)
    }


def ladder(method: int, signed: bool) -> ComparisonLevels:
    """`signed` tells higher from lower, which has a meaning only between different tables."""
    typos = {TYPO: ("one typo", CLOSE, 0.08), TYPOS: ("two typos", CLOSE, 0.03)}
    swapped = {SWAPPED: ("in another column", FAR, 0.01)}
    contained = {CONTAINED: ("one within the other", CLOSE, 0.02)}
    reordered = {REORDERED: ("other spacing or order", CLOSE, 0.01)}
    grades = {
        VERY_SIMILAR: ("80% alike", CLOSE, 0.03),
        SIMILAR: ("60% alike", CLOSE, 0.03),
        PARTLY: ("40% alike", REMOTE, 0.02),
        FAINTLY: ("20% alike", APART, 0.02),
    }
    if method == NAME:
        respelt = {RESPELT: ("one letter, same sound", CLOSE, 0.03)}
        alike = {
            INITIAL: ("initial", CLOSE, 0.02),
            SOUNDS: ("sounds alike", CLOSE, 0.01),
            SIMILAR: ("60% alike", CLOSE, 0.01),
            PARTLY: ("40% alike", FAR, 0.01),
            FAINTLY: ("same first letter", FAR, 0.01),
        }
        return _ladder(method, 0.01, reordered | respelt | typos | swapped | contained | alike)
    if method == TEXT:
        other_word = {OTHER_WORD: ("alike but for a word", FAR, 0.02)}
        return _ladder(method, 0.002, reordered | typos | swapped | contained | other_word | grades)
    if method == CUSTOM:
        return _ladder(method, 0.01, grades)
    if method == CODE:
        return _ladder(method, 0.002, typos | contained | {PARTLY: ("same first half", FAR, 0.02)})
    if method == DATE:
        near = _distances([f"within {step} day{'s' * (step > 1)}" for step in STEPS], 4, signed, 0.06)
        slips = {
            DAY_MONTH: ("day and month swapped", CLOSE, 0.01),
            NEXT_YEAR: ("one year off", CLOSE, 0.01),
            DIGIT: ("one digit slipped", CLOSE, 0.04),
            YEAR_ONLY: ("same year, no day known", CLOSE, 0.01),
            TWO_PARTS: ("two parts equal", FAR, 0.01),
            SAME_YEAR: ("same year", FAR, 0.01),
            NEAR_YEARS: ("within two years", FAR, 0.01),
        }
        return _ladder(method, 0.001, near | slips)
    if method == WHOLE:
        near = _distances([f"within {step}" for step in STEPS[:-1]], 2, signed, 0.15)
        slips = {
            code + BY_A_DIGIT: (f"{label}, by one digit", FAR, 0.005)
            for code, (label, state, _) in near.items()
            if state == FAR
        }
        return _ladder(method, 0.05, near | slips | {DIGIT: ("one digit slipped", FAR, 0.02)})
    if method == REAL:
        labels = [f"within 1/{2 ** (FRACTIONS - step)} of the spread" for step in range(FRACTIONS)]
        return _ladder(method, 0.002, _distances(labels, 7, signed, 0.5))
    return _ladder(method, 0.3, {})
