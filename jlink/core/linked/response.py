"""Evidence on the links from how well the regression predicts the response."""

from dataclasses import replace

import numpy as np

from jlink.core.linkage.posterior import evenly
from jlink.core.linked.noise import ResidualDensity, has_scale
from jlink.core.linked.paired import PairRegression
from jlink.core.linked.sampling import shrinkage_factor
from jlink.core.stats.families import GAUSSIAN
from jlink.core.stats.glm import Problem, fit_from

RIDGE = 1e-7
MOST_TRAINING = 10_000  # settled pairs from which the shape of the residuals is learned
FEW_VALUES = 20


class ResponseEvidence:
    """Compares the regression with a model of the response among look-alikes.

    Each set of links is fitted by one Newton step from an anchor, which is exact for a linear model.
    The last fit stays in `estimate`, `covariance` and `df`.
    """

    def __init__(self, paired: PairRegression) -> None:
        self.paired, self.anchor = paired, paired.start
        self.scaled = has_scale(paired.problem)
        self.places = paired.places[: paired.doubtful]
        self.doubtful = paired.problem.take(slice(paired.doubtful))
        self.certain = paired.problem.take(paired.doubtful + np.flatnonzero(self._settled))
        settled = evenly(np.arange(paired.doubtful, len(paired.places)), MOST_TRAINING)
        self.training = np.append(np.arange(paired.doubtful), settled)
        self.stands_for = np.ones(len(self.training))
        self.stands_for[paired.doubtful :] = len(self._settled) / max(len(settled), 1)
        counts = np.unique(paired.problem.response.values[self.training], return_counts=True)[1]
        self.smooth = len(counts) > FEW_VALUES and counts.max() < 0.2 * counts.sum()

    @property
    def _settled(self) -> np.ndarray:
        return self.paired.probability[self.paired.doubtful :]

    def learn(self, share: np.ndarray) -> None:
        paired = self.paired
        true = np.append(share[self.places], self._settled)[self.training]
        problem = paired.problem.take(self.training)
        self.anchor = _refitted(problem.weighted(true * self.stands_for), self.anchor, 3)
        eta = problem.predictor(self.anchor)
        self.noise = ResidualDensity.of(problem, eta, true * self.stands_for, self.smooth, len(self.places))
        self.terms = _terms(self.doubtful, self.anchor)
        self.sums = _sums(_terms(self.certain, self.anchor))
        self.baseline = self._among_lookalikes(problem, true)

    def _among_lookalikes(self, problem: Problem, true: np.ndarray) -> np.ndarray:
        """Look-alikes agree on their keys. If those go with the covariates, as a year of birth does with
        age, even a false link predicts the response, and a good prediction is that much less evidence."""
        pairwise = self.paired.candidates.pairwise[self.paired.places[self.training]] * self.stands_for
        pairwise = np.maximum(pairwise, true * self.stands_for)
        own, false = self.paired.unlinked.take(self.training), pairwise * (1 - true)
        eta, kept = fitted_alone(own, pairwise), 0.0
        if (width := problem.matrix.shape[1]) < false.sum():
            wide = replace(problem, offset=eta).weighted(false)
            change = problem.matrix @ _refitted(
                wide, np.zeros(width), 4, ridge=1e-3 * false.sum() / true.sum()
            )
            before, after = (wide.family.deviance(wide.response, at) for at in (eta, eta + change))
            scale = max(before, 1e-300) / false.sum() if has_scale(problem) else 1
            kept = shrinkage_factor((before - after) / scale * false.sum() / (false @ false), width)
            eta = eta + kept * change
        # Matches may help only while eta ignores their partners, or its bands would learn the regression.
        weights = false if kept else false + pairwise * true
        noise = ResidualDensity.of(problem, eta, weights, self.smooth, len(self.places))
        return noise.log_density(self.doubtful, eta[: len(self.places)])

    def log_ratios(self, linked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        width, chosen = len(self.anchor), np.flatnonzero(linked[self.places])
        products = self.sums + _sums(self.terms.take(chosen, axis=0))
        inverse = np.linalg.inv(products[:width, :width] + RIDGE * np.eye(width))
        step = inverse @ products[:width, width]
        self.df = max(len(self.certain.matrix) + len(chosen) - width, 1)
        self.dispersion = max(products[width, width] - step @ products[:width, width], 0) / self.df
        self.estimate, self.covariance = self.anchor + step, inverse * (self.dispersion if self.scaled else 1)

        scale = (
            np.sqrt(max(self.dispersion, 1e-200) * self.df / rng.chisquare(self.df)) if self.scaled else 1.0
        )
        drawn = self.estimate + scale * np.linalg.cholesky(inverse) @ rng.standard_normal(width)
        logs = np.zeros(len(linked))
        density = self.noise.log_density(self.doubtful, self.doubtful.predictor(drawn), scale)
        logs[self.places] = density - self.baseline
        return logs


def fitted_alone(own: Problem, weights: np.ndarray) -> np.ndarray:
    """The linear predictor of a model whose first column is constant."""
    own, start = own.weighted(weights + 1e-9), np.zeros(own.matrix.shape[1])
    start[0] = (own.family.start(own.response.pooled())[0] - own.offset.mean()) / own.matrix[0, 0]
    return own.predictor(_refitted(own, start, 6))


def _terms(problem: Problem, at: np.ndarray) -> np.ndarray:
    """The weighted design beside the Pearson residuals."""
    eta, response = problem.predictor(at), problem.response
    root = np.sqrt(problem.weights(eta))
    residuals = problem.family.score(response.values, eta) * response.weights / np.maximum(root, 1e-150)
    return np.column_stack([problem.matrix * root[:, None], residuals])


def _sums(terms: np.ndarray) -> np.ndarray:
    return terms.T @ terms


def _refitted(problem: Problem, start: np.ndarray, steps: int, ridge: float = 1e-9) -> np.ndarray:
    """A few bounded steps, which stay finite even where the maximum is not."""
    if problem.family is GAUSSIAN:
        return fit_from(problem, start, ridge, steps=1, tolerance=np.inf, longest=1e300)[0]
    return fit_from(problem, start, ridge, steps=steps, longest=4)[0]
