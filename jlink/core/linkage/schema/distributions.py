"""Pair the columns of different tables without likely matches: by headers, and the distributions of values."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from jlink.core.linkage.schema.sampled import SampledField

HEADER = 0.5  # what the same header counts for, beside two shares of 0 to 1
RELATED = 0.4  # the kappa of two columns once one is brought into line
ALIKE = 0.3  # the share of one column that another must hold

Edge = tuple[SampledField, SampledField]


def holds_all(whole: SampledField, parts: Sequence[SampledField]) -> bool:
    """All of them at once, going by the number of words, rather than any one of them."""
    words = [part.words for part in parts]
    return whole.words > max(words) + 0.4 * (sum(words) - max(words))


def without_matches(
    first: Sequence[SampledField], second: Sequence[SampledField], headers: Collection[Edge]
) -> list[Edge]:
    """Names and texts by their words. The other columns go by their headers, unless those have just misled."""
    worded = [[column for column in side if column.worded] for side in (first, second)]
    alike = {edge: _cosine(*edge) for edge in product(worded[0], worded[1])}
    scores = [share * (share > RELATED) + ALIKE * (edge in headers) for edge, share in alike.items()]
    edges = [
        (worded[0][one], worded[1][other])
        for one, other in best_first(np.reshape(scores, tuple(map(len, worded))))
    ]
    named = {column for edge in headers for column in edge}
    misled = any(edge not in headers and named & set(edge) for edge in edges)
    for edge in (edge for edge, share in alike.items() if share > ALIKE / 3):
        for side in (0, 1):  # that of a column which may hold several
            parts = [one[1 - side] for one in edges if one[side] is edge[side]]
            free = all(edge[1 - side] not in one for one in edges)
            edges += [edge] * bool(parts and free and holds_all(edge[side], [*parts, edge[1 - side]]))
    first, second = (
        [one for one in side if all(one not in edge for edge in edges)] for side in (first, second)
    )
    if named and not misled:
        return edges + [edge for edge in product(first, second) if edge in headers]
    return edges + [edge for edge in by_distribution(first, second, (), 0.5) if edge[0].chance < 0.5]


def _cosine(one: SampledField, other: SampledField) -> float:
    """Of the distributions of their tokens. From pairs of distinct records, so that small samples do not bias it."""
    counts = pd.concat([pd.Series(column.tokens.hashes).value_counts() for column in (one, other)], axis=1)
    first, second = counts.fillna(0).to_numpy().T
    across = first @ second
    return float(
        (across - 2 * np.sqrt(across)) / np.sqrt((first @ (first - 1) + 10) * (second @ (second - 1) + 10))
    )


def by_distribution(
    first: Sequence[SampledField], second: Sequence[SampledField], headers: Collection[Edge], least: float
) -> list[Edge]:
    """By the headers, and by the Bhattacharyya coefficient of their tokens where that is over `least`."""
    if not first or not second:
        return []
    tokens = [column.tokens.hashes[:5_000] for column in (*first, *second)]
    columns = np.repeat(np.arange(len(tokens)), sizes := np.array(list(map(len, tokens))))
    token = pd.factorize(np.concatenate(tokens))[0]
    shares = sparse.csr_array(
        (1 / sizes[columns], (columns, token)), (len(tokens), token.max(initial=0) + 1)
    ).sqrt()
    affinity = (shares[: len(first)] @ shares[len(first) :].T).toarray()
    same = np.array([[(one, other) in headers for other in second] for one in first])
    return [
        (first[one], second[other])
        for one, other in best_first(affinity * (affinity > least) + HEADER * same)
    ]


def best_first(scores: np.ndarray) -> Iterator[tuple[int, int]]:
    scores = scores.copy()
    while scores.max(initial=0) > 0:
        one, other = np.unravel_index(scores.argmax(), scores.shape)
        scores[one, :] = scores[:, other] = 0
        yield int(one), int(other)
