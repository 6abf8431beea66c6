"""A fit's standard errors and their degrees of freedom: classical, robust or clustered."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from jlink.core.errors import JlinkError
from jlink.core.regression.fitted import Fitted
from jlink.core.regression.heteroscedasticity import needs_robust
from jlink.core.stats.sandwich import Units, sandwich, totals
from jlink.core.stats.sparse import cross_products, scaled_rows
from jlink.core.stats.survey import SurveyDesign
from jlink.core.work import spans

ERRORS = ("auto", "classical", "robust", "HC0", "HC1", "HC2", "HC3")
LEVERAGE_ROWS = 50  # for each coefficient; all the others have a leverage under 1/50


@dataclass(frozen=True)
class Uncertainty:
    """Robust errors rest on the residuals of the rows that weigh most, so each has its own degrees of freedom."""

    kind: str
    root: np.ndarray  # root @ root.T is the covariance
    most_df: float
    bread: np.ndarray  # the solution's root
    high_leverage: Any = None  # rows of the weighted design, over the fourth root of their slack
    units: Units | None = None

    @property
    def covariance(self) -> np.ndarray:
        return self.root @ self.root.T

    @property
    def df(self) -> float | np.ndarray:
        """Of the coefficients."""
        return self.df_of(np.eye(len(self.root)))

    def df_of(self, contrasts: np.ndarray) -> float | np.ndarray:
        """Satterthwaite's, for each row's combination of the coefficients."""
        if self.high_leverage is None:
            return self.most_df
        directions = contrasts @ self.bread
        directions /= np.maximum(np.linalg.norm(directions, axis=1), 1e-300)[:, None]
        directions, concentration = self.bread @ directions.T, np.zeros(len(directions))
        for rows in spans(self.high_leverage.shape[0], 1 + 100_000 // max(len(concentration), 1)):
            shares = np.square(self.high_leverage[rows] @ directions)
            concentration += np.einsum("ij,ij->j", shares, shares)
        return 1 / concentration.clip(1 / self.most_df, 1)

    def joint(self, contrasts: np.ndarray) -> tuple[float, float]:
        """For Wald's F test of these together: a factor for the statistic, and its df, as in Hotelling's T²."""
        if self.high_leverage is None:
            return 1.0, self.most_df
        count, directions = len(contrasts), np.linalg.qr((contrasts @ self.bread).T)[0]
        concentration = np.sum(np.sum((self.high_leverage @ (self.bread @ directions)) ** 2, axis=1) ** 2)
        df = count * (count + 1) / 2 / max(concentration, 1e-300) - count + 1
        df = float(np.clip(df, 1, self.most_df))
        return df / (df + count - 1), df


def uncertainty(fit: Fitted, kind: str) -> Uncertainty:
    """For independent rows."""
    bread = fit.solution.root
    if kind == "auto":
        kind = "robust" if needs_robust(fit) else "classical"
    if kind == "classical":
        df = fit.df_resid if fit.problem.family.has_scale else np.inf
        return Uncertainty(kind, bread * np.sqrt(fit.scale), df, bread)
    # A row that fixes a coefficient alone has no residual to go by, and takes the pooled one.
    residuals = fit.pearson / fit.slack ** {"HC2": 0.5, "HC3": 1, "robust": 1}.get(kind, 0)
    residuals[np.isnan(fit.slack)] = np.sqrt(fit.dispersion)
    if issparse(matrix := fit.problem.matrix):
        meat: Any = bread.T @ cross_products(matrix, fit.weights * residuals**2) @ bread
    else:
        meat = sum(sandwich(basis * residuals[rows, None]) for rows, basis in fit.chunks())
    meat *= fit.nobs / fit.df_resid if kind == "HC1" else 1
    found = Uncertainty(kind, _root(bread, meat), fit.df_resid, bread)
    return replace(found, high_leverage=_high_leverage(fit)) if kind == "robust" else found


def design_based(fit: Fitted, kind: str, survey: SurveyDesign, units: Units) -> Uncertainty:
    """For a survey, as in R's svyglm. Clusters alone have the small-sample factor of Stata."""
    scores = totals(
        scaled_rows(fit.problem.matrix, np.sqrt(fit.weights) * fit.pearson), units.of_row, len(units.stratum)
    )
    meat, df = (
        sandwich(scores @ fit.solution.root, Units(np.arange(len(units.stratum)), units.stratum)),
        units.df,
    )
    if survey.is_survey:
        factor, df, kind = 1.0, max(df + 1 - len(meat), 1), "survey"
    elif kind == "HC0":
        factor = df / (df + 1)
    else:
        factor, kind = (fit.nobs - 1) / fit.df_resid, "HC1"
    bread = fit.solution.root
    root = _root(bread, meat * factor)
    if (np.sum(root**2, axis=1) < 1e-12 * np.sum(bread**2, axis=1) * fit.dispersion).any():
        raise JlinkError(
            f"the terms fit every cluster of {survey.cluster or survey.strata!r} exactly, which leaves nothing "
            "to estimate clustered errors from; drop the terms that tell the clusters apart, or cluster by "
            "something else"
        )
    return Uncertainty(kind, root, df, bread, units=units)


def _root(bread: np.ndarray, meat: Any) -> np.ndarray:
    sizes, directions = np.linalg.eigh(meat)
    return bread @ directions * np.sqrt(np.maximum(sizes, 0))


def _high_leverage(fit: Fitted) -> Any:
    slack = np.nan_to_num(fit.slack, nan=np.inf)
    count = min(LEVERAGE_ROWS * len(fit.solution.root), fit.nobs)
    rows = np.argpartition(slack, count - 1)[:count]
    return scaled_rows(fit.problem.matrix[rows], np.sqrt(fit.weights[rows]) / slack[rows] ** 0.25)
