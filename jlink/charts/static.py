"""Charts as PNG or SVG pictures. This avoids pyplot, whose global state is not safe in callbacks."""

import math
import textwrap
import warnings
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from jlink.charts.drawing import Dots, Key, Polygons, Shape, Stroke, draw
from jlink.charts.marks import Chart
from jlink.charts.scales import CANVAS

POINTS_PER_PIXEL = 0.75
STYLE: Any = {
    "text.parse_math": False,  # a dollar in a column name is a dollar
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


def picture(charts: Sequence[Chart], format: str = "png", dpi: int = 96) -> bytes:
    """The charts, two to a row, on white."""
    rows = [charts[first : first + 2] for first in range(0, len(charts), 2)]
    heights = [(max(chart.height for chart in row) + 50) / 96 for row in rows]
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(9 if len(charts) > 1 else 7, sum(heights)), layout="constrained")
        grid = figure.add_gridspec(len(rows), 2, height_ratios=heights)
        for r, row in enumerate(rows):
            for c, chart in enumerate(row):
                panel = figure.add_subfigure(grid[r, c] if len(row) == 2 else grid[r, :])
                _plot(panel.add_subplot(), chart, room=55 if len(row) == 2 else 95)
        output = BytesIO()
        figure.savefig(output, format=format, dpi=dpi, facecolor="white")
    return output.getvalue()


def _plot(axes: Any, chart: Chart, room: int) -> None:
    """`room` is how many characters fit across the chart."""
    drawing = draw(chart)
    for layer, shape in enumerate(drawing.shapes):
        _add(axes, shape, zorder=1 + layer / len(drawing.shapes))
    axes.set(xlim=(0, CANVAS), ylim=(0, CANVAS), xlabel=drawing.x.axis.label, ylabel=drawing.y.axis.label)
    for side, scale in ((axes.xaxis, drawing.x), (axes.yaxis, drawing.y)):
        ticks = scale.ticks()
        slant = {"rotation": 35, "ha": "right"} if side is axes.xaxis and drawing.slanted else {}
        side.set_ticks(list(ticks), list(ticks.values()), **slant)
        if scale.axis.categories is None:
            side.grid(color="#e8e8e8")
    room -= max(map(len, drawing.y.ticks().values()), default=0)
    labels = [textwrap.shorten(key.label, room, placeholder="…") for key in drawing.legend]
    columns = max(room // (max(map(len, labels), default=0) + 5), 1)
    columns = len(labels) if labels and sum(len(label) + 5 for label in labels) <= room else columns
    if labels:
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0, "columnspacing": 1}
        look = {"frameon": False, "fontsize": 8, "handlelength": 1.4, "handletextpad": 0.4}
        axes.legend([_handle(key) for key in drawing.legend], labels, ncols=columns, **look, **place)
    pad = 6 + 12.5 * math.ceil(len(labels) / columns)
    axes.set_title(textwrap.fill(chart.title, room - 5), loc="left", fontsize=10, fontweight="bold", pad=pad)


def _add(axes: Any, shape: Shape, zorder: float) -> None:
    match shape:
        case Stroke():
            line = {"lw": shape.width * POINTS_PER_PIXEL, "ls": "--" if shape.dashed else "-"}
            axes.plot(shape.x, shape.y, color=shape.colour, alpha=shape.opacity, zorder=zorder, **line)
        case Polygons() if shape.x.size:
            corners: Any = np.stack([shape.x, shape.y], axis=-1)
            fill: Any = {
                "facecolors": shape.colours,
                "alpha": shape.opacity,
                "antialiased": shape.opacity < 1,
            }
            axes.add_collection(PolyCollection(corners, linewidths=0, zorder=zorder, **fill))
        case Dots() if shape.x.size:
            tints = np.array(np.broadcast_to(to_rgba_array(shape.colours), (shape.x.size, 4)))
            tints[:, 3] = shape.opacities
            face, edge = ("none", tints) if shape.hollow else (tints, "none")
            area = (shape.size * POINTS_PER_PIXEL) ** 2
            axes.scatter(shape.x, shape.y, area, facecolors=face, edgecolors=edge, zorder=zorder)


def _handle(key: Key) -> Any:
    if key.symbol == "area":
        return Patch(facecolor=key.colour, alpha=key.opacity)
    if key.symbol in ("dot", "ring"):
        face = key.colour if key.symbol == "dot" else "none"
        return Line2D([], [], color=key.colour, marker="o", markerfacecolor=face, linestyle="")
    return Line2D([], [], color=key.colour, linestyle="--" if key.symbol == "dashed" else "-")
