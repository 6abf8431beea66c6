"""The exact likelihood of a population size N, from two samples of n1 and n2 with m in common."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from jlink.core.errors import JlinkError
from jlink.core.likelihood.calculus import information
from jlink.core.likelihood.curve import Curve

LARGEST_COUNT = 10**10


def whole_number(name: str, value: Any, least: int = 0) -> int:
    if not isinstance(value, Real) or not least <= float(value) <= LARGEST_COUNT or value % 1:
        shown = f"{value:g}" if isinstance(value, float) else repr(value)
        raise JlinkError(f"{name} must be a whole number from {least} to {LARGEST_COUNT:,}; got {shown}")
    return int(float(value))


def checked_counts(n1: Any, n2: Any, m: Any) -> tuple[int, int, int]:
    n1, n2, m = whole_number("n1", n1, 1), whole_number("n2", n2, 1), whole_number("m", m)
    if m > min(n1, n2):
        raise JlinkError(
            f"the overlap m = {m:,} exceeds the smaller list ({min(n1, n2):,}); "
            "n1 and n2 count everyone on each list, those on both included"
        )
    return n1, n2, m


def log_falling(size: ArrayLike, count: ArrayLike) -> np.ndarray:
    """log(size! / (size - count)!), by Stirling's series where two log-gammas would cancel."""
    top = np.asarray(size, dtype=float) + 1
    bottom = top - count
    large = bottom > 1e4
    with np.errstate(all="ignore"):
        if not large.any():
            return gammaln(top) - gammaln(bottom)
        series = count * (np.log(top) - 1) - (bottom - 0.5) * np.log1p(-np.divide(count, top))
        series += (1 / top - 1 / bottom) / 12
        return series if large.all() else np.where(large, series, gammaln(top) - gammaln(bottom))


def log_likelihood(size: ArrayLike, n1: float, n2: float, m: ArrayLike) -> np.ndarray:
    """The log-probability of the overlap m. Sizes and overlaps broadcast, and need not be whole."""
    size, m = np.asarray(size, dtype=float), np.asarray(m, dtype=float)
    ways = log_falling(n1, m) + log_falling(n2, m) - gammaln(m + 1)
    with np.errstate(invalid="ignore"):
        value = ways + log_falling(size - n1, n2 - m) - log_falling(size, n2)
    return np.where(size >= n1 + n2 - m, value, -np.inf)


def first_size(start: int, holds: Callable[[int], Any]) -> int:
    """The least size from `start` on that meets a condition which, once met, stays met."""
    reach = 1
    while not holds(start + reach - 1):
        start, reach = start + reach, 2 * reach
    stride = 1 + reach // 2**52  # past this, floats cannot tell neighbouring sizes apart
    return start + stride * bisect_left(range(start, start + reach, stride), True, key=holds)


def _first_of_many(start: float, holds: Callable[[np.ndarray], np.ndarray]) -> int:
    """As `first_size`, in a tenth of the calls, for a condition that takes an array of sizes."""
    sizes = float(start) + 2.0 ** np.arange(200) - 1
    while (at := holds(sizes).argmax()) and len(sizes) > 2:
        sizes = np.unique(np.linspace(sizes[at - 1], sizes[at], 129).round())
    return int(sizes[at])


class SizeCurve(Curve):
    """The curve over whole numbers. With no overlap it rises for ever, and the estimate is infinite."""

    def __init__(self, n1: int, n2: int, m: int) -> None:
        self.counts = n1, n2, m
        self.seen = n1 + n2 - m
        peaks: list[float] = [np.inf]
        if m:
            # L(N) / L(N - 1) exceeds 1 while N < n1 n2 / m, and equals 1 there.
            best, remainder = divmod(n1 * n2, m)
            peaks = [best - 1, best] if remainder == 0 and best > self.seen else [best]
        super().__init__(self._log_likelihood, peaks, low=self.seen)

    def _log_likelihood(self, size: float) -> float:
        return 0.0 if size == np.inf and not self.counts[2] else float(log_likelihood(size, *self.counts))

    @property
    def ties(self) -> list[float]:
        return list(self.peaks)

    @cached_property
    def valleys(self) -> list[float]:
        return []

    @cached_property
    def information(self) -> float:
        if self.estimate == np.inf:
            return np.nan
        low, high = self.pieces(0.5)[0]
        return information(self.function, self.estimate, max(high - low, 1))

    def information_at(self, at: float) -> float:
        return self.information

    def pieces(self, drop: float) -> list[tuple[float, float]]:
        floor, best = self.height - drop, float(self.estimate)
        heights = partial(log_likelihood, n1=self.counts[0], n2=self.counts[1], m=self.counts[2])
        low = _first_of_many(self.seen, lambda sizes: (sizes >= best) | (heights(sizes) >= floor))
        if best == np.inf:
            return [(low, np.inf)]
        return [(low, _first_of_many(best, lambda sizes: heights(sizes) < floor) - 1)]

    @cached_property
    def grid(self) -> np.ndarray:
        low = max(self.seen, self.pieces(7.0)[0][0] - 1)
        if self.estimate == np.inf:
            return np.unique(np.geomspace(float(low), 20.0 * self.pieces(2.0)[0][0], self.points).round())
        # A small overlap leaves a tail so long that it would squeeze the peak out of sight.
        high = min(self.pieces(6.0)[0][1], 1.6 * self.pieces(2.0)[0][1]) + 2
        sizes = np.geomspace(float(low), float(high), self.points).round()
        return np.unique(np.concatenate([sizes, np.array(self.peaks, dtype=float)]))
