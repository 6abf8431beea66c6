"""What every regression result offers, however its estimates were reached."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from jlink.core.errors import JlinkError, require_level
from jlink.core.stats.design import Design
from jlink.core.stats.families import Family
from jlink.core.stats.publishing import formatted, latex
from jlink.core.stats.variables import Variables


def critical_value(level: float, df: Any) -> Any:
    """The two-sided quantile of Student's t, which is the normal one for infinite `df`."""
    require_level(level)
    return np.where(np.isinf(df), ndtri((1 + level) / 2), stdtrit(df, (1 + level) / 2))


def figure(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.4g}"


class Coefficients:
    """Estimates with their covariance: tests, intervals and predictions, labelled as in statsmodels.

    `df` is the degrees of freedom of the t tests: one number, one for each coefficient, or infinity.
    """

    def __init__(
        self,
        design: Design,
        family: Family,
        estimates: np.ndarray,
        covariance: np.ndarray,
        df: float | np.ndarray,
        level: float = 0.95,
        outcome: str | None = None,
    ) -> None:
        require_level(level)
        self.design, self._family, self._covariance, self.df = design, family, covariance, df
        self.outcome = outcome or design.formula.response.label
        self.formula = str(design.formula)
        self.family, self.ratio = family.name, family.ratio
        self.level = level
        self.params = pd.Series(estimates, design.names)

    @property
    def bse(self) -> pd.Series:
        return pd.Series(np.sqrt(np.diag(self._covariance)), self.design.names)

    @property
    def tvalues(self) -> pd.Series:
        estimates = self.params.to_numpy()
        with np.errstate(all="ignore"):  # an exact fit has no error
            return pd.Series(np.where(estimates == 0, 0, estimates / self.bse.to_numpy()), self.design.names)

    @property
    def pvalues(self) -> pd.Series:
        tail = -np.abs(self.tvalues.to_numpy())
        return pd.Series(2 * np.where(np.isinf(self.df), ndtr(tail), stdtr(self.df, tail)), self.params.index)

    def cov_params(self) -> pd.DataFrame:
        return pd.DataFrame(self._covariance, self.design.names, self.design.names)

    def conf_int(self, alpha: float | None = None, *, level: float | None = None) -> pd.DataFrame:
        """Lower and upper limits in columns 0 and 1. Give `level`, or `alpha` as in statsmodels."""
        if alpha is not None and not (isinstance(alpha, Real) and 0 < alpha <= 0.5):
            raise JlinkError(f"alpha is the share left outside, such as 0.05; did you mean level={alpha!r}?")
        chosen = 1 - alpha if alpha is not None else self.level if level is None else level
        require_level(chosen)
        return pd.DataFrame(self._limits(chosen), self.design.names)

    def table(self) -> pd.DataFrame:
        """One row for each coefficient; in a model of ratios, with the ratio and its limits too."""
        low, high = self._limits(self.level).T
        estimates, statistic = self.params.to_numpy(), "z" if np.isinf(self.df).all() else "t"
        columns = {"estimate": estimates, "se": self.bse.to_numpy(), "low": low, "high": high}
        columns |= {statistic: self.tvalues.to_numpy(), "p": self.pvalues.to_numpy()}
        if self._family.ratio:
            columns[self._family.ratio] = np.exp(np.minimum(estimates, 700))
            columns |= {
                "ratio_low": np.exp(np.minimum(low, 700)),
                "ratio_high": np.exp(np.minimum(high, 700)),
            }
        return pd.DataFrame(columns, self.design.names)

    def to_html(self, digits: int = 2) -> str:
        """A table for a paper: each estimate, or its odds, rate or hazard ratio, with the interval and p.

        digits: the decimals shown; more where an interval's limits would otherwise look alike.
        """
        return formatted(self.table(), self._family.ratio, self.level, digits).to_html(index=False, border=0)

    def to_latex(self, digits: int = 2) -> str:
        """The table of `to_html` for LaTeX, with the rules of its booktabs package."""
        return latex(formatted(self.table(), self._family.ratio, self.level, digits))

    def predict(self, new: Any) -> pd.Series:
        """The mean response at new rows: a table, or a dict of covariate values."""
        return self.prediction(new)["mean"].rename(None)

    def prediction(self, new: Any, level: float | None = None) -> pd.DataFrame:
        """The mean response at new rows, with its interval. A row with a missing covariate stays empty."""
        variables = self.design.read(new)
        complete = variables.complete()
        columns = self.bands(variables.take(complete), self.level if level is None else level)
        table = pd.DataFrame(columns, np.flatnonzero(complete))
        return table.reindex(range(len(complete))).set_axis(variables.index)

    @property
    def term(self) -> str:
        """The one that `reading` is about."""
        return self.design.names[(self.design.plain_effects or [-1])[0]]

    @property
    def reading(self) -> str:
        """The first term's effect in words, or the mean if there is no term."""
        design, ratio = self.design, self._family.ratio
        alone = design.plain_effects
        at = alone[0] if alone else len(design.parts) - 1
        numbers = np.array([self.params.iloc[at], *self._limits(self.level, [at])[0]])
        estimate, low, high = map(figure, np.exp(numbers.clip(max=700)) if ratio and alone else numbers)
        interval = f"({self.level * 100:g}% interval {low} to {high})"
        if not alone:
            return f"For {self.outcome}, the coefficient of {design.names[at]} is {estimate} {interval}."
        factor, level = design.parts[at][0]
        if level is None:
            contrast = f"Each unit more of {factor.label}"
        else:
            contrast = f"{factor.label} = {design.levels[factor][level]}, against {design.levels[factor][0]},"
        effect = f"a difference of {estimate} in {self.outcome}"
        if ratio:
            effect = f"{estimate} times the {ratio.split()[0]} of {self.outcome}"
        held = ", other terms being equal" if len(design.formula.terms) > 1 else ""
        return f"{contrast} goes with {effect} {interval}{held}."

    def __repr__(self) -> str:
        table = self.table().to_string(float_format=figure)
        return "\n".join([f"{self._title}: {self.formula}", self.reading, "", table, *self._footer()])

    @property
    def _title(self) -> str:
        return self._family.title

    def _footer(self) -> list[str]:
        return []

    def _limits(self, level: float, which: list[int] | None = None) -> np.ndarray:
        """Shape (coefficients, 2), for all coefficients or those at the positions `which`."""
        margin = critical_value(level, self.df) * np.sqrt(np.diag(self._covariance))
        limits = self.params.to_numpy()[:, None] + np.outer(margin, [-1, 1])
        return limits if which is None else limits[which]

    def _standard_errors(self, matrix: np.ndarray) -> np.ndarray:
        """The standard error of the linear predictor at each row."""
        return np.sqrt(np.maximum(np.einsum("ij,ij->i", matrix @ self._covariance, matrix), 0))

    def _df_at(self, matrix: np.ndarray) -> float | np.ndarray:
        """The degrees of freedom of that standard error."""
        return np.min(self.df)

    def bands(self, variables: Variables, level: float) -> dict[str, np.ndarray]:
        """The columns of `prediction`, for complete rows that are already typed."""
        return self._bands(self.design.matrix(variables), self.design.offset(variables), level)

    def _bands(self, matrix: np.ndarray, offset: np.ndarray, level: float) -> dict[str, np.ndarray]:
        eta = matrix @ self.params.to_numpy() + offset
        se_of_eta, mean = self._standard_errors(matrix), self._family.mean
        margin = critical_value(level, self._df_at(matrix)) * se_of_eta
        se = se_of_eta * self._family.slope(eta)
        return {"mean": mean(eta), "se": se, "low": mean(eta - margin), "high": mean(eta + margin)}
