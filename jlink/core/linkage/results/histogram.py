"""How the pairs lie along the scale that the cutoffs are set on."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jlink.core.linkage.results.cutoffs import Ranking

BINS = 60
SUREST = 1e-12  # a probability nearer than this to 0 or 1 has lost its digits


class Histogram(NamedTuple):
    edges: np.ndarray
    matches: np.ndarray  # expected in each bin
    others: np.ndarray


def as_weight(probability: np.ndarray | float, even: float) -> np.ndarray:
    """The weight that gives a pair with no competitor this probability; `even` is the one that gives a half."""
    chance = np.clip(probability, SUREST, 1 - SUREST)
    return even + np.log2(chance / (1 - chance))


def as_probability(weight: float, even: float) -> float:
    """With the few digits that a person would type."""
    doubt = float(f"{max(1 / (1 + 2 ** min(abs(weight - even), 100)), SUREST):.3g}")
    return doubt if weight < even else round(1 - doubt, 14)


def weight_histogram(ranking: Ranking, even: float) -> Histogram:
    """On the probability scale, a pair stands at its weight once competing pairs have been allowed for."""
    probability, weights = ranking.fit.probability[ranking.listed], ranking.fit.weights[ranking.listed]
    low, high = (
        np.quantile(weights[:: 1 + len(weights) // 50_000], [0.001, 0.999]) if len(weights) else (even,) * 2
    )
    edges = np.linspace(min(low, even - 8), max(high, even + 12), BINS + 1)
    if ranking.scale == "probability":
        weighed = as_weight(probability, even)
        weights = np.where(probability > 1 - SUREST, np.maximum(weighed, weights), weighed)
    bins = ((weights - edges[0]) / (edges[1] - edges[0])).clip(0, BINS - 1).astype(np.intp)
    return Histogram(edges, *(np.bincount(bins, part, BINS) for part in (probability, 1 - probability)))


def score_table(ranking: Ranking) -> pd.DataFrame:
    """For each score that a rule gives, from the top: its pairs, and what to expect if it sufficed."""
    scores, score = np.unique(ranking.fit.weights[ranking.listed], return_inverse=True)
    matches = np.bincount(score, ranking.fit.probability[ranking.listed], len(scores))
    places = ranking.linkable.scores.searchsorted(scores)
    links, true = ranking.linkable.pairs[places], ranking.linkable.matches[places]
    columns = {
        "pairs": np.bincount(score, minlength=len(scores)),
        "expected matches": matches,
        "links": links,
        "expected false": links - true,
        "expected missed": np.maximum(ranking.expected_matches - true, 0),
    }
    return pd.DataFrame(columns, pd.Index(scores, name="score")).iloc[::-1]
