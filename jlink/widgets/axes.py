"""A chart's axes in bqplot.

Each has a scale of its own, in the data's units, and the browser spells a tick from the value at which it
stands. Labels sent beside the ticks would be applied in no fixed order, and could name other values.
"""

from collections import Counter

import bqplot
import numpy as np

from jlink.charts.scales import CANVAS, Scale, in_full, is_years
from jlink.widgets.batching import assign

THEME_INK = "var(--jl-ink)"
INVISIBLE = str.maketrans("01", "\u200b\u200c")


def live_axis(scale: Scale, axis: bqplot.Axis | None = None) -> bqplot.Axis:
    """`axis` brought up to date, or a new one if it is of another kind."""
    named = scale.axis.categories is not None
    kind = bqplot.OrdinalScale if named else bqplot.LogScale if scale.axis.log else bqplot.LinearScale
    extent, ticks = ({"domain": _names(scale)}, {}) if named else _numbers(scale)
    if axis is None or type(axis.scale) is not kind:
        axis = bqplot.Axis(
            scale=kind(allow_padding=False, **extent),
            side="left" if scale.vertical else "bottom",
            label_color=THEME_INK,
            grid_lines="none" if named else "solid",
        )
    assign(axis.scale, **extent)
    assign(axis, label=scale.axis.label, **ticks)
    return axis


def _numbers(scale: Scale) -> tuple[dict[str, object], dict[str, object]]:
    low, high = scale.to_data(0), scale.to_data(CANVAS)
    values = np.array(list(scale.labels()), float)
    # None of these formats rounds, so a tick is true even while the browser holds the one before.
    plain = ".12~g" if is_years(low, high) else ",.12~g"
    spelling = (
        plain if in_full(max(abs(low), abs(high))) and (in_full(low) or not scale.axis.log) else ".11~e"
    )
    return {"min": low, "max": high}, {"tick_values": values, "tick_format": spelling}


def _names(scale: Scale) -> list[str]:
    """From the left or the bottom. bqplot would merge equal ones, and those left blank for want of room."""
    labels, seen, names = scale.labels(), Counter[str](), []
    for place in range(len(scale.axis.categories or ())):
        name = labels.get(place, "")
        seen[name] += 1
        names.append(name if name and seen[name] == 1 else name + f"{seen[name]:b}".translate(INVISIBLE))
    return names[::-1] if scale.vertical else names
