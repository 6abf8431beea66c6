"""Two lists: the likelihood and posterior of N, with sliders for the counts and the link error rates."""

from dataclasses import replace

import ipywidgets

from jlink.charts.palette import ORANGE
from jlink.core.population import TwoLists
from jlink.core.population.link_errors import LinkErrors
from jlink.core.population.posterior import PRIORS
from jlink.core.population.two_lists import METHODS, link_errors
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.charts import Axis, Chart, Line
from jlink.widgets.controls import CountSliders, level_slider
from jlink.widgets.lines import MagicLine
from jlink.widgets.population.charts import answer_marks, intervals_chart, size_axis, sizes_html
from jlink.widgets.population.sensitivity import dependence_slider
from jlink.widgets.typed import Slider


class TwoListsView(View):
    result: TwoLists

    def __init__(self, result: TwoLists) -> None:
        super().__init__(result)
        errors = result.errors or LinkErrors()
        self._source = errors.false_links_from
        self.counts = CountSliders({"n1": result.n1, "n2": result.n2, "m": result.m})
        self.level = level_slider(result.level)
        self.method = ipywidgets.Dropdown(
            options=["auto", *METHODS], value=result.method, description="Method"
        )
        self.prior = ipywidgets.Dropdown(options=list(PRIORS), value=result.prior, description="Prior")
        self.missed = _rate_slider("Missed links", errors.missed_link_rate, 0.3)
        self.false = _rate_slider("False links", errors.false_link_rate, 0.1)
        self.dependence = dependence_slider(result.dependence)
        self.plot, self.methods = self.chart(), self.chart()
        self.cells, self.table, self.notes = ipywidgets.HTML(), ipywidgets.HTML(), ipywidgets.HTML()
        choices, rates = [self.level, self.method], [self.missed, self.false, self.dependence]
        self.watch([*self.counts.sliders, *choices, *rates], self._move)
        self.watch(self.prior, self._choose_prior)
        self.body(
            row(*self.counts.sliders, *rates, self.level),
            row(self.method, self.prior),
            row(self.plot, self.methods),
            row(column(self.cells), column(self.table)),
            self.notes,
        )
        self.refresh()

    def options(self) -> dict[str, object]:
        result, errors = self.result, self.result.errors
        return {name: getattr(result, name) for name in ("n1", "n2", "m", "level")} | {
            "method": None if errors else result.method,
            "dependence": None if result.dependence == 1 else result.dependence,
            "prior": result.prior if errors or result.method == "bayes" else None,
            "missed_link_rate": errors and (errors.missed_link_rate or None),
            "false_link_rate": errors and (errors.false_link_rate or None),
            "false_links_from": errors and (None if self._source == "both" else self._source),
        }

    def line_now(self, typed: MagicLine) -> MagicLine:
        """Counts that were moved take the place of a table."""
        line, counts = super().line_now(typed), self.counts.by_name
        if not counts.keys() & line.options.keys():
            return line
        moved = {name: getattr(self.result, name) for name in counts}
        return replace(line, arguments=()).with_options(lists=None, count=None, by=None, **moved)

    def _choose_prior(self) -> None:
        if self.result.errors is None:
            with self.quietly():
                self.method.value = "bayes"
        self._move()

    def _move(self) -> None:
        with self.quietly():
            n1, n2, m = map(int, self.counts.read().values())
        errors = link_errors(self.missed.value, self.false.value, self._source)
        choices = {"method": self.method.value, "prior": self.prior.value, "level": self.level.value}
        self.result = replace(
            self.result, n1=n1, n2=n2, m=m, errors=errors, dependence=self.dependence.value, **choices
        )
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


def _rate_slider(name: str, rate: float, usual: float) -> Slider:
    return Slider(rate, name, 0, max(usual, rate), 0.001, least=0, most=0.999, percent=True)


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
