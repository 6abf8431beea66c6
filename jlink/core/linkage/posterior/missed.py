"""Draws of who has a match, those that the linkage missed included. docs/survival.md gives the model.

The linkage weighs everyone's keys by one model, though some groups' keys are worse. Here a match's weight, a false
pair's frequency and the chance of having a match at all may each depend on a record's covariates.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, ndtri, softmax

from jlink.core.linkage.posterior.matching import Matching
from jlink.core.linkage.posterior.sides import PossibleLinks, Sides, evenly
from jlink.core.stats.families import BINOMIAL, POISSON, Family, Response
from jlink.core.stats.glm import Problem, ridge_fit
from jlink.core.stats.newton import maximise
from jlink.core.work import progress

WARM_UP, SPACING = 12, 2  # steps before the first draw, and between draws
BANDS = 2.0 ** -np.arange(2, 9)  # the weakest quarter of the matches is cut at these shares
PRIOR_SLOPE = 0.3  # the standard deviation of a standardised covariate's effect on the weights
MOST_ROWS = 50_000  # from which a model of the weights is learned


class Draw(NamedTuple):
    pairs: np.ndarray  # the matches, as places in the `PossibleLinks`
    lost: np.ndarray  # for each record, the kind of its match outside them, or -1 if it has none
    lost_odds: np.ndarray  # for each record, the odds that a match of its would be lost


class Outcome(Protocol):
    """A model of who has a match. Matches may be of several kinds, such as deaths before and after some date."""

    kind: np.ndarray | int  # of each of the `PossibleLinks`

    def chances(self, draw: Draw, rng: np.random.Generator) -> np.ndarray | None:
        """Shape (records, kinds), under parameters drawn given these matches; None if a record may have many."""


class MatchSampler:
    """For the records `rows` of one side, whose `covariates` are centred, uncorrelated and of unit variance."""

    def __init__(self, sides: Sides, side: int, rows: np.ndarray, covariates: np.ndarray) -> None:
        self.sides, self.side, self.rows, self.covariates = sides, side, rows, covariates
        self.links = PossibleLinks.of(sides)
        self._place = np.full(sides.linkage.inputs.sizes[sides.sources[side]], -1)
        self._place[rows] = np.arange(len(rows))
        self.owner = self._place[self.links.rows[:, side]]  # of each pair; -1 for none of these records

    def records(self, rows: np.ndarray) -> np.ndarray:
        """Which of the records each of these (pairs, 2) rows belongs to, or -1."""
        return self._place[rows[:, self.side]]

    def counts(self, pairs: np.ndarray) -> np.ndarray:
        """How many of these pairs each record has."""
        return np.bincount(self.owner[pairs] + 1, minlength=len(self.rows) + 1)[1:]

    def draws(self, outcome: Outcome, count: int, seed: int) -> Iterator[Draw]:
        """When a draw is given, `outcome` has just seen it."""
        rng, links, size = np.random.default_rng(seed), self.links, len(self.rows)
        totals = self.sides.posterior.draws(count, seed)
        lost_odds = totals.lost / np.maximum(totals.matches - totals.lost, 1)
        weakness = Weakness(
            self.sides.posterior.weights[links.pairs], links.probability, self.owner, self.covariates
        )
        owner, kind = self.owner[: links.doubtful], np.broadcast_to(outcome.kind, len(self.owner))
        crowding = self._crowding()[owner]
        # False pairs are of each kind about as often as the other table's records are.
        kinds = (
            np.bincount(kind, (1 - links.probability) * (self.owner >= 0) + 1 / max(len(kind), 1), 3) + 0.5
        )
        matching, drawn_odds, ratios = Matching(links.ends), links.odds(rng), np.ones(links.doubtful)
        chances, lost = None, np.full(size, -1)
        for step in progress(range(-WARM_UP, count * SPACING), "Drawing links"):
            if links.doubtful:
                matching.sweep(drawn_odds(ratios) * ratios, rng, 2)
            pairs = np.flatnonzero(links.matched(matching.linked) & (self.owner >= 0))
            tilt, odds = weakness.drawn(pairs, lost_odds[max(step, 0) // SPACING], rng)
            if chances is not None:
                lost = _lost(chances, odds / (1 + odds), self.counts(pairs) > 0, rng)
            chances = outcome.chances(draw := Draw(pairs, lost, odds), rng)
            if step >= 0 and step % SPACING == SPACING - 1:
                yield draw
            ratios = tilt[: links.doubtful] / crowding
            if chances is not None:
                seen = chances.sum(axis=1) / (1 + odds)
                own = chances[owner, kind[: links.doubtful]] / (1 + odds[owner]) / (1 - seen[owner])
                used = kinds[: chances.shape[1]]
                ratios *= own / (used / used.sum())[kind[: links.doubtful]] * (1 / seen.mean() - 1)
            ratios = np.where(owner < 0, 1, ratios.clip(1e-5, 1e5))

    def _crowding(self) -> np.ndarray:
        """How many false pairs each record is expected to have, relative to the mean."""
        posterior = self.sides.posterior
        pairs, rows = self.sides.distinct(np.arange(len(posterior.probability)))
        # Strong pairs are too few to go by alone, and the weakest say least about them.
        false = (1 - posterior.probability[pairs]) * np.sqrt(posterior.pairwise_probability[pairs])
        counts = np.bincount(self.records(rows) + 1, false, len(self.rows) + 1)[1:]
        expected = POISSON.mean(regression_on(self.covariates, counts, POISSON, 1 / PRIOR_SLOPE**2))
        return expected / expected.mean()


def _lost(chances: np.ndarray, share: np.ndarray, linked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each record without a link, the kind of its lost match, or -1."""
    reach = np.cumsum(chances * share[:, None], axis=1)
    spot = rng.random(len(reach)) * (reach[:, -1] + 1 - chances.sum(axis=1))
    return np.where(linked | (spot >= reach[:, -1]), -1, (spot[:, None] >= reach).sum(axis=1))


