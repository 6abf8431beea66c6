"""Approximate nearest neighbours among sets of features, through an inverted index."""

from typing import NamedTuple

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.values.texts import number_hashes
from jlink.core.work import in_threads, spans


class Index(NamedTuple):
    """A sparse matrix of items by features, stored both ways. Features are numbered from the rarest."""

    starts: np.ndarray  # (items + 1,) of each item's entries
    features: np.ndarray  # (entries,) in order within an item
    origins: np.ndarray  # (entries,) the place of each in the arrays that the index was made of
    bounds: np.ndarray  # (features + 1,) of each feature's postings
    postings: np.ndarray  # (entries,) items, in order within a feature

    @classmethod
    def of(cls, items: np.ndarray, hashes: np.ndarray, count: int) -> "Index":
        """Item `items[k]` has the feature `hashes[k]`. A repeated feature counts once."""
        codes, firsts = number_hashes(hashes, np.ones(len(hashes), bool))
        rank = np.empty(len(firsts), np.int32)
        # Ties go by hash, so that the order of the items plays no part.
        rank[np.lexsort((hashes[firsts], np.bincount(codes)))] = np.arange(len(firsts))
        features, items = rank[codes], items.astype(np.int32)
        by_feature = _sorted_by(features, np.arange(len(items), dtype=np.int32), len(firsts))
        origins = _sorted_by(items, by_feature, count)
        items, features = items[origins], features[origins]
        new = np.append(True, (items[1:] != items[:-1]) | (features[1:] != features[:-1]))[: len(items)]
        items, features, origins = items[new], features[new], origins[new]
        postings = items[_sorted_by(features, np.arange(len(items), dtype=np.int32), len(firsts))]
        return cls(_bounds(items, count), features, origins, _bounds(features, len(firsts)), postings)

    @property
    def items(self) -> np.ndarray:
        """Of each entry."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @property
    def counts(self) -> np.ndarray:
        """For each entry, the items that have its feature."""
        return np.diff(self.bounds)[self.features]

    def nearest(
        self,
        weights: np.ndarray,
        norms: np.ndarray,
        groups: np.ndarray,
        count: int,
        visits: int,
        step: int = 1,
    ) -> np.ndarray:
        """Shape (items, count), the best first and padded with -1.

        An item scores the `weights` of the query's entries that it shares, over its own norm. Items of one group
        are not neighbours, unless it is -1. A query follows its rarest features until it has made so many `visits`.
        Only every so many items are queries as `step` says.
        """
        found = np.full((len(norms), count), -1, np.int32)
        arrays = (*self[:2], *self[3:], weights.astype(np.float32), norms.astype(np.float32))

        def search(rows: slice) -> None:
            scores, met = np.zeros(len(norms), np.float32), np.empty(len(norms) + 1, np.int32)
            best = np.empty(count, np.float32)
            _search(
                *arrays,
                groups.astype(np.int8),
                rows.start + -rows.start % step,
                rows.stop,
                step,
                visits,
                scores,
                met,
                best,
                found,
            )

        in_threads(search, spans(len(norms), 5_000 + len(norms) // 40), "Finding neighbours")
        return found


def _bounds(keys: np.ndarray, count: int) -> np.ndarray:
    return np.append(0, np.cumsum(np.bincount(keys, minlength=count)))


def _sorted_by(keys: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """A stable counting sort of places in `keys`, several times as fast as numpy's."""
    result = np.empty_like(places)
    _distribute(keys, places, _bounds(keys, count), result)
    return result


@tight_kernel
def _distribute(keys: np.ndarray, places: np.ndarray, next_free: np.ndarray, result: np.ndarray) -> None:
    for place in places:
        result[next_free[keys[place]]] = place
        next_free[keys[place]] += 1


@tight_kernel
def _search(
    starts: np.ndarray, features: np.ndarray, bounds: np.ndarray, postings: np.ndarray, weights: np.ndarray,
    norms: np.ndarray, groups: np.ndarray, first: int, last: int, step: int, visits: int,
    scores: np.ndarray, met: np.ndarray, best: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    for query in range(first, last, step):
        count, left = 0, visits
        for entry in range(starts[query], starts[query + 1]):
            low, high = bounds[features[entry]], bounds[features[entry] + 1]
            if weights[entry] <= 0:
                continue
            if high - low > left:
                break
            left -= high - low
            for posting in range(low, high):
                met[count] = item = postings[posting]
                count += scores[item] == 0
                scores[item] += weights[entry]
        for rank in range(len(best)):
            best[rank] = 0
        for item in met[:count]:
            score, scores[item], rank = scores[item] / norms[item], 0, len(best) - 1
            if score > best[rank] and item != query and (groups[item] != groups[query] or groups[item] < 0):
                while rank and score > best[rank - 1]:
                    best[rank], found[query, rank] = best[rank - 1], found[query, rank - 1]
                    rank -= 1
                best[rank], found[query, rank] = score, item
