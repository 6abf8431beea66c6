"""Charts as bqplot figures, whose marks are updated in place."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import anywidget
import bqplot
import bqplot.interacts
import ipywidgets
import numpy as np
import traitlets

from jlink.charts.drawing import Dots, Drawing, Polygons, Shape, Stroke, draw, ids_of
from jlink.charts.palette import INK
from jlink.charts.scales import CANVAS
from jlink.core.errors import require_choice
from jlink.widgets.axes import THEME_INK, live_axis
from jlink.widgets.batching import assign
from jlink.widgets.charts import Chart, Cutoff, Points
from jlink.widgets.closing import close_widgets
from jlink.widgets.text import as_html

PIXELS_PER_CHARACTER = 6.5


class Caption(anywidget.AnyWidget):
    _esm = (files("jlink.widgets") / "caption.js").read_text("utf-8")
    html = traitlets.Unicode().tag(sync=True)


class LiveChart(ipywidgets.VBox):
    """A figure that shows whichever `Chart` it was last given to `draw`.

    `on_click(id)` gets a point's id, `on_brush(ids)` those inside a dragged rectangle, and
    `on_drag(name, x)` a cutoff's new place. `guard` wraps the chart's own callback, which saves its picture.
    """

    def __init__(
        self,
        chart: Chart | None = None,
        on_click: Callable[[Any], object] | None = None,
        on_brush: Callable[[np.ndarray], object] | None = None,
        on_drag: Callable[[str, float], object] | None = None,
        guard: Callable[..., Any] = lambda callback: callback,
    ) -> None:
        self.on_click, self.on_brush, self.on_drag = on_click, on_brush, on_drag
        self._scales = {side: bqplot.LinearScale(min=0, max=CANVAS, allow_padding=False) for side in "xy"}
        self._marks: list[tuple[type, Any]] = []
        self._handles: dict[str, bqplot.Scatter] = {}
        self._placing = False
        self.caption = Caption()
        self.caption.on_msg(guard(self._download))
        scales = {"scale_x": self._scales["x"], "scale_y": self._scales["y"]}
        self.figure = bqplot.Figure(padding_y=0, display_toolbar=False, **scales)
        self.figure.layout.width = "auto"
        if on_brush:
            self.figure.interaction = bqplot.interacts.BrushSelector(
                x_scale=self._scales["x"], y_scale=self._scales["y"]
            )
            self.figure.interaction.observe(self._brushed, "brushing")
        super().__init__([self.caption, self.figure], _dom_classes=["jl-chart"])
        self.draw(chart or Chart())

    def draw(self, chart: Chart) -> None:
        self.chart, self.drawing = chart, draw(chart)
        before = [*self.figure.marks, *self.figure.axes]
        self._marks = [self._mark(place, shape) for place, shape in enumerate(self.drawing.shapes)]
        self._handles = {mark.name: self._handle(mark) for mark in chart.marks if isinstance(mark, Cutoff)}
        marks = [*(mark for _, mark in self._marks), *self._handles.values()]
        axes = list(map(live_axis, (self.drawing.x, self.drawing.y), self.figure.axes or (None, None)))
        margins = self._make_room(axes)
        assign(self.figure, marks=marks, axes=axes, fig_margin=margins)
        if self.drawing.y.axis.categories is not None:
            self.layout.min_width = f"min(100%, {margins['left'] + 250}px)"  # room beside long names
        self.figure.layout.height = f"{chart.height}px"
        self.caption.html = _caption(chart.title, self.drawing)
        close_widgets([part for part in before if part not in marks + axes], keep=self._scales.values())

    def save(self, path: str | Path) -> None:
        """Write the chart as it stands to a .png or .svg file."""
        save([self.chart], path)

    def _mark(self, place: int, shape: Shape) -> tuple[type, Any]:
        traits = _traits(shape)
        if place < len(self._marks) and self._marks[place][0] is type(shape):
            assign(self._marks[place][1], **traits)
            return self._marks[place]
        if not isinstance(shape, Dots):
            return type(shape), bqplot.Lines(scales=self._scales, **traits)
        mark = bqplot.Scatter(scales=self._scales, **traits)
        if self.on_click:
            mark.on_element_click(partial(self._clicked, place))
        return Dots, mark

    def _handle(self, cutoff: Cutoff) -> bqplot.Scatter:
        place = self.drawing.x.to_canvas([cutoff.x]).clip(0, CANVAS)
        handle = self._handles.get(cutoff.name)
        if handle is None:
            look = {"marker": "diamond", "default_size": 220, "apply_clip": False}
            look["stroke"] = "var(--jl-handle)"  # the style sheet and the tests know handles by this
            moves = {"enable_move": True, "restrict_x": True, "update_on_move": True}
            handle = bqplot.Scatter(x=place, y=[cutoff.height * CANVAS], scales=self._scales, **look, **moves)
            # Trait changes coalesce while the kernel is busy; on_drag's messages would queue.
            handle.observe(partial(self._dragged, cutoff.name), "x")
        self._placing = True
        try:
            # Echoing the dragged place back would pull the handle from under the mouse.
            assign(
                handle, colors=_themed([cutoff.colour]), x=handle.x if abs(handle.x - place) < 1 else place
            )
        finally:
            self._placing = False
        return handle

    def _make_room(self, axes: list[bqplot.Axis]) -> dict[str, int]:
        """Place the axes' labels, and return the margins that they need."""
        x, y = self.drawing.x, self.drawing.y
        wide, tall = (
            max(map(len, scale.ticks().values()), default=0) * PIXELS_PER_CHARACTER for scale in (y, x)
        )
        slanted = self.drawing.slanted
        left, below = max(int(wide), 14) + 12, (int(tall * 0.6) + 30 if slanted else 30)
        for axis, offset in zip(axes, (below, left), strict=True):
            assign(axis, label_offset=f"{offset}px")
        anchor = {"text-anchor": "end" if slanted else "middle"}
        assign(axes[0], tick_rotate=-35 if slanted else 0, tick_style=anchor)
        return {"top": 10, "right": 24, "bottom": below + 10, "left": left + (18 if y.axis.label else 0)}

    def _clicked(self, place: int, _mark: object, event: dict[str, Any]) -> None:
        shape = self.drawing.shapes[place]
        with suppress(IndexError):  # the point was redrawn away while the click travelled
            if self.on_click and isinstance(shape, Dots) and shape.ids is not None:
                index = event["data"]["index"]
                self.on_click(shape.ids[index : index + 1].tolist()[0])

    def _brushed(self, change: Any) -> None:
        brush = change.owner
        if brush.brushing or brush.selected_x is None or brush.selected_y is None or not self.on_brush:
            return
        (left, right), (bottom, top) = sorted(brush.selected_x), sorted(brush.selected_y)
        found = []
        for mark in self.chart.marks:
            if isinstance(mark, Points):
                x, y = self.drawing.x.to_canvas(mark.x), self.drawing.y.to_canvas(mark.y)
                found.append(ids_of(mark)[(left <= x) & (x <= right) & (bottom <= y) & (y <= top)])
        brush.selected = None
        if found:
            self.on_brush(np.unique(np.concatenate(found)))

    def _dragged(self, name: str, change: Any) -> None:
        if self.on_drag and not self._placing:
            self.on_drag(name, self.drawing.x.to_data(np.clip(change.new[0], 0, CANVAS)))

    def _download(self, _caption: object, request: dict[str, str], _buffers: object) -> None:
        from jlink.charts.static import picture

        name = "-".join(re.findall(r"\w+", self.chart.title.lower()))[:60] or "chart"
        data = picture([self.chart], request["format"], dpi=200)
        self.caption.send({"filename": f"{name}.{request['format']}"}, [data])


