"""The population size from a linkage, which follows its cutoffs and verdicts."""

from functools import partial

import ipywidgets
import pandas as pd

from jlink.core.linked.population import LinkedLists
from jlink.core.population import ManyLists
from jlink.core.population.models import Model
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.charts import Axis, Chart
from jlink.widgets.controls import level_slider
from jlink.widgets.lines import MagicLine
from jlink.widgets.population.charts import SIZE, intervals_chart, sizes_html
from jlink.widgets.population.models import ModelControls, models_chart, ranked
from jlink.widgets.population.sensitivity import SensitivityPanel, dependence_slider
from jlink.widgets.sensitivity import against_cutoff, move_cutoff


class LinkedView(View):
    result: LinkedLists

    def __init__(self, result: LinkedLists) -> None:
        super().__init__(result)
        self._curve_of: object = None
        self.level = level_slider(result.level)
        self.plot, self.answers = self.chart(on_drag=partial(move_cutoff, result.linkage)), self.chart()
        self.cells, self.table, self.notes = ipywidgets.HTML(), ipywidgets.HTML(), ipywidgets.HTML()
        self.watch(self.level, self._change_level, slow=True)
        self.models = ipywidgets.HTML()
        self.sensitivity: SensitivityPanel | None = None
        if isinstance(central := result.central, ManyLists):
            self._first, self.choice = (
                central.model,
                ModelControls(self, central.histories.lists, central.model, self._refit),
            )
            self.models_plot = self.chart()
            pages = {
                "Models": lambda: column(self.models_plot, self.models),
                "Counts": lambda: self.cells,
                "Sensitivity": self._sensitivity,
            }
            self.body(
                self.choice.beside(self.level),
                row(self.plot, self.answers),
                self.table,
                self.notes,
                self.tabs(pages),
            )
        else:
            self.dependence = dependence_slider(central.dependence)
            self.watch(self.dependence, self._depend, slow=True)
            controls = row(self.dependence, self.level)
            self.body(controls, row(self.plot, self.answers), row(self.table, self.cells), self.notes)
        self._follow()
        self.on_close(result.linkage.observe(self.guard(self._changed)))

    def _change_level(self) -> None:
        self.result = self.result.at_level(self.level.value)
        self.refresh()

    def options(self) -> dict[str, object]:
        central, level = self.result.central, {"level": self.result.level}
        if isinstance(central, ManyLists):
            return level | {"model": central.model and central.model.name(central.histories.lists)}
        return level | {"dependence": self.result.options.dependence}

    def line_now(self, typed: MagicLine) -> MagicLine:
        line, central = super().line_now(typed), self.result.central  # a model's name holds its interactions
        changed = isinstance(central, ManyLists) and central.model != self._first
        return line.with_options(interactions=None) if changed else line

    def _refit(self, model: Model | None) -> None:
        self.result = self.result.with_model(model.name(self.result.chosen.lists) if model else None)
        self.refresh()

    def _depend(self) -> None:
        self.result = self.result.with_lists(self.result.chosen.lists, self.dependence.value)
        self.refresh()

    def _sensitivity(self) -> ipywidgets.Widget:
        self.sensitivity = SensitivityPanel(self, self.result.average)
        return self.sensitivity.widget

    def _changed(self) -> None:
        """Log-linear models and new draws take a while, and must not hold up a drag or a reviewer."""
        linkage = self.result.linkage
        if len(linkage.inputs.tables) > 2 or self.result.links is not linkage.link_posterior:
            self.later(self._follow)
        else:
            self._follow()

    def _follow(self) -> None:
        self.result = self.result.updated()
        self.refresh()

    def refresh(self) -> None:
        result, table = self.result, self.result.table()
        if (state := (result.links, result.options, result.linkage.cutoffs.scale)) != self._curve_of:
            self._curve_of, self._curve = state, result.by_cutoff()
            if isinstance(result.central, ManyLists):
                models = ranked(result.models())
                self.models_plot.draw(models_chart(models))
                self.models.value = sizes_html(models.round({"weight": 2, "deviance": 2}))
            if self.sensitivity:
                self.sensitivity.refresh()
        self.reading = result.reading
        self.plot.draw(cutoff_chart(result, self._curve))
        self.answers.draw(intervals_chart(table, "With and without the doubt"))
        self.table.value = sizes_html(table.drop(columns="linkage_share").round(1))
        self.cells.value = text.table(result.cells.round().astype(object), index="count" not in result.cells)
        self.notes.value = text.notes(result.notes)


def cutoff_chart(result: LinkedLists, curve: pd.DataFrame) -> Chart:
    corrected, y = {"corrected": (result.estimate, *result.interval)}, Axis(SIZE, integer=True)
    return against_cutoff(curve, result.linkage.cutoffs, result.naive.estimate, corrected, y)
