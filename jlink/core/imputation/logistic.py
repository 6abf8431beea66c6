"""Draws from logistic models: of a column's categories, or of being missing."""

import numpy as np

from jlink.core.stats.newton import maximise

STRATA = 5
_PRIOR_SD = 5.0  # of a slope for a whitened predictor: too wide to matter unless prediction is perfect
_BEND_SD = 0.5  # of the second differences of the slopes over ordered categories
_MANY = (
    40  # coefficients, from which the information costs so much more than a step that it is kept for the next
)
_STALE = 1.5  # how far a score may move before the information is found anew


def _softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For scores of shape (categories - 1, n), those categories' probabilities and the log normaliser."""
    top = scores.max(axis=0, initial=0)
    odds = np.exp(scores - top)
    total = odds.sum(axis=0) + np.exp(-top)
    return odds / total, top + np.log(total)


def penalty(categories: int, whitener: np.ndarray, ordered: bool) -> np.ndarray:
    """The prior precision of the coefficients, given that of one category's (intercept first)."""
    across = (np.eye(categories - 1) - 1 / categories) * 2 / _PRIOR_SD**2
    prior = np.einsum("ab,ij->aibj", across, whitener)
    if ordered:
        bends = np.diff(np.eye(categories), 2, axis=0)[:, 1:]
        slopes = whitener - np.outer(whitener[0], whitener[0])
        prior += np.einsum("ab,ij->aibj", bends.T @ bends / _BEND_SD**2, slopes)
    return prior.reshape(len(across) * len(whitener), -1)


def fit_logit(
    x: np.ndarray, codes: np.ndarray, weights: np.ndarray, prior: np.ndarray, start: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Multinomial logistic regression by Newton's method, for `x` of shape (predictors, n).

    Returns the coefficients, shape (categories - 1, predictors), and the information matrix.
    """
    width = len(x)
    others = len(prior) // width
    outcome = codes == np.arange(1, others + 1)[:, None]
    beta = np.zeros(len(prior)) if start is None or start.size != len(prior) else start.ravel()
    information, found_at, is_large = prior, np.full(outcome.shape, np.inf), len(prior) > _MANY

    def derivatives(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nonlocal information, found_at
        chances = _softmax(scores)[0]
        if not is_large or np.abs(scores - found_at).max() > _STALE:
            information, found_at = _information(x, chances, weights), scores
        return information, (((outcome - chances) * weights) @ x.T).ravel()

    beta, _ = maximise(
        lambda beta: beta.reshape(others, width) @ x,
        lambda scores: ((scores * outcome).sum(axis=0) - _softmax(scores)[1]) @ weights,
        derivatives,
        beta,
        prior=prior,
        tolerance=0.15 if is_large else 0.3,
    )
    return beta.reshape(others, width), information + prior


def _information(x: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(chances) == 1:
        scaled = x * np.sqrt(weights * chances[0] * (1 - chances[0]))
        return scaled @ scaled.T  # BLAS then computes only half
    width, size = len(x), len(x) * len(chances)
    information = np.zeros((size, size))
    for start in range(0, x.shape[1], 4096):
        part = slice(start, start + 4096)
        scaled = x[:, part] * np.sqrt(weights[part])
        spread = (chances[:, None, part] * scaled).reshape(size, -1)
        information -= spread @ spread.T
        own = spread @ scaled.T
        for first in range(0, size, width):
            information[first : first + width, first : first + width] += own[first : first + width]
    return information


def is_separated(information: np.ndarray, prior: np.ndarray) -> bool:
    """Whether in some direction it is the prior, not the data, that keeps the coefficients finite."""
    return bool(np.linalg.eigvals(np.linalg.solve(information, prior)).real.max() > 0.08)


def fit_discriminant(x: np.ndarray, codes: np.ndarray, weights: np.ndarray, shrink: float) -> np.ndarray:
    """The same coefficients in closed form, taking the predictors as normal within each category."""
    slopes = x[1:]
    sizes = np.bincount(codes, weights)
    means = np.array([np.bincount(codes, weights * row) / sizes for row in slopes]).reshape(-1, len(sizes))
    scaled = slopes * np.sqrt(weights)
    within = scaled @ scaled.T - (means * sizes) @ means.T + shrink * np.eye(len(slopes))
    directions = np.linalg.solve(within / (sizes.sum() + shrink), means)
    coefficients = np.column_stack([np.log(sizes) - (directions * means).sum(axis=0) / 2, directions.T])
    return coefficients[1:] - coefficients[0]


def draw_categories(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    beyond = (_softmax(scores)[0].cumsum(axis=0) < rng.random(scores.shape[1])).sum(axis=0)
    return (beyond + 1) % (len(scores) + 1)


def draw_in_strata(offered: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A donor for each wanted score, by the approximate Bayesian bootstrap within fifths of all scores.

    A fifth with fewer than two donors borrows from its neighbours.
    """
    order = np.argsort(offered)
    everyone = np.sort(np.concatenate([offered, wanted]))
    cuts = everyone[np.arange(1, STRATA) * len(everyone) // STRATA]
    edges = np.concatenate([[0], np.searchsorted(offered[order], cuts), [len(offered)]])
    strata = np.searchsorted(cuts, wanted, side="right")
    chosen = np.empty(len(wanted), np.int64)
    for stratum in range(STRATA):
        low, high = stratum, stratum + 1
        while edges[high] - edges[low] < 2:
            low, high = max(low - 1, 0), min(high + 1, STRATA)
        size, recipients = edges[high] - edges[low], np.flatnonzero(strata == stratum)
        resample = edges[low] + (rng.random(size) * size).astype(int)
        chosen[recipients] = resample[(rng.random(len(recipients)) * size).astype(int)]
    return order[chosen]
