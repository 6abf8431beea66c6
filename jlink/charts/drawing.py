"""A chart reduced to three shapes on a canvas, so that each renderer has only those to draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from jlink.charts import palette
from jlink.charts.marks import Axis, Band, Bars, Chart, Cutoff, HeatMap, Intervals, Line, Mark, Points, Rule
from jlink.charts.scales import CANVAS, Scale, fit_scale
from jlink.charts.thinning import MOST_POINTS, thin

MOST_SHAPES = 30


@dataclass(frozen=True, eq=False)
class Stroke:
    x: np.ndarray
    y: np.ndarray
    colour: str
    dashed: bool = False
    width: float = 2
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Polygons:
    x: np.ndarray  # (polygons, corners)
    y: np.ndarray
    colours: list[str]  # one, or one each
    opacity: float


@dataclass(frozen=True, eq=False)
class Dots:
    x: np.ndarray
    y: np.ndarray
    colours: list[str]
    size: float
    opacities: np.ndarray
    hollow: bool = False
    ids: np.ndarray | None = None


Shape = Stroke | Polygons | Dots
# Thinning a large scatter is the dearest step, and need not be repeated while it and its frame stay.
_scattered: WeakKeyDictionary[Points, tuple[object, list[Dots]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Key:
    """An entry in the legend."""

    label: str
    colour: str
    symbol: str  # line, dashed, area, dot or ring
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Drawing:
    x: Scale
    y: Scale
    shapes: list[Shape]
    legend: list[Key]

    @property
    def slanted(self) -> bool:
        """Whether the names along x are too long to stand level."""
        labels = self.x.ticks().values()
        return self.x.axis.categories is not None and max(map(len, labels), default=0) * len(labels) > 45


def draw(chart: Chart) -> Drawing:
    axes = [Axis(axis) if isinstance(axis, str) else axis for axis in (chart.x, chart.y)]
    spans: dict[tuple[int, bool], list[Any]] = {
        (side, flush): [] for side in (0, 1) for flush in (False, True)
    }
    for mark in chart.marks:
        for side, flush, values in _extents(mark):
            spans[side, flush].append(values)
    x, y = (fit_scale(axes[side], spans[side, False], spans[side, True], side == 1) for side in (0, 1))
    shapes = [shape for mark in chart.marks for shape in _shapes(mark, x, y)]
    shapes = _joined(shapes) if len(shapes) > MOST_SHAPES else shapes
    return Drawing(x, y, shapes, list(dict.fromkeys(key for mark in chart.marks for key in _keys(mark))))


def _joined(shapes: list[Shape]) -> list[Shape]:
    """Strokes of one style as one, where the first stood, since each costs a widget."""
    alike: dict[object, list[Any]] = {}
    for shape in shapes:
        style = (
            (shape.colour, shape.dashed, shape.width, shape.opacity) if isinstance(shape, Stroke) else shape
        )
        alike.setdefault(style, []).append(shape)

    def join(strokes: list[Stroke]) -> Stroke:
        x, y = np.hstack([np.c_[[stroke.x, stroke.y], [np.nan] * 2] for stroke in strokes])
        return replace(strokes[0], x=x, y=y)

    return [join(some) if len(some) > 1 else some[0] for some in alike.values()]


def ids_of(points: Points) -> np.ndarray:
    return np.arange(np.size(points.x)) if points.ids is None else np.asarray(points.ids)


def _floats(*arrays: Any) -> tuple[np.ndarray, ...]:
    return tuple(np.broadcast_arrays(*(np.atleast_1d(np.asarray(values, float)) for values in arrays)))


def _extents(mark: Mark) -> list[tuple[int, bool, Any]]:
    """What each axis (0 is x) must hold, and whether that may touch the chart's edge."""
    match mark:
        case Line():
            return [(0, True, mark.x), (1, False, mark.y)]
        case Points(aside=False):
            return [(0, False, mark.x), (1, False, mark.y)]
        case Band():
            return [(0, True, mark.x), (1, False, mark.low), (1, False, mark.high)]
        case Bars():
            (at, width), along = _floats(mark.at, mark.width), int(not mark.horizontal)
            sides = np.r_[at - width / 2, at + width / 2]
            on_floor = not np.any(mark.base)
            return [(1 - along, False, sides), (along, False, mark.value), (along, on_floor, mark.base)]
        case Intervals():
            along = int(not mark.horizontal)
            ends = [(along, False, values) for values in (mark.estimate, mark.low, mark.high)]
            return [(1 - along, False, _places(mark)), *ends]
        case Rule():
            return [(0, False, mark.x), (1, False, mark.y)]
        case HeatMap():
            return [(side, True, edges) for side, edges in enumerate(_cell_edges(mark))]
    return []


