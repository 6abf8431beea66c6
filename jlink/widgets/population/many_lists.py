"""Three lists or more: the models compared, and one of the user's own with interactions to tick."""

from dataclasses import replace

import ipywidgets
import pandas as pd

from jlink.charts.palette import BLUE, ORANGE
from jlink.core.population import ManyLists
from jlink.core.population.models import Model
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import Axis, Chart, Line
from jlink.widgets.controls import level_slider
from jlink.widgets.lines import MagicLine
from jlink.widgets.population.charts import answer_marks, size_axis, sizes_html
from jlink.widgets.population.models import ALL, ModelControls, models_chart, ranked
from jlink.widgets.population.sensitivity import SensitivityPanel


class ManyListsView(View):
    """`across` is the answer across models, kept for comparison."""

    result: ManyLists

    def __init__(self, result: ManyLists) -> None:
        super().__init__(result)
        lists, model = result.histories.lists, result.model
        self._first = model
        self._compare(replace(result, model=None) if model else result)
        self.level = level_slider(result.level)
        self.choice = ModelControls(self, lists, model, self._refit)
        self.sensitivity: SensitivityPanel | None = None
        self.plot, self.models = self.chart(), self.chart()
        self.table, self.notes = ipywidgets.HTML(), ipywidgets.HTML()
        self.watch(self.level, self._change_level, slow=True)
        pages = {
            "Models": lambda: self.table,
            "Counts": lambda: ipywidgets.HTML(text.table(result.cells, index=False)),
        }
        if len(lists) > 2:
            pages["Sensitivity"] = self._sensitivity
        self.body(self.choice.beside(self.level), self.notes, row(self.plot, self.models), self.tabs(pages))
        self.refresh()

    def options(self) -> dict[str, object]:
        model, lists = self.result.model, self.result.histories.lists
        return {"model": model and model.name(lists), "level": self.result.level}

    def line_now(self, typed: MagicLine) -> MagicLine:
        line = super().line_now(typed)  # a model's name holds its interactions
        return line.with_options(interactions=None) if self.result.model != self._first else line

    def _compare(self, across: ManyLists) -> None:
        self.across, self._table, self._curve = across, across.table(), across.curve()

    def _change_level(self) -> None:
        self._compare(self.across.at_level(self.level.value))
        self._refit(self.result.model)

    def _refit(self, model: Model | None) -> None:
        self.result = replace(self.across, model=model) if model else self.across
        self.refresh()

    def _sensitivity(self) -> ipywidgets.Widget:
        self.sensitivity = SensitivityPanel(self, self.result.histories)
        return self.sensitivity.widget

    def refresh(self) -> None:
        result, sizes = self.result, self._curve.index.to_numpy()
        lines = [Line(sizes, self._curve.relative, label=ALL)]
        table = ranked(self._table)
        if result.model:
            own = result.curve()
            lines.append(Line(own.index, own.relative, colour=ORANGE, label="your model"))
            sizes = own.index.union(sizes).to_numpy()
            table = pd.concat([result.table().drop(columns="weight").set_axis(["your model"]), table])
        table = pd.concat([pd.DataFrame([self.across.answer], [ALL]), table]).rename_axis("model")
        marks = [*answer_marks(result, sizes[-1], ORANGE if result.model else BLUE), *lines]
        y = Axis("Relative profile likelihood", limits=(0, 1.05))
        compared = models_chart(table)
        self.reading = result.reading
        self.plot.draw(Chart(marks, x=size_axis(sizes), y=y, title="Support for N", height=compared.height))
        self.models.draw(compared)
        self.table.value, self.notes.value = (
            sizes_html(table.round({"weight": 2, "deviance": 2})),
            text.notes(result.notes),
        )
        if self.sensitivity:
            self.sensitivity.refresh()
