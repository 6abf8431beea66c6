"""How an estimate that takes the links as true moves with the upper cutoff."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from jlink.core.linkage.results.cutoffs import Cutoffs
from jlink.widgets.charts import Axis, Band, Chart, Cutoff, Line, Mark, Points
from jlink.widgets.palette import BLUE, ORANGE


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
    marks.append(Cutoff("upper", place))
    if naive < np.inf:
        marks.append(Points([place], [naive], colour=ORANGE, size=10, opacity=1))
    x = Axis(f"Upper cutoff ({now.scale})", limits=ends)
    return Chart(marks, x=x, y=y, title="Estimate against cutoff", height=280)
