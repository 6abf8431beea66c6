"""Blocking on a cluster: each part labels its records with their blocks, and a bucket of blocks goes to one task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask import delayed
from dask.delayed import Delayed

from jlink.core.linkage.blocking import candidates as local
from jlink.core.linkage.blocking.candidates import Rule, mask_of
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.store.distributed.cluster import cut, exchanged
from jlink.core.linkage.store.distributed.pieces import Piece
from jlink.core.linkage.store.distributed.records import Batch, DistributedRecords, Shard
from jlink.core.linkage.store.pairs import NO_PAIRS, is_among, pack, union, unpack
from jlink.core.linkage.store.records import LocalRecords, Records

UNLISTED = np.zeros(0, np.int32)


@dataclass(frozen=True)
class Candidates:
    """As `blocking.candidates.Candidates`, but the pairs stay on the workers."""

    records: DistributedRecords
    ranges: list[Any]  # futures of the pairs, in order
    sizes: list[int]
    counts: Sequence[int]

    def __len__(self) -> int:
        return sum(self.sizes)

    @property
    def pairs(self) -> np.ndarray:
        return np.concatenate(self.records.cluster.results(self.ranges, "Blocking"))

    def hold(self, pairs: np.ndarray) -> np.ndarray:
        sent = self.records.cluster.held(pairs)
        tasks = [delayed(is_among)(sent, some) for some in self.ranges]
        return np.any(self.records.cluster.results(tasks, "Blocking"), axis=0)

    def chunks(self, records: Records) -> list[Delayed]:
        ranges = zip(self.ranges, self.sizes, strict=True)
        return [chunk for pairs, size in ranges for chunk in self.records.chunks(pairs, size)]


class Paired(NamedTuple):
    """Of a bucket, by rule."""

    counts: list[int]
    crowds: list[np.ndarray]  # the entries of blocks that must be split, which takes their records' values


@local.candidates_of.register
def _candidates(
    records: DistributedRecords, keys: Keys, scope: Scope, rules: Sequence[Rule], limit: int, also: np.ndarray
) -> Candidates:
    cluster, scope = records.cluster, replace(scope)  # without what it has cached
    buckets = _buckets(records, keys, scope, rules, tight=True)
    # A bucket's pairs are far fewer than its entries, and each range costs a task for each bucket.
    bounds = _even_ranges(scope, count := 1 + len(buckets) // 3)
    found = [delayed(partial(_pair_up, scope, rules, limit, bounds))(bucket) for bucket in buckets]
    pieces = exchanged(found, count + 1)
    tasks = [*map(delayed(union), pieces[:-1]), delayed(list)(pieces[-1])]
    *ranges, paired = cluster.finished(tasks, "Blocking", after=[*buckets[0], *pieces[-1]])
    paired = paired.result()
    crowds = [np.sort(np.concatenate(crowd)) for crowd in zip(*(one.crowds for one in paired), strict=True)]
    split = _in_crowds(records, keys, scope, rules, limit, crowds)
    more = cut(union([also, *(pairs for pairs, _ in split)]), bounds)
    ranges = cluster.started([delayed(union)(list(both)) for both in zip(ranges, more, strict=True)])
    counts = np.sum([[made for _, made in split], *(one.counts for one in paired)], axis=0)
    return Candidates(
        records, ranges, cluster.results(list(map(delayed(len), ranges)), "Blocking"), counts.tolist()
    )


@local.over_blocks.register
def _over_blocks(
    records: DistributedRecords, keys: Keys, scope: Scope, rule: Rule, summary: Callable[[np.ndarray], Any]
) -> Callable[[Callable[[Any], Any]], list[Any]]:
    cluster = records.cluster
    buckets = _buckets(records, keys, replace(scope), [rule], tight=False)
    tasks = [delayed(summary)(delayed(_sorted)(bucket, 0)) for bucket in buckets]
    summaries = cluster.finished(tasks, "Sampling pairs", after=buckets[0])
    return lambda task: cluster.results(list(map(delayed(task), summaries)), "Sampling pairs")


def _buckets(
    records: DistributedRecords, keys: Keys, scope: Scope, rules: Sequence[Rule], tight: bool
) -> list[list[Delayed]]:
    """For each range of labels, what each part has in it by rule. `tight` rules leave few records with an anchor."""
    cluster = records.cluster
    bitmaps, entries = [np.full(1, -1)] * len(rules), len(records) * len(rules)
    if scope.anchors.sum() <= cluster.part and not local.bitmap_for(scope).any():
        anchors, bitmaps = keys.among_anchors(scope), [local.bitmap_for(scope) for _ in rules]
        for rule, seen in zip(rules, bitmaps, strict=True):
            local.labelled(anchors, rule, [(0, len(scope.anchor_rows), True)], mask_of(scope), seen)
        entries //= 8 if tight else 1
    count = 1 + entries // cluster.bucket
    bounds = np.array(
        [(bucket << 64) // count - (1 << 63) for bucket in range(1, count)], np.int64
    ) & ~mask_of(scope)
    sent = records.sent("entries", partial(_entries, scope, rules, bitmaps, bounds))
    used = {keys.all[key].field for rule in rules for key in rule}
    labelled = [sent(placed, records.pieces_of(part, used)) for part, placed in enumerate(records.placed)]
    return exchanged(labelled, count)


def _entries(
    scope: Scope, rules: Sequence[Rule], bitmaps: Sequence[np.ndarray], bounds: np.ndarray, shard: Shard,
    held: np.ndarray, pieces: Sequence[Piece | None],
) -> list[tuple[np.ndarray, ...]]:  # fmt: skip
    keys = Keys(shard.holding([Batch(held, [piece or Piece.missing(len(held)) for piece in pieces])]))
    mask, wanted = mask_of(scope), (held >= scope.first_partner) | scope.anchored(held)
    by_rule = []
    for rule, seen in zip(rules, bitmaps, strict=True):
        entries = local.labelled(keys, rule, [(0, len(held), False)], mask, seen)
        entries = entries[wanted[entries & mask]]
        by_rule.append(cut(np.sort(entries & ~mask | held[entries & mask]), bounds))
    return list(zip(*by_rule, strict=True))


def _sorted(bucket: Sequence[Sequence[np.ndarray]], rule: int) -> np.ndarray:
    return np.sort(np.concatenate([part[rule] for part in bucket]))


def _even_ranges(scope: Scope, count: int) -> np.ndarray:
    """The pairs that part so many ranges with equal numbers of anchors."""
    ranks, ends = np.arange(1, count) * scope.anchors.sum() // count, np.cumsum(scope.anchors)
    tables = np.searchsorted(ends, ranks, "right")
    return pack(scope.starts[tables] + ranks - (ends - scope.anchors)[tables], 0)


def _pair_up(
    scope: Scope,
    rules: Sequence[Rule],
    limit: int,
    bounds: np.ndarray,
    bucket: Sequence[Sequence[np.ndarray]],
) -> list[Any]:
    """The pairs, by range, and last the rest that there is to tell."""
    mask, found, paired = mask_of(scope), [], Paired([], [])
    for number, rule in enumerate(rules):
        entries = _sorted(bucket, number)
        places = local.in_crowds(entries, mask, rule, limit)
        pairs, count = local.pairs_in(np.delete(entries, places), scope, rule, limit, 0, UNLISTED)
        crowd = entries[places]
        found.append(pairs)
        paired.counts.append(count)
        paired.crowds.append(crowd[np.isin(crowd & ~mask, crowd[scope.anchored(crowd & mask)] & ~mask)])
    return [*cut(union(found), bounds), paired]


def _in_crowds(
    records: DistributedRecords,
    keys: Keys,
    scope: Scope,
    rules: Sequence[Rule],
    limit: int,
    crowds: Sequence[np.ndarray],
) -> list[tuple[np.ndarray, int]]:
    """By rule, the pairs of the blocks that are split, and their number."""
    mask = mask_of(scope)
    if not len(rows := union([crowd & mask for crowd in crowds])):
        return [(NO_PAIRS, 0)] * len(rules)
    fields = sorted({field for rule in rules for field in local.open_fields(keys, rule)})

    def sort_keys(some: LocalRecords, pairs: np.ndarray) -> list[np.ndarray]:
        return local.sort_keys(some, fields, unpack(pairs)[0])

    found = records.map(sort_keys, records.chunks(pack(rows, rows)))
    by_field = dict(zip(fields, map(np.concatenate, zip(*found, strict=True)), strict=True))
    split = []
    for rule, crowd in zip(rules, crowds, strict=True):
        places = np.searchsorted(rows, crowd & mask)
        crowd = local.by_likeness(
            crowd, mask, [by_field[field][places] for field in local.open_fields(keys, rule)]
        )
        split.append(local.pairs_in(crowd, scope, rule, limit, len(crowd), UNLISTED))
    return split
