"""The charts of a regression on linked data."""

import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE, GREY, ORANGE
from jlink.core.linkage.results.cutoffs import Cutoffs
from jlink.core.linked import LinkedRegression
from jlink.widgets.charts import Axis, Chart, Intervals, Mark, Points, Rule
from jlink.widgets.regression.plots import Plots
from jlink.widgets.regression.state import State
from jlink.widgets.sensitivity import against_cutoff

DOUBTFUL = 0.9  # a link less probable than this is marked


def methods_chart(table: pd.DataFrame, chosen: str, term: str) -> Chart:
    """`table` has a row for each method."""
    colours = np.select([table.index == "naive", table.index == chosen], [ORANGE, BLUE], GREY)
    marks: list[Mark] = [Rule(x=table["estimate"][chosen])] if chosen in table.index else []
    for colour in np.unique(colours):
        at = np.flatnonzero(colours == colour)
        marks.append(
            Intervals(*table[["estimate", "low", "high"]].iloc[at].to_numpy().T, at=at, colour=str(colour))
        )
    y = Axis(categories=list(table.index))
    return Chart(marks, x=f"Coefficient of {term}", y=y, title="The methods compared", height=280)


def cutoff_chart(
    result: LinkedRegression, curve: pd.DataFrame, now: Cutoffs, naive: float, term: str
) -> Chart:
    row = list(result.table().loc[term, ["estimate", "low", "high"]])
    corrected = {} if result.method == "naive" else {result.method: row}
    return against_cutoff(curve, now, naive, corrected, Axis(f"Coefficient of {term}"))


class MarkedPlots(Plots):
    """The residual plots of the fit that takes the links as true, with its doubtful links marked."""

    def __init__(self, result: LinkedRegression) -> None:
        kept = result.naive.sample.kept
        super().__init__(State(result.naive, kept, []), ~kept)
        self.probability = result.study.probability()

    def points(self, x: np.ndarray, y: np.ndarray, colour: str = BLUE) -> list[Mark]:
        doubtful, size = self.probability < DOUBTFUL, 8 if len(x) < 300 else 5
        label = f"probability under {DOUBTFUL:g}" if doubtful.any() else ""
        return [
            Points(x[~doubtful], y[~doubtful], colour=colour, size=size),
            Points(
                x[doubtful], y[doubtful], colour=ORANGE, hollow=True, size=size + 1, opacity=1, label=label
            ),
        ]

    def against_probability(self) -> Chart:
        return self.residuals_against(self.probability, Axis("Probability of the link"), "link probability")
