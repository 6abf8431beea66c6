"""Hazard ratios above, and tabs for the curves, the rates and the check of the model."""

from collections.abc import Callable

import ipywidgets
import numpy as np
import pandas as pd

from jlink.charts import palette
from jlink.core.survival import Survival
from jlink.widgets import text
from jlink.widgets.base import View, column, row
from jlink.widgets.charts import Axis, Band, Chart, Line, Mark
from jlink.widgets.live import LiveChart
from jlink.widgets.regression.ratios import forest, ratio_table

MOST_STEPS = 300  # of a curve as it is drawn


class SurvivalView(View):
    result: Survival

    def __init__(self, result: Survival) -> None:
        super().__init__(result)
        table, covariates = result.cohort.table, result.design.formula.covariates
        few = [str(name) for name, values in table.items() if 1 < _distinct(values) <= len(palette.SERIES)]
        few = [name for name in few if name in covariates or not _is_alias(name, table)]
        first = next((name for name in covariates if name in few), None)
        options = [("everyone", None), *((name, name) for name in few)]
        self.by = ipywidgets.Dropdown(options=options, description="Groups")
        self.by.value = first
        self.table, self.notes = ipywidgets.HTML(), ipywidgets.HTML()
        self._pages: dict[str, Callable[[], None]] = {}
        self.tab = self.tabs(self._titles())
        turned = self.guard(self.refresh, slow=True)
        self.tab.observe(lambda _: turned(), "selected_index")
        self.watch(self.by, self.refresh, slow=True)
        self.body(self.table, row(*self._controls()), self.tab, self.notes)
        self.refresh()

    def _titles(self) -> dict[str, Callable[[], ipywidgets.Widget]]:
        return {"Curves": self._curves} | (
            {"Proportional hazards": self._checks} if len(self.result.params) else {}
        )

    def _controls(self) -> list[ipywidgets.Widget]:
        return [self.by]

    def refresh(self) -> None:
        self.reading = self.result.reading
        self.table.value = ratio_table(self.result) if len(self.result.params) else ""
        self.notes.value = text.notes(self.result.notes)
        self._pages[self.tab.titles[self.tab.selected_index]]()

    def _curves(self) -> ipywidgets.Widget:
        self.curves, self.rates, self._drawn = self.chart(), ipywidgets.HTML(), object()
        self._pages["Curves"] = self._draw_curves
        return column(row(self.curves, *self._beside_curves()), self.rates)

    def _beside_curves(self) -> list[LiveChart]:
        return [self.chart(forest(self.result))] if len(self.result.params) else []

    def _draw_curves(self) -> None:
        result, by = self.result, self.by.value
        if self._drawn != (state := (result.follow_ups[0], by)):
            self._drawn, self._rates = state, result.rates(by)
            self._marks: list[Mark] = []
            for number, (name, curve) in enumerate(by_group(result, by)):
                time, (survival, low, high) = steps(curve, ["survival", "low", "high"])
                colour, label = palette.series(number), f"{by} = {name}" if by else ""
                self._marks += [
                    Band(time, low, high, colour=colour),
                    Line(time, survival, colour=colour, label=label),
                ]
        marks, rates = self._compared(list(self._marks), self._rates)
        y = Axis("Share without the event", limits=(None, 1))
        self.curves.draw(Chart(marks, x=result.time_scale, y=y, title="Kaplan-Meier curves", height=300))
        level, unit = (
            f"{result.level * 100:g}% from",
            "person-years" if result.cohort.dated else "person-time",
        )
        self.rates.value = text.table(
            rates.rename(columns={"person_time": unit, "rate": "rate per 1,000", "low": level, "high": "to"})
        )

    def _compared(self, marks: list[Mark], rates: pd.DataFrame) -> tuple[list[Mark], pd.DataFrame]:
        """With whatever else the curves and the rates are set beside."""
        return marks, rates

    def _checks(self) -> ipywidgets.Widget:
        self.logs, self.tests = self.chart(), ipywidgets.HTML()
        self._pages["Proportional hazards"] = self._draw_checks
        return column(self.logs, self.tests)

    def _draw_checks(self) -> None:
        marks: list[Mark] = []
        for number, (name, curve) in enumerate(by_group(self.result, by := self.by.value)):
            time, (survival,) = steps(curve[(curve["survival"] > 0) & (curve["survival"] < 1)], ["survival"])
            marks.append(
                Line(
                    time,
                    -np.log(survival),
                    colour=palette.series(number),
                    label=f"{by} = {name}" if by else "",
                )
            )
        y = Axis("Cumulative hazard", log=True)
        self.logs.draw(
            Chart(marks, x=self.result.time_scale, y=y, title="Parallel if the hazards are proportional")
        )
        advice = "A small p says that the term's hazard ratio changes over time, so that its estimate is an average."
        self.tests.value = text.table(self.result.checks()) + text.note(advice)


def _is_alias(name: str, table: pd.DataFrame) -> bool:
    """A column that two linked tables share is here with its suffix too."""
    stem = name.rpartition("_")[0]
    return stem in table and name in table and table[stem].equals(table[name])


def _distinct(values: pd.Series) -> int:
    """Most columns show in their first rows that they have many values."""
    early = values.head(1000).nunique()
    return early if early > len(palette.SERIES) else values.nunique()


def by_group(result: Survival, by: str | None) -> list[tuple[object, pd.DataFrame]]:
    curves = result.curves(by)
    if by is None:
        return [("", curves)]
    return [(name, curve.droplevel(0)) for name, curve in curves.groupby(level=0, sort=False)]


def steps(curve: pd.DataFrame, columns: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a step function."""
    if len(curve) > MOST_STEPS:
        curve = curve.iloc[np.linspace(0, len(curve) - 1, MOST_STEPS).astype(int)]
    return np.repeat(curve.index.to_numpy(), 2)[1:], np.repeat(curve[columns].to_numpy().T, 2, axis=1)[:, :-1]
