"""Cox's partial likelihood, with Efron's rule for ties, delayed entry and weights."""

from collections.abc import Sequence

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.stats.glm import least_squares
from jlink.core.stats.newton import maximise
from jlink.core.stats.sandwich import Units, sandwich
from jlink.core.survival.risk import RiskSets
from jlink.core.wording import listed


class PartialLikelihood:
    """Each of d tied deaths has its own denominator, from which 0, 1/d, 2/d, … of those deaths have gone."""

    def __init__(
        self, risk: RiskSets, matrix: np.ndarray, weights: np.ndarray, offset: np.ndarray | float = 0
    ) -> None:
        self.risk, self.matrix, self.weights, self.offset = risk, matrix, weights, offset
        time, ties = risk.time_of, risk.ties
        self.gone = (np.arange(len(time)) - (np.cumsum(ties) - ties)[time]) / ties[time]
        self.mean_weight = (risk.by_time(weights[risk.deaths]) / ties)[time]

    def _denominators(self, values: np.ndarray) -> np.ndarray:
        risk = self.risk
        tied = risk.by_time(values[risk.deaths]).take(risk.time_of, axis=0)
        return risk.at_risk(values).take(risk.time_of, axis=0) - (self.gone * tied.T).T

    def _exposure(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of these values of the denominators that it is in, by its share of each."""
        risk = self.risk
        sums = risk.while_at_risk(risk.by_time(values))
        sums[risk.deaths] -= risk.by_time((self.gone * values.T).T).take(risk.time_of, axis=0)
        return sums

    def _at(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's relative risk; and each death's step of the baseline hazard and mean of the covariates."""
        relative = self.weights * np.exp(eta + self.offset)
        total = self._denominators(relative)
        return (
            relative,
            self.mean_weight / total,
            self._denominators(self.matrix * relative[:, None]) / total[:, None],
        )

    def loglike(self, eta: np.ndarray) -> float:
        eta, deaths = eta + self.offset, self.risk.deaths
        total = self._denominators(self.weights * np.exp(eta)).clip(1e-300)
        return float(self.weights[deaths] @ eta[deaths] - self.mean_weight @ np.log(total))

    def derivatives(self, eta: np.ndarray, g: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """The information and the score, with each death's part multiplied by `g`."""
        (relative, steps, means), deaths, x = self._at(eta), self.risk.deaths, self.matrix
        expected = relative * self._exposure(steps * g)
        information = x.T @ (x * expected[:, None]) - means.T @ (means * (self.mean_weight * g)[:, None])
        return information, (self.weights[deaths] * g) @ x[deaths] - (self.mean_weight * g) @ means

    def score_residuals(self, eta: np.ndarray, g: np.ndarray | float = 1.0) -> np.ndarray:
        """Each row's part of that score."""
        (relative, steps, means), risk, x = self._at(eta), self.risk, self.matrix
        steps = steps * g
        scores = (self._exposure(means * steps[:, None]) - x * self._exposure(steps)[:, None]) * relative[
            :, None
        ]
        observed = x[risk.deaths] - (risk.by_time(means) / risk.ties[:, None])[risk.time_of]
        scores[risk.deaths] += observed * (self.weights[risk.deaths] * g)[:, None]
        return scores

    def baseline(self, eta: np.ndarray) -> np.ndarray:
        """The steps of the cumulative hazard at `risk.times`."""
        return self.risk.by_time(
            self.mean_weight / self._denominators(self.weights * np.exp(eta + self.offset))
        )


def standardised(matrix: np.ndarray, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Centred, uncorrelated columns of unit variance, and the matrix that turns their coefficients back."""
    if not matrix.shape[1]:
        return matrix, np.eye(0)
    centred = matrix - matrix.mean(axis=0)
    if (flat := np.ptp(matrix, axis=0) == 0).any():
        raise JlinkError(
            f"{listed(np.array(names)[flat])} is the same in every row that is fitted; drop the term"
        )
    root = least_squares(centred, np.zeros(len(matrix)), names).root * np.sqrt(len(matrix))
    return centred @ root, root


class Cox:
    """One fit. With `units`, the covariance is the sandwich of Lin and Wei (1989) and Binder (1992)."""

    def __init__(
        self,
        risk: RiskSets,
        matrix: np.ndarray,
        names: Sequence[str],
        weights: np.ndarray,
        offset: np.ndarray,
        units: Units | None,
    ) -> None:
        basis, self._root = standardised(matrix, names)
        self._units = units
        self.likelihood = likelihood = PartialLikelihood(
            risk, basis, weights / weights.mean(), offset - offset.mean()
        )
        with np.errstate(divide="ignore"):
            best, step = maximise(
                basis.dot,
                likelihood.loglike,
                likelihood.derivatives,
                np.zeros(len(names)),
                solve=_solve,
                longest=20,
                steps=40,
            )
        self._eta = basis @ best
        self._information = likelihood.derivatives(self._eta)[0]
        if len(names):
            sizes, directions = np.linalg.eigh(np.nan_to_num(self._information))
            if np.abs(basis @ step).max() > 0.01 or sizes[0] < 1e-9:
                pull = np.abs(self._root @ directions[:, 0]) * np.ptp(matrix, axis=0)
                raise JlinkError(
                    f"the hazard ratio of {listed(np.array(names)[pull > 0.05 * pull.max()], 8)} is infinite or "
                    "undefined, as when a group has no events. Drop the term, or merge its rare categories"
                )
        bread = np.linalg.inv(self._information) @ self._root.T
        self.coefficients = self._root @ best
        self.covariance = (
            self._root @ bread
            if units is None
            else sandwich(likelihood.score_residuals(self._eta) @ bread, units)
        )

    def trends(self, g: np.ndarray, terms: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each set of coefficients, one Newton step for their slopes on `g` of the times, and its covariance.

        Its Wald test is the score test of proportional hazards (Grambsch and Therneau 1994).
        """
        likelihood, back = self.likelihood, np.linalg.inv(self._root)
        g = g[likelihood.risk.time_of]
        g = g - g.mean()
        (across, score), own = (
            likelihood.derivatives(self._eta, g),
            likelihood.derivatives(self._eta, g * g)[0],
        )
        explained = np.linalg.solve(self._information, across)
        information = variance = back.T @ (own - across @ explained) @ back
        if self._units is not None:
            scores = (
                likelihood.score_residuals(self._eta, g) - likelihood.score_residuals(self._eta) @ explained
            )
            variance = sandwich(scores @ back, self._units)
        inverses = [np.linalg.pinv(information[term][:, term]) for term in terms]
        return [
            (inverse @ (score @ back)[term], inverse @ variance[term][:, term] @ inverse)
            for term, inverse in zip(terms, inverses, strict=True)
        ]


def _solve(information: np.ndarray, score: np.ndarray) -> np.ndarray:
    return np.linalg.solve(information + 1e-12 * np.eye(len(score)), score)
