"""The view of a likelihood: its curve, intervals and contours, with sliders for the level and the data."""

from dataclasses import replace
from itertools import count

import ipywidgets

from jlink.core.likelihood import Likelihood
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.controls import CountSliders, level_slider
from jlink.widgets.likelihood.charts import SCALES, contour_chart, curves_chart
from jlink.widgets.lines import MagicLine

FEW_SAMPLES = 7  # the curves of more cannot follow a drag
HEADINGS = {"wald_low": "Wald low", "wald_high": "Wald high", "loglik": "log-likelihood"}


class LikelihoodView(View):
    result: Likelihood

    def __init__(self, result: Likelihood) -> None:
        super().__init__(result)
        names, first = result.parameters, next(iter(result.samples.values()))
        self.scale = ipywidgets.ToggleButtons(options=list(SCALES), style={"button_width": "auto"})
        self.level = level_slider(result.level)
        self.quadratic = ipywidgets.Checkbox(len(result.samples) == 1, description="Quadratic approximation")
        self.parameter = ipywidgets.Dropdown(
            options=names, value=result.main_parameter, description="Parameter"
        )
        # Contours of a large model or of many samples take seconds, so they wait to be asked for.
        many = len(result.samples) > FEW_SAMPLES
        quick = first.landscape is not None and len(names) == 2 and not (first.landscape.costly or many)
        self.against = ipywidgets.Dropdown(
            options=[("none", None), *((name, name) for name in names)],
            value=next(name for name in names if name != result.main_parameter) if quick else None,
            description="Contours against",
        )
        self._shown, self._samples = result.main_parameter, result.samples
        self.plot, self.region = self.chart(), self.chart()
        self.figures = ipywidgets.HTML()
        self.watch([self.scale, self.quadratic], self.refresh)
        self.watch(self.level, self.refresh, slow=many or len(names) > 1)
        self.watch([self.parameter, self.against], self.refresh, slow=True)
        controls = [row(self.scale, self.level, self.quadratic)]
        controls += [row(self.parameter, self.against)] if len(names) > 1 else []
        controls += self._data_controls(first.summary) if first.summary else []
        self.body(*controls, row(self.plot, self.region), self.figures)
        self.refresh()

    def _data_controls(self, counts: dict[str, float]) -> list[ipywidgets.Widget]:
        self.counts = CountSliders(counts)
        self.sample = ipywidgets.Dropdown(
            options=list(self.result.samples), description="Sliders move sample"
        )
        self.add = ipywidgets.Button(description="Add a sample", tooltip="Keep this curve, and move a copy")
        self.watch(self.counts.sliders, self._move, slow=len(self.result.samples) > FEW_SAMPLES)
        self.watch(self.sample, self._choose)
        self.watch(self.add, self._add)
        return [row(*self.counts.sliders), row(self.sample, self.add)]

    def options(self) -> dict[str, object]:
        return {"level": self.result.level}

    def line_now(self, typed: MagicLine) -> MagicLine:
        """Totals that were moved take the place of the data."""
        line = super().line_now(typed)
        if self.result.samples is self._samples:
            return line
        totals = [sample.summary or {} for sample in self.result.samples.values()]
        counts = {name: [f"{one[name]:.15g}" for one in totals] for name in totals[0]}
        return replace(line, arguments=line.arguments[:1]).with_options(
            values=None, column=None, by=None, **counts
        )

    def _move(self) -> None:
        with self.quietly():
            self.result = self.result.with_counts(self.sample.value, **self.counts.read())
        self.refresh()

    def _choose(self) -> None:
        with self.quietly():
            self.counts.load(self.result.samples[self.sample.value].summary)

    def _add(self) -> None:
        label = next(label for label in map(str, count(2)) if label not in self.result.samples)
        self.result = self.result.with_counts(label, **self.counts.read())
        with self.quietly():
            self.sample.options = list(self.result.samples)
            self.sample.value = label
        self.refresh()

    def refresh(self) -> None:
        parameter, level = self.parameter.value, self.level.value
        if self.against.value == parameter:  # swap the axes
            with self.quietly():
                self.against.value = self._shown if self._shown != parameter else None
        self._shown = parameter
        result = self.result = (
            self.result if level == self.result.level else replace(self.result, level=level)
        )
        self.reading = result.reading_of(parameter, level)
        self.plot.draw(curves_chart(result, parameter, level, self.scale.value, self.quadratic.value))
        self.region.layout.display = "none" if self.against.value is None else None
        if self.against.value is not None:
            self.region.draw(contour_chart(result, parameter, self.against.value, level))
        table = result.table(parameter=parameter if len(result.parameters) > 2 else None)
        table = table if (table.pieces > 1).any() else table.drop(columns="pieces")
        several = any(len(result.curve_of(parameter, label).peaks) > 1 for label in result.samples)
        peaks = text.table(result.turning_points().rename(columns=HEADINGS)) if several else ""
        self.figures.value = text.table(table.rename(columns=HEADINGS)) + peaks + text.notes(result.notes)


view = LikelihoodView