def save(charts: Sequence[Chart], path: str | Path) -> None:
    from jlink.charts.static import picture

    target = Path(path).expanduser()
    require_choice("picture format", format := target.suffix[1:].lower(), ("png", "svg"))
    target.write_bytes(picture(charts, format, dpi=200))


def _traits(shape: Shape) -> dict[str, Any]:
    place = {"x": shape.x.astype(np.float32), "y": shape.y.astype(np.float32)}
    match shape:
        case Stroke():
            end = np.flatnonzero(~np.isnan(shape.x + shape.y)).max(initial=-1) + 1
            place = {side: values[:end] for side, values in place.items()}  # bqplot trips on a last NaN
            line = {"line_style": "dashed" if shape.dashed else "solid", "stroke_width": shape.width}
            return place | line | {"colors": _themed([shape.colour]), "opacities": [shape.opacity]}
        case Polygons():
            count = len(shape.x)
            colours = _themed(shape.colours) * (count if len(shape.colours) == 1 else 1)
            fill = {"fill": "inside", "fill_colors": colours, "fill_opacities": [shape.opacity] * count}
            return (
                (place if shape.x.size else {"x": np.empty(0), "y": np.empty(0)}) | fill | {"stroke_width": 0}
            )
    look = {"default_size": round(shape.size**2 * 0.8), "fill": not shape.hollow}
    if INK in shape.colours:
        return place | look | {"colors": _themed(shape.colours), "opacities": shape.opacities}
    # A browser makes a layer of each dot that has an opacity, but paints translucent colours directly.
    tints = np.broadcast(shape.colours, np.round(255 * shape.opacities).astype(int))
    return place | look | {"colors": [f"{hue}{alpha:02x}" for hue, alpha in tints], "opacities": np.ones(1)}


def _themed(colours: list[str]) -> list[str]:
    return [THEME_INK if colour == INK else colour for colour in colours]


def _caption(title: str, drawing: Drawing) -> str:
    keys = (
        f'<span><i class="jl-{key.symbol}" style="color:{as_html(_themed([key.colour])[0])};'
        f'opacity:{key.opacity}"></i>{as_html(key.label)}</span>'
        for key in drawing.legend
    )
    return (f"<b>{as_html(title)}</b>" if title else "") + "".join(keys)
