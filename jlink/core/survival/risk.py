"""Sums over risk sets, for all the times of events at once."""

import numpy as np

from jlink.core.stats.sandwich import totals


class RiskSets:
    """A row is at risk at the `times` from number `first` up to, but not including, number `past`."""

    def __init__(self, entry: np.ndarray, exit: np.ndarray, died: np.ndarray) -> None:
        self.deaths = np.flatnonzero(died)
        self.deaths = self.deaths[np.argsort(exit[self.deaths], kind="stable")]
        self.times, self.time_of, self.ties = np.unique(
            exit[self.deaths], return_inverse=True, return_counts=True
        )
        self.first, self.past = (np.searchsorted(self.times, ends, "right") for ends in (entry, exit))
        self._late = np.flatnonzero(self.first)

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        """At each time, the sum of the rows at risk. It runs backwards, where the sets are smallest."""
        size = len(self.times) + 1
        sums = totals(values, self.past, size) - totals(values[self._late], self.first[self._late], size)
        return np.cumsum(sums[:0:-1], axis=0)[::-1]

    def by_time(self, values: np.ndarray) -> np.ndarray:
        """At each time, the sum of these values of the `deaths`."""
        return np.add.reduceat(values, np.cumsum(self.ties) - self.ties)

    def while_at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of these values of the times."""
        running = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])
        sums = running.take(self.past, axis=0)
        sums[self._late] -= running.take(self.first[self._late], axis=0)
        return sums
