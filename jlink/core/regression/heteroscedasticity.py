"""Whether the residuals vary as the model says, and so whether its own errors can be trusted."""

from math import prod

import numpy as np
from scipy.sparse import issparse
from scipy.special import betaincc, chdtrc

from jlink.core.regression.fitted import Fitted
from jlink.core.stats.sparse import cross_products, dense

FEW_RESIDUALS = 10  # degrees of freedom, too few to estimate more than one variance from
MOST_ROWS, MOST_CELLS = 100_000, 20_000_000  # enough to learn a pattern of variance from
LEAST_NOISE = 0.3  # as a share of the mean, where a straight line would fall to nothing


def needs_robust(fit: Fitted) -> bool:
    if fit.problem.family.has_scale:
        # Lenient on purpose: a false alarm costs some width, while a miss costs coverage.
        return fit.df_resid > FEW_RESIDUALS and is_unequal(fit, enough=1.5)
    wild = fit.problem.holds_counts and fit.dispersion > 1.2
    return wild and bool(chdtrc(fit.df_resid, fit.dispersion * fit.df_resid) < 0.001)


def is_unequal(fit: Fitted, enough: float = np.inf) -> bool:
    """Beyond chance; or at all, if some coefficient's robust variance is `enough` times its classical one."""
    if fit.is_exact:
        return False
    inflation = np.where(np.isnan(fit.slack), 0, 1 / fit.slack)
    root = fit.solution.root
    influence = root @ (root / np.linalg.norm(root, axis=1)[:, None]).T
    ratios = _understatement(fit, influence, inflation)
    if (ratios > enough).any():
        return True
    suspect = np.flatnonzero(ratios > 1.1)
    if len(suspect) and _chances(fit, influence[:, suspect], inflation, ratios[suspect]).min() < 0.05 / len(
        root
    ):
        return True
    # A trend can leave every coefficient's error right, and yet spoil the bands at either end.
    explained, total = trend(fit)
    return explained > 0.1**2 and bool(chdtrc(max(len(root) - 1, 1), fit.nobs * explained / total) < 0.001)


def trend(fit: Fitted) -> tuple[float, float]:
    """The variance of the scaled squared residuals that the terms explain, and all of it."""
    squares = fit.pearson**2 / fit.scale
    squares -= squares.mean()
    return float(np.sum(fit.coordinates(squares[:, None]) ** 2)) / fit.nobs, float(squares.var())


def _understatement(fit: Fitted, influence: np.ndarray, inflation: np.ndarray) -> np.ndarray:
    """Each coefficient's HC2 variance over its classical one. `influence` takes a row to its pull on each."""
    squares = np.where(inflation == 0, 1, fit.pearson**2 * inflation / fit.scale)
    if issparse(matrix := fit.problem.matrix):
        return np.sum(cross_products(matrix, squares * fit.weights) @ influence * influence, axis=0)
    return np.sum([squares[rows] @ np.square(pull, out=pull) for rows, pull in fit.chunks(influence)], axis=0)


def _chances(fit: Fitted, influence: np.ndarray, inflation: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """Of such ratios under equal variance."""
    concentration = np.zeros(len(ratios))
    for rows, pull in fit.chunks(np.ascontiguousarray(influence)):
        concentration += inflation[rows] @ np.square(np.square(pull, out=pull), out=pull)
    # The ratio behaves as the mean of `df` of the squared residuals over the mean of all of them.
    df = 1 / concentration.clip(1 / fit.df_resid, 1)
    part, rest = np.minimum(ratios * df / fit.df_resid, 1), fit.df_resid - df
    return np.where(rest < 1, 1, betaincc(df / 2, np.maximum(rest, 1) / 2, part))


class ResidualScale:
    """The standard deviation of a new row, which may rise along each term or away from its mean."""

    def __init__(self, fit: Fitted, equal: bool) -> None:
        self.unit, self.slopes = np.sqrt(fit.scale), np.zeros(0)
        if equal or fit.is_exact:
            return
        rows = np.flatnonzero(~np.isnan(fit.slack))[
            :: 1 + max(fit.nobs // MOST_ROWS, prod(fit.problem.matrix.shape) // MOST_CELLS)
        ]
        matrix, sizes = dense(fit.problem.matrix[rows]), np.abs(fit.pearson[rows]) / np.sqrt(fit.slack[rows])
        self.means, self.extents = matrix.mean(axis=0), np.abs(matrix).max(axis=0).clip(1e-300)
        features, excess = self._features(matrix), sizes / (sizes.mean() or 1) - 1
        self.centre = features.mean(axis=0)
        features -= self.centre
        slopes, _, rank, _ = np.linalg.lstsq(features.T @ features, excess @ features, rcond=1e-12)
        explained = np.sum((features @ slopes) ** 2)
        by_chance = rank * (excess @ excess - explained) / max(len(rows) - rank - 1, 1)
        if explained > max(by_chance, 0) and len(rows) > rank + FEW_RESIDUALS:
            self.slopes = slopes * (1 - by_chance / explained)
            self.unit *= np.sqrt(np.mean((sizes / self.at(matrix)) ** 2))

    def at(self, matrix: np.ndarray) -> np.ndarray | float:
        if not len(self.slopes):
            return self.unit
        return self.unit * np.maximum(1 + (self._features(matrix) - self.centre) @ self.slopes, LEAST_NOISE)

    def _features(self, matrix: np.ndarray) -> np.ndarray:
        scaled = (matrix - self.means) / self.extents
        return np.hstack([scaled, np.abs(scaled)])
