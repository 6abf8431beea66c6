"""Draws for counts and for amounts that are often zero, whose means curve upwards from a floor."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from jlink.core.imputation import donors, logistic
from jlink.core.imputation.columns import Variable
from jlink.core.stats.newton import maximise

_KNEE = 0.3  # how softly a straight mean bends into the floor, as a share of the column's mean
_TINY = 1e-9

Link = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # from a score to the mean and its slope


def _exponential(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = np.exp(score.clip(-20, 20))
    return mean, mean


def _straight(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    score = (1 + score) / _KNEE
    return _KNEE * (np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score)))) + _TINY, expit(score)


def _squared(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    root, slope = _straight(score / 2)
    return root**2, root * slope


_LINKS = (_exponential, _squared, _straight)


def _overdispersion(y: np.ndarray, means: np.ndarray, weights: np.ndarray) -> float:
    """The moment estimate of a in variance = mean + a mean²."""
    return max(weights @ ((y - means) ** 2 - means) / (weights @ means**2), 0)


class NonNegativeModel:
    """One column's models in one chain. Each fit starts where the last one ended.

    Predictors have shape (predictors, rows), the intercept first; `shape` is that of their prior precision.
    """

    def __init__(self, column: Variable, two_part: bool, rng: np.random.Generator) -> None:
        self.column, self.two_part, self.rng = column, two_part, rng
        self.logit: np.ndarray | None = None
        self.starts: dict[Link, np.ndarray] = {}

    def draw(self, x: np.ndarray, recipients: np.ndarray, shape: np.ndarray) -> np.ndarray:
        column, y, prior = self.column, self.column.observed, logistic.penalty(2, shape, ordered=False)
        weights = self.rng.standard_exponential(len(y))  # one Bayesian bootstrap for all the steps
        floor = column.levels[0] if column.is_piled_at_floor else 0.0
        if not self.two_part:
            return column.plausible(floor + self._sizes(x, y - floor, weights, recipients, prior))
        above = y > floor
        self.logit, _ = logistic.fit_logit(x, above, weights, prior, self.logit)
        raised = logistic.draw_categories(self.logit @ recipients, self.rng) > 0
        least = floor + column.is_count
        sizes = self._sizes(x[:, above], y[above] - least, weights[above], recipients, prior)
        return np.where(raised, np.maximum(column.plausible(least + sizes), column.levels[1]), floor)

    def _sizes(
        self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, recipients: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        """The value of a donor with a like mean, moved to the recipient's own mean."""
        unit, rng = y.mean(), self.rng
        # The bootstrap picks the shape too, so that doubt about it widens the intervals.
        fits = {link: self._fit(link, x, y / unit, weights, prior) for link in _LINKS}
        link = max(fits, key=lambda link: weights @ (y / unit * np.log(fits[link]) - fits[link]))
        offered, wanted = unit * fits[link], unit * link(self.starts[link] @ recipients)[0]
        wanted = np.minimum(wanted, 2 * y.max())
        totals = weights.cumsum()
        pool = np.searchsorted(totals[:-1], (np.arange(len(y)) + rng.random()) * totals[-1] / len(y))
        chosen = pool[donors.match(offered[pool], wanted, donors.neighbours(len(y)), rng)]
        values, means = y[chosen], offered[chosen]
        if not self.column.is_count:
            return values * wanted / means
        kept = rng.binomial(values.astype(np.int64), np.minimum(wanted / means, 1))
        # Under a negative binomial model, a donor's count tells its own rate, which the added events share.
        excess = max(_overdispersion(y, offered, weights), _TINY)
        rate = rng.gamma(1 / excess + values) / (1 / excess + means)
        return kept + rng.poisson(rate * np.maximum(wanted - means, 0))

    def _fit(
        self, link: Link, x: np.ndarray, y: np.ndarray, weights: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        """The fitted means of a quasi-Poisson regression, by Fisher scoring."""
        start = self.starts.get(link)
        beta = start if start is not None and len(start) == len(x) else np.zeros(len(x))

        def loglike(score: np.ndarray) -> float:
            return weights @ (y * np.log(mean := link(score)[0]) - mean)

        def derivatives(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            mean, slope = link(score)
            pull = weights * slope / mean
            return (x * (pull * slope)) @ x.T, x @ (pull * (y - mean))

        beta, _ = maximise(
            x.T.dot, loglike, derivatives, beta, prior=prior, tolerance=0.1, least_gain=1e-3, longest=3
        )
        self.starts[link] = beta
        return link(beta @ x)[0]
