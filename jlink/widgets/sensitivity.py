"""How an estimate that takes the links as true moves with the upper cutoff."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE, GREY, ORANGE
from jlink.core.linkage import Linkage
from jlink.core.linkage.results.cutoffs import Cutoffs
from jlink.widgets.charts import Axis, Band, Chart, Cutoff, Line, Mark, Points


def move_cutoff(linkage: Linkage, name: str, place: float) -> None:
    """What a drag on the chart below does."""
    cutoff = round(float(np.clip(place, 0, 1)) if linkage.cutoffs.scale == "probability" else place, 3)
    linkage.set_cutoffs(cutoff if name == "lower" else None, cutoff if name == "upper" else None)


def against_cutoff(
    curve: pd.DataFrame, now: Cutoffs, naive: float, corrected: Mapping[str, Sequence[float]], y: Axis
) -> Chart:
    """`curve` has an estimate, low and high by cutoff; `corrected` has the same three, by label."""
    at, curve = curve.index.to_numpy(float), curve.replace(np.inf, np.nan)
    reach = at if len(at) else np.array([now.upper])
    ends = (0, 1) if now.scale == "probability" else (reach.min(), reach.max())
    place = float(np.clip(now.upper, *ends))
    marks: list[Mark] = [
        Band(at, curve["low"], curve["high"], colour=ORANGE),
        Line(at, curve["estimate"], colour=ORANGE, label="naive"),
    ]
    for label, (estimate, low, high) in corrected.items():
        marks.append(Band(ends, low, high, colour=BLUE))
        if estimate < np.inf:
            marks.append(Line(ends, [estimate] * 2, colour=BLUE, label=label))
    # The upper cutoff pushes the lower one before it, so both are shown.
    marks.append(Cutoff("upper", place, label=f"upper cutoff {now.upper:g}"))
    marks.append(Cutoff("lower", now.lower, colour=GREY, label=f"lower cutoff {now.lower:g}", height=0.8))
    if naive < np.inf:
        marks.append(Points([place], [naive], colour=ORANGE, size=10, opacity=1))
    x = Axis(f"Upper cutoff ({now.scale})", limits=ends)
    return Chart(marks, x=x, y=y, title="Estimate against cutoff", height=280)
