"""The tab that switches among curves in one covariate, and ranks them."""

from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import ipywidgets

from jlink.core.errors import JlinkError
from jlink.core.regression import Coefficients, Curve
from jlink.core.regression.curves import HIGHEST_DEGREE, fit_curves, ranking
from jlink.core.regression.shapes import SHAPES
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Chart, Rule
from jlink.widgets.regression.plots import Plots
from jlink.widgets.regression.prediction import FitPage, prediction_figures
from jlink.widgets.regression.state import with_errors
from jlink.widgets.typed import Number, Slider

if TYPE_CHECKING:
    from jlink.widgets.regression.explorer import RegressionView

LIVE_ROWS = 300  # a browser cannot move more residuals than this as quickly as a slider is dragged


class CurvesPage(FitPage):
    def __init__(self, view: "RegressionView") -> None:
        super().__init__(view)
        given = view.given if isinstance(view.given, Curve) else view.given.curve("line")
        self.shape = ipywidgets.ToggleButtons(options=list(SHAPES), value=given.shape)
        self.degree = Slider(
            given.degree, "Degree", 1, HIGHEST_DEGREE, least=1, most=HIGHEST_DEGREE, whole=True
        )
        self.ceiling = Number(given.ceiling, "Logistic ceiling")
        self.direct = ipywidgets.Checkbox(given.method == "direct", description="Direct least squares")
        self.ranks = ipywidgets.HTML()
        self._original = lru_cache(maxsize=1)(self._fit_original)
        self._key: tuple[object, ...] = ()
        view.watch(self.degree, self._turn_to_polynomial)
        view.redraw_on(self.shape, self.ceiling, self.direct)
        slow = len(view.state.kept) > LIVE_ROWS
        view.watch(self.degree, partial(view.later, view.refresh) if slow else view.refresh, slow)
        self.widget = column(self.shape, row(self.degree, self.ceiling, self.direct), self.widget, self.ranks)

    def draw(self, plots: Plots) -> None:
        self._take(plots)
        state, name = plots.state, self.along.value
        ranks = ranking(self._curves())
        table = ranks.drop(columns=["rss", "note"]).set_axis(["residual variance", "R²", "equation"], axis=1)
        notes = (text.note(f"{shape}: {note}") for shape, note in ranks["note"].items() if note)
        self.ranks.value = text.table(table) + "".join(notes)
        curve = self.models()[0]
        if not isinstance(curve, Curve):
            self.chart.draw(
                Chart(plots.points(plots.place(name)[0], state.observed), x=name, y=curve.outcome, height=300)
            )
            self.residuals.draw(Chart(height=300))
            self.figures.value = text.note(f"Not fitted: {self._curves()[self.shape.value]}.", warning=True)
            return
        self.predict()
        x, axis = plots.place(name)
        residuals = state.observed - state.padded(curve.everywhere.to_numpy())
        chart = Chart(
            [Rule(y=0), *plots.points(x, residuals)],
            x=axis,
            y="Residual",
            title=f"Residuals of the {curve.shape} fit",
            height=300,
        )
        self.residuals.draw(chart)

    def predict(self) -> None:
        curve, original = self.models()
        if isinstance(curve, Curve):
            self.chart.draw(self.fit_chart(curve, original, curve.equation))
            self.figures.value = prediction_figures(curve, self.at({}))

    def models(self) -> tuple[Coefficients, Coefficients | None]:
        state, curve = self.view.state, self._curves()[self.shape.value]
        if not isinstance(curve, Curve):
            return super().models()
        return curve, self._original(curve.errors, curve.shape, *self._settings()) if state.moved else None

    def _fit_original(
        self, errors: str, shape: str, degree: int, method: str, ceiling: float
    ) -> Curve | None:
        with suppress(JlinkError):
            return with_errors(self.view.state.original, errors).curve(shape, degree, method, ceiling)
        return None

    def _settings(self) -> tuple[int, str, float]:
        return self.degree.value, "direct" if self.direct.value else "linearised", self.ceiling.value

    def _curves(self) -> dict[str, Curve | JlinkError]:
        if (key := (self.view.state, *self._settings())) != self._key:
            self._fitted, self._key = fit_curves(self.view.state.full, *self._settings()), key
        return self._fitted

    def _turn_to_polynomial(self) -> None:
        with self.view.quietly():
            self.shape.value = "polynomial"
