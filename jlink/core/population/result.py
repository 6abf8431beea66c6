"""What every estimate of a population size offers."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import pandas as pd

from jlink.core.population.estimators import Estimate


def headcount(value: float) -> str:
    return "∞" if value == np.inf else "–" if np.isnan(value) else f"{value:,.0f}"


class PopulationSize(ABC):
    level: float

    @property
    @abstractmethod
    def answer(self) -> Estimate: ...

    @property
    @abstractmethod
    def seen(self) -> float:
        """How many are on at least one list."""

    @property
    @abstractmethod
    def basis(self) -> str:
        """What the answer rests on, as words that can open a sentence."""

    @property
    @abstractmethod
    def notes(self) -> list[str]: ...

    @abstractmethod
    def table(self) -> pd.DataFrame: ...

    @abstractmethod
    def at_level(self, level: float) -> Self: ...

    @property
    def estimate(self) -> float:
        return float(self.answer.estimate)

    @property
    def interval(self) -> tuple[float, float]:
        return float(self.answer.low), float(self.answer.high)

    @property
    def unseen(self) -> float:
        """How many are on no list."""
        return self.estimate - self.seen

    @property
    def reading(self) -> str:
        low, high = self.interval
        level = f"{100 * self.level:g}%"
        if high == np.inf:
            return (
                f"{self.basis}, the population is at least {headcount(low)}: the lists overlap too little "
                f"to give the {level} interval an upper end."
            )
        return (
            f"{self.basis}, the population is about {headcount(self.estimate)} ({level} interval "
            f"{headcount(low)} to {headcount(high)}), of whom {headcount(self.unseen)} are on no list."
        )

    def __repr__(self) -> str:
        table = self.table()
        more = [f"… and {len(table) - 12:,} more rows in .table()"] if len(table) > 12 else []
        shown = table.head(12).to_string(float_format="{:,.2f}".format)
        return "\n".join([self.reading, shown, *more, *self.notes])
