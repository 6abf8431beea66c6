"""The regression view: points to exclude, terms to tick off, and tabs that follow."""

from functools import partial
from typing import Any

import ipywidgets
import numpy as np

from jlink.core.regression import Curve, Regression
from jlink.core.regression.curves import takes_curves
from jlink.core.wording import counted, listed
from jlink.widgets import text
from jlink.widgets.base import View, row
from jlink.widgets.charts import Chart
from jlink.widgets.live import LiveChart
from jlink.widgets.private import PrivateHTML
from jlink.widgets.regression import summary
from jlink.widgets.regression.curves import CurvesPage
from jlink.widgets.regression.pages import CovariatesPage, MatrixPage, Page, ResidualsPage, TestsPage
from jlink.widgets.regression.plots import Plots
from jlink.widgets.regression.prediction import FitPage
from jlink.widgets.regression.state import State

SLOW_CELLS = 500_000
MOST_ON_A_LINE = 10_000  # excluded rows
OF_THE_LINE = "The figures above are the curve's. This tab shows the straight line."


class RegressionView(View):
    """`result` is the curve if one is chosen, and otherwise `fit`, the model as the user has altered it."""

    def __init__(self, result: Regression | Curve) -> None:
        super().__init__(result)
        self.given = result
        original = result.line if isinstance(result, Curve) else result
        self.state = State(original, original.sample.kept, [])
        self.selected = np.zeros(len(self.state.kept), bool)
        self._slow = original.nobs * len(original.params) > SLOW_CELLS

        labels = original.design.formula.labels
        self.terms: dict[str, ipywidgets.Checkbox] = {}
        ticks = self.control_row(labels, self._tick_box)
        ticks.children = (ipywidgets.Label("Terms"), *ticks.children)
        self.mode = ipywidgets.ToggleButtons(options=["exclude", "select"])
        self.exclude_selected = ipywidgets.Button(description="Exclude selected")
        self.restore = ipywidgets.Button(description="Restore all")
        self._table, self._figures, self._changes, self._aside = (ipywidgets.HTML() for _ in range(4))
        self._selection = PrivateHTML()
        self.watch(self.exclude_selected, lambda: self._alter(self.state.kept & ~self.selected), self._slow)
        self.watch(self.restore, self._restore, self._slow)

        self.pages: dict[str, Page] = {}
        kinds = _page_kinds(original, curves_first=isinstance(result, Curve))
        self.tab = self.tabs({title: partial(self._open, title, kind) for title, kind in kinds.items()})
        turned = self.guard(self.refresh, self._slow)
        self.tab.observe(lambda _: turned(), "selected_index")
        terms = [ticks] if self.terms else []
        tools = row(
            ipywidgets.Label("Click or brush points to"), self.mode, self.exclude_selected, self.restore
        )
        # What grows with each exclusion goes last, so that the points stay under the mouse.
        self.body(
            self._table, self._figures, *terms, tools, self._aside, self.tab, self._selection, self._changes
        )
        self.refresh()

    @property
    def fit(self) -> Regression:
        return self.state.fit

    def point_chart(self) -> LiveChart:
        return self.chart(on_click=self.click, on_brush=self.brush, slow=self._slow)

    def redraw_on(self, *controls: ipywidgets.Widget) -> None:
        self.watch(controls, self.refresh, self._slow)

    def click(self, point: int) -> None:
        marks = (self.selected if self.mode.value == "select" else self.state.kept).copy()
        marks[point] = not marks[point]
        (self._select if self.mode.value == "select" else self._alter)(marks)

    def brush(self, points: np.ndarray) -> None:
        brushed = np.zeros(len(self.selected), bool)
        brushed[points] = True
        if self.mode.value == "select":
            self._select(brushed)
        else:
            self._alter(self.state.kept & ~brushed)

    def refresh(self) -> None:
        """Redraw the head and the tab in front; the others catch up when they are opened."""
        page = self.pages[self.tab.titles[self.tab.selected_index]]
        models = self._models()
        self.result = models[0]
        self._aside.value = text.note(OF_THE_LINE) * (
            isinstance(self.result, Curve) and not isinstance(page, CurvesPage)
        )
        self.reading = models[0].reading
        self._table.value = summary.coefficients(*models)
        self._figures.value = summary.headline(models[0], self.state)
        self._changes.value = summary.changes(self.state, models[0])
        chosen = self.state.rows.index[self.selected]
        selection = f"{counted(len(chosen), 'row')} selected: {listed(chosen, 20)}."
        self._selection.value = text.note(selection) if len(chosen) else ""
        self.exclude_selected.disabled = not len(chosen)
        self.restore.disabled = bool(self.state.kept.all()) and not self.state.dropped and not len(chosen)
        page.draw(Plots(self.state, self.selected))

    def _models(self) -> tuple[Any, Any]:
        """The model now, and the original if they differ. Opening a tab changes neither."""
        curves = self.pages.get("Curves")
        if isinstance(curves, CurvesPage) and (isinstance(self.given, Curve) or curves.shape.value != "line"):
            return curves.models()
        return self.state.fit, self.state.before if self.state.altered else None

    def options(self) -> dict[str, object]:
        curve = _curve_options(self.result) if isinstance(self.result, Curve) else {}
        return dict.fromkeys(("curve", "degree", "ceiling", "method")) | curve | {"exclude": self._excluded}

    def calls(self) -> str:
        """Terms are dropped by a call, since a shorter formula would bring back rows that they lack."""
        state, curve = self.state, isinstance(self.result, Curve)
        arguments = [f"exclude={self._excluded!r}"] * (state.moved and not self.line)
        arguments += [f"drop={state.dropped!r}"] * bool(state.dropped and not curve)
        calls = f".refit({', '.join(arguments)})" * bool(arguments)
        if self.line or (not calls and self.result.reading == self.given.reading):
            return calls
        if curve:
            named = _curve_options(self.result)
            words = [repr(named.pop("curve")), *(f"{name}={value!r}" for name, value in named.items())]
            calls += f".curve({', '.join(words)})"
        return ".line" * isinstance(self.given, Curve) + calls

    def reproduction(self) -> str:
        if len(self.fit.excluded) <= MOST_ON_A_LINE:
            return super().reproduction()
        excluded = f"{self.name}{'.line' * isinstance(self.result, Curve)}.excluded"
        return f"# Too many exclusions to list. Keep {excluded}, and give it to jlink.regress as exclude=."

    @property
    def _excluded(self) -> list[object]:
        return [label if isinstance(label, int | float) else str(label) for label in self.fit.excluded]

    def pictures(self) -> list[Chart]:
        first = self.pages["Curves" if isinstance(self.result, Curve) else self.tab.titles[0]]
        plots = Plots(self.state, self.selected)
        if isinstance(first, FitPage) and first is not self.pages[self.tab.titles[self.tab.selected_index]]:
            first.draw(plots)
        if not isinstance(first, FitPage):
            return super().pictures()
        if isinstance(first, CurvesPage):
            return [first.chart.chart, first.residuals.chart]
        return [first.chart.chart, first.residuals.chart, plots.normal(), plots.influence()]

    def _tick_box(self, label: str) -> ipywidgets.Checkbox:
        self.terms[label] = box = ipywidgets.Checkbox(True, description=label)
        self.watch(box, lambda: self._alter(self.state.kept), self._slow)
        return box

    def _open(self, title: str, kind: type[Page]) -> ipywidgets.Widget:
        self.pages[title] = kind(self)
        return self.pages[title].widget

    def _select(self, selected: np.ndarray) -> None:
        self.selected = selected
        self.refresh()

    def _alter(self, kept: np.ndarray) -> None:
        """If the new model cannot be fitted, its message is shown and the last good one stays."""
        try:
            dropped = [label for label, box in self.terms.items() if not box.value]
            self.state = State(self.state.original, kept, dropped)
        finally:
            self._tick(self.state.dropped)
        self._select(self.selected & kept)

    def _restore(self) -> None:
        self._tick([])
        self.selected = np.zeros_like(self.selected)
        self._alter(np.ones_like(self.state.kept))

    def _tick(self, dropped: list[str]) -> None:
        with self.quietly():
            for label, box in self.terms.items():
                box.value = label not in dropped


def _curve_options(curve: Curve) -> dict[str, object]:
    own: Any = {"polynomial": {"degree": curve.degree}, "logistic": {"ceiling": curve.ceiling}}.get(
        curve.shape, {}
    )
    return {"curve": curve.shape, **own, **({"method": "direct"} if curve.method == "direct" else {})}


def _page_kinds(fit: Regression, curves_first: bool) -> dict[str, type[Page]]:
    if not fit.design.formula.covariates:
        return {"Residuals": ResidualsPage, "Tests": TestsPage}
    curves: dict[str, type[Page]] = {"Curves": CurvesPage} if takes_curves(fit) else {}
    kinds = {"Fit": FitPage, "Residuals": ResidualsPage, "Covariates": CovariatesPage}
    kinds |= curves | {"Scatter matrix": MatrixPage, "Tests": TestsPage}
    return curves | kinds if curves_first else kinds
