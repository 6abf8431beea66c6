"""Three lists or more: the models compared, and one of the user's own with interactions to tick."""

from dataclasses import replace
from itertools import combinations

import ipywidgets
import pandas as pd

from jlink.charts.palette import BLUE, ORANGE
from jlink.core.population import ManyLists
from jlink.core.population.models import BASES, term_name
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import Axis, Chart, Line
from jlink.widgets.controls import level_slider
from jlink.widgets.lines import MagicLine
from jlink.widgets.population.charts import answer_marks, intervals_chart, size_axis, sizes_html

ALL = "all models"


class ManyListsView(View):
    """`across` is the answer across models, kept for comparison."""

    result: ManyLists

    def __init__(self, result: ManyLists) -> None:
        super().__init__(result)
        lists, model = result.histories.lists, result.model
        self._first = model
        self._compare(replace(result, model=None) if model else result)
        self.level = level_slider(result.level)
        self.base = ipywidgets.Dropdown(
            options=[ALL, *BASES], value=model.base if model else ALL, description="Model"
        )
        ticked = model.terms if model else frozenset()
        sizes = (2, 3) if len(lists) in (4, 5) else (2,)
        terms = ticked.union(*(combinations(range(len(lists)), size) for size in sizes))
        self.ticks = {
            term: ipywidgets.Checkbox(term in ticked, description=term_name(term, lists))
            for term in sorted(terms, key=lambda term: (len(term), term))
        }
        self.plot, self.models = self.chart(), self.chart()
        self.table, self.notes = ipywidgets.HTML(), ipywidgets.HTML()
        self.watch(self.level, self._change_level, slow=True)
        self.watch(self.base, self._change_base)
        self.watch(list(self.ticks.values()), self._tick)
        pages = {
            "Models": lambda: self.table,
            "Counts": lambda: ipywidgets.HTML(text.table(result.cells, index=False)),
        }
        self.body(
            row(self.base, self.level),
            row(ipywidgets.Label("Interactions"), *self.ticks.values()),
            self.notes,
            row(self.plot, self.models),
            self.tabs(pages),
        )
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
        self._refit()

    def _change_base(self) -> None:
        if not self.base.value.startswith("Mt"):
            with self.quietly():
                for tick in self.ticks.values():
                    tick.value = False
        self._refit()

    def _tick(self) -> None:
        """Ticking a term brings in those it contains; unticking one takes out those that contain it."""
        before = self.result.model.terms if self.result.model else frozenset()
        changed = [set(term) for term, tick in self.ticks.items() if tick.value != (term in before)]
        with self.quietly():
            self.base.value = self.base.value if self.base.value.startswith("Mt") else "Mt"
            for term, tick in self.ticks.items():
                for other in changed:
                    if tuple(sorted(other)) in before:
                        tick.value &= not other <= set(term)
                    else:
                        tick.value |= set(term) <= other
        self._refit()

    def _refit(self) -> None:
        lists = self.across.histories.lists
        terms = [[lists[position] for position in term] for term, tick in self.ticks.items() if tick.value]
        self.result = (
            self.across if self.base.value == ALL else self.across.with_model(self.base.value, terms)
        )
        self.refresh()

    def refresh(self) -> None:
        result, sizes = self.result, self._curve.index.to_numpy()
        lines = [Line(sizes, self._curve.relative, label=ALL)]
        table = self._table.set_axis([f"{rank}. {name}" for rank, name in enumerate(self._table.index, 1)])
        if result.model:
            own = result.curve()
            lines.append(Line(own.index, own.relative, colour=ORANGE, label="your model"))
            sizes = own.index.union(sizes).to_numpy()
            table = pd.concat([result.table().drop(columns="weight").set_axis(["your model"]), table])
        table = pd.concat([pd.DataFrame([self.across.answer], [ALL]), table]).rename_axis("model")
        marks = [*answer_marks(result, sizes[-1], ORANGE if result.model else BLUE), *lines]
        y = Axis("Relative profile likelihood", limits=(0, 1.05))
        compared = intervals_chart(
            table.rename(index=lambda name: name.partition(" + ")[0] + " + …" * (" + " in name)),
            "Models compared",
        )
        self.reading = result.reading
        self.plot.draw(Chart(marks, x=size_axis(sizes), y=y, title="Support for N", height=compared.height))
        self.models.draw(compared)
        self.table.value, self.notes.value = (
            sizes_html(table.round({"weight": 2, "deviance": 2})),
            text.notes(result.notes),
        )
