"""The charts of a regression, as data."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from jlink.charts.palette import BLUE, GREY, ORANGE, PURPLE, RED
from jlink.widgets.charts import Axis, Band, Chart, Intervals, Line, Mark, Points, Rule
from jlink.widgets.regression.state import State

GOLDEN = 0.6180339887  # its multiples spread evenly, which makes a jitter that never moves


class Plots:
    def __init__(self, state: State, selected: np.ndarray) -> None:
        self.state, self.selected = state, selected
        linear = state.fit.family == "gaussian"
        self.residuals = state.residual if linear else state.diagnostic("deviance")
        self.residual_label = "Residual" if linear else "Deviance residual"
        self._against: dict[str, tuple[Axis, list[Mark]]] = {}  # the response's points, by covariate
        self._frame: tuple[float, float] | None = None

    def points(self, x: np.ndarray, y: np.ndarray, colour: str = BLUE) -> list[Mark]:
        """The fitted rows, and the excluded ones as rings that a click brings back."""
        kept, size = self.state.kept, 8 if len(x) < 300 else 5
        selected = self.selected if self.selected.any() else None
        marks: list[Mark] = [
            Points(
                np.where(kept, x, np.nan),
                np.where(kept, y, np.nan),
                colour=colour,
                selected=selected,
                size=size,
            )
        ]
        near = self._near(x) & self._near(y)
        for far, label in ((False, "excluded"), (True, "excluded, beyond the edge")):
            out = np.flatnonzero(~kept & np.isfinite(x + y) & (near != far))
            look: Any = {"colour": PURPLE if far else RED, "size": size, "label": label * bool(len(out))}
            chosen = None if selected is None else selected[out]
            if len(out) or not far:
                marks.append(Points(x[out], y[out], ids=out, hollow=True, aside=far, selected=chosen, **look))
        return marks

    def _near(self, values: np.ndarray) -> np.ndarray:
        """Whether each is within one range of the fitted rows'. An excluded row beyond that sets no axis."""
        fitted = values[self.state.kept & np.isfinite(values)]
        low, high = (fitted.min(), fitted.max()) if len(fitted) else (0, 0)
        return (2 * low - high <= values) & (values <= 2 * high - low)

    def place(self, name: str) -> tuple[np.ndarray, Axis]:
        """Where each row stands on the axis of a covariate, or of the response."""
        values = self.state.variable(name)
        if not isinstance(values, pd.Categorical):
            return values, Axis(name)
        jitter = (np.arange(len(values)) * GOLDEN % 1 - 0.5) * 0.4
        return values.codes + jitter, Axis(name, categories=list(values.categories))

    def residuals_against(self, x: np.ndarray, axis: Axis, title: str) -> Chart:
        marks = [Rule(y=0), *self.points(x, self.residuals)]
        return Chart(marks, x=axis, y=self.residual_label, title=f"Residuals against {title}")

    def against_fitted(self) -> Chart:
        return self.residuals_against(self.state.fitted, Axis("Fitted value"), "fitted values")

    def against_order(self) -> Chart:
        order = np.arange(1.0, len(self.residuals) + 1)
        return self.residuals_against(order, Axis("Place among the complete rows", integer=True), "order")

    def against_covariate(self, name: str) -> Chart:
        return self.residuals_against(*self.place(name), name)

    def normal(self) -> Chart:
        standardized = self.state.diagnostic("standardized")
        known = int(np.isfinite(standardized).sum())
        quantiles = np.full(len(standardized), np.nan)
        quantiles[np.argsort(standardized)[:known]] = ndtri((np.arange(known) + 0.625) / (known + 0.25))
        reach = np.nanmax(quantiles, initial=1) * np.array([-1.1, 1.1])
        marks = [
            Line(reach, reach, colour=GREY, dashed=True, width=1.5),
            *self.points(quantiles, standardized),
        ]
        return Chart(marks, x="Normal quantile", y="Standardized residual", title="Normal plot")

    def influence(self) -> Chart:
        leverage, distance = self.state.diagnostic("leverage"), self.state.diagnostic("cooks_distance")
        twice = 2 * len(self.state.fit.params) / self.state.fit.nobs
        marks = [Rule(x=min(twice, 1), label="twice the mean leverage"), *self.points(leverage, distance)]
        return Chart(marks, x="Leverage", y="Cook's distance", title="Influence")

    def pair(self, across: str, up: str) -> Chart:
        (x, x_axis), (y, y_axis) = self.place(across), self.place(up)
        return Chart(self.points(x, y), x=x_axis, y=y_axis, height=200)

    def fit(
        self, name: str, grid: np.ndarray, bands: dict[str, np.ndarray], before: np.ndarray | None, title: str
    ) -> Chart:
        """The response against a covariate, under the model's mean and bands along `grid`."""
        if name not in self._against:
            x, axis = self.place(name)
            fitted = x[self._near(x)]
            margin = 0.04 * (np.ptp(fitted) or 1)  # or the curve would push the end points half off the chart
            axis = replace(axis, limits=(fitted.min() - margin, fitted.max() + margin))
            self._against[name] = axis, self.points(x, self.state.observed)
        (axis, points), level = self._against[name], f"{self.state.fit.level * 100:g}%"
        marks: list[Mark] = []
        single = [bands[key] for key in ("prediction_low", "prediction_high") if key in bands]
        mean = bands["low"], bands["high"]
        if axis.categories is None:
            if single:
                marks.append(Band(grid, *single, colour=GREY, opacity=0.15, label=f"{level} for a new row"))
            marks.append(Band(grid, *mean, colour=ORANGE, opacity=0.35, label=f"{level} for the mean"))
            marks += [*points, Line(grid, bands["mean"], colour=ORANGE, label="fit")]
            if before is not None:
                marks.append(Line(grid, before, colour=GREY, dashed=True, label="original fit"))
        else:
            label = f"mean, {level}"
            bars = Intervals(
                bands["mean"], *mean, at=grid + 0.3, horizontal=False, colour=ORANGE, label=label
            )
            marks += [*points, bars]
        limits = self._hold(bands["mean"], np.concatenate([*mean, *single]))
        return Chart(marks, x=axis, y=Axis(self.state.fit.outcome, limits=limits), title=title, height=300)

    def _hold(self, mean: np.ndarray, bands: np.ndarray) -> tuple[float, float]:
        """The response's axis. It stays still under the sliders, until one moves the mean off the chart."""
        low, high = self._observed_range
        # Near a pole the bands are endless, and would squeeze the data into a line.
        mean, bands = (values.clip(2 * low - high, 2 * high - low) for values in (mean, bands))
        frame = self._frame
        if frame is None or (mean < frame[0]).any() or (mean > frame[1]).any():
            low, high = np.nanmin([low, *bands]), np.nanmax([high, *bands])
            margin = (0.05 if frame is None else 0.15) * (high - low or 1)
            self._frame = frame = low - margin, high + margin
        return frame

    @cached_property
    def _observed_range(self) -> tuple[float, float]:
        fitted = self.state.observed[self._near(self.state.observed)]
        return np.nanmin(fitted), np.nanmax(fitted)
