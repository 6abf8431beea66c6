"""The tab that shows the fit against one covariate, and predicts at values set by sliders."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import ipywidgets
import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.regression import Coefficients
from jlink.core.stats.variables import Variables
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Chart, Rule
from jlink.widgets.regression.pages import Page
from jlink.widgets.regression.plots import Plots
from jlink.widgets.typed import Slider

if TYPE_CHECKING:
    from jlink.widgets.regression.explorer import RegressionView

GRID = 80


def settings(values: np.ndarray | pd.Categorical) -> dict[str, Any]:
    """Those of a covariate's control, whose `value` is a typical one."""
    if isinstance(values, pd.Categorical):
        counts = np.bincount(values.codes)
        options = [(str(values.categories[code]), int(code)) for code in np.flatnonzero(counts)]
        return {"options": options, "value": int(counts.argmax())}
    low, high, typical = values.min(), values.max(), values[:: len(values) // 10_000 + 1]
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 50))
    step = max(step, 1) if (typical == typical.round()).all() else step
    start = float(f"{np.clip(round(np.median(typical) / step) * step, low, high):.14g}")
    return {"value": start, "low": low, "high": high, "step": step}


def prediction_figures(model: Coefficients, variables: Variables) -> str:
    try:
        at = {name: values[0] for name, values in model.bands(variables, model.level).items()}
    except JlinkError:
        return text.note("The fit has no prediction at these values.", warning=True)
    level = f"{model.level * 100:g}% interval"
    figures = {f"predicted {model.outcome}": at["mean"]}
    for name, prefix in (("the mean", ""), ("a new row", "prediction_")):
        if f"{prefix}low" in at:
            figures[f"{level} for {name}"] = (
                f"{text.number(at[f'{prefix}low'])} to {text.number(at[f'{prefix}high'])}"
            )
    return text.figures(figures)


class FitPage(Page):
    def __init__(self, view: "RegressionView") -> None:
        super().__init__(view)
        self.along = ipywidgets.Dropdown(options=self.covariates, description="Plot against")
        fitted = view.state.original.sample.variables.columns
        self._controls = {name: settings(fitted[name]) for name in self.covariates}
        self.sliders: dict[str, ipywidgets.Widget] = {}
        sliders = view.control_row(self.covariates, self._slider)
        self.chart, self.residuals, self.figures = view.point_chart(), view.point_chart(), ipywidgets.HTML()
        view.redraw_on(self.along)
        hint = ipywidgets.HTML(text.note("The fit is drawn with the other covariates as set below."))
        chooser = [row(self.along, hint)] if len(self.covariates) > 1 else []
        self.widget = column(*chooser, row(self.chart, self.residuals), sliders, self.figures)

    def _slider(self, name: str) -> ipywidgets.Widget:
        kind = ipywidgets.Dropdown if "options" in self._controls[name] else Slider
        self.sliders[name] = slider = kind(description=name, **self._controls[name])
        self.view.watch(slider, self.predict)
        return slider

    def _value(self, name: str) -> Any:
        return self.sliders[name].value if name in self.sliders else self._controls[name]["value"]

    def _take(self, plots: Plots) -> None:
        """The sliders span the rows that are fitted. One still at its start moves if an outlier had set that."""
        self.plots = plots
        for name in self.covariates:
            if "options" in self._controls[name]:
                continue
            before, now = self._controls[name], settings(plots.state.full.sample.variables.columns[name])
            self._controls[name] = now
            if slider := self.sliders.get(name):
                slider.span(now["low"], now["high"], now["step"])
                if slider.value == before["value"] and now["step"] != before["step"]:
                    with self.view.quietly():
                        slider.value = now["value"]

    def draw(self, plots: Plots) -> None:
        self._take(plots)
        self.predict()
        self.residuals.draw(replace(plots.against_fitted(), height=300))

    def predict(self) -> None:
        """All that follows the sliders. It refits nothing and moves no point, so it is quick at any size."""
        self.chart.draw(self.fit_chart(*self.models()))
        self.figures.value = prediction_figures(self.plots.state.fit, self.at({}))

    def fit_chart(self, model: Coefficients, original: Coefficients | None, title: str = "") -> Chart:
        name, plots = self.along.value, self.plots
        values = plots.state.fit.sample.variables.columns[name]
        if isinstance(values, pd.Categorical):
            grid, setting = np.unique(values.codes), []
        else:
            grid, setting = np.linspace(values.min(), values.max(), GRID), [Rule(x=self._value(name))]
        variables, before = self.at({name: grid}), None
        bands = dict.fromkeys(("mean", "low", "high"), np.full(len(grid), np.nan))
        with suppress(JlinkError):  # a slider stands at a level whose rows are all excluded, say
            bands = model.bands(variables, model.level)
            before = original.bands(variables, model.level)["mean"] if original else None
        if (pole := getattr(model, "pole", None)) is not None:  # no stroke from one branch to the other
            for line in bands.values():
                line[np.flatnonzero(np.diff(grid > pole))] = np.nan
        chart = plots.fit(name, grid, bands, before, title or f"{model.outcome} against {name}")
        return replace(chart, marks=[*setting, *chart.marks])

    def at(self, given: dict[str, np.ndarray]) -> Variables:
        """Rows with the given values, and every other covariate where its control stands."""
        size = max(map(len, given.values()), default=1)
        columns: dict[str, Any] = {}
        for name in self.covariates:
            values = given.get(name, np.full(size, self._value(name)))
            known = self.view.state.rows.columns[name]
            is_category = isinstance(known, pd.Categorical)
            columns[name] = pd.Categorical.from_codes(values, dtype=known.dtype) if is_category else values
        return Variables(columns, pd.RangeIndex(size))
