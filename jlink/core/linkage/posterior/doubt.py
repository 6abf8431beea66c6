"""Sort a fit's pairs into the certain, the doubtful and the rest, so that only the doubtful are sampled."""

from typing import NamedTuple

import numpy as np

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known, settled
from jlink.core.linkage.model.marginals import Graph, components
from jlink.core.linkage.posterior.draws import LinkDraws

IGNORED = 0.003  # the share of all the doubt that may be rounded away
SPARE = 1e-6  # the least chance that a slot stays free, when odds are recovered from probabilities


class Doubt(NamedTuple):
    certain: np.ndarray  # places in fit.pairs
    doubtful: np.ndarray
    ends: np.ndarray  # (doubtful, 2) slots
    odds: np.ndarray  # (doubtful,)
    probability: np.ndarray  # (doubtful,)


def doubt_of(fit: Fit, known: Known, rounding: bool = True) -> Doubt:
    """Without `rounding`, only the verdicts settle a pair."""
    verdicts = known.verdicts(fit.pairs.left, fit.pairs.right)
    ends = np.empty_like(fit.graph.ends)
    ends[fit.graph.order] = fit.graph.ends
    if fit.scope.one_to_one:
        odds = settled(fit.odds, verdicts)
        # Run to its end, belief propagation is too sure of two likely links that could as well be crossed.
        messages = np.ones((len(odds), 2))
        early, probability = (fit.graph.probabilities(odds, messages, sweeps) for sweeps in (3, 100))
    else:
        ends[:, 1] = fit.graph.slots + fit.pairs.right
        early = probability = _joining(fit, verdicts)
        odds = odds_behind(ends, probability)

    doubt = np.maximum(np.minimum(early, 1 - early), np.minimum(probability, 1 - probability))
    sure = (rounding & (doubt <= _negligible(doubt))) | (verdicts != 0)
    certain = np.where(verdicts, verdicts > 0, sure & (probability > 0.5))
    taken = np.zeros(ends.max(initial=0) + 1, bool)
    taken[ends[certain]] = True
    doubtful = np.flatnonzero(~sure)
    doubtful = doubtful[~taken[ends[doubtful]].any(axis=1)]
    parts = ends[doubtful], odds[doubtful], probability[doubtful]
    return Doubt(np.flatnonzero(certain), doubtful, *parts)


def marginals(ends: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Each edge's probability, where no two that are linked may share an end."""
    return Graph.between(ends, int(ends.max()) + 1).probabilities(odds)


def odds_behind(ends: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The odds that give these probabilities once rivals are weighed; exact where the edges form no cycle."""
    free = np.maximum(1 - np.bincount(ends.ravel(), np.repeat(probability, 2)), SPARE)
    return probability * np.maximum(1 - probability, SPARE) / free[ends].prod(axis=1)


def _negligible(doubt: np.ndarray) -> float:
    small = np.sort(doubt[(doubt > 1e-9) & (doubt < 0.01)])
    dropped = np.searchsorted(np.cumsum(small), IGNORED * doubt.sum())
    return float(small[dropped - 1]) if dropped else 1e-9


def _joining(fit: Fit, verdicts: np.ndarray) -> np.ndarray:
    """Where entities may be large, each record joins at most one earlier record, and so its entity.

    Pairs with several members of one entity are one chance, not many, so only the likeliest of them counts.
    """
    left, right, probability = fit.pairs.left, fit.pairs.right, fit.probability
    entity = components(np.column_stack([left, right])[probability > 0.5], len(fit.rows))
    order = np.lexsort((-probability - (verdicts > 0), right))
    best = order[
        np.sort(np.unique(right[order].astype(np.int64) << 32 | entity[left[order]], return_index=True)[1])
    ]
    before = np.cumsum(probability[best]) - probability[best]
    before -= before[np.searchsorted(right[best], right[best])]
    joining = np.zeros(len(probability))
    joining[best] = np.clip(1 - before, 0, probability[best])
    return joining


def closed(fit: Fit, known: Known, draws: LinkDraws) -> LinkDraws:
    """With every pair whose records a draw puts in one entity, unless a person has ruled it out."""
    ends = np.column_stack([fit.pairs.left, fit.pairs.right])
    ends = components(ends[draws.certain], len(fit.rows))[ends]
    allowed = known.verdicts(fit.pairs.left, fit.pairs.right) >= 0
    together = ends[:, 0] == ends[:, 1]
    reach = components(ends[draws.doubtful], len(fit.rows))[ends]
    doubtful = np.flatnonzero((reach[:, 0] == reach[:, 1]) & ~together & allowed)
    nodes, places = np.unique(ends[np.append(draws.doubtful, doubtful)], return_inverse=True)
    joins, asked = np.split(places.reshape(-1, 2).astype(np.int32), [len(draws.doubtful)])
    chosen = np.array([np.equal(*components(joins[row], len(nodes))[asked.T]) for row in draws.chosen])
    return LinkDraws(np.flatnonzero(together & allowed), doubtful, chosen, draws.lost)
