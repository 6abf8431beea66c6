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
from jlink.core.regression.variables import Variables
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Chart, Rule
from jlink.widgets.regression.pages import Page
from jlink.widgets.regression.plots import Plots

if TYPE_CHECKING:
    from jlink.widgets.regression.explorer import RegressionView

GRID = 80


def slider(name: str, values: np.ndarray | pd.Categorical) -> ipywidgets.Widget:
    """A control for a covariate, set at a typical value."""
    if isinstance(values, pd.Categorical):
        counts = np.bincount(values.codes)
        options = [(str(values.categories[code]), int(code)) for code in np.flatnonzero(counts)]
        return ipywidgets.Dropdown(options=options, value=int(counts.argmax()), description=name)
    low, high, typical = values.min(), values.max(), values[:: len(values) // 10_000 + 1]
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 50))
    step = max(step, 1) if (typical == typical.round()).all() else step
    readout = f".{max(-round(math.log10(step)), 0)}f" if 1e-6 < step < 1e6 else ".3e"
    start = round(np.median(typical) / step) * step
    return ipywidgets.FloatSlider(
        start, min=low, max=high, step=step, description=name, readout_format=readout
    )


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
        self.sliders = {name: slider(name, fitted[name]) for name in self.covariates}
        self.chart, self.residuals, self.figures = view.point_chart(), view.point_chart(), ipywidgets.HTML()
        view.redraw_on(self.along, *self.sliders.values())
        hint = ipywidgets.HTML(text.note("The fit is drawn with the other covariates as set below."))
        chooser = [row(self.along, hint)] if len(self.covariates) > 1 else []
        self.widget = column(
            *chooser, row(self.chart, self.residuals), row(*self.sliders.values()), self.figures
        )

    def draw(self, plots: Plots) -> None:
        self.chart.draw(self.fit_chart(plots, *self.models()))
        self.residuals.draw(replace(plots.against_fitted(), height=300))
        self.figures.value = prediction_figures(plots.state.fit, self.at({}))

    def fit_chart(
        self, plots: Plots, model: Coefficients, original: Coefficients | None, title: str = ""
    ) -> Chart:
        name = self.along.value
        values = plots.state.fit.sample.variables.columns[name]
        if isinstance(values, pd.Categorical):
            grid, setting = np.unique(values.codes), []
        else:
            grid, setting = np.linspace(values.min(), values.max(), GRID), [Rule(x=self.sliders[name].value)]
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
        for name, control in self.sliders.items():
            values, known = given.get(name, np.full(size, control.value)), self.view.state.rows.columns[name]
            is_category = isinstance(known, pd.Categorical)
            columns[name] = pd.Categorical.from_codes(values, dtype=known.dtype) if is_category else values
        return Variables(columns, pd.RangeIndex(size))
