"""The chains of a Bayesian linkage."""

import ipywidgets
import numpy as np

from jlink.charts.palette import series
from jlink.core.errors import JlinkError
from jlink.core.linkage import Linkage
from jlink.core.linkage.posterior import Posterior, SampledFit
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import Axis, Chart, Line, histogram

MOST_POINTS = 500  # of each chain
NOTE = (
    "Chains that have settled overlap and show no drift. The traces and the table take the model as exact; "
    "the interval at the top also allows for its being somewhat wrong. Later reviews do not change them."
)


def panel(linkage: Linkage) -> "PosteriorView":
    if not isinstance(linkage.base_fit, SampledFit):
        raise JlinkError("this linkage has no chains; link with method='bayes' or 'hierarchical'")
    return PosteriorView(linkage.base_fit.posterior)


class PosteriorView(View):
    result: Posterior

    def __init__(self, posterior: Posterior) -> None:
        super().__init__(posterior)
        self.quantity = ipywidgets.Dropdown(options=posterior.quantities, description="Quantity")
        self.traces, self.distribution = self.chart(), self.chart()
        table = posterior.table().rename(columns={"r_hat": "R-hat", "effective_size": "effective size"})
        self.watch(self.quantity, self.refresh)
        summary = ipywidgets.HTML(
            text.table(table.round({"R-hat": 2, "effective size": 0})) + text.note(NOTE)
        )
        self.body(self.quantity, row(self.traces, self.distribution), summary)
        self.refresh()

    def refresh(self) -> None:
        name, trace = self.quantity.value, self.result.trace(self.quantity.value)
        sweeps = np.arange(0, self.result.sweeps, -(-self.result.sweeps // MOST_POINTS))
        lines = [
            Line(sweeps + 1, values[sweeps], colour=series(chain), width=1, opacity=0.7)
            for chain, values in enumerate(trace)
        ]
        whole = bool((trace % 1 == 0).all())
        axis = Axis(name[0].upper() + name[1:], integer=whole)
        self.traces.draw(Chart(lines, x=Axis("Sweep", integer=True), y=axis, title="Trace of each chain"))
        width = np.ptp(trace) // 40 + 1
        bins = np.arange(trace.min() - 0.5, trace.max() + width, width) if whole else 40
        counts, edges = np.histogram(trace, bins)
        self.distribution.draw(Chart([histogram(edges, counts)], x=axis, y="Sweeps", title="Posterior"))
