"""Axes: their limits, their ticks, and the map from data to the canvas that both renderers draw on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jlink.charts.marks import Axis

CANVAS = 10_000  # marks are drawn from 0 to this, whatever the kinds of their axes
LONGEST_LABEL = 30
MOST_CATEGORIES = 40
ROOM_ALONG_X = 38  # characters, in the narrowest chart


@dataclass(frozen=True)
class Scale:
    axis: Axis
    start: float  # on a log axis, the power of ten
    end: float
    vertical: bool

    def to_canvas(self, values: Any) -> np.ndarray:
        """Infinities, and zero on a log axis, land far outside the canvas, where they are clipped."""
        shares = (_straighten(self.axis, values) - self.start) / (self.end - self.start)
        return np.clip(shares, -100, 100) * CANVAS

    def to_data(self, position: float) -> float:
        value = self.start + float(position) / CANVAS * (self.end - self.start)
        return 10 ** min(max(value, -300), 300) if self.axis.log else value

    def ticks(self) -> dict[int, str]:
        """Labels by their place on the canvas."""
        return {round(float(self.to_canvas(value))): label for value, label in self.labels().items()}

    def labels(self) -> dict[float, str]:
        """Labels by their value."""
        for most in (7, 5, 3):
            ticks = self._ticks(most)
            if self.vertical or sum(len(label) + 2 for label in ticks.values()) <= ROOM_ALONG_X:
                break
        return ticks

    def _ticks(self, most: int) -> dict[float, str]:
        values: Sequence[float]
        if self.axis.categories is not None:
            names = [_shorten(str(name)) for name in self.axis.categories]
            values = range(0, len(names), math.ceil(len(names) / MOST_CATEGORIES) or 1)
            labels = [names[value] for value in values]
        elif self.axis.log and self.end - self.start >= 1:
            values = _log_ticks(self.start, self.end, most)
            labels = [f"{value:,.10g}" if in_full(value) else _power(value, 0) for value in values]
        else:
            values, labels = _even_ticks(self.to_data(0), self.to_data(CANVAS), most, self.axis.integer)
        places = self.to_canvas(values).round().astype(int).tolist()
        return {
            value: label for value, label, at in zip(values, labels, places, strict=True) if 0 <= at <= CANVAS
        }


def fit_scale(axis: Axis, spans: list[Any], flush: list[Any], vertical: bool) -> Scale:
    """A scale that holds every array in `spans` with a margin, and those in `flush` without."""
    if axis.categories is not None:
        ends = (-0.5, max(len(axis.categories), 1) - 0.5)
        start, end = ends[::-1] if vertical else ends
        return Scale(axis, start, end, vertical)
    if len(given := _ends(axis, [[limit] for limit in axis.limits])) == 4 and given[0] < given[-1]:
        return Scale(axis, given[0], given[-1], vertical)
    loose, tight = _ends(axis, spans), _ends(axis, flush)
    known = loose + tight or [0.0, 1.0]
    width = max(known) - min(known)
    margin = 0.05 * width if width > 1e-12 * abs(known[0]) else 0.1 * abs(known[0]) or 0.5
    padded = [end + side for end in (loose if width else known) for side in (-margin, margin)] + tight
    low, high = min(padded or known), max(padded or known)
    if tight and width:
        low = min(tight) if min(tight) <= min(known) else low
        high = max(tight) if max(tight) >= max(known) else high
    if axis.log and loose and any(np.any(np.asarray(values) <= 0) for values in flush):
        low -= 0.3  # bars rise from the floor, and the shortest must still show
    given_low, given_high = (_ends(axis, [limit]) for limit in axis.limits)
    low, high = (given_low or [low])[0], (given_high or [high])[0]
    if high <= low:
        low, high = (low, low + max(margin, abs(low) / 10)) if given_low else (high - margin, high)
    return Scale(axis, low, high, vertical)


def in_full(size: float) -> bool:
    """Whether numbers of this size are written without an exponent."""
    return 1e-4 <= size < 1e8


def is_years(low: float, high: float) -> bool:
    return low >= 1000 and high < 2200


def _straighten(axis: Axis, values: Any) -> np.ndarray:
    numbers = np.asarray(values, float)
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(numbers, 0)) if axis.log else numbers


def _ends(axis: Axis, arrays: list[Any]) -> list[float]:
    straight = (_straighten(axis, values) for values in arrays)
    finite = (values[np.isfinite(values)] for values in straight)
    return [float(end) for values in finite if values.size for end in (values.min(), values.max())]


def _even_ticks(low: float, high: float, most: int, integer: bool) -> tuple[list[float], list[str]]:
    rough = (high - low) / (most + 1)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = max(next(unit * k for k in (1, 2, 5, 10) if unit * k >= rough), 1 if integer else 0)
    values = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    decimals, largest = -math.floor(math.log10(step) + 1e-9), max(abs(low), abs(high))
    if in_full(largest):
        years = is_years(low, high)
        return values, [f"{value:{'' if years else ','}.{max(decimals, 0)}f}" for value in values]
    return values, [_power(value, max(decimals + math.floor(math.log10(largest)), 0)) for value in values]


def _log_ticks(start: float, end: float, most: int) -> list[float]:
    stride = math.ceil((end - start) / most)
    powers = range(math.floor(start / stride) * stride, min(math.ceil(end), 308) + 1, stride)
    return [k * 10.0**power for power in powers for k in ((1, 2, 5) if 3 * (end - start) <= most else (1,))]


def _power(value: float, decimals: int) -> str:
    digits, exponent = f"{value:.{decimals}e}".split("e")
    return f"{digits}e{int(exponent)}" if value else "0"


def _shorten(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1] + "…"
