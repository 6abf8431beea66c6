"""The answer from other choices of lists, and under a stated dependence between two."""

from itertools import combinations

import ipywidgets
import pandas as pd

from jlink.core.population import PopulationSize
from jlink.core.population.histories import Histories
from jlink.core.population.sensitivity import Choice, alternatives
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.population.charts import intervals_chart
from jlink.widgets.typed import Slider


def dependence_slider(ratio: float) -> Slider:
    return Slider(ratio, "Odds ratio", 0.25, 4, 0.05, least=0.001, most=1000)


class SensitivityPanel:
    """It leaves the view's result as it is, and sets beside it each answer that has been asked for."""

    def __init__(self, view: View, histories: Histories) -> None:
        self._view, self._alternatives = view, alternatives(histories)
        pairs: dict[str, Choice] = {f"only {a} and {b}": [a, b] for a, b in combinations(histories.lists, 2)}
        self._choices = self._alternatives | (pairs if len(histories.lists) > 3 else {})
        self._answers: dict[str, PopulationSize] = {}
        self.lists = ipywidgets.Dropdown(options=list(self._choices), description="Lists")
        self.dependence, self.every = dependence_slider(1), ipywidgets.Button(description="Compare all")
        self.plot, self.reading = view.chart(), ipywidgets.HTML()
        view.watch(self.lists, self._show, slow=True)
        view.watch(self.dependence, self._show)
        view.watch(self.every, self._compare_all, slow=True)
        self.widget = column(row(self.lists, self.dependence, self.every), self.reading, self.plot)
        self._show()

    def refresh(self) -> None:
        """After the view's result has changed."""
        self._answers.clear()
        self._show()

    def _compare_all(self) -> None:
        for label, lists in self._alternatives.items():
            if label not in self._answers:
                self._answers[label] = self._view.result.with_lists(lists)
        self._show()

    def _show(self) -> None:
        result, label = self._view.result, self.lists.value
        lists = self._choices[label]
        self.dependence.disabled = len(lists) > 2
        if label not in self._answers:
            self._answers[label] = result.with_lists(lists)
        names = [one if isinstance(one, str) else "+".join(one) for one in lists]
        chosen, answers, call = self._answers[label], {"all lists": result, **self._answers}, repr(names)
        if len(lists) == 2 and (ratio := self.dependence.value) != 1:
            chosen = answers[f"{label}, odds ratio {ratio:g}"] = result.with_lists(lists, ratio)
            call += f", dependence={ratio:g}"
        table = pd.DataFrame([one.answer for one in answers.values()], pd.Index(list(answers), name="lists"))
        self.plot.draw(intervals_chart(table, "Other choices of lists"))
        notes = [chosen.reading]
        if chosen.estimate < result.seen:
            notes.append(
                f"That is fewer than the {result.seen:,.0f} who were seen, so its assumptions are wrong."
            )
        self.reading.value = text.notes(notes) + text.code(f".with_lists({call})")
