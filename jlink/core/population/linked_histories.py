"""Capture histories from a linkage: with its links taken as true, and under each draw of them.

Counts are indexed as in `Histories`, with the user's tables as the lists.
"""

import numpy as np

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.marginals import components
from jlink.core.linkage.posterior import LinkDraws
from jlink.core.linkage.results.cutoffs import LINK, Cutoffs
from jlink.core.linkage.results.entities import entities_of
from jlink.core.linkage.results.linkage import Linkage


def counts_at(linkage: Linkage, cutoffs: Cutoffs) -> np.ndarray:
    fit, accepted = linkage.fit, linkage.ranking(cutoffs.scale).decisions(cutoffs) == LINK
    if fit.scope.one_to_one:
        return _of_two(linkage, np.array([np.count_nonzero(accepted)]))[0]
    entity = entities_of(fit, accepted, linkage.known)[fit.rows]
    return _tally(_merged(entity, _lists_of(fit)), fit)


def drawn_counts(linkage: Linkage, draws: LinkDraws) -> np.ndarray:
    """A row for each draw."""
    fit = linkage.fit
    if fit.scope.one_to_one:
        return _of_two(linkage, draws.matches)
    ends, lists = np.column_stack([fit.pairs.left, fit.pairs.right]), _lists_of(fit)
    core = components(ends[draws.certain], len(fit.rows))
    histories = _merged(core, lists)
    nodes, joins = np.unique(core[ends[draws.doubtful]], return_inverse=True)
    joins, loose = joins.reshape(-1, 2).astype(np.int32), histories[nodes]
    fixed = _tally(histories, fit) - _tally(loose, fit)
    counts = [_tally(_merged(components(joins[row], len(nodes)), loose), fit) for row in draws.chosen]
    mended = draws.lost[:, None] * _change_per_lost_pair(fit, components(ends[draws[0]], len(fit.rows)))
    return np.maximum(np.rint(fixed + np.array(counts) + mended), 0)


def _of_two(linkage: Linkage, both: np.ndarray) -> np.ndarray:
    first, second = linkage.inputs.sizes
    return np.column_stack([0 * both, first - both, second - both, both]).astype(float)


def _lists_of(fit: Fit) -> np.ndarray:
    """Each record's table, as a bit."""
    return np.repeat(1 << fit.sources.astype(np.int64), fit.scope.sizes)


def _merged(group: np.ndarray, histories: np.ndarray) -> np.ndarray:
    """The history of each group, or 0 for a number that labels none."""
    merged = np.zeros(len(group), np.int64)
    np.bitwise_or.at(merged, group, histories)
    return merged


def _tally(histories: np.ndarray, fit: Fit) -> np.ndarray:
    return np.bincount(histories, histories > 0, 2 ** len(fit.sources)).astype(float)


def _change_per_lost_pair(fit: Fit, entity: np.ndarray) -> np.ndarray:
    """A lost record stands alone, parted from an entity like those that were found. This puts it back."""
    lists, size = _lists_of(fit), np.bincount(entity)[entity]
    _, place, alike = np.unique(
        entity.astype(np.int64) << 32 | lists, return_inverse=True, return_counts=True
    )
    whole = _merged(entity, lists)[entity]
    rest = np.where(alike[place] > 1, whole, whole & ~lists)
    change = _tally(whole[size > 1], fit) - _tally(rest[size > 1], fit) - _tally(lists[size > 1], fit)
    return change / max((size - 1).sum(), 1)
