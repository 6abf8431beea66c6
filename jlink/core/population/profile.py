"""What every fitted model of capture histories offers: its criteria, and its profile likelihood for the size."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy.special import gammaln, xlogy

from jlink.core.likelihood.calculus import crossing
from jlink.core.likelihood.hypergeometric import log_falling
from jlink.core.population.histories import Histories
from jlink.core.population.models import Model


class ModelFit(ABC):
    """The profile is worked with as a function of log(1 + the unseen count)."""

    exists: bool  # False when the data leave the unseen count at zero, at infinity or undetermined
    estimate: float
    se: float
    shape_parameters = 0  # of its parameters, those that say how people differ rather than how much
    precision = 1e-10  # of the ends of intervals, in standard errors

    def __init__(self, histories: Histories, model: Model) -> None:
        self.histories, self.model = histories, model
        self._profiles: dict[float, float] = {}

    def _score(self, counts: np.ndarray, deviance: float, parameters: int) -> None:
        """Set the criteria, as those of a Poisson regression of these counts."""
        self.deviance, self.df = max(deviance, 0.0), counts.size - parameters
        misfit = self.deviance - 2 * (xlogy(counts, counts) - counts - gammaln(counts + 1)).sum()
        self.aic = misfit + 2 * parameters
        self.bic = misfit + np.log(self.histories.seen) * parameters

    @abstractmethod
    def _height(self, unseen: float) -> float:
        """The log-likelihood at its best for this many unseen, up to a constant."""

    def _saturated(self, unseen: float) -> float:
        """That of the multinomial model which fits every count."""
        seen = self.histories.seen
        height = log_falling(seen + unseen, seen) - seen * np.log(seen + unseen)
        return float(height - (unseen * np.log1p(seen / unseen) if unseen else 0))

    def profile(self, size: float) -> float:
        return self._profile(min(float(np.log1p(size - self.histories.seen)), self._farthest))

    def _profile(self, log_unseen: float) -> float:
        if log_unseen not in self._profiles:
            self._profiles[log_unseen] = self._height(float(np.expm1(log_unseen)))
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
            crossing(
                self._profile, self._peak, self._farthest if upper else 0.0, self._step, drop, self.precision
            )
        )

    def _size(self, log_unseen: float) -> float:
        return np.inf if log_unseen >= self._farthest else self.histories.seen + float(np.expm1(log_unseen))
