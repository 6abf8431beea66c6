"""Capture histories from a linkage: with its links taken as true, and under each draw of them.

Counts are indexed as in `Histories`, with the user's tables as the lists.
"""

import numpy as np

from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.linkage.posterior import LinkDraws, components


def counts_at(linkage: Linkage, cutoffs: Cutoffs) -> np.ndarray:
    if linkage.link_posterior.one_to_one:
        return _of_two(linkage, np.array([np.count_nonzero(linkage.accepted(cutoffs))]))[0]
    return _tally(_merged(linkage.entity_at(cutoffs), _lists_of(linkage)), linkage)


def drawn_counts(linkage: Linkage, draws: LinkDraws) -> np.ndarray:
    """A row for each draw."""
    posterior = linkage.link_posterior
    if posterior.one_to_one:
        return _of_two(linkage, draws.matches)
    core, lists = posterior.entities(draws.certain), _lists_of(linkage)
    histories = _merged(core, lists)
    nodes, joins = np.unique(core[posterior.rows(draws.doubtful)], return_inverse=True)
    joins, loose = joins.reshape(-1, 2).astype(np.int32), histories[nodes]
    fixed = _tally(histories, linkage) - _tally(loose, linkage)
    counts = [_tally(_merged(components(joins[row], len(nodes)), loose), linkage) for row in draws.chosen]
    mended = draws.lost[:, None] * _change_per_lost_pair(linkage, posterior.entities(draws[0]))
    return np.maximum(np.rint(fixed + np.array(counts) + mended), 0)


def _of_two(linkage: Linkage, both: np.ndarray) -> np.ndarray:
    first, second = linkage.inputs.sizes
    return np.column_stack([0 * both, first - both, second - both, both]).astype(float)


def _lists_of(linkage: Linkage) -> np.ndarray:
    """Each record's table, as a bit."""
    return np.repeat(1 << np.arange(len(linkage.inputs.sizes)), linkage.inputs.sizes)


def _merged(group: np.ndarray, histories: np.ndarray) -> np.ndarray:
    """The history of each group, or 0 for a number that labels none."""
    merged = np.zeros(len(group), np.int64)
    np.bitwise_or.at(merged, group, histories)
    return merged


def _tally(histories: np.ndarray, linkage: Linkage) -> np.ndarray:
    return np.bincount(histories, histories > 0, 2 ** len(linkage.inputs.sizes)).astype(float)


def _change_per_lost_pair(linkage: Linkage, entity: np.ndarray) -> np.ndarray:
    """A lost record stands alone, parted from an entity like those that were found. This puts it back."""
    lists, size = _lists_of(linkage), np.bincount(entity)[entity]
    _, place, alike = np.unique(
        entity.astype(np.int64) << 32 | lists, return_inverse=True, return_counts=True
    )
    whole = _merged(entity, lists)[entity]
    rest = np.where(alike[place] > 1, whole, whole & ~lists)
    change = (
        _tally(whole[size > 1], linkage) - _tally(rest[size > 1], linkage) - _tally(lists[size > 1], linkage)
    )
    return change / max((size - 1).sum(), 1)
