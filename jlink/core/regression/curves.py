"""Curves in one covariate, fitted by linearising or by direct least squares."""

from dataclasses import replace
from numbers import Integral, Real
from string import ascii_lowercase
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.regression.covariance import uncertainty
from jlink.core.regression.diagnostics import about_errors
from jlink.core.regression.fitted import Fitted
from jlink.core.regression.heteroscedasticity import ResidualScale
from jlink.core.regression.shapes import SHAPES
from jlink.core.stats.coefficients import Coefficients, critical_value, figure
from jlink.core.stats.expressions import Expression, quote
from jlink.core.stats.families import GAUSSIAN, Response
from jlink.core.stats.formula import Formula
from jlink.core.stats.glm import Problem, Solution, least_squares
from jlink.core.stats.variables import Variables, name_rows

if TYPE_CHECKING:
    from jlink.core.regression.result import Regression

METHODS = ("auto", "linearised", "direct")
HIGHEST_DEGREE = 10


def takes_curves(fit: "Regression") -> bool:
    formula = fit.design.formula
    straight = (
        formula.intercept and not formula.offsets and not fit.design.levels and not fit.design.categories
    )
    straight = straight and not any(factor.transform for factor in formula.factors)
    one = len(formula.terms) == len(formula.factors) == len(formula.covariates) == 1
    return fit.problem.family is GAUSSIAN and straight and one


