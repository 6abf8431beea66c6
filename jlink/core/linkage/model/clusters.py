"""Judge records against whole clusters, where an entity may have more than two records.

A record that is too sparse to match any one member may still match what the members know together, and a
sparse record that matches two people does not make them one, since their other records disagree.
"""

from dataclasses import replace

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.store.pairs import is_among, pack, union, unpack
from jlink.core.linkage.store.records import Records
from jlink.core.work import in_threads, spans

MEMBER_PAIRS = 12  # at most so many stand for all the pairs between two groups
NEIGHBOUR = 1e-3  # the odds of a pair from which its clusters are compared
DECISIVE = 1e6
LISTED = 50  # up to this size, every pair in a cluster is listed


class Partition:
    def __init__(self, label: np.ndarray, table_bits: np.ndarray) -> None:
        """A cluster's label is its first record. `table_bits` marks the tables that are free of duplicates."""
        self.label = label
        self.size = np.bincount(label, minlength=len(label))
        self.first = np.cumsum(self.size) - self.size
        self.members = np.sort(pack(label, np.arange(len(label)))).astype(np.int32)
        self.tables = np.bincount(label, table_bits, len(label)).astype(np.int64)


class Judge:
    """The odds that two groups of records are one entity."""

    def __init__(self, records: Records, fit: Fit, fixed: Fixed) -> None:
        self.records, self.fit, self.fixed = records, fit, fixed
        self.listed = np.append(pack(fit.pairs.left, fit.pairs.right), np.iinfo(np.int64).max)
        self.table_bits = (fit.scope.unique << np.arange(len(fit.scope.unique)))[records.table]
        # Not the prior odds, which soar for two tables that overlap wholly, and would dwarf those of the others.
        self.rates = (fit.scope.total(fit.blocks, fit.probability) + 0.5) / (fit.scope.pairs + 1)
        partners = sum(
            np.bincount(side, fit.probability, len(records)) for side in (fit.pairs.left, fit.pairs.right)
        )
        counts = np.bincount(np.minimum(np.rint(partners).astype(int) + 1, LISTED), minlength=LISTED + 1)
        self.entities = counts / np.maximum(np.arange(LISTED + 1), 1) + 0.5  # of each size
        for size in range(3, LISTED + 1):  # sizes that were not seen are rare, not impossible
            self.entities[size] = max(self.entities[size], self.entities[size - 1] / 50)

    def odds(
        self, members: np.ndarray, first: np.ndarray, size: np.ndarray, skipped: np.ndarray | None = None
    ) -> np.ndarray:
        """Group g of couple c is members[first[c, g]:][:size[c, g]]. The second leaves out `skipped`."""
        skipped = np.full(len(first), -1) if skipped is None else skipped
        parts = spans(len(first), self.records.batch)
        return np.concatenate(
            in_threads(lambda at: self._odds(members, first[at], size[at], skipped[at]), parts, "Clustering")
        )

    def _odds(
        self, members: np.ndarray, first: np.ndarray, size: np.ndarray, skipped: np.ndarray
    ) -> np.ndarray:
        if not len(first):
            return np.zeros(0)
        count = np.minimum(size.prod(axis=1), MEMBER_PAIRS)
        couple = np.repeat(np.arange(len(count)), count)
        turn = np.arange(len(couple)) - (np.cumsum(count) - count)[couple]
        rows, columns = size[couple].T
        # Walk diagonals, so that a few pairs take in as many members of both groups as they can.
        one, other = turn % rows, (turn + turn // np.lcm(rows, columns)) % columns
        one, other = members[first[couple, 0] + one], members[first[couple, 1] + other]
        other = np.where(
            other == skipped[couple], members[first[couple, 1] + columns - (skipped[couple] < 0)], other
        )
        left, right = np.minimum(one, other), np.maximum(one, other)

        scope = self.fit.scope
        # Most couples are two lone records, whose pair has been weighed already.
        packed = pack(left, right)[turn == 0]
        places = np.searchsorted(self.listed, packed)
        weighed = (count == 1) & (self.listed[places] == packed)
        ratios, rest = np.empty(len(count)), ~weighed[couple]
        ratios[weighed] = self.fit.ratios[places[weighed]]
        if rest.any():
            ratios[~weighed] = self._ratios(self.records.compare(left[rest], right[rest]), count[~weighed])
        odds = ratios * np.bincount(couple, self.rates.take(scope.blocks(left, right))) / count
        odds *= np.bincount(couple, ~self.fixed.allowed(left, right), len(count)) == 0
        small, large = np.minimum(size.min(axis=1), LISTED), np.minimum(size.max(axis=1), LISTED)
        entities = self.entities
        by_size = (
            (large + 1) * entities[np.minimum(small + large, LISTED)] / entities[small] / entities[large]
        )
        # A title that is only somewhat like all of a cluster's is less likely to be of it than one pair suggests.
        return odds * (by_size / scope.mean(self.rates)) ** (0.5 if self.records.title_alone else 1)

    def _ratios(self, pairs: Compared, count: np.ndarray) -> np.ndarray:
        """The likelihood ratio of each couple, for which so many of the pairs stand."""
        model, couple = self.fit.model, np.repeat(np.arange(len(count)), count)
        ratios, by_field, states = np.ones(len(count)), {}, {}
        for field in range(pairs.levels.shape[1]):
            present = pairs.levels[:, field] != lv.MISSING
            total = np.bincount(couple, np.sqrt(np.sqrt(model.ratios(pairs, [field]))) * present)
            # A mean of fourth roots, so that one stray member cannot speak for its cluster.
            by_field[field] = ((total + 1e-12) / (np.bincount(couple, present) + 1e-12)) ** 4
            ratios = np.clip(ratios * by_field[field], 1e-150, 1e150)
            if field in model.telling:  # as the closest members compare; 0 for none, since it wraps round
                states[field] = np.minimum.reduceat(
                    model.states[field, pairs.levels[:, field]] - np.uint8(1), np.cumsum(count) - count
                ) + np.uint8(1)
        return model.allowing_for_look_alikes(ratios, by_field, states)[0]


def in_clusters(records: Records, fit: Fit, fixed: Fixed, whole: Fit | None = None) -> Fit:
    """The fit with each pair's probability of being in one cluster, and with the pairs that clusters imply.

    If `fit` holds only some of the pairs, the sizes of entities are learned from the `whole`.
    """
    judge = Judge(records, whole or fit, fixed)
    neighbours = pack(fit.pairs.left, fit.pairs.right)[fit.odds > NEIGHBOUR]
    partition, split = _agglomerate(judge, neighbours)
    listed = pack(fit.pairs.left, fit.pairs.right)
    implied = _pairs_within(partition)
    pairs = Compared.join([fit.pairs, records.compare(*unpack(implied[~is_among(implied, listed)]))])
    pairs = pairs[np.argsort(pack(pairs.left, pairs.right), kind="stable")]

    probability = _probabilities(judge, partition, neighbours, pairs)
    verdicts = fixed.known.verdicts(pairs.left, pairs.right)
    probability = np.where(verdicts, verdicts > 0, probability)
    expected = max(
        fit.probability.sum() / fit.seen_share,
        probability.sum(),
        probability.sum(where=probability > 0.5) + split,
    )
    seen_share = float(probability.sum() / expected) if probability.any() else fit.seen_share
    return replace(
        fit, pairs=pairs, ratios=fit.model.ratios(pairs), probability=probability, seen_share=seen_share
    )


def _agglomerate(judge: Judge, neighbours: np.ndarray) -> tuple[Partition, float]:
    """In rounds, join each cluster with its likeliest neighbour while that is more likely than not.

    Also gives the matches expected between the clusters that remain, few of which are among the pairs.
    """
    label = np.arange(len(judge.records))
    couples, odds = neighbours, np.full(len(neighbours), np.nan)
    while True:
        partition = Partition(label, judge.table_bits)
        ends = np.column_stack(unpack(couples))
        stale = np.isnan(odds)
        odds[stale & (partition.tables[ends[:, 0]] & partition.tables[ends[:, 1]] != 0)] = 0
        stale = np.isnan(odds)
        odds[stale] = judge.odds(partition.members, partition.first[ends[stale]], partition.size[ends[stale]])
        likely = np.flatnonzero(odds > 1)
        if not len(likely):
            # A cluster joins one neighbour at most, so its neighbours' odds compete.
            total = 1 + np.bincount(ends.ravel(), np.repeat(odds, 2), len(label))[ends].max(axis=1, initial=0)
            return partition, float(odds / total @ partition.size[ends].prod(axis=1))
        likely = likely[np.argsort(-odds[likely], kind="stable")]
        joined, changed = np.arange(len(label)), np.zeros(len(label), np.int8)
        _join_best(ends[likely], odds[likely], joined, changed)
        label, stale = joined[label], (changed[ends] == 2).any(axis=1)
        moved = np.sort(joined[ends[stale]], axis=1)
        moved = union([pack(*moved[moved[:, 0] < moved[:, 1]].T)])
        couples, odds = (
            np.append(couples[~stale], moved),
            np.append(odds[~stale], np.full(len(moved), np.nan)),
        )


@tight_kernel
def _join_best(ends: np.ndarray, odds: np.ndarray, joined: np.ndarray, changed: np.ndarray) -> None:
    """A cluster joins once a round (2). Having missed its first choice (1), it takes only a decisive second."""
    for couple in range(len(ends)):
        one, other = ends[couple, 0], ends[couple, 1]
        if max(changed[one], changed[other]) <= (odds[couple] > DECISIVE):
            joined[other], changed[one], changed[other] = one, 2, 2
        else:
            changed[one], changed[other] = max(changed[one], 1), max(changed[other], 1)


def _pairs_within(partition: Partition) -> np.ndarray:
    members, label = partition.members, partition.label
    members = members[(partition.size[label[members]] > 1) & (partition.size[label[members]] <= LISTED)]
    parts = []
    for gap in range(1, LISTED):
        together = np.flatnonzero(label[members[gap:]] == label[members[:-gap]])
        if not len(together):
            break
        parts.append(pack(members[together], members[together + gap]))
    return union(parts)


def _probabilities(judge: Judge, partition: Partition, neighbours: np.ndarray, pairs: Compared) -> np.ndarray:
    """Take each record out in turn, and weigh its own cluster against the neighbouring ones and being alone."""
    label, count = partition.label, len(partition.label)
    left, right = unpack(neighbours)
    options = union([pack(left, label[right]), pack(right, label[left])])
    record, cluster = unpack(options)
    own = label[record] == cluster
    first = np.column_stack([count + record, partition.first[cluster]])
    size = np.column_stack([np.ones(len(record), np.int64), partition.size[cluster] - own])
    odds = judge.odds(np.append(partition.members, np.arange(count)), first, size, np.where(own, record, -1))
    odds *= own | (partition.tables[cluster] & judge.table_bits[record] == 0)
    share = np.append(odds / (1 + np.bincount(record, odds, count)[record]), 0)

    def joins(record: np.ndarray, other: np.ndarray) -> np.ndarray:
        wanted = pack(record, label[other])
        places = np.searchsorted(options, wanted)
        return share[places] * (np.append(options, -1)[places] == wanted)

    forth, back = joins(pairs.left, pairs.right), joins(pairs.right, pairs.left)
    stays = np.ones(count)
    stays[record[own]] = share[:-1][own]
    apart = np.minimum(np.maximum(forth * stays[pairs.right], back * stays[pairs.left]), 0.5)
    return np.where(label[pairs.left] == label[pairs.right], np.minimum(forth, back), apart)
