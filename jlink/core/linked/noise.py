"""How responses scatter about their predictions, learned without trusting them to be normal or even."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jlink.core.linked.sampling import shrinkage_factor
from jlink.core.stats.families import GAUSSIAN
from jlink.core.stats.glm import Problem

GRID = np.linspace(-4, 4, 161)  # of asinh(residual / s), which spreads the kernel wider in the tails
BAND, MOST_BANDS = 60, 10  # the fewest rows in a band of predictions, and the most bands

LogDensity = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class ResidualDensity:
    """A residual is its row's shift, plus its row's relative scale × scale × a variable of this shape."""

    shape: LogDensity
    scale: float = 1.0
    shift: np.ndarray | float = 0.0
    relative_scale: np.ndarray | float = 1.0

    @classmethod
    def of(
        cls, problem: Problem, eta: np.ndarray, weights: np.ndarray, smooth: bool, rows: int
    ) -> "ResidualDensity":
        """For use on the first `rows` of the problem. Only a `smooth` response gets a shape of its own."""
        if not has_scale(problem):
            return cls(_normal)
        residuals, weights = _residuals(problem, eta), weights + 1e-12
        scale = np.sqrt(max(np.average(residuals**2, weights=weights), 1e-200))
        if not smooth or problem.family is not GAUSSIAN:
            return cls(_normal, scale)
        shift = _by_band(eta, residuals, weights)
        sizes = np.abs(residuals - shift) + 1e-3 * scale
        relative_scale = _by_band(eta, sizes, weights)
        relative_scale *= np.sqrt(np.average((sizes / relative_scale) ** 2, weights=weights)) / scale
        shape = _kernel_density((residuals - shift) / relative_scale / scale, weights)
        return cls(shape, scale, shift[:rows], relative_scale[:rows])

    def log_density(self, problem: Problem, eta: np.ndarray, scale: float | None = None) -> np.ndarray:
        """But for a term in the response alone. For counts, it is the extended quasi-likelihood."""
        sd = self.relative_scale * (scale or self.scale)
        return self.shape(np.clip((_residuals(problem, eta) - self.shift) / sd, -1e6, 1e6)) - np.log(sd)


def has_scale(problem: Problem) -> bool:
    return problem.family.has_scale or problem.holds_counts


def _residuals(problem: Problem, eta: np.ndarray) -> np.ndarray:
    response = problem.response
    if problem.family is GAUSSIAN:
        return response.values - eta
    return np.sqrt(response.weights * problem.family.unit_deviance(response.values, eta))


def _by_band(eta: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of the values near each prediction, or their overall mean if chance explains the rest."""
    order, overall = np.argsort(eta), np.average(values, weights=weights)
    size = weights.sum() ** 2 / (weights @ weights)
    share = (np.cumsum(weights[order]) / weights.sum())[np.searchsorted(eta[order], eta[order])]
    bands = int(np.clip(size // BAND, 1, MOST_BANDS))
    band = np.unique((share * bands).astype(int).clip(max=bands - 1), return_inverse=True)[1]
    totals, centres, means = (
        np.bincount(band, (weights * part)[order]) for part in (1, eta, values - overall)
    )
    variance = np.average((values - overall) ** 2, weights=weights) + 1e-300
    kept = shrinkage_factor(size * (means**2 / totals).sum() / totals.sum() / variance, 2 * len(totals))
    return overall + kept * np.interp(eta, centres / totals, means / totals)


def _normal(residuals: np.ndarray) -> np.ndarray:
    return -(residuals**2) / 2 - np.log(2 * np.pi) / 2


def _kernel_density(residuals: np.ndarray, weights: np.ndarray) -> LogDensity:
    """Incomes are skewed, and a normal density would take a high one for the sign of a false link."""
    spacing, size = GRID[1] - GRID[0], weights.sum() ** 2 / (weights @ weights + 1e-300) + 1
    place = np.rint((np.arcsinh(residuals).clip(GRID[0], GRID[-1]) - GRID[0]) / spacing).astype(int)
    mass = np.bincount(place, weights + 1e-12, len(GRID))
    quartiles = np.interp([0.25, 0.75], np.cumsum(mass) / mass.sum(), GRID)
    width = max(0.8 * (quartiles[1] - quartiles[0]) * size**-0.2, spacing)
    blur = np.exp(-(((GRID[:, None] - GRID) / width) ** 2) / 2)
    # Smoothing fattens the tails, where false links would hide. Jones, Linton and Nielsen's second pass undoes it.
    rough = blur @ mass + 1e-300
    mass = rough * (blur @ (mass / rough))
    points = np.sinh(GRID)
    wider = np.sqrt(mass @ points**2 / mass.sum())  # smoothing adds variance, which is taken out again
    tails = 1 / np.cosh(GRID) ** 3 / (2 * size)
    logs = np.log((mass / mass.sum() / spacing + tails) / np.cosh(GRID) * wider)
    slopes = np.append(np.diff(logs), 0)

    def log_density(values: np.ndarray) -> np.ndarray:
        at = (np.arcsinh(values * wider).clip(GRID[0], GRID[-1]) - GRID[0]) / spacing
        below = at.astype(np.intp)
        return logs.take(below) + (at - below) * slopes.take(below)

    return log_density
