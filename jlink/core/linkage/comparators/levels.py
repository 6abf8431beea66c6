"""Comparison levels: the grades of agreement that a field can give a pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# What one field's level says to the fields that depend on it.
ABSENT, SAME, CLOSE, FAR, REMOTE, APART = range(6)
STATES = 6
MAX_LEVELS = 32

MISSING, EXACT, DIFFERENT = range(3)  # every kind has these
SWAPPED = 31  # of names and text: the value is in another column
DISTANCE = 10  # of dates and numbers: from here on, a distance has a level for a higher and for a lower value
GENERATION = 26  # of dates and whole numbers of birth, and signed likewise: 17 to 50 years apart
CUSTOM = "custom"


class Level(NamedTuple):
    label: str
    state: int
    prior: float  # its share among matches, before any data is seen


@dataclass(frozen=True)
class ComparisonLevels:
    method: str  # the comparator's name, as saved files hold it
    levels: dict[int, Level]  # from best agreement to worst
    chance: float  # of exact agreement by chance, for tables too small to tell

    @classmethod
    def between(
        cls, method: str, chance: float, levels: Mapping[int, tuple[str, int, float]]
    ) -> "ComparisonLevels":
        """With these levels between equal and different."""
        exact = 0.92 - sum(prior for _, _, prior in levels.values())
        every = {EXACT: ("equal", SAME, exact), **levels, DIFFERENT: ("different", APART, 0.08)}
        return cls(method, {code: Level(*level) for code, level in every.items()}, chance)

    def column(self, part: str, dtype: type) -> np.ndarray:
        column: np.ndarray = np.zeros(MAX_LEVELS, dtype)
        column[list(self.levels)] = [getattr(level, part) for level in self.levels.values()]
        return column


def distances(
    labels: Sequence[str], close: int, signed: bool, share: float
) -> dict[int, tuple[str, int, float]]:
    """Levels for growing distances, of which the first are `close`, and which have this prior `share` in all."""
    sides = (", higher", ", lower") if signed else ("",)
    prior = share / len(labels) / len(sides)
    return {
        DISTANCE + 2 * step + lower: (label + side, CLOSE if step < close else FAR, prior)
        for step, label in enumerate(labels)
        for lower, side in enumerate(sides)
    }


def generations(signed: bool) -> dict[int, tuple[str, int, float]]:
    sides = (", higher", ", lower") if signed else ("",)
    return {
        GENERATION + lower: ("a generation apart" + side, REMOTE, 0.02 / len(sides))
        for lower, side in enumerate(sides)
    }
