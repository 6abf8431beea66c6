"""A regression on linked data, which follows the linkage's cutoffs and verdicts."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import ipywidgets
import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linked import LinkedRegression
from jlink.core.linked.studies import CutoffStudy
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.linked.charts import MarkedPlots, cutoff_chart, methods_chart
from jlink.widgets.regression import summary
from jlink.widgets.sensitivity import move_cutoff

PAUSE = 1.0  # seconds without a verdict before the methods are run again
LIVE_PAIRS = 20_000  # with more, the naive fit waits for a drag to pause
MANY_PAIRS = 200_000  # with more, the curve has fewer cutoffs, and the other methods wait to be asked for


class LinkedRegressionView(View):
    result: LinkedRegression

    def __init__(self, result: LinkedRegression) -> None:
        super().__init__(result.updated())
        study = result.study
        self.linkage = study.linkage if isinstance(study, CutoffStudy) else None
        self._curve_of: object = None
        self._pairs = 0 if self.linkage is None else len(self.linkage.fit.pairs)
        self._pages: dict[int, Callable[[], None]] = {}
        self.method = ipywidgets.Dropdown(options=study.methods, value=result.method, description="Method")
        self.term = ipywidgets.Dropdown(
            options=list(result.params.index), value=result.term, description="Term"
        )
        self.table, self.notes = ipywidgets.HTML(), ipywidgets.HTML()
        self.watch(self.method, self._choose, slow=True)
        self.all_methods = ipywidgets.Checkbox(
            self._pairs <= MANY_PAIRS, description="All methods", indent=False
        )
        self.watch(self.all_methods, self.refresh, slow=True)
        self.watch(self.term, self.refresh)
        self.tab = self.tabs({"Methods": self._methods, "Residuals": self._residuals})
        turned = self.guard(self.refresh)
        self.tab.observe(lambda _: turned(), "selected_index")
        self.body(self.table, row(self.method, self.term, self.all_methods), self.tab, self.notes)
        self.refresh()
        if self.linkage is not None:
            self.on_close(self.linkage.observe(self.guard(self._changed)))

    def _choose(self) -> None:
        """If the method has no answer, its message is shown and the last one stays."""
        try:
            self.result = self.result.using(self.method.value)
        finally:
            with self.quietly():
                self.method.value = self.result.method
        self.refresh()

    def _changed(self) -> None:
        """Verdicts call for new draws, which must not hold up the reviewer; nor must a long refit a drag."""
        study = self.result.study
        if isinstance(study, CutoffStudy) and study.is_outdated:
            self.later(self._follow, PAUSE)
        elif self._pairs > LIVE_PAIRS:
            self.later(self._follow)
        else:
            self._follow()

    def _follow(self) -> None:
        self.result = self.result.updated()
        self.refresh()

    def options(self) -> dict[str, object]:
        return {"method": self.result.method}

    def refresh(self) -> None:
        self.reading = self.result.reading
        self.table.value = summary.coefficients(self.result, None)
        self.notes.value = text.notes(self.result.notes)
        self._pages[self.tab.selected_index]()

    def _methods(self) -> ipywidgets.Widget:
        self.compared, self.numbers = self.chart(), ipywidgets.HTML()
        self._pages[0] = self._draw_methods
        if self.linkage is None:
            return row(self.compared, self.numbers)
        self.sensitivity = self.chart(on_drag=partial(move_cutoff, self.linkage))
        return column(row(self.compared, self.sensitivity), self.numbers)

    def _draw_methods(self) -> None:
        result = self.result
        term = self.term.value if self.term.value in result.params.index else result.term
        methods = of_term(result.compare(None if self.all_methods.value else [result.method, "naive"]), term)
        self.compared.draw(methods_chart(methods, result.method, term))
        self.numbers.value = text.table(methods)
        if self.linkage is None:
            return
        now = self.linkage.cutoffs
        if (state := (getattr(result.study, "sides", None), now.scale)) != self._curve_of:
            self._curve_of, self._curve = (
                state,
                pd.DataFrame(columns=["estimate", "low", "high"], dtype=float),
            )
            with suppress(JlinkError):
                few = self._pairs > MANY_PAIRS and now.scale == "probability"
                self._curve = result.by_cutoff([0.02, 0.2, 0.5, 0.8, 0.98] if few else None)
        naive = methods["estimate"].get("naive", np.nan)
        self.sensitivity.draw(cutoff_chart(result, of_term(self._curve, term), now, naive, term))

    def _residuals(self) -> ipywidgets.Widget:
        self.residuals = [self.chart() for _ in range(4)]
        self.against = ipywidgets.Dropdown(
            options=[
                ("fitted values", None),
                *((name, name) for name in self.result.design.formula.covariates),
            ],
            index=0,
            description="Against",
        )
        self.watch(self.against, self.refresh)
        self._pages[1] = self._draw_residuals
        note = ipywidgets.HTML(text.note("These are the residuals of the fit that takes the links as true."))
        return column(row(self.against, note), row(*self.residuals[:2]), row(*self.residuals[2:]))

    def _draw_residuals(self) -> None:
        plots, name = MarkedPlots(self.result), self.against.value
        first = plots.against_fitted() if name is None else plots.against_covariate(name)
        charts = first, plots.against_probability(), plots.normal(), plots.influence()
        for live, chart in zip(self.residuals, charts, strict=True):
            live.draw(chart)


def of_term(table: pd.DataFrame, term: str) -> pd.DataFrame:
    return table[table.index.get_level_values(-1) == term].droplevel(-1) if len(table) else table
