"""A comparison that the user gives as a function of two original values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.keys import END3, START3, WHOLE_VALUE, KeyFunction, Stored
from jlink.core.linkage.comparators.text import GRADES
from jlink.core.linkage.values.vocabulary import SOUND

Likeness = Callable[[Any, Any], float]

KEYS: dict[str, KeyFunction] = {"": WHOLE_VALUE, "sound": Stored(SOUND), "start": START3, "end": END3}
LEVELS = lv.ComparisonLevels.between(lv.CUSTOM, 0.01, GRADES)


@dataclass(frozen=True)
class Custom:
    name: str
    function: Likeness
    codes: np.ndarray  # (rows,) of the user's tables, stacked
    originals: np.ndarray

    def levels(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Of pairs of rows. The function is called once for each distinct pair of values."""
        first, second, count = (
            self.codes[np.minimum(left, right)],
            self.codes[np.maximum(left, right)],
            len(self.originals),
        )
        places, pairs = pd.factorize(first * count + second)
        found = np.array([self.function(*self.originals[list(divmod(pair, count))]) for pair in pairs], float)
        if len(outside := found[(found < 0) | (found > 1)]):
            raise JlinkError(
                f"the comparison of {self.name!r} gave {outside[0]}; it must lie between 0 and 1"
            )
        grades = np.array(list(LEVELS.levels)[::-1], np.uint8)
        levels = grades[np.searchsorted([0.2, 0.4, 0.6, 0.8, 1], found, side="right")]
        return np.where(np.isnan(found), lv.MISSING, levels)[places]
