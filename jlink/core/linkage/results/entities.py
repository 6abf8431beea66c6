"""From accepted pairs to entities."""

import numpy as np

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.model.marginals import components
from jlink.core.linkage.store.pairs import unpack
from jlink.core.linkage.verdicts.groups import Groups, table_bits

DENSITY = 0.5  # the share of pairs between two clusters that must be accepted for them to become one


def entities_of(fit: Fit, accepted: np.ndarray, known: Known | None = None) -> np.ndarray:
    """An entity number for each of the user's stacked rows, counting from 0 in order of first appearance."""
    ends = np.column_stack([fit.pairs.left[accepted], fit.pairs.right[accepted]]).astype(np.int32)
    probability = fit.probability[accepted]
    likely = (probability > 0.5) | fit.scope.one_to_one
    roots = components(ends[likely], len(fit.rows))
    if not likely.all():
        roots = _join_dense(fit, roots, ends[~likely], probability[~likely], known or Known())
    first, label = np.full(len(roots), len(roots)), np.empty(len(roots), np.int64)
    np.minimum.at(first, roots, fit.rows.astype(np.int64))
    label[fit.rows] = first[roots]
    return (np.cumsum(label == np.arange(len(label))) - 1)[label]


def _join_dense(
    fit: Fit, roots: np.ndarray, ends: np.ndarray, probability: np.ndarray, known: Known
) -> np.ndarray:
    """A low cutoff accepts doubtful pairs. They join clusters, the likeliest first, unless a mere bridge."""
    couples, couple, count = np.unique(
        np.sort(roots[ends], axis=1), axis=0, return_inverse=True, return_counts=True
    )
    order = np.argsort(-np.bincount(couple, probability) / count, kind="stable")
    nodes, bits = np.unique(couples), np.zeros(len(roots), np.int64)
    np.bitwise_or.at(bits, roots, table_bits(fit.scope, np.arange(len(roots))))
    groups = Groups(nodes, bits[nodes], roots[np.column_stack(unpack(known.others))].tolist())
    size = np.bincount(roots)
    for couple_ends, pairs in zip(couples[order].tolist(), count[order].tolist(), strict=True):
        one, other = sorted(map(groups.find, couple_ends))
        if one != other and pairs >= DENSITY * size[one] * size[other] and groups.join(one, other):
            size[one] += size[other]
    joined = np.arange(len(roots))
    joined[nodes] = [groups.find(node) for node in nodes.tolist()]
    return joined[roots]
