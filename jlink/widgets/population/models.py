"""Controls that choose one model for three lists or more, and a chart that compares the candidates."""

from collections.abc import Callable
from itertools import combinations

import ipywidgets
import pandas as pd

from jlink.core.population.models import BASES, MIXTURES, Model, takes_interactions, term_name
from jlink.widgets.base import View, column, row
from jlink.widgets.charts import Chart
from jlink.widgets.population.charts import intervals_chart

ALL = "all models"


class ModelControls:
    """Calls `chosen` with a model, or with None for all of them."""

    def __init__(
        self, view: View, lists: tuple[str, ...], model: Model | None, chosen: Callable[[Model | None], None]
    ) -> None:
        self._view, self._lists, self._chosen = view, lists, chosen
        self._terms = model.terms if model else frozenset()
        bases = [base for base in BASES if len(lists) >= MIXTURES.get(base, 2)]
        self.base = ipywidgets.Dropdown(
            options=[ALL, *bases], value=model.base if model else ALL, description="Model"
        )
        sizes = (2, 3) if len(lists) in (4, 5) else (2,) * (len(lists) > 2)
        terms = self._terms.union(*(combinations(range(len(lists)), size) for size in sizes))
        self.ticks = {
            term: ipywidgets.Checkbox(term in self._terms, description=term_name(term, lists))
            for term in sorted(terms, key=lambda term: (len(term), term))
        }
        view.watch(self.base, self._change_base)
        view.watch(list(self.ticks.values()), self._tick)

    def beside(self, *others: ipywidgets.Widget) -> ipywidgets.Widget:
        ticks = [row(ipywidgets.Label("Interactions"), *self.ticks.values())] if self.ticks else []
        return column(row(self.base, *others), *ticks)

    def _change_base(self) -> None:
        if not takes_interactions(self.base.value):
            with self._view.quietly():
                for tick in self.ticks.values():
                    tick.value = False
        self._choose()

    def _tick(self) -> None:
        """Ticking a term brings in those it contains; unticking one takes out those that contain it."""
        changed = [set(term) for term, tick in self.ticks.items() if tick.value != (term in self._terms)]
        with self._view.quietly():
            self.base.value = self.base.value if takes_interactions(self.base.value) else "Mt"
            for term, tick in self.ticks.items():
                for other in changed:
                    if tuple(sorted(other)) in self._terms:
                        tick.value &= not other <= set(term)
                    else:
                        tick.value |= set(term) <= other
        self._choose()

    def _choose(self) -> None:
        self._terms = frozenset(term for term, tick in self.ticks.items() if tick.value)
        self._chosen(None if self.base.value == ALL else Model(self.base.value, self._terms))


def ranked(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis([f"{rank}. {name}" for rank, name in enumerate(table.index, 1)]).rename_axis(
        "model"
    )


def models_chart(table: pd.DataFrame) -> Chart:
    short = table.rename(index=lambda name: name.partition(" + ")[0] + " + …" * (" + " in name))
    return intervals_chart(short, "Models compared")
