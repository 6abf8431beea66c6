"""The best set of pairs in which no record has two partners in a table free of duplicates."""

import numpy as np

from jlink.core.linkage.model.marginals import Graph, components

EVEN = 0.5 + 1e-9  # two tied competitors have one half each, give or take rounding
NEGLIGIBLE = 1e-3
BATCH = 5_000  # edges solved together; the solver's time grows faster than their number


def assign(graph: Graph, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs are assigned, and which tie with a competitor for that and so are not.

    Pairs more likely than not never compete, and all are taken. Among the records they leave, the
    assignment has the greatest total probability.
    """
    ends, chance = graph.ends, probability[graph.order]
    chosen = chance > EVEN
    taken = np.zeros(graph.slots, bool)
    taken[ends[chosen]] = True
    free = ~taken[ends].any(axis=1)
    lone = free & (np.bincount(ends[free].ravel(), minlength=graph.slots)[ends] == 1).all(axis=1)
    contested = np.flatnonzero(free & ~lone & (chance > NEGLIGIBLE))
    chosen |= lone
    roots = components(ends[contested], graph.slots)[ends[contested, 0]]
    contested, roots = contested[np.argsort(roots, kind="stable")], np.sort(roots)
    for batch in np.split(contested, np.unique(np.searchsorted(roots, roots[BATCH::BATCH]))):
        chosen[batch] = _best_matching(ends[batch], chance[batch])

    winner = np.full(graph.slots, -1.0)
    winner[ends[chosen]] = chance[chosen, None]
    level = (
        np.isclose(winner[ends[contested]], chance[contested, None], rtol=1e-6, atol=0)
        & ~chosen[contested, None]
    )
    disputed = np.zeros(graph.slots, bool)
    disputed[ends[contested][level]] = True
    tied = chosen & disputed[ends].any(axis=1)
    tied[contested[level.any(axis=1)]] = True
    by_pair = np.zeros((2, len(chance)), bool)
    by_pair[:, graph.order] = chosen & ~tied, tied
    return by_pair[0], by_pair[1]


def _best_matching(ends: np.ndarray, chance: np.ndarray) -> np.ndarray:
    if not len(ends):
        return np.zeros(0, bool)
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    row, column = (np.unique(side, return_inverse=True)[1] for side in ends.T)
    rows, columns = row.max() + 1, column.max() + 1
    # Each row has a column of its own for no partner. Whole-number costs keep the solver from cycling.
    costs = np.append(1 + np.rint(1e5 * (1 - chance)), np.full(rows, 1 + 1e5))
    places = np.append(row, np.arange(rows)), np.append(column, columns + np.arange(rows))
    graph = csr_array((costs, np.array(places, np.int32)))  # scipy 1.14's solver takes no wider indices
    return min_weight_full_bipartite_matching(graph)[1][row] == column
