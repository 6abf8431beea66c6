"""The histogram of weights with its cutoffs; and, for a rule, the scores with their threshold."""

from functools import partial
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE, GREY, ORANGE
from jlink.core.linkage.results.histogram import as_probability, as_weight, score_table, weight_histogram
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Axis, Band, Bars, Chart, Cutoff, Mark, histogram
from jlink.widgets.linkage.following import Following, Page
from jlink.widgets.typed import ListSlider, Slider

PAIRS = Axis("Pairs", log=True, limits=(0.5, None))
SCORE_ROWS = 12


class CutoffsPage(Page):
    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.plot = view.chart(on_drag=self._drag)
        self.scale = ipywidgets.Dropdown(options=["probability", "weight"], description="Cutoffs in")
        self.scale.layout.width = "180px"
        self.sliders = {name: Slider(0, f"{name.title()} cutoff", 0, 1, 0.001) for name in ("lower", "upper")}
        self._ranking: object = None
        self._dropped = ("upper", np.nan, np.nan)
        _ = self.linkage.ranking().linkable  # now, so that the first drag below a half does not wait for it
        view.watch(self.scale, self._rescale)
        for name, slider in self.sliders.items():
            view.watch(slider, partial(self._slide, name))
        self.widget = column(self.plot, row(*self.sliders.values(), self.scale))

    @property
    def options(self) -> dict[str, Any]:
        """Those that reproduce the cutoffs."""
        now = self.linkage.cutoffs
        return {
            "lower": now.lower,
            "upper": now.upper,
            "scale": None if now.scale == "probability" else now.scale,
        }

    def _set(self, name: str, value: float) -> None:
        self.linkage.set_cutoffs(value if name == "lower" else None, value if name == "upper" else None)

    def _slide(self, name: str) -> None:
        self._set(name, self.sliders[name].value)

    def _drag(self, name: str, weight: float) -> None:
        by_weight = self.linkage.cutoffs.scale == "weight"
        cutoff = round(weight, 2) if by_weight else as_probability(weight, self.linkage.even_weight)
        self._dropped = (name, cutoff, weight)
        self._set(name, cutoff)

    def _rescale(self) -> None:
        even, weights = self.linkage.even_weight, self._places()
        by_weight = self.scale.value == "weight"
        lower, upper = (round(at, 2) if by_weight else as_probability(at, even) for at in weights)
        self.linkage.set_cutoffs(lower, upper, scale=self.scale.value)

    def _places(self) -> list[float]:
        now = self.linkage.cutoffs
        cutoffs = np.array([now.lower, now.upper], float)
        return (cutoffs if now.scale == "weight" else as_weight(cutoffs, self.linkage.even_weight)).tolist()

    def refresh(self) -> None:
        ranking, now = self.linkage.ranking(), self.linkage.cutoffs
        if ranking is not self._ranking:
            self._ranking, self._histogram = ranking, weight_histogram(ranking, self.linkage.even_weight)
        edges, matches, others = self._histogram
        by_weight = now.scale == "weight"
        with self.view.quietly():
            self.scale.value = now.scale
            for name, slider in self.sliders.items():
                slider.least, slider.most = (-np.inf, np.inf) if by_weight else (0, 1)
                slider.span(*((edges[0], edges[-1], 0.1) if by_weight else (0, 1, 0.001)))
                slider.value = getattr(now, name)
        places = dict(zip(self.sliders, np.clip(self._places(), edges[0], edges[-1]), strict=True))
        name, cutoff, weight = self._dropped
        if cutoff == getattr(now, name) and abs(weight - places[name]) < 0.02:
            places[name] = weight  # rounding must not pull the handle from under the mouse
        lower, upper = places.values()
        marks: list[Mark] = [
            histogram(edges, others, colour=ORANGE, label="non-matches", opacity=0.7),
            histogram(edges, matches, colour=BLUE, label="matches", opacity=0.7),
            Band([lower, upper], -np.inf, np.inf, colour=GREY, label="to review"),
            Cutoff("lower", lower),
            Cutoff("upper", upper),
        ]
        label = "Match weight (bits)" if by_weight else "Match weight, allowing for competing pairs (bits)"
        y = Axis("Pairs (expected)", log=True, limits=(0.5, 3 * max(matches.max(), others.max(), 3)))
        self.plot.draw(Chart(marks, x=Axis(label, limits=(edges[0], edges[-1])), y=y, title="Match weights"))


class ThresholdPage(Page):
    """A rule has one threshold: the least score that makes a link."""

    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.plot, self.table = view.chart(on_drag=lambda _, score: self._drag(score)), ipywidgets.HTML()
        self.slider = ListSlider(0, "Score needed", [0], strict=True)
        self._ranking: object = None
        view.watch(self.slider, lambda: self._set(self.slider.value))
        self.widget = row(column(self.plot, self.slider), column(self.table))

    @property
    def options(self) -> dict[str, Any]:
        now = self.linkage.cutoffs
        if now.lower == now.upper and (self._scores > now.upper).any():
            return {"agree": f"{self._needed:.12g}", "lower": None, "upper": None}
        return {"lower": now.lower, "upper": now.upper}

    @property
    def _needed(self) -> float:
        return float(self._scores[self._scores > self.linkage.cutoffs.upper].min(initial=self._scores[-1]))

    def _set(self, score: float) -> None:
        below = score - self._gap / 2
        self.linkage.set_cutoffs(below, below, scale="weight")

    def _drag(self, place: float) -> None:
        self._set(self._scores[np.abs(self._scores - self._gap / 2 - place).argmin()])

    def refresh(self) -> None:
        ranking, now = self.linkage.ranking("weight"), self.linkage.cutoffs
        if ranking is not self._ranking:
            table = score_table(ranking)
            self._ranking, self._table = (
                ranking,
                table[table.index >= getattr(ranking.fit, "complete_from", 0)],
            )
            scores = self._table.index.to_numpy()[::-1]
            self._gap = float(np.diff(scores).min()) if len(scores) > 1 else 1.0
            self._scores = scores[scores > 0] if (scores > 0).any() else np.ceil([max(now.upper, 1.0)])
        table, needed = self._table, self._needed
        with self.view.quietly():
            self.slider.value = needed
            self.slider.offer(self._scores.tolist())
        ends = (table.index.to_numpy().min(initial=needed) - self._gap, self._scores[-1] + self._gap)
        matches, width = table["expected matches"], 0.8 * self._gap
        marks: list[Mark] = [
            Bars(
                table.index,
                table.pairs - matches,
                width=width,
                colour=ORANGE,
                label="non-matches",
                opacity=0.7,
            ),
            Bars(table.index, matches, width=width, colour=BLUE, label="matches", opacity=0.7),
            Cutoff("upper", now.upper),
        ]
        x = Axis("Score (points)", limits=ends, integer=self._gap >= 1)
        self.plot.draw(Chart(marks, x=x, y=PAIRS, title="Scores"))
        first = max(min(int((table.index > needed).sum()) - SCORE_ROWS // 2, len(table) - SCORE_ROWS), 0)
        shown = table.iloc[first : first + SCORE_ROWS].drop(columns="expected matches").round(1)
        labels = [text.Markup(f"<mark>{at:g}</mark>") if at == needed else f"{at:g}" for at in shown.index]
        shown.index = pd.Index(labels, dtype=object, name="score")
        self.table.value = text.table(shown) + text.note("Links and errors are those if that score sufficed.")
