"""One log-linear model, fitted to capture histories, and its profile likelihood for the population size."""

import numpy as np

from jlink.core.population.histories import Histories
from jlink.core.population.models import Model
from jlink.core.population.profile import ModelFit
from jlink.core.stats.newton import maximise

VANISHED = 1e-7  # the fitted count of an empty cell that the model can make exactly zero


def _deviance(counts: np.ndarray, log_means: np.ndarray) -> float:
    gaps = log_means - np.log(np.maximum(counts, 1e-300))
    with np.errstate(over="ignore", invalid="ignore"):  # this form keeps its digits when counts are huge
        return 2 * float(np.where(counts > 0, counts * (np.expm1(gaps) - gaps), np.exp(log_means)).sum())


def _fit(design: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Poisson regression. Where a coefficient's best value is infinite, the deviance still converges."""

    def derivatives(log_means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = np.exp(np.maximum(log_means, -60))
        weighted = design * np.sqrt(means + 1e-12 * counts)[:, None]
        return np.asarray(np.linalg.qr(weighted, "r")), (counts - means) @ design

    def solve(triangle: np.ndarray, score: np.ndarray) -> np.ndarray:
        root = np.linalg.pinv(triangle, 1e-13)
        return root @ (root.T @ score)

    roots = np.sqrt(counts + 0.5)
    start = np.linalg.lstsq(design * roots[:, None], roots * np.log(counts + 0.5))[0]
    coefficients, _ = maximise(
        design.dot, lambda eta: -_deviance(counts, eta) / 2, derivatives, start, solve=solve, least_gain=1e-9
    )
    return coefficients, _deviance(counts, design @ coefficients)


def _poisson(design: np.ndarray, counts: np.ndarray, bounded: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The columns kept, their coefficients and the deviance, once no bounded coefficient is negative."""
    columns = np.arange(design.shape[1])
    while True:
        coefficients, deviance = _fit(design[:, columns], counts)
        negative = (columns >= design.shape[1] - bounded) & (coefficients < -1e-9)
        if not negative.any():
            return columns, coefficients, deviance
        columns = np.delete(columns, negative.argmax())


def fixes_intercept(design: np.ndarray) -> bool:
    """Whether these rows determine the unseen cell: is the first column independent of the rest?"""
    return bool(np.linalg.matrix_rank(design) > np.linalg.matrix_rank(design[:, 1:]))


class LogLinearFit(ModelFit):
    def __init__(self, histories: Histories, model: Model) -> None:
        super().__init__(histories, model)
        self.design, self._bounded = self.model.design(self.histories)
        counts = self.histories.counts[1:]
        columns, coefficients, deviance = _poisson(self.design[1:], counts, self._bounded)
        self._kept, self._intercept = self.design[1:, columns], coefficients[0]
        self._means = np.exp(self._kept @ coefficients)
        self.heterogeneous = bool(self._bounded and columns[-1] >= self.design.shape[1] - self._bounded)
        # Chao's models count only the terms they keep, as is their convention.
        parameters = len(columns) if model.base in ("Mh", "Mth") else self.design.shape[1]
        self._score(counts, deviance, parameters)
        self.exists = self._exists()
        self.estimate = self._estimate()
        self.se = self._se()

    def _exists(self) -> bool:
        present = (self._means > VANISHED) | (self.histories.counts[1:] > 0)
        return bool(present.all() or fixes_intercept(self._kept[present]))

    def _estimate(self) -> float:
        if self.exists:
            return self.histories.seen + float(np.exp(self._intercept))
        return np.inf if self._profile(self._farthest) > self._profile(0.0) - 1e-3 else self.histories.seen

    def _se(self) -> float:
        if not self.exists:
            return np.inf
        present = self._means > VANISHED
        weighted = self._kept[present] * np.sqrt(self._means[present, None])
        unseen = np.exp(self._intercept)
        return float(np.sqrt(unseen + unseen**2 * (np.linalg.pinv(weighted, 1e-12)[0] ** 2).sum()))

    def _height(self, unseen: float) -> float:
        counts = np.concatenate([[unseen], self.histories.counts[1:]])
        return self._saturated(unseen) - _poisson(self.design, counts, self._bounded)[2] / 2

    def score_tests(self, columns: np.ndarray) -> np.ndarray:
        """For each of these further columns, about how much it alone would lower the deviance."""
        root = np.sqrt(self._means)[:, None]
        basis, weighted = np.linalg.qr(self._kept * root)[0], columns[1:] * root
        variance = (weighted**2).sum(axis=0) - ((basis.T @ weighted) ** 2).sum(axis=0)
        return ((self.histories.counts[1:] - self._means) @ columns[1:]) ** 2 / np.maximum(variance, 1e-9)
