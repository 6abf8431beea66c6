"""One log-linear model, fitted to capture histories, and its profile likelihood for the population size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, xlogy

from jlink.core.likelihood.calculus import crossing
from jlink.core.likelihood.hypergeometric import log_falling
from jlink.core.population.histories import Histories
from jlink.core.population.models import Model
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


@dataclass
class Fit:
    histories: Histories
    model: Model

    def __post_init__(self) -> None:
        self.design, self._bounded = self.model.design(self.histories)
        counts = self.histories.counts[1:]
        columns, coefficients, deviance = _poisson(self.design[1:], counts, self._bounded)
        self._kept, self._intercept = self.design[1:, columns], coefficients[0]
        self._means = np.exp(self._kept @ coefficients)
        self._profiles: dict[float, float] = {}
        self.deviance = max(deviance, 0.0)
        self.heterogeneous = bool(self._bounded and columns[-1] >= self.design.shape[1] - self._bounded)
        # Chao's models count only the terms they keep, as is their convention.
        self.parameters = len(columns) if self.model.base in ("Mh", "Mth") else self.design.shape[1]
        misfit = self.deviance - 2 * (xlogy(counts, counts) - counts - gammaln(counts + 1)).sum()
        self.df = len(counts) - self.parameters
        self.aic = misfit + 2 * self.parameters
        self.bic = misfit + np.log(self.histories.seen) * self.parameters

    @cached_property
    def exists(self) -> bool:
        """False when empty cells leave the unseen count at zero, at infinity or undetermined."""
        present = (self._means > VANISHED) | (self.histories.counts[1:] > 0)
        return bool(present.all() or fixes_intercept(self._kept[present]))

    @cached_property
    def estimate(self) -> float:
        if self.exists:
            return self.histories.seen + float(np.exp(self._intercept))
        return np.inf if self._profile(self._farthest) > self._profile(0.0) - 1e-3 else self.histories.seen

    @cached_property
    def se(self) -> float:
        if not self.exists:
            return np.inf
        present = self._means > VANISHED
        weighted = self._kept[present] * np.sqrt(self._means[present, None])
        unseen = np.exp(self._intercept)
        return float(np.sqrt(unseen + unseen**2 * (np.linalg.pinv(weighted, 1e-12)[0] ** 2).sum()))

    def profile(self, size: float) -> float:
        """The multinomial log-likelihood at its best for this size, up to a constant."""
        return self._profile(min(float(np.log1p(size - self.histories.seen)), self._farthest))

    def _profile(self, log_unseen: float) -> float:
        if log_unseen not in self._profiles:
            seen, unseen = self.histories.seen, np.expm1(log_unseen)
            counts = np.concatenate([[unseen], self.histories.counts[1:]])
            saturated = log_falling(seen + unseen, seen) - seen * np.log(seen + unseen)
            saturated -= unseen * np.log1p(seen / unseen) if unseen else 0
            self._profiles[log_unseen] = (
                float(saturated) - _poisson(self.design, counts, self._bounded)[2] / 2
            )
        return self._profiles[log_unseen]

    @property
    def _farthest(self) -> float:
        """The log of an unseen count so large that an interval which reaches it is open."""
        return float(np.log(max(min(1e3 * self.histories.seen**2, 1e15), 1e7)))

    @cached_property
    def _step(self) -> float:
        return min(self.se / (1 + self.estimate - self.histories.seen), 1.0) + 1e-9 if self.exists else 1.0

    @cached_property
    def _peak(self) -> float:
        from scipy.optimize import minimize_scalar

        ends = (0.0, self._farthest)
        if self.exists:  # the peak lies a little below the estimate
            near = min(np.log1p(self.estimate - self.histories.seen), self._farthest)
            ends = (max(near - 3 * self._step, 0), near + self._step / 10)
        options = {"xatol": 1e-4 * self._step}
        found = minimize_scalar(lambda at: -self._profile(at), bounds=ends, method="bounded", options=options)
        top = self._vertex(float(found.x), 1e-3 * self._step)
        return max([top, *(end for end in ends if end in (0, self._farthest))], key=self._profile)

    def _vertex(self, near: float, reach: float) -> float:
        """Of a parabola through the profile. Its top is so flat that a search alone ends where rounding takes it."""
        if not reach < near < self._farthest - reach:
            return near
        before, here, after = (self._profile(near + side * reach) for side in (-1, 0, 1))
        bend = 2 * here - before - after
        return near + reach * (after - before) / (2 * bend) if abs(after - before) < bend else near

    @property
    def peak(self) -> float:
        """The size at which the profile is highest."""
        return self._size(self._peak)

    def limit(self, drop: float, upper: bool) -> float:
        """The size, above or below the peak, at which the profile has fallen by `drop`."""
        return self._size(
            crossing(self._profile, self._peak, self._farthest if upper else 0.0, self._step, drop)
        )

    def _size(self, log_unseen: float) -> float:
        return np.inf if log_unseen >= self._farthest else self.histories.seen + float(np.expm1(log_unseen))
