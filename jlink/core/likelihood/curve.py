"""The log-likelihood, or profile log-likelihood, of one parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real
from statistics import NormalDist

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.likelihood.calculus import Function, crossing, information, summit, width

TIE = 1e-9  # maxima whose log-likelihoods differ by less are equally high
NEGLIGIBLE = 30.0  # a maximum this far below the highest is in no interval


def normal_quantile(level: float) -> float:
    """The z of a two-sided interval."""
    if not isinstance(level, Real) or not 0.01 <= level <= 0.999999:
        raise JlinkError(f"level must be from 0.01 to 0.999999, such as 0.95; got {level!r}")
    return NormalDist().inv_cdf((1 + level) / 2)


def drop_for(level: float) -> float:
    """How far below its maximum the log-likelihood is at the ends of a likelihood interval."""
    return normal_quantile(level) ** 2 / 2


@dataclass
class Curve:
    """`peaks` are the local maxima in ascending order; `known_information` is that of the highest."""

    function: Function
    peaks: Sequence[float]
    low: float = -np.inf
    high: float = np.inf
    known_information: float | None = None
    points: int = 201
    precision: float = 1e-10  # of the ends of intervals, in standard errors

    @cached_property
    def heights(self) -> list[float]:
        return [self.function(peak) for peak in self.peaks]

    @property
    def height(self) -> float:
        return max(self.heights)

    @property
    def ties(self) -> list[float]:
        """Every value at which the maximum is reached."""
        return [at for at, value in zip(self.peaks, self.heights, strict=True) if value >= self.height - TIE]

    @property
    def estimate(self) -> float:
        return self.ties[-1]

    @cached_property
    def valleys(self) -> list[float]:
        """The lowest point between each two neighbouring peaks."""
        found = []
        for left, right in pairwise(self.peaks):
            lowest = min(np.linspace(left, right, 11)[1:-1], key=self.function)
            found.append(summit(lambda at: -max(self.function(at), -1e100), left, lowest, right))
        return found

    @cached_property
    def spread(self) -> float:
        if self.known_information is not None and self.known_information > 0:
            return float(self.known_information**-0.5)
        return width(self.function, self.estimate)

    @cached_property
    def information(self) -> float:
        """The observed information; NaN when the maximum is at an edge or a corner."""
        value = self.known_information
        value = information(self.function, self.estimate, self.spread) if value is None else value
        return value if value > 0 else np.nan

    def information_at(self, at: float) -> float:
        if at == self.estimate:
            return self.information
        if not np.isfinite(self.function(at)):
            return np.nan
        return information(self.function, at, min(width(self.function, at), 3 * self.spread))

    def pieces(self, drop: float) -> list[tuple[float, float]]:
        """The stretches on which the log-likelihood is within `drop` of its maximum."""
        limits = pairwise([self.low, *self.valleys, self.high])
        pieces: list[tuple[float, float]] = []
        for peak, height, ends in zip(self.peaks, self.heights, limits, strict=True):
            if (room := height - self.height + drop) <= 0:
                continue
            low, high = (
                crossing(self.function, peak, end, self.spread, room, self.precision) for end in ends
            )
            pieces.append((pieces.pop()[0] if pieces and pieces[-1][1] >= low else low, high))
        return pieces

    @cached_property
    def grid(self) -> np.ndarray:
        """Values at which to draw the curve: all that a 99.9% interval holds, and a margin."""
        pieces = np.array(self.pieces(6.0))
        open_ends = self.estimate + 10 * self.spread * np.sign(pieces)
        pieces = np.where(np.isfinite(pieces), pieces, open_ends)
        margin = 0.08 * np.ptp(pieces)
        ends = max(self.low, pieces.min() - margin), min(self.high, pieces.max() + margin)
        close_ups = [np.linspace(low, high, 25) for low, high in pieces] if len(self.peaks) > 1 else []
        return np.unique(np.concatenate([np.linspace(*ends, self.points), self.ties, *close_ups]))


def find_peaks(function: Function, scan: np.ndarray) -> list[float]:
    """The local maxima that show on an ascending scan, refined. An end of the scan may be one."""
    values = np.array([function(at) for at in scan])
    if not np.isfinite(values).any():
        return []
    padded = np.concatenate([[-1e300], np.maximum(values, -1e300), [-1e300]])
    rises = np.diff(padded)
    moves = np.flatnonzero(np.abs(rises) > 1e-12 * (1 + np.abs(padded[1:])))  # rounding makes no peak
    tops = [int(up + values[up:down].argmax()) for up, down in pairwise(moves) if rises[up] > 0 > rises[down]]
    tops.sort(key=lambda top: -values[top])
    kept = [top for rank, top in enumerate(tops) if rank < 20 or values[top] > values.max() - NEGLIGIBLE]
    last = len(scan) - 1
    return sorted(
        summit(function, scan[max(top - 1, 0)], scan[top], scan[min(top + 1, last)]) for top in kept
    )
