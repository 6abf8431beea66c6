"""From accepted pairs to entities."""

import numpy as np

from jlink.core.linkage.fitting.fit import Fit
from jlink.core.linkage.fitting.rivals import components, find
from jlink.core.work import tight_kernel

DENSITY = 0.5  # the share of pairs between two clusters that must be accepted for them to become one


def entities_of(fit: Fit, accepted: np.ndarray) -> np.ndarray:
    """An entity number for each of the user's stacked rows, counting from 0 in order of first appearance."""
    ends = fit.rows[np.column_stack([fit.pairs.left[accepted], fit.pairs.right[accepted]])].astype(np.int32)
    probability = fit.probability[accepted]
    likely = (probability > 0.5) | fit.scope.one_to_one
    roots = components(ends[likely], len(fit.rows))
    if not likely.all():
        _join_dense(fit, roots, ends[~likely], probability[~likely])
    return (np.cumsum(roots == np.arange(len(roots))) - 1)[roots]


def _join_dense(fit: Fit, roots: np.ndarray, ends: np.ndarray, probability: np.ndarray) -> None:
    """A low cutoff accepts doubtful pairs. They join clusters, the likeliest first, unless they are a mere bridge."""
    couples, couple, count = np.unique(
        np.sort(roots[ends], axis=1), axis=0, return_inverse=True, return_counts=True
    )
    order = np.argsort(-np.bincount(couple, probability) / count, kind="stable")
    table_bits = (fit.scope.unique << np.arange(len(fit.scope.unique)))[
        fit.scope.table(np.arange(len(roots)))
    ]
    tables = np.bincount(roots[fit.rows], table_bits, len(roots)).astype(np.int64)
    _join(couples[order], count[order], np.bincount(roots, minlength=len(roots)), tables, roots)


@tight_kernel
def _join(
    couples: np.ndarray, count: np.ndarray, size: np.ndarray, tables: np.ndarray, roots: np.ndarray
) -> None:
    for couple in range(len(couples)):
        one, other = find(roots, np.int64(couples[couple, 0])), find(roots, np.int64(couples[couple, 1]))
        one, other = min(one, other), max(one, other)
        if (
            one != other
            and not tables[one] & tables[other]
            and count[couple] >= DENSITY * size[one] * size[other]
        ):
            roots[other], size[one], tables[one] = one, size[one] + size[other], tables[one] | tables[other]
    for node in range(len(roots)):
        roots[node] = roots[roots[node]]