class Weakness:
    """The band of weights that a match falls in, by a stereotype model: log P(band b) = base[b] + s[b] x·slopes + c.

    s says how far out among the weak a band lies, and lost matches are the last band. How fast s grows decides who
    has them, so that is drawn too, from the `_scores` that the other bands allow.
    """

    def __init__(
        self, weights: np.ndarray, probability: np.ndarray, owner: np.ndarray, covariates: np.ndarray
    ) -> None:
        self.owner, self.covariates = owner, covariates
        order = np.argsort(weights, kind="stable")
        below = np.cumsum(np.append(0, (probability * (owner >= 0))[order]))
        rank = below[np.searchsorted(weights[order], weights)] / max(below[-1], 1e-300)
        edges = BANDS[BANDS * below[-1] >= 5]
        self.band = (rank[:, None] < edges).sum(axis=1)
        self.edges = np.concatenate([[1], edges, [0]])
        self.modes = np.zeros((3, len(edges) + 1 + covariates.shape[1]))  # for each of the scores

    def drawn(
        self, pairs: np.ndarray, lost_odds: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's chance of its band, over that of all matches; and each record's odds of a lost match."""
        lost, bands = max(lost_odds / (1 + lost_odds), 1e-9), len(self.edges) - 1
        scores = _scores(np.append(lost + (1 - lost) * self.edges, 1e-300).clip(max=1))
        pairs = evenly(pairs, MOST_ROWS)
        x, band = self.covariates[self.owner[pairs]], self.band[pairs]
        if not len(pairs):
            return np.ones(len(self.band)), np.full(len(self.covariates), lost_odds)
        fits = [
            _stereotype(x, band, score[:bands], start)
            for score, start in zip(scores, self.modes, strict=True)
        ]
        self.modes = np.array([mode for mode, _, _ in fits])
        chosen = rng.choice(len(fits), p=softmax([height for _, _, height in fits]))
        score, (base, slopes) = scores[chosen], np.split(_normal(*fits[chosen][:2], rng), [bands])
        tilts = self.covariates @ slopes
        chances, total = _normalised(base[:, None] + np.outer(score[:bands], tilts))
        odds, matched = np.exp((score[-1] * tilts - total).clip(-50, 50)), self.owner[pairs]
        relative = chances[self.band, self.owner] / chances.take(matched, axis=1).mean(axis=1).take(self.band)
        return relative, np.minimum(odds * lost_odds / odds[matched].mean(), 20)


def _normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Softmax and logsumexp at once, of shape (bands, records): sums over a short last axis are slow."""
    top = logs.max(axis=0)
    terms = np.exp(logs - top)
    total = terms.sum(axis=0)
    return terms / total, top + np.log(total)


def _scores(edges: np.ndarray) -> np.ndarray:
    """Three rows of scores for the bands between these falling shares of the matches, each starting at 0.

    If worse keys shift a normal distribution of weights, the log odds are linear in the mean normal score. If they
    multiply the chance of each further mistake, they are linear in the mean of -log(share). The third lies between.
    """
    normal = np.diff(np.exp(-(ndtri(edges) ** 2) / 2)) / np.diff(edges) / np.sqrt(2 * np.pi)
    logarithmic = np.diff(edges * (1 - np.log(edges))) / np.diff(edges)
    scores = np.array([normal, logarithmic, (normal + logarithmic) / 2])
    return scores - scores[:, :1]


def _stereotype(
    x: np.ndarray, band: np.ndarray, score: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The mode of the bases and the slopes, its precision, and the log posterior there."""
    bands = len(score)
    prior = np.diag(np.append(np.full(bands, 0.02), np.full(x.shape[1], PRIOR_SLOPE**-2)))
    totals = np.append(np.bincount(band, minlength=bands), score[band] @ x)

    def linear(at: np.ndarray) -> np.ndarray:
        return at[:bands, None] + np.outer(score, x @ at[bands:])

    def loglike(logs: np.ndarray) -> float:
        return float(logs[band, np.arange(len(band))].sum() - _normalised(logs)[1].sum())

    def derivatives(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = _normalised(logs)[0]
        means = np.vstack([chances, x.T * (score @ chances)])
        across = score[:, None] * (chances @ x)
        squares = np.block(
            [[np.diag(chances.sum(axis=1)), across], [across.T, x.T * (score**2 @ chances) @ x]]
        )
        return squares - means @ means.T, totals - means.sum(axis=1)

    mode = maximise(linear, loglike, derivatives, start, prior=prior, tolerance=0.3, longest=5)[0]
    logs = linear(mode)
    return mode, derivatives(logs)[0] + prior, loglike(logs) - mode @ prior @ mode / 2


def _normal(mean: np.ndarray, precision: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return mean + np.linalg.solve(np.linalg.cholesky(precision).T, rng.standard_normal(len(mean)))


def regression_on(
    covariates: np.ndarray,
    values: np.ndarray,
    family: Family,
    precision: float,
    rng: np.random.Generator | None = None,
) -> np.ndarray:
    """The linear predictor under a normal prior on the slopes: at the mode or, with `rng`, at a draw."""
    matrix, ones = np.column_stack([np.ones(len(values)), covariates]), np.ones(len(values))
    problem = Problem(matrix, Response(values.astype(float), ones, ""), family, 0 * ones)
    prior = np.diag([0.01, *[precision] * covariates.shape[1]])
    start = np.append(family.start(problem.response.pooled()), np.zeros(covariates.shape[1]))
    mode, information = ridge_fit(problem, start, prior)
    return matrix @ (mode if rng is None else _normal(mode, information, rng))


class HasMatch:
    """Whether a record has a match, by logistic regression on its covariates."""

    kind: np.ndarray | int = 0

    def __init__(self, sampler: MatchSampler) -> None:
        self.sampler = sampler

    def values(self, draw: Draw, rng: np.random.Generator) -> np.ndarray:
        return (self.sampler.counts(draw.pairs) > 0) | (draw.lost >= 0)

    def chances(self, draw: Draw, rng: np.random.Generator) -> np.ndarray | None:
        eta = regression_on(self.sampler.covariates, self.values(draw, rng), BINOMIAL, 0.2, rng)
        return expit(eta.clip(-15, 15))[:, None]


class MatchCount(HasMatch):
    """How many matches a record has. For each one seen, its odds of losing one say how many more there were."""

    def values(self, draw: Draw, rng: np.random.Generator) -> np.ndarray:
        counts = self.sampler.counts(draw.pairs)
        return counts + rng.poisson(counts * draw.lost_odds)

    def chances(self, draw: Draw, rng: np.random.Generator) -> None:
        return None


def whitened(matrix: np.ndarray) -> np.ndarray:
    """Centred, uncorrelated columns of unit variance that span the same space, whether or not any repeat."""
    centred = matrix - matrix.mean(axis=0)
    centred = centred[:, np.ptp(matrix, axis=0) > 0]
    centred = centred / centred.std(axis=0)
    sizes, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return centred @ (directions[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9]))
