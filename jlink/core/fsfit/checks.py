"""What a model leaves unexplained: in each pattern's count, and between each two fields."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, xlogy

from jlink.core.fsfit.patterns import Patterns, alike
from jlink.core.fsfit.uncertainty import CHUNK
from jlink.core.work import spans

FALSE_ALARMS = 0.01  # the chance allowed, over all the tests of one kind
MATERIAL = 1.5  # a smaller ratio, of odds or of counts, is trivial however significant it is
COMMON = 5  # pairs, observed or expected, from which a pattern has a residual


class Explanation(NamedTuple):
    """A model's account of the patterns. Class 0 holds the matches."""

    posterior: np.ndarray  # (classes, patterns)
    log_densities: np.ndarray  # (classes, patterns), given which fields are missing
    chances: np.ndarray  # (classes, patterns, fields) of agreement, given the fields it may depend on
    scores: Callable[[slice], np.ndarray] | None = None  # for a fit by maximum likelihood


def weights(log_densities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of the matches against all the other classes, mixed by their sizes."""
    others = sizes[1:, None] + 1e-300
    return (
        log_densities[0] - np.logaddexp.reduce(log_densities[1:] + np.log(others / others.sum()))
    ) / np.log(2)


def critical(tests: int) -> float:
    return float(-ndtri(FALSE_ALARMS / 2 / max(tests, 1)))


def residuals(patterns: Patterns, model: Explanation) -> pd.DataFrame:
    """Deviance residuals, on counts divided by the pairs that one sampled pair stands for."""
    observed, gaps = patterns.counts, alike(patterns.present)
    sizes = np.array([np.bincount(gaps, observed * share)[gaps] for share in model.posterior])
    expected = (sizes * np.exp(model.log_densities)).sum(axis=0)
    scale = np.ones(len(observed))
    if patterns.sampled:
        # A pattern may fall short because the sample missed it, as the weights of its like would show.
        like = alike(patterns.codes == 1)
        usual = (np.bincount(like, patterns.squares) / np.bincount(like, observed))[like]
        scale = np.maximum(patterns.squares / observed, usual * (observed < expected))
    deviance = 2 * (xlogy(observed, observed / (expected + 1e-300)) - observed + expected) / scale
    residual = np.sign(observed - expected) * np.sqrt(np.maximum(deviance, 0))
    judged = np.maximum(observed, expected) >= COMMON * scale
    material = np.maximum(observed, expected) > MATERIAL * np.minimum(observed, expected)
    flagged = judged & material & (np.abs(residual) > critical(len(observed)))
    columns = {"observed": observed, "expected": expected, "residual": residual}
    columns |= {"matches": observed * model.posterior[0], "flagged": flagged}
    return pd.DataFrame(columns)[judged]


def dependence(patterns: Patterns, model: Explanation) -> pd.DataFrame:
    """A row for each class and each two fields, strongest evidence first."""
    first, second = np.triu_indices(len(patterns.fields), 1)
    kinds = np.repeat(np.arange(len(model.posterior)), len(first))
    observed, expected = _cross_tables(patterns, model)[:, :, :, :, first, second].reshape(2, 2, 2, -1)
    ratios = (observed + 0.5) / (expected + 0.5)
    effect = np.log(ratios[0, 0] * ratios[1, 1] / ratios[0, 1] / ratios[1, 0])
    z, step = _moment_tests(patterns, model, first, second)
    significant = np.abs(z) > critical(len(z))
    # A fit absorbs dependence into its other parameters; the step towards the missing term shows its size.
    effect = np.where(significant, np.sign(z) * np.maximum(np.abs(effect), np.log1p(np.abs(step))), effect)
    flagged = significant & (np.abs(effect) > np.log(MATERIAL))

    first, second = np.tile(first, len(model.posterior)), np.tile(second, len(model.posterior))
    moves = [
        _moves(patterns, model.posterior, kinds[row], [first[row], second[row]], ratios[:, :, row])
        for row in range(len(z))
    ]
    columns = {"kind": kinds, "first": first, "second": second}
    columns |= {"observed": observed[1, 1], "expected": expected[1, 1], "odds_ratio": np.exp(effect)}
    columns |= {"z": z, "moves": np.array(moves), "flagged": flagged}
    return pd.DataFrame(columns).sort_values("z", key=np.abs, ascending=False, ignore_index=True)


def _cross_tables(patterns: Patterns, model: Explanation) -> np.ndarray:
    """(observed or expected, agrees on first, agrees on second, classes, first, second)."""
    sides = np.array([patterns.present & ~patterns.agree, patterns.agree], float)
    tables = np.zeros((2, 2, 2, len(model.posterior), len(patterns.fields), len(patterns.fields)))
    for kind, (share, chance) in enumerate(zip(model.posterior, model.chances, strict=True)):
        pairs = sides.transpose(0, 2, 1)[:, None] * (patterns.counts * share)
        tables[0, :, :, kind] = pairs @ sides
        tables[1, :, :, kind] = pairs @ (np.array([1 - chance, chance]) * patterns.present)
    return np.maximum(tables, 0)


def _moment_tests(
    patterns: Patterns, model: Explanation, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether one field's agreement predicts the surprise in another's: z, and a Newton step for the term."""
    pairs = model.posterior * patterns.counts
    means = (pairs @ patterns.agree / (pairs @ patterns.present + 1e-300))[:, None, :]

    def lead(rows: slice) -> np.ndarray:
        return (patterns.present[rows] * (patterns.agree[rows] - means))[:, :, first]

    def moments(rows: slice) -> np.ndarray:
        """(rows, tests)"""
        surprise = patterns.present[rows] * (patterns.agree[rows] - model.chances[:, rows])
        return np.hstack(lead(rows) * (model.posterior[:, rows, None] * surprise)[:, :, second])

    chunks = spans(len(patterns.counts), CHUNK)
    if model.scores:
        explained = _regression(model.scores, moments, patterns.counts, chunks)
    sums = np.zeros((5, len(means) * len(first)))
    for rows in chunks:
        values, counts, squares = moments(rows), patterns.counts[rows], patterns.squares[rows]
        variances = np.hstack(lead(rows) ** 2 * _surprise_variances(patterns, model, rows)[:, :, second])
        new = values - model.scores(rows) @ explained if model.scores else values
        sums += counts @ new, counts @ new**2, squares @ new**2, squares @ values**2, squares @ variances
    total, information, variance, raw, modelled = sums
    # Where agreement on both is rare, the observed variance is too small until a pair shows it.
    # One pair is added, lest a single one that the parameters nearly explain look like proof.
    unseen = np.maximum(modelled - raw, 0) + 1e-4 * raw + 1
    return total / np.sqrt(variance + unseen), total / (information + unseen) * bool(model.scores)


def _surprise_variances(patterns: Patterns, model: Explanation, rows: slice) -> np.ndarray:
    """(classes, rows, fields). A field that went the other way would change the posterior too."""
    chance = model.chances[:, rows].clip(1e-12, 1 - 1e-12)
    without = model.posterior[:, rows, None] / np.where(patterns.agree[rows], chance, 1 - chance)
    without /= without.sum(axis=0)
    agreeing, differing = without * chance, without * (1 - chance)
    variances = (agreeing * (1 - chance)) ** 2 / agreeing.sum(axis=0)
    return patterns.present[rows] * (variances + (differing * chance) ** 2 / differing.sum(axis=0))


def _regression(
    scores: Callable[[slice], np.ndarray],
    values: Callable[[slice], np.ndarray],
    counts: np.ndarray,
    chunks: list[slice],
) -> np.ndarray:
    """Of the values on the scores. What the scores explain, the fitted parameters have taken up."""
    both = ((scores(rows), values(rows), counts[rows]) for rows in chunks)
    products = np.sum([(x.T * weights) @ np.hstack([x, y]) for x, y, weights in both], axis=0)
    square, cross = np.split(products, [len(products)], axis=1)
    return np.linalg.solve(square + np.diag(1e-10 * square.diagonal() + 1e-4), cross)


def _moves(
    patterns: Patterns, posterior: np.ndarray, kind: int, fields: list[int], ratios: np.ndarray
) -> float:
    """The pairs that would change between match and non-match, were one class's expected table corrected."""
    doubtful = np.flatnonzero((posterior[0] > 1e-9) & patterns.present[:, fields].all(axis=1))
    changed = posterior[:, doubtful]
    changed[kind] *= ratios[tuple(patterns.agree[doubtful][:, fields].T.astype(int))]
    return float(
        patterns.counts[doubtful] @ np.abs(changed[0] / changed.sum(axis=0) - posterior[0, doubtful])
    )
