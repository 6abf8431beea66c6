"""Whether a linkage's model still fits, now that its tables have changed."""

import numpy as np
from scipy.special import chdtrc, xlogy

from jlink.core.linkage.model.fit import Fit

AMPLE = 20_000  # matches, beyond which more would teach the model nothing
MATERIAL = 0.1  # the share of pairs that must compare otherwise on some field
SIGNIFICANT = 0.001


def reason_to_refit(fit: Fit, fresh: np.ndarray, learned_from: float) -> str | None:
    """`fit` is the earlier model's on today's tables, and `fresh` says which stacked rows are new or corrected."""
    if learned_from < AMPLE and fit.probability.sum() > 2 * learned_from:
        return "the tables hold over twice the matches that it was learned from"
    links = np.flatnonzero(fit.probability > 0.5)
    new = fresh[fit.rows[fit.pairs.left[links]]] | fresh[fit.rows[fit.pairs.right[links]]]
    if new.all() or not new.any():
        return "few of the earlier records remain" if fresh.mean() > 0.5 else None
    for field, levels in zip(fit.fields, fit.pairs.levels[links].T, strict=True):
        counts = np.array(
            [np.bincount(levels[side], minlength=int(levels.max()) + 1) for side in (~new, new)]
        )
        counts = counts[:, counts.any(axis=0)]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        distance = np.abs(np.subtract(*counts / counts.sum(axis=1, keepdims=True))).sum() / 2
        deviance = 2 * xlogy(counts, counts / expected).sum()  # Pearson's test would overrate a rare level
        if distance > MATERIAL and chdtrc(counts.shape[1] - 1, deviance) < SIGNIFICANT:
            return f"the new records compare otherwise on {field.name}"
    return None
