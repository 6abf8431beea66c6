"""Each method's sampling distribution, beside that of the true links."""

import ipywidgets
import numpy as np
import pandas as pd

from jlink.charts.palette import BLUE, GREY, INK, ORANGE, RED
from jlink.core.simulation import Simulation
from jlink.core.simulation.running import BENCHMARK
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import Axis, Bars, Chart, Intervals, Mark, Rule

MOST_RUNS = 100


class SimulationView(View):
    def __init__(self, result: Simulation) -> None:
        super().__init__(result)
        self.pickers: dict[str, ipywidgets.Dropdown] = {}
        table, rows = result.table(), []
        for quantity, runs in result.estimates.groupby("quantity", sort=False):
            if np.isfinite(runs["estimate"]).any():
                rows += self._section(str(quantity), runs)
        percent = table["coverage"].map("{:.0%}".format)
        headers = {"bias_se": "± se", "width": "relative width"}
        shown = text.table(table.assign(coverage=percent).rename(columns=headers))
        self.body(*rows, ipywidgets.HTML(shown + text.notes(result.notes)))

    def _section(self, quantity: str, runs: pd.DataFrame) -> list[ipywidgets.Widget]:
        methods = list(runs["method"].unique())
        label = f"Slope of {self.result.term}" if quantity == "slope" else "Population size N"
        picker = ipywidgets.Dropdown(options=methods, index=min(1, len(methods) - 1), description=label)
        picker.style.description_width = "initial"
        histograms, intervals = self.chart(distributions(runs, label)), self.chart()

        def refresh() -> None:
            intervals.draw(run_by_run(runs[runs["method"] == picker.value], label))

        self.pickers[quantity] = picker
        self.watch(picker, refresh)
        refresh()
        return [picker, row(histograms, intervals)]


def distributions(runs: pd.DataFrame, label: str) -> Chart:
    """A histogram on each method's line."""
    runs = runs[np.isfinite(runs["estimate"])]
    methods, truth = list(runs["method"].unique()), runs["truth"].mean()
    edges = np.histogram_bin_edges(np.append(runs["estimate"], truth), 36)
    counts = np.array([np.histogram(runs["estimate"][runs["method"] == name], edges)[0] for name in methods])
    marks: list[Mark] = []
    for place, (name, heights) in enumerate(zip(methods, 0.8 * counts / counts.max(), strict=True)):
        colour, base = {BENCHMARK: GREY, "naive": ORANGE}.get(name, BLUE), place + 0.4
        middles = (edges[1:] + edges[:-1])[heights > 0] / 2
        marks.append(
            Bars(middles, base - heights[heights > 0], base=base, width=edges[1] - edges[0], colour=colour)
        )
    marks.append(Rule(x=truth, colour=INK, label="truth"))
    return Chart(marks, x=label, y=Axis(categories=methods), title="Estimates over the runs", height=300)


def run_by_run(runs: pd.DataFrame, label: str) -> Chart:
    runs = runs[np.isfinite(runs["estimate"])].head(MOST_RUNS)
    covers, place = runs["truth"].between(runs["low"], runs["high"]).to_numpy(), np.arange(len(runs)) + 1
    marks: list[Mark] = [Rule(y=runs["truth"].mean(), colour=INK)] if len(runs) else []
    for chosen, colour, name in ((covers, BLUE, "covers the truth"), (~covers, RED, "misses it")):
        if chosen.any():
            ends = runs.loc[chosen, ["estimate", "low", "high"]].to_numpy().T
            marks.append(Intervals(*ends, at=place[chosen], horizontal=False, colour=colour, label=name))
    return Chart(marks, x=Axis("Run", integer=True), y=label, title="Intervals, run by run", height=300)


def view(result: Simulation) -> SimulationView:
    return SimulationView(result)