class Curve(Coefficients):
    """One curve through the rows of a straight-line fit, with coefficients a, b, …"""

    def __init__(self, line: "Regression", shape: str, degree: int, method: str, ceiling: float) -> None:
        _check(line, degree, method, ceiling)
        require_choice("curve", shape, SHAPES)
        self.line, self.shape, self.degree, self.ceiling = line, shape, degree, ceiling
        self.method = "direct" if method == "direct" else "linearised"
        self._shape, self._top = SHAPES[shape], float(ceiling) if shape == "logistic" else 1.0
        formula, variables = self._linearising_formula(), line.sample.variables
        on_curve = np.all([np.abs(f.numbers(variables.columns)) < np.inf for f in formula.factors], axis=0)
        inside = on_curve & np.isfinite(formula.response.numbers(variables.columns))
        domain = self._shape.domain.format(**self._symbols())
        need = f"the {shape} curve's transform needs {domain}, unlike {name_rows(variables.index[~inside])}"
        if inside.mean() <= 0.5:
            raise JlinkError(need)
        kept = line.sample.kept.copy()
        kept[kept] = inside
        self.linearised = type(line)(formula, replace(line.sample, kept=kept), line.options)

        used = on_curve if method == "direct" else inside
        self.outside = variables.index[~used]
        self._left_out = [] if used.all() else [f"Left out: {need}."]
        y, matrix = line.problem.response.values, self.linearised.design.matrix(variables.take(on_curve))
        self._fit: Fitted = self.linearised
        self._uncertainty = self.linearised.uncertainty
        if method == "direct":
            self._fit = self._gauss_newton(matrix, y[on_curve])
            self._uncertainty = uncertainty(self._fit, line.options.errors)
        self._linear, self.errors = self._fit.solution.coefficients, self._uncertainty.kind
        fitted = np.full(len(y), 0.0 if shape == "hyperbolic" else np.nan)  # a hyperbola meets the origin
        fitted[on_curve] = self._back(matrix @ self._linear)
        self.everywhere = pd.Series(fitted, variables.index)
        self.fittedvalues = self.everywhere[used]
        self.resid = y[used] - self.fittedvalues
        self.nobs = int(used.sum())
        self.df_resid = self.nobs - len(self._linear)

        estimates, root = self._linear.copy(), self._uncertainty.root.copy()
        if shape == "exponential":
            if abs(estimates[0]) > 300:
                x = quote(line.design.formula.factors[0].label)
                raise JlinkError(
                    f"the exponential curve's a is out of range; centre {x}, as in I({x} - 2000)"
                )
            estimates[0] = np.exp(estimates[0])
            root[0] *= estimates[0]
        design = replace(self.linearised.design, names=pd.Index(list(ascii_lowercase[: len(estimates)])))
        df = self._uncertainty.df
        super().__init__(design, GAUSSIAN, estimates, root @ root.T, df, line.level, line.outcome)
        self.formula = line.formula

    @property
    def equation(self) -> str:
        symbols = self._symbols() | dict(zip(self.params.index, self._printed(), strict=True))
        powers = (f"{{{name}}}·{{x}}" + f"^{k}" * (k > 1) for k, name in enumerate(self.params.index[1:], 1))
        template = self._shape.equation or " + ".join(["{a}", *powers])
        return f"{self.outcome} = {template.format(**symbols)}".replace("+ -", "- ")

    def _printed(self) -> list[str]:
        """The coefficients, with enough digits to give the curve. In calendar years, large terms all but cancel."""
        matrix, texts = self.linearised.problem.matrix, list(map(figure, self.params))
        matrix = matrix[:: len(matrix) // 1000 + 1]
        exact = matrix @ self._linear
        for digits in range(5, 18):
            slack = 2e-3 if digits == 5 else 1e-4  # the usual four digits stay wherever a plot would not tell
            rounded = np.array([float(text.replace(",", "")) for text in texts])
            rounded[0] = np.log(rounded[0]) if self.shape == "exponential" else rounded[0]
            if np.abs(matrix @ rounded - exact).max() <= slack * (np.ptp(exact) or np.abs(exact).max()):
                break
            texts = [f"{value:.{digits}g}" for value in self.params]
        return texts

    @property
    def pole(self) -> float | None:
        """Where a hyperbola runs off to infinity."""
        a, b = self._linear[:2]
        return float(-b / a) if self.shape == "hyperbolic" and a else None

    @property
    def cautions(self) -> list[str]:
        """Rows outside the transform's domain, and a pole among the data or near them."""
        x, label = self.line.problem.matrix[:, 1], self.line.design.formula.factors[0].label
        notes = list(self._left_out)
        if self.pole is not None and x.min() <= self.pole <= x.max():
            notes.append(f"The curve has a pole at {label} = {figure(self.pole)}, within the data's range.")
        elif self.pole is not None and abs(self.pole - (x.min() + x.max()) / 2) <= np.ptp(x):
            notes.append(f"The curve has a pole at {label} = {figure(self.pole)}, just outside the data.")
        return notes

    @property
    def notes(self) -> list[str]:
        errors = about_errors(self._fit, self._uncertainty, self.line.options)
        return [*self.line.sample.notes, *self.cautions, *errors]

    @property
    def reading(self) -> str:
        figures = self.statistics()
        return (
            f"The {self.shape} fit {self.equation} leaves a residual variance of "
            f"{figure(figures['residual_variance'])} (R² = {figure(figures['r2'])} on the original scale)."
        )

    def statistics(self) -> pd.Series:
        """On the original scale, over the rows that were fitted."""
        rss, total = float(self.resid @ self.resid), float(np.var(self.resid + self.fittedvalues)) * self.nobs
        figures = {
            "n": self.nobs,
            "df_resid": self.df_resid,
            "rss": rss,
            "residual_variance": rss / self.df_resid,
        }
        return pd.Series(figures | {"r2": 1 - rss / total}, dtype=float)

    def _symbols(self) -> dict[str, str]:
        formula = self.line.design.formula
        return {"x": formula.factors[0].label, "y": formula.response.label, "ceiling": f"{self._top:g}"}

    def _linearising_formula(self) -> Formula:
        formula = self.line.design.formula
        x, y = formula.factors[0].source, f"({formula.response.source})"
        terms = [self._shape.term.format(x=x)]
        if self.shape == "polynomial":
            terms += [f"I({x} ** {power})" for power in range(2, self.degree + 1)]
        response = self._shape.response.format(y=y if self._top == 1 else f"{y} / {self._top!r}")
        parsed = [Expression.parse(text, tuple(formula.columns)) for text in (response, *terms)]
        return Formula(parsed[0], tuple((term,) for term in parsed[1:]))

    def _back(self, eta: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore"):
            return self._top * self._shape.back(eta)

    def _gauss_newton(self, matrix: np.ndarray, y: np.ndarray) -> Fitted:
        """The least squared error in y, as the linear problem that is tangent to the curve there."""
        linear = self.linearised.solution.coefficients
        for _ in range(500):
            residuals = y - self._back(matrix @ linear)
            rss = residuals @ residuals
            try:
                with np.errstate(all="raise", under="ignore"):
                    gradient = matrix * (self._top * self._shape.slope(matrix @ linear))[:, None]
                    update = least_squares(gradient, residuals, list(self.linearised.params.index))
            except (JlinkError, FloatingPointError):
                break
            step = update.coefficients
            gain = np.sum((gradient @ step) ** 2)
            if gain <= 1e-19 * rss + 1e-26 * (y @ y):
                working = Response(gradient @ linear + residuals, np.ones(len(y)), self.line.outcome)
                tangent = Problem(gradient, working, GAUSSIAN, np.zeros(len(y)))
                return Fitted(tangent, Solution(linear + step, update.root))
            for _ in range(40 if gain > 1e-12 * rss else 0):  # a smaller gain drowns in the rounding of rss
                with np.errstate(over="ignore"):
                    if np.sum((y - self._back(matrix @ (linear + step))) ** 2) <= rss - gain * 1e-13:
                        break
                step = step / 2
            linear = linear + step
        raise JlinkError(f"direct least squares finds no best {self.shape} curve for these rows; try another")

    def _limits(self, level: float, which: list[int] | None = None) -> np.ndarray:
        limits = super()._limits(level)
        if self.shape == "exponential":  # a is estimated as its logarithm
            limits[0] = self.params["a"] * np.exp(np.minimum(limits[0] / self.params["a"] - 1, 300))
        return limits if which is None else limits[which]

    def bands(self, variables: Variables, level: float) -> dict[str, np.ndarray]:
        matrix, found = self.design.matrix(variables), self._uncertainty
        eta, se_of_eta = matrix @ self._linear, np.linalg.norm(matrix @ found.root, axis=1)
        quantile = critical_value(level, found.df_of(matrix))
        slope = self._top * self._shape.slope(eta)
        tangent = matrix * slope[:, None] if self.method == "direct" else matrix
        noise = critical_value(level, found.most_df) * ResidualScale(self._fit, found.kind != "robust").at(
            tangent
        )
        mean, se = self._back(eta), se_of_eta * np.abs(slope)

        def band(margin: np.ndarray) -> np.ndarray:
            ends = np.sort([self._back(eta - margin), self._back(eta + margin)], axis=0)
            unbounded = (self.shape == "hyperbolic") & (np.abs(eta) <= margin)
            return np.where(unbounded, [[-np.inf], [np.inf]], ends)

        if self.method == "direct":
            margin = np.hypot(quantile * se, noise)
            single = np.array([mean - margin, mean + margin])
        else:
            single = band(np.hypot(quantile * se_of_eta, noise))
        names = ["mean", "se", "low", "high", "prediction_low", "prediction_high"]
        return dict(zip(names, [mean, se, *band(quantile * se_of_eta), *single], strict=True))

    @property
    def _title(self) -> str:
        return "Curve by direct least squares" if self.method == "direct" else "Curve by linearising"

    def _footer(self) -> list[str]:
        return ["", *self.notes] if self.notes else []


def fit_curves(line: "Regression", degree: int, method: str, ceiling: float) -> dict[str, Curve | JlinkError]:
    """Each shape's curve, or why it has none."""
    _check(line, degree, method, ceiling)
    curves: dict[str, Curve | JlinkError] = {}
    for shape in SHAPES:
        try:
            curves[shape] = Curve(line, shape, degree, method, ceiling)
        except JlinkError as error:
            curves[shape] = error
    return curves


def ranking(curves: dict[str, Curve | JlinkError]) -> pd.DataFrame:
    """Every curve is judged on all rows, those that its transform left out too, or is not ranked."""
    rows: dict[str, dict[str, object]] = {}
    for shape, curve in curves.items():
        if isinstance(curve, JlinkError):
            rows[shape] = {"equation": "", "note": f"Not fitted: {curve}."}
            continue
        line = curve.line
        rss = np.sum((line.problem.response.values - curve.everywhere.to_numpy()) ** 2)
        figures = {
            "residual_variance": rss / (line.nobs - len(curve.params)),
            "r2": 1 - rss / line.null_deviance,
        }
        rows[shape] = {**figures, "rss": rss, "equation": curve.equation, "note": " ".join(curve.cautions)}
    table = pd.DataFrame.from_dict(rows, "index").reindex(
        columns=["residual_variance", "r2", "rss", "equation", "note"]
    )
    return table.sort_values("residual_variance", kind="stable")


def _check(line: "Regression", degree: int, method: str, ceiling: float) -> None:
    if not takes_curves(line):
        raise JlinkError(
            f"curves take a linear model with one numeric covariate, like 'y ~ x', not {line.formula!r}"
        )
    require_choice("method", method, METHODS)
    if method == "direct" and line.options.survey:
        raise JlinkError("direct least squares gives no clustered or weighted errors; linearise instead")
    if not (isinstance(degree, Integral) and 1 <= degree <= HIGHEST_DEGREE):
        raise JlinkError(f"degree must be a whole number from 1 to {HIGHEST_DEGREE}, not {degree!r}")
    if not (isinstance(ceiling, Real) and 0 < ceiling < np.inf):
        raise JlinkError(
            f"ceiling, the logistic curve's upper limit, must be a positive number, not {ceiling!r}"
        )
