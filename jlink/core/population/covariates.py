"""Log-linear models in which the chance of each list depends on a person's covariates.

This is the conditional likelihood of Huggins (1989) and Alho (1990), with interactions of lists as in Zwane and
van der Heijden (2005). Each person seen stands for 1 / P(seen) people.
"""

import numpy as np
from scipy.special import log_softmax, xlogy

from jlink.core.population.histories import Covariates, Histories
from jlink.core.population.models import Model
from jlink.core.population.profile import ModelFit
from jlink.core.stats.newton import maximise

PRIOR_SD = (
    30.0  # keeps a coefficient finite where some group is never on a list, and else does next to nothing
)


class CovariateFit(ModelFit):
    """Its profile is that of a log-normal interval for the unseen count."""

    def __init__(self, histories: Histories, covariates: Covariates, model: Model) -> None:
        super().__init__(histories, model)
        design, bounded = model.design(histories)
        present = covariates.counts[:, 1:].any(axis=1)
        self._counts, values = covariates.counts[present, 1:], covariates.values[present]
        self._people, self._values = self._counts.sum(axis=1), np.column_stack([np.ones(len(values)), values])
        # The first columns, the lists themselves, interact with the covariates. The model's own do not.
        self._terms = np.column_stack([histories.membership, design[:, 1:]])[1:].astype(float)
        own = np.arange(self._terms.shape[1]) >= len(histories.lists)
        self._free = np.vstack([own, np.tile(~own, (values.shape[1], 1))])
        while True:
            coefficients = self._fit()
            negative = np.flatnonzero(self._table(coefficients)[0, len(own) - bounded :] < -1e-9)
            if not len(negative):
                break
            self._free[0, len(own) - bounded + negative[0]] = False

        eta = self._linear(coefficients)
        logs = log_softmax(eta, axis=1)
        fitted = xlogy(self._counts, self._counts / self._people[:, None]) - self._counts * logs
        self._score(self._counts, 2 * fitted.sum(), len(coefficients) + len(self._people))
        odds = np.exp(np.minimum(logs[:, 0] - eta[:, 0], 50))  # of being unseen
        self._unseen = unseen = float(self._people @ odds) + 1e-9
        slope = ((self._values.T * (self._people * odds)) @ (np.exp(logs) @ self._terms))[self._free]
        information = self._derivatives(eta)[0] + np.eye(len(slope)) / PRIOR_SD**2
        variance = self._people @ (odds + odds**2) + slope @ np.linalg.solve(information, slope)
        self._log_sd = float(np.sqrt(variance)) / (1 + unseen) + 1e-9
        self.exists = bool(self._log_sd < PRIOR_SD / 10)  # or else only the prior holds it
        self.estimate, self.se = (
            (histories.seen + unseen, np.sqrt(variance)) if self.exists else (np.inf, np.inf)
        )

    def _height(self, unseen: float) -> float:
        gap = np.log1p(unseen) - np.log1p(self._unseen)
        return float(-(((gap if self.exists else min(gap, 0)) / self._log_sd) ** 2) / 2)

    def _table(self, coefficients: np.ndarray) -> np.ndarray:
        """Shape (1 + covariates, terms)."""
        table = np.zeros(self._free.shape)
        table[self._free] = coefficients
        return table

    def _linear(self, coefficients: np.ndarray) -> np.ndarray:
        return self._values @ (self._table(coefficients) @ self._terms.T)

    def _fit(self) -> np.ndarray:
        def loglike(eta: np.ndarray) -> float:
            return float((self._counts * log_softmax(eta, axis=1)).sum())

        count = self._free.sum()
        prior = np.eye(count) / PRIOR_SD**2
        return maximise(self._linear, loglike, self._derivatives, np.zeros(count), prior=prior, longest=10)[0]

    def _derivatives(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances, terms, values = np.exp(log_softmax(eta, axis=1)), self._terms, self._values
        means = chances @ terms

        def block(weights: np.ndarray) -> np.ndarray:
            return (terms.T * (weights @ chances)) @ terms - (means.T * weights) @ means

        information = np.block([[block(self._people * a * b) for b in values.T] for a in values.T])
        score = values.T @ (self._counts @ terms - self._people[:, None] * means)
        return information[np.ix_(self._free.ravel(), self._free.ravel())], score[self._free]
