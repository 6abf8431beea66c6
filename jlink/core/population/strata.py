"""The population size as the sum of separate estimates for strata."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from jlink.core.population.estimators import Estimate
from jlink.core.population.result import PopulationSize
from jlink.core.population.two_lists import TwoLists


@dataclass(frozen=True, repr=False)
class Stratified(PopulationSize):
    """A population size that is the sum of the results in `strata`, by label, with an interval at `level`."""

    strata: dict[str, PopulationSize]
    level: float = 0.95

    @cached_property
    def _parts(self) -> pd.DataFrame:
        rows = [_for_adding(stratum) for stratum in self.strata.values()]
        return pd.DataFrame(rows, list(self.strata), dtype=float)

    @cached_property
    def answer(self) -> Estimate:
        """The distances to the strata's limits add in squares, which keeps each interval's skew."""
        estimate, low, high, se = self._parts.to_numpy().T
        centre = np.where(np.isfinite(estimate), estimate, low)
        below, above = np.hypot.reduce(centre - low), np.hypot.reduce(high - centre)
        return Estimate(estimate.sum(), centre.sum() - below, centre.sum() + above, np.hypot.reduce(se))

    @property
    def seen(self) -> float:
        return sum(stratum.seen for stratum in self.strata.values())

    def at_level(self, level: float) -> Self:
        return type(self)({label: stratum.at_level(level) for label, stratum in self.strata.items()}, level)

    def table(self) -> pd.DataFrame:
        """The total, and then each stratum."""
        table = pd.concat([pd.DataFrame([self.answer], ["all strata"]), self._parts]).rename_axis("stratum")
        table.insert(0, "seen", [self.seen, *(stratum.seen for stratum in self.strata.values())])
        return table

    @property
    def basis(self) -> str:
        return f"Summed over {len(self.strata):,} strata"

    @property
    def notes(self) -> list[str]:
        if open_ended := list(self._parts.index[self._parts.high == np.inf]):
            names = ", ".join(open_ended[:5]) + (", …" if len(open_ended) > 5 else "")
            return [f"No upper end in: {names}. Merge each such stratum with a similar one."]
        return []


def _for_adding(stratum: PopulationSize) -> Estimate:
    """The small-sample bias of the likelihood's maximum would add up over strata; Chapman's has none."""
    if isinstance(stratum, TwoLists) and stratum.estimator in ("likelihood", "exact") and not stratum.errors:
        chapman, answer = stratum.by("chapman"), stratum.answer
        return Estimate(chapman.estimate, min(answer.low, chapman.estimate), answer.high, chapman.se)
    return stratum.answer
