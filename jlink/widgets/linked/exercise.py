"""The tutorial's exercise: what a few false links do to a line."""

import ipywidgets
import numpy as np
import pandas as pd

from jlink.api import regress
from jlink.charts.palette import BLUE, GREY, ORANGE
from jlink.widgets.base import View, row
from jlink.widgets.charts import Axis, Chart, Line, Mark, Points
from jlink.widgets.typed import ListSlider


class FalseLinks(View):
    """Made-up people on the line y = 2x, some couples of whom have their values of y exchanged."""

    def __init__(self, rows: int = 30, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        x = np.arange(1.0, rows + 1)
        table = pd.DataFrame({"x": x, "y": 2 * x + self.rng.normal(0, rows / 6, rows)})
        super().__init__(regress("y ~ x", table))
        self.table, self.plot = table, self.chart()
        self.wrong = ListSlider(4, "False links", range(0, rows + 1, 2), strict=True, whole=True)
        self.again = ipywidgets.Button(description="Pick others")
        self.watch(self.wrong, self.refresh)
        self.watch(self.again, self._pick)
        self.body(row(self.wrong, self.again), self.plot)
        self._pick()

    def _pick(self) -> None:
        self.order = self.rng.permutation(len(self.table))
        self.refresh()

    def refresh(self) -> None:
        x, y = self.table.to_numpy().T
        wrong, linked = self.order[: self.wrong.value], y.copy()
        linked[wrong] = y[wrong.reshape(-1, 2)[:, ::-1].ravel()]
        fit, right = regress("y ~ x", self.table.assign(y=linked)), linked == y
        moves = np.column_stack([y, linked, np.full(len(y), np.nan)])[wrong].ravel()
        marks: list[Mark] = [
            Line(np.repeat(x[wrong], 3), moves, colour=GREY, dashed=True, width=1),
            Points(x[right], y[right]),
            Points(x[wrong], linked[wrong], colour=ORANGE, size=9),
            Line(x, self.result.fittedvalues, colour=BLUE, label="with the true links"),
            Line(x, fit.fittedvalues, colour=ORANGE, label="with the false ones"),
        ]
        across = Axis("x, from one list", limits=(0, len(x) + 1))
        self.plot.draw(Chart(marks, x=across, y="y, from the other", height=320))
        self.reading = (
            f"With {len(wrong)} of {len(y)} links false the slope is {fit.params['x']:.2f}, "
            f"against {self.result.params['x']:.2f} with none."
        )

    def __repr__(self) -> str:
        return self.reading
