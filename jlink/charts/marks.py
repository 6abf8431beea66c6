"""Charts as plain data. Positions are in the data's units; category k of an axis stands at k.

A mark with a `label` is listed in the legend. NaN breaks a line and hides a point.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jlink.charts.palette import BLUE, GREY, INK


@dataclass(frozen=True, eq=False)
class Line:
    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    colour: str = BLUE
    label: str = ""
    dashed: bool = False
    width: float = 2
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two curves. Infinite `low` and `high` shade the chart's whole height."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    _: KW_ONLY
    colour: str = BLUE
    label: str = ""
    opacity: float = 0.2


@dataclass(frozen=True, eq=False)
class Bars:
    """Bars centred on `at`, from `base` (for stacks and waterfalls) to `value`."""

    at: ArrayLike
    value: ArrayLike
    _: KW_ONLY
    width: ArrayLike = 0.8
    base: ArrayLike = 0
    horizontal: bool = False
    colour: str | Sequence[str] = BLUE
    label: str = ""
    opacity: float = 0.85


@dataclass(frozen=True, eq=False)
class Points:
    """A scatter of any size: large ones are thinned when drawn, but brushed in full.

    Clicks and brushes report `ids` (by default, positions). `selected`, a mask, rings points. Points that
    are `aside` do not widen the axes: those beyond them stand at the edge.
    """

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    colour: str | Sequence[str] = BLUE
    label: str = ""
    ids: ArrayLike | None = None
    selected: ArrayLike | None = None
    size: float = 7  # pixels across
    hollow: bool = False
    aside: bool = False
    opacity: float = 0.8


@dataclass(frozen=True, eq=False)
class Intervals:
    """Estimates with error bars, at 0, 1, … unless `at` is given. An infinite end runs to the edge."""

    estimate: ArrayLike
    low: ArrayLike
    high: ArrayLike
    _: KW_ONLY
    at: ArrayLike | None = None
    horizontal: bool = True
    colour: str = BLUE
    label: str = ""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A line across the chart: vertical at `x`, or horizontal at `y`."""

    x: float | None = None
    y: float | None = None
    colour: str = GREY
    label: str = ""
    dashed: bool = True


@dataclass(frozen=True, eq=False)
class HeatMap:
    """`values[row, column]` as colours, on evenly spaced centres `x` and `y` (by default 0, 1, …)."""

    values: ArrayLike
    _: KW_ONLY
    x: ArrayLike | None = None
    y: ArrayLike | None = None
    limits: tuple[float, float] | None = None
    diverging: bool = False  # pale at zero
    label: str = ""


@dataclass(frozen=True)
class Cutoff:
    """A vertical line with a handle to drag. It never widens the axis, which would move under the mouse."""

    name: str
    x: float
    _: KW_ONLY
    colour: str = INK
    label: str = ""
    height: float = 0.93  # of the handle, as a share of the chart's


Mark = Line | Band | Bars | Points | Intervals | Rule | HeatMap | Cutoff


@dataclass(frozen=True)
class Axis:
    """Either end of `limits` may be None, to fit the data. Categories on y read downwards."""

    label: str = ""
    _: KW_ONLY
    log: bool = False
    limits: tuple[float | None, float | None] = (None, None)
    categories: Sequence[object] | None = None
    integer: bool = False  # ticks on whole numbers only


@dataclass(frozen=True, eq=False)
class Chart:
    """Marks, drawn in order. An axis may be given as just its label."""

    marks: Sequence[Mark] = ()
    _: KW_ONLY
    x: Axis | str = ""
    y: Axis | str = ""
    title: str = ""
    height: int = 260  # pixels


def histogram(edges: ArrayLike, counts: ArrayLike, **style: Any) -> Bars:
    bounds = np.asarray(edges, float)
    return Bars((bounds[:-1] + bounds[1:]) / 2, counts, width=np.diff(bounds), **style)


def contours(x: ArrayLike, y: ArrayLike, z: ArrayLike, levels: Sequence[float], **style: Any) -> Line:
    """Where `z[row, column]`, with rows along `y`, equals any of the levels."""
    from contourpy import contour_generator

    tracer = contour_generator(x, y, np.ma.masked_invalid(np.asarray(z, float)), line_type="Separate")
    gap = np.full((1, 2), np.nan)
    pieces: list[Any] = [part for level in levels for line in tracer.lines(level) for part in (line, gap)]
    path = np.concatenate([gap, *pieces])
    return Line(path[:, 0], path[:, 1], **style)