def _shapes(mark: Mark, x: Scale, y: Scale) -> Iterator[Shape]:
    whole = np.array([0.0, CANVAS])
    match mark:
        case Line():
            style = (mark.colour, mark.dashed, mark.width, mark.opacity)
            yield Stroke(x.to_canvas(mark.x), y.to_canvas(mark.y), *style)
        case Band():
            at, low, high = _floats(x.to_canvas(mark.x), y.to_canvas(mark.low), y.to_canvas(mark.high))
            known = np.flatnonzero(~np.isnan(at + low + high))
            for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
                outline = np.r_[at[run], at[run][::-1]], np.r_[low[run], high[run][::-1]]
                yield Polygons(outline[0][None], outline[1][None], [mark.colour], mark.opacity)
        case Bars():
            at, width, base, value = _floats(mark.at, mark.width, mark.base, mark.value)
            sides, ends = (at - width / 2, at + width / 2), (base, value)
            across, up = (ends, sides) if mark.horizontal else (sides, ends)
            yield _boxes(x.to_canvas(across), y.to_canvas(up), mark.colour, mark.opacity)
        case Points():
            frame = [(scale.start, scale.end, scale.axis.log) for scale in (x, y)]
            if mark not in _scattered or _scattered[mark][0] != frame:
                _scattered[mark] = frame, list(_scatter(mark, x.to_canvas(mark.x), y.to_canvas(mark.y)))
            yield from _scattered[mark][1]
        case Intervals():
            at, estimate, low, high = _floats(_places(mark), mark.estimate, mark.low, mark.high)
            whiskers = [np.column_stack([*ends, at * np.nan]).ravel() for ends in ((low, high), (at, at))]
            order = 1 if mark.horizontal else -1
            (line_x, line_y), (dot_x, dot_y) = whiskers[::order], (estimate, at)[::order]
            yield Stroke(x.to_canvas(line_x), y.to_canvas(line_y), mark.colour)
            centres = Points(dot_x, dot_y, colour=mark.colour, size=8, opacity=1)
            yield from _shapes(centres, x, y)
        case Rule() if mark.x is None:
            yield Stroke(whole, y.to_canvas([mark.y] * 2), mark.colour, mark.dashed, 1.5)
        case Rule():
            yield Stroke(x.to_canvas([mark.x] * 2), whole, mark.colour, mark.dashed, 1.5)
        case Cutoff():
            yield Stroke(x.to_canvas([mark.x] * 2).clip(0, CANVAS), whole, mark.colour)
        case HeatMap():
            values, (x_edges, y_edges) = np.asarray(mark.values, float), _cell_edges(mark)
            rows, columns = np.nonzero(~np.isnan(values))
            lefts, bottoms = x.to_canvas(x_edges), y.to_canvas(y_edges)
            colours = _heat(mark, values[rows, columns])
            yield _boxes(lefts[[columns, columns + 1],], bottoms[[rows, rows + 1],], colours, 1)


def _boxes(x: np.ndarray, y: np.ndarray, colour: str | Sequence[str], opacity: float) -> Polygons:
    """Rectangles from their two ends in x and in y, each of shape (2, rectangles)."""
    known = np.flatnonzero(~np.isnan(x + y).any(axis=0))
    return Polygons(x[[0, 1, 1, 0]].T[known], y[[0, 0, 1, 1]].T[known], _pick(colour, known), opacity)


def _scatter(mark: Points, x: np.ndarray, y: np.ndarray) -> Iterator[Dots]:
    ids = ids_of(mark)
    if mark.aside:
        x, y = (side.clip(0.01 * CANVAS, 0.99 * CANVAS) for side in (x, y))
    finite = np.isfinite(np.asarray(mark.x, float) + np.asarray(mark.y, float))
    x = np.where(finite & (np.maximum(abs(x - CANVAS / 2), abs(y - CANVAS / 2)) < 0.501 * CANVAS), x, np.nan)
    kept, counts = thin(x, y)
    opacities = np.array([mark.opacity])
    if counts.max(initial=1) > 1:  # darker where a dot stands for more points
        opacities = 0.35 + 0.65 * np.log(counts) / np.log(counts.max())
    yield Dots(x[kept], y[kept], _pick(mark.colour, kept), mark.size, opacities, mark.hollow, ids[kept])
    if mark.selected is not None:
        chosen = np.flatnonzero(np.asarray(mark.selected, bool))
        chosen = chosen[thin(x[chosen], y[chosen], MOST_POINTS // 3)[0]]
        yield Dots(x[chosen], y[chosen], [palette.INK], mark.size + 4, np.ones(1), True, ids[chosen])


def _pick(colour: str | Sequence[str], positions: np.ndarray) -> list[str]:
    if isinstance(colour, str):
        return [colour]
    return [str(colour[at]) for at in positions] or [palette.GREY]


def _places(mark: Intervals) -> Any:
    return np.arange(np.size(mark.estimate)) if mark.at is None else mark.at


def _cell_edges(mark: HeatMap) -> Iterator[np.ndarray]:
    for given, count in zip((mark.x, mark.y), np.shape(mark.values)[::-1], strict=True):
        centres = np.arange(count) if given is None else np.asarray(given, float)
        step = centres[1] - centres[0] if count > 1 else 1
        yield np.r_[centres - step / 2, centres[-1:] + step / 2]


def _heat_limits(mark: HeatMap) -> tuple[float, float]:
    values = np.asarray(mark.values, float)
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    reach = max(-low, high) or 1
    return mark.limits or (
        (-reach, reach) if mark.diverging else (low, high if high > low else low + 1 + abs(low))
    )


def _heat(mark: HeatMap, values: np.ndarray) -> list[str]:
    low, high = _heat_limits(mark)
    ramp = palette.DIVERGING if mark.diverging else palette.SEQUENTIAL
    return palette.blend(ramp, (values - low) / (high - low))


def _keys(mark: Mark) -> list[Key]:
    if not mark.label:
        return []
    if isinstance(mark, HeatMap):
        steps = np.linspace(*_heat_limits(mark), 5)
        labels = [f"{float(f'{round(step, 12):.2g}'):z,g}" for step in steps]
        labels[-1] += f" ({mark.label})"
        return [Key(label, colour, "area") for label, colour in zip(labels, _heat(mark, steps), strict=True)]
    colour = mark.colour if isinstance(mark.colour, str) else next(iter(mark.colour), palette.GREY)
    match mark:
        case Band() | Bars():
            return [Key(mark.label, colour, "area", max(mark.opacity, 0.3))]
        case Points() | Intervals():
            return [Key(mark.label, colour, "ring" if getattr(mark, "hollow", False) else "dot")]
    return [Key(mark.label, colour, "dashed" if getattr(mark, "dashed", False) else "line")]
