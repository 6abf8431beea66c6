"""Two lists: the likelihood and posterior of N, with sliders for the counts and the link error rates."""

from dataclasses import replace

import ipywidgets

from jlink.core.population import TwoLists
from jlink.core.population.link_errors import LinkErrors
from jlink.core.population.posterior import PRIORS
from jlink.core.population.two_lists import METHODS, link_errors
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.charts import Axis, Chart, Line
from jlink.widgets.controls import CountSliders, level_slider
from jlink.widgets.palette import ORANGE
from jlink.widgets.population.charts import answer_marks, intervals_chart, size_axis, sizes_html


class TwoListsView(View):
    """`result` follows the controls; the result that was shown is left as it was."""

    result: TwoLists

    def __init__(self, result: TwoLists) -> None:
        super().__init__(result)
        errors = result.errors or LinkErrors()
        self._source = errors.false_links_from
        self.counts = CountSliders({"n1": result.n1, "n2": result.n2, "m": result.m})
        self.level = level_slider(result.level)
        self.method = ipywidgets.Dropdown(options=METHODS, value=result.method, description="Method")
        self.prior = ipywidgets.Dropdown(options=list(PRIORS), value=result.prior, description="Prior")
        self.missed = _rate_slider("Missed links", errors.missed_link_rate, 0.3)
        self.false = _rate_slider("False links", errors.false_link_rate, 0.1)
        self.plot, self.methods = self.chart(), self.chart()
        self.cells, self.table, self.notes = ipywidgets.HTML(), ipywidgets.HTML(), ipywidgets.HTML()
        choices, rates = [self.level, self.method, self.prior], [self.missed, self.false]
        self.watch([*self.counts.sliders, *choices, *rates], self._move)
        self.body(
            row(*self.counts.sliders, *rates, self.level),
            row(self.method, self.prior),
            row(self.plot, self.methods),
            row(column(self.cells), column(self.table)),
            self.notes,
        )
        self.refresh()

    def _move(self) -> None:
        with self.quietly():
            n1, n2, m = map(int, self.counts.read().values())
        errors = link_errors(self.missed.value, self.false.value, self._source)
        choices = {"method": self.method.value, "prior": self.prior.value, "level": self.level.value}
        self.result = replace(self.result, n1=n1, n2=n2, m=m, errors=errors, **choices)
        self.refresh()

    def refresh(self) -> None:
        result = self.result
        self.reading = result.reading
        self.method.disabled = result.errors is not None
        if self.table.value:  # working out every method cannot keep up with a drag
            self.later(self._compare)
        else:
            self._compare()
        self.plot.draw(curves_chart(result))
        cells = result.cells.map(text.number).astype(object)
        cells.iloc[1, 1] = text.Markup(f"<mark>{cells.iloc[1, 1]} (estimated)</mark>")
        self.cells.value, self.notes.value = text.table(cells), text.notes(result.notes)

    def _compare(self) -> None:
        table = self.result.table()
        self.methods.draw(intervals_chart(table, "Methods compared"))
        self.table.value = sizes_html(table)


def _rate_slider(name: str, rate: float, usual: float) -> ipywidgets.FloatSlider:
    return ipywidgets.FloatSlider(
        rate, max=max(usual, rate), step=0.001, readout_format=".1%", description=name
    )


def curves_chart(result: TwoLists) -> Chart:
    curve = result.curve()
    sizes = curve.index.to_numpy()
    marks = answer_marks(result, sizes[-1])
    marks.append(
        Line(
            sizes, curve.relative, label="likelihood, links taken as true" if result.errors else "likelihood"
        )
    )
    if "posterior" in curve and curve.posterior.max() > 0:
        label = f"{'corrected ' if result.errors else ''}posterior, {result.prior} prior"
        marks.append(
            Line(sizes, curve.posterior / curve.posterior.max(), colour=ORANGE, dashed=True, label=label)
        )
    y = Axis("Relative to the peak", limits=(0, 1.05))
    return Chart(marks, x=size_axis(sizes), y=y, title="Support for N", height=280)
