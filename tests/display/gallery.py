"""One chart of every kind, in a view that answers clicks, brushes and drags."""

import ipywidgets
import numpy as np
import pandas as pd

from jlink.charts import palette
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import (
    Axis,
    Band,
    Bars,
    Chart,
    Cutoff,
    HeatMap,
    Intervals,
    Line,
    Points,
    Rule,
    contours,
    histogram,
)

HOSTILE = "<script>window.hacked=1</script><img src=x onerror='window.hacked=1'> $_$"


def charts():
    rng, x = np.random.default_rng(0), np.linspace(-3, 3, 40)
    bowl, names = -(x**2) - x[:, None] ** 2 - x * x[:, None], ["naive", "Lahiri-Larsen", HOSTILE]
    curve = [
        Band(x, x**2 - 1, x**2 + 1, label="95% band"),
        Line(x, x**2, label=HOSTILE),
        Rule(y=4, label="limit"),
    ]
    shade = Band([-1, 1], -np.inf, np.inf, colour=palette.ORANGE)
    waterfall = Bars([0, 1, 2], [4, 9, 6], base=[0, 4, 9], horizontal=True, colour=palette.SERIES[:3])
    intervals = Intervals([1.9, 2, 2.1], [1.85, 1.9, 1.8], [1.95, 2.1, np.inf], label="slope")
    fields = Axis(categories=["given name", "family name", "date of birth", "street address"])
    return [
        Chart([shade, *curve], x=HOSTILE[:20], y="Income", title="Curve"),
        Chart(
            [waterfall, Rule(x=0)], x="Weight", y=Axis(categories=["name", "date", "town"]), title="Waterfall"
        ),
        Chart([intervals, Rule(x=2)], x="Slope", y=Axis(categories=names), title="Intervals"),
        Chart([Points(*rng.standard_t(5, (2, 100_000)) * 1e5, size=5)], x="x", y="y", title="Many points"),
        Chart(
            [HeatMap(rng.normal(size=(4, 4)), diverging=True, label="z")], x=fields, y=fields, title="Heat"
        ),
        Chart(
            [HeatMap(bowl, x=x, y=x), contours(x, x, bowl, [-1, -3], colour=palette.ORANGE)], title="Surface"
        ),
    ]


class Gallery(View):
    def __init__(self):
        super().__init__("Every kind of chart")
        self.reading, self.chosen = "Nothing yet.", []
        self.cutoff = ipywidgets.FloatSlider(5, min=0, max=20, description="Upper cutoff")
        self.weights = self.chart(on_drag=lambda name, x: setattr(self.cutoff, "value", x))
        self.scatter = self.chart(on_click=lambda id: self.choose([id]), on_brush=self.choose)
        self.watch(self.cutoff, self.move)
        numbers = pd.DataFrame({HOSTILE[:8]: ["<i>", None], "estimate": [1234.5678, 1e-7], "n": [12000, 3]})
        pages = {
            "Charts": lambda: row(*map(self.chart, charts())),
            "Later": lambda: row(self.chart(charts()[0]), ipywidgets.HTML(text.table(numbers))),
        }
        figures = ipywidgets.HTML(text.figures({"links": 1204, "to review": 31}) + text.code("%link a b"))
        self.body(row(self.cutoff, figures), row(self.weights, self.scatter), self.tabs(pages))
        self.choose([])
        self.move()

    def move(self):
        if self.cutoff.value > 19:
            raise ZeroDivisionError("too far")
        bars = histogram(np.arange(0, 21, 2), [90000, 4000, 300, 20, 1, 0, 3, 50, 700, 60], label="pairs")
        marks = [bars, Cutoff("upper", self.cutoff.value, label="cutoff")]
        self.weights.draw(Chart(marks, x="Weight", y=Axis("Pairs", log=True), title="Weights"))
        self.reading = f"Cutoff at {self.cutoff.value:.0f}."

    def choose(self, ids):
        names = np.array(list("abcde"))
        stretch = 100 if len(ids) else 1
        dots = Points(
            range(5),
            np.arange(5) * stretch,
            ids=names,
            selected=np.isin(names, ids),
            colour=palette.SERIES[:5],
        )
        self.scatter.draw(Chart([dots], x=Axis("Order", integer=True), y="Residual", title="Scatter"))
        self.reading = f"Chose {''.join(ids)}."
