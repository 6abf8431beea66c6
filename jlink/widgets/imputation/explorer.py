"""An imputation and an analysis of it, which follow a method picker and sliders for m and a shift."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from ipywidgets import HTML, Button, Dropdown, Text, Widget

from jlink.core.errors import JlinkError
from jlink.core.imputation import Imputation, Pooled, PooledRegression, pool_regression
from jlink.core.imputation.settings import METHODS
from jlink.core.imputation.simulation import MECHANISMS
from jlink.core.regression import Options
from jlink.core.stats.families import family_named
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.charts import Chart
from jlink.widgets.imputation import charts
from jlink.widgets.imputation.summaries import ComparisonView, MissingnessView
from jlink.widgets.lines import MagicLine
from jlink.widgets.typed import Slider

MOST_SHIFT = 2.0  # standard deviations


class ImputationView(View):
    """`imputation` and `pooled` are what the controls now say. `result` is the one of the kind that was `given`."""

    def __init__(self, result: Imputation | Pooled | PooledRegression) -> None:
        super().__init__(result)
        original = result if isinstance(result, Imputation) else result.imputation
        assert original is not None
        self.given: Any = result
        self.original = self.imputation = self._unshifted = self._deepest = original
        self.pooled: Pooled | PooledRegression | None = None
        self._tried: dict[str, pd.DataFrame] = {}  # pooled tables, by method
        self._redraws: dict[str, Callable[[], None]] = {}  # of the tabs that have been opened
        self._columns = {c.name: c for c in original.source.columns if c in original.source.design.targets}

        settings = original.settings
        can_carry = original.visits or settings.id is not None or settings.time is not None
        methods = [
            (f"{name}: {words}", name) for name, words in METHODS.items() if can_carry or name != "locf"
        ]
        self.method = Dropdown(options=methods, value=original.method, description="Method")
        self.m = Slider(settings.m, "Imputations", 2, max(50, settings.m), least=2, most=1000, whole=True)
        self.column = Dropdown(options=[(str(name), name) for name in self._columns], description="Column")
        self.shift = Slider(0, "Shift, in SD", -MOST_SHIFT, MOST_SHIFT, 0.1)
        self.formula = Text(placeholder="means; or type y ~ x and Enter", description="Model")
        self.family = Dropdown(
            options=["gaussian", "binomial", "poisson"], description="Family", layout={"width": "160px"}
        )
        self.term = Dropdown(description="Estimate")
        self.distribution, self.intervals, self.table, self.notes = self.chart(), self.chart(), HTML(), HTML()
        self.watch([self.method, self.m], self._reimpute, slow=True)
        self.watch(self.shift, self.refresh, slow=True)
        self.watch(self.column, self._change_column, slow=True)
        self.watch([self.formula, self.family], self._change_model, slow=True)
        self.watch(self.term, self._draw, slow=True)

        pages = {"Columns": self._columns_page, "Pattern": self._pattern_page}
        if self._columns:
            pages |= {
                "Chains": self._chains_page,
                "Sensitivity": self._shift_page,
                "Compare": self._study_page,
            }
        self._pages, self.pages = list(pages), self.tabs(pages)
        self.pages.observe(lambda _: self.guard(self._draw_page, slow=True)(), "selected_index")
        model = [self.formula, self.family] if result is original else []
        left, right = column(self.column, self.distribution), column(self.term, self.intervals)
        top = [row(self.method, self.m), row(self.shift, *model), row(left, right)] if self._columns else []
        self.body(*top, self.table, self.notes, self.pages)
        self.refresh()

    def _analyse(self, imputation: Imputation) -> Any:
        if self.given is not self.original:
            return self.given if imputation is self.original else self.given.analysis(imputation)
        formula = self.formula.value.strip()
        options = Options(family_named(self.family.value))
        return pool_regression(formula, imputation, options) if formula else imputation.mean()

    def _reimpute(self) -> None:
        method, m = self.method.value, self.m.value
        start = self._deepest if self._deepest.method == method else self.original
        self._unshifted = start.redo(method, m)
        if self._deepest.method != method or self._deepest.m < m:
            self._deepest = self._unshifted
        self.refresh()

    def _change_column(self) -> None:
        with self.quietly():
            self.shift.value = 0
        self.refresh()

    def _change_model(self) -> None:
        self._tried.clear()
        self.refresh()

    def _units(self, deviations: float) -> float:
        return float(f"{deviations * self._columns[self.column.value].observed.std(ddof=1):.4g}")

    def _shifted(self, deviations: float) -> Imputation:
        if not deviations or self.shift.disabled:
            return self._unshifted
        return self._unshifted.shifted(self.column.value, self._units(deviations))

    def refresh(self) -> None:
        self.m.disabled = self._unshifted.settings.is_single
        self.shift.disabled = self.column.value not in self._unshifted.shiftable
        self.imputation = self._shifted(self.shift.value)
        try:
            self.pooled = pooled = self._analyse(self.imputation)
        except JlinkError as error:
            self.pooled, self.reading = None, self.imputation.reading
            self._tried.pop(self._label, None)
            self.table.value = text.note(f"No estimate: {error}.", warning=True)
        else:
            self._record(pooled)
        self.result = self.imputation if self.given is self.original else self.pooled or self.result
        cautions = self.pooled.notes if self.pooled else self.imputation.cautions
        self.notes.value = "".join(text.note(note, warning=True) for note in cautions) + self._model_line()
        self._draw()

    def _record(self, pooled: Pooled | PooledRegression) -> None:
        table = pooled.table()
        shown = table.dropna(axis=1, how="all").drop(columns=["t", "z"], errors="ignore")
        if self.given is self.original:
            shown = shown if self.formula.value.strip() else shown.drop(columns="p")
            self.reading = self.imputation.reading
            self.table.value = f"<p>{text.as_html(pooled.reading)}</p>{text.table(shown)}"
        else:
            self.reading, self.table.value = pooled.reading, text.table(shown)
        if not self._tried and self._columns:
            try:
                self._tried["complete"] = self._analyse(self.original.redo("complete")).table()
            except JlinkError:
                self._tried["complete"] = pd.DataFrame()  # too few complete rows to set beside the rest
        self._tried.pop("shifted", None)
        self._tried[self._label] = table
        terms = [(str(name), name) for name in table.index]
        if terms != list(self.term.options):
            with self.quietly():
                self.term.options = terms
                self.term.index = int(len(terms) > 1 and table.index[0] == "Intercept")

    @property
    def _label(self) -> str:
        return self.imputation.method if self.imputation is self._unshifted else "shifted"

    @property
    def _held(self) -> Imputation:
        """The imputation behind `result`."""
        return self.result if isinstance(self.result, Imputation) else self.result.imputation

    def options(self) -> dict[str, object]:
        if self.given is not self.original:
            return {}
        return {"method": self._held.method, "m": None if self._held.settings.is_single else self._held.m}

    def calls(self) -> str:
        now, first, direct = self._held, self.original, self.given is self.original
        redo = f".redo({now.method!r}{'' if now.settings.is_single else f', m={now.m}'})"
        calls = redo * (now.settings != first.settings and not (direct and self.line))
        for name, by in now.shifts.items():
            if added := by - first.shifts.get(name, 0):
                calls += f".shifted({name!r}, {added:.4g})"
        return calls if direct or not calls else f".analysis({self.name}.imputation{calls})"

    def _model_line(self) -> str:
        if self.given is not self.original or not (formula := self.formula.value.strip()):
            return ""
        family = None if self.family.value == "gaussian" else self.family.value
        return text.code(MagicLine("regress", (formula, self.name), {"family": family}))

    def _draw(self) -> None:
        if self._columns:
            term = self.term.value
            rows = {label: table.loc[term] for label, table in self._tried.items() if term in table.index}
            self.distribution.draw(charts.distributions(self.imputation, self.column.value))
            self.intervals.draw(
                charts.estimates(rows, self._label, f"{term}, by the methods tried") if rows else Chart()
            )
        self._draw_page()

    def _draw_page(self) -> None:
        if redraw := self._redraws.get(self._pages[self.pages.selected_index or 0]):
            redraw()

    def _columns_page(self) -> Widget:
        page = HTML()

        def redraw() -> None:
            table = self.imputation.table().assign(share=lambda table: table["share"].map("{:.1%}".format))
            notes = [note for note in self.imputation.notes if note not in self.imputation.cautions]
            page.value = text.table(table) + text.notes(notes)

        self._redraws["Columns"] = redraw
        return page

    def _pattern_page(self) -> Widget:
        return self.embed(MissingnessView(self.original.missingness))

    def _chains_page(self) -> Widget:
        chart = self.chart()
        self._redraws["Chains"] = lambda: chart.draw(charts.traces(self.imputation, self.column.value))
        advice = "The lines should mingle, with no common trend. A monotone pattern is filled in one pass."
        return column(chart, HTML(text.note(advice)))

    def _shift_page(self) -> Widget:
        chart, advice = self.chart(), HTML()

        @lru_cache(maxsize=1)
        def tables(*_state: object) -> tuple[dict[float, pd.DataFrame], str]:
            """By shift, and why any is missing: a logarithm, say, cannot take values shifted below zero."""
            found, why = {}, ""
            for shift in np.linspace(-MOST_SHIFT, MOST_SHIFT, 9).tolist():
                try:
                    found[shift] = self._analyse(self._shifted(shift)).table()
                except JlinkError as error:
                    why = f"Some shifts have no estimate: {error}."
            return found, why

        def redraw() -> None:
            found: dict[float, pd.DataFrame] = {}
            why, term = (
                "Choose a numeric column and a method of multiple imputation.",
                self.term.value,
            )
            if not self.shift.disabled:
                found, why = tables(self._unshifted, self.column.value, self.formula.value, self.family.value)
            rows = {shift: table.loc[term] for shift, table in found.items() if term in table.index}
            if not rows:
                advice.value = text.note(why)
                return chart.draw(Chart())
            chart.draw(
                charts.sensitivity(pd.DataFrame(rows).T, self.column.value, str(term), self.shift.value)
            )
            unit = f"One SD is {text.number(self._units(1))}. The data cannot say which shift is true."
            advice.value = text.note(f"{unit} {why}")

        self._redraws["Sensitivity"] = redraw
        return column(chart, advice)

    def _study_page(self) -> Widget:
        options = [(words, name) for name, words in MECHANISMS.items()]
        self.mechanism = Dropdown(options=options, value="mar", description="Delete values")
        self.replicates = Slider(100, "Tables", 10, 500, 10, least=2, whole=True)
        self.run = Button(description="Run the study", button_style="primary")
        box = column(
            HTML(text.note("Simulates tables like yours, deletes values, and tries every method on them."))
        )

        def run() -> None:
            self.comparison = self.original.compare(self.mechanism.value, replicates=self.replicates.value)
            self.replace(box, self.embed(ComparisonView(self.comparison)))

        self.watch(self.run, run, slow=True)
        return column(row(self.mechanism, self.replicates, self.run), box)

    def pictures(self) -> list[Chart]:
        pattern = [charts.patterns(self.original.missingness), charts.rates(self.original.missingness)]
        return [*super().pictures()[:2], *(pattern if self.given is self.original else [])]
