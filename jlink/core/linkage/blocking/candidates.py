"""The pairs that blocking rules make. A pair is one integer: left << 32 | right."""

from collections.abc import Sequence

import numpy as np

from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.encoding.records import sort_with_positions
from jlink.core.linkage.encoding.text import mix
from jlink.core.work import in_threads, tight_kernel

Rule = tuple[int, ...]  # keys that must all agree; with none, every pair is a candidate

NEIGHBOURS = 32  # an oversized block pairs each record with this fraction of the limit, on either side


def pack(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left.astype(np.int64) << 32 | right


def unpack(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def union(parts: Sequence[np.ndarray]) -> np.ndarray:
    pairs = np.concatenate([np.zeros(0, np.int64), *parts])
    half = len(pairs) // 2
    if half > 100_000:
        pairs.partition(half)
        in_threads(np.ndarray.sort, [pairs[:half], pairs[half:]], "Sorting pairs")
    else:
        pairs.sort()
    return pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]


def is_among(pairs: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.append(ordered, -1)[np.searchsorted(ordered, pairs)] == pairs


def block(keys: Keys, scope: Scope, rules: Sequence[Rule], limit: int) -> tuple[np.ndarray, list[int]]:
    """The pairs that any rule makes, in order, and how many each makes. Blocks above `limit` records are split."""
    in_threads(keys.column, sorted({key for rule in rules for key in rule}), "Making keys")
    parts = in_threads(lambda rule: _pairs_of(keys, scope, rule, limit), rules, "Blocking")
    return union(parts), [len(part) for part in parts]


def blocks_of(keys: Keys, scope: Scope, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """A label for each block and the records in it, both sorted by label. Blocks with no anchor may be left out."""
    count = len(keys.records)
    hashes = np.ones(count, np.int64)
    for key in rule:
        _add_key(keys.column(key), hashes)
    seen = np.zeros(1 << (8 * len(scope.anchor_rows)).bit_length() >> 6 or 1, np.int64)
    rows = np.empty(count, np.int64)
    kept = _keep_blocks_of_anchors(hashes, scope.anchor_rows, scope.first_partner, seen, rows)
    return sort_with_positions(hashes[:kept], rows[:kept], count)


def _pairs_of(keys: Keys, scope: Scope, rule: Rule, limit: int) -> np.ndarray:
    labels, rows = blocks_of(keys, scope, rule)
    limit = limit if rule else len(rows)
    oversized = np.zeros(len(rows), bool)
    last_anchors = scope.starts[:-1] + scope.anchors
    arguments = (
        labels,
        rows,
        keys.records.table,
        last_anchors,
        scope.compared,
        limit,
        max(2, limit // NEIGHBOURS),
        oversized,
    )
    _pair_up(*arguments, np.zeros(0, np.int64), True)
    if len(crowd := np.flatnonzero(oversized)):
        rows[crowd] = rows[crowd][np.lexsort((*_neighbourhood(keys, rule, rows[crowd]), labels[crowd]))]
    pairs = np.empty(_pair_up(*arguments, np.zeros(0, np.int64), False), np.int64)
    _pair_up(*arguments, pairs, False)
    return pairs


def _neighbourhood(keys: Keys, rule: Rule, rows: np.ndarray) -> list[np.ndarray]:
    """Sort keys, the main one last, that bring alike records together: those of two fields the rule leaves open."""
    settled = {keys.all[key].field for key in rule if not keys.all[key].part}
    fields = [index for index in range(len(keys.records.fields)) if index not in settled][:2]
    return [keys.records.fields[index].order(keys.records.codes[rows, index]) for index in reversed(fields)]


@tight_kernel
def _add_key(column: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(column)):
        hashes[row] = (mix(hashes[row] + column[row]) | 1) * ((column[row] != 0) & (hashes[row] != 0))


@tight_kernel
def _keep_blocks_of_anchors(
    hashes: np.ndarray, anchors: np.ndarray, first_partner: int, seen: np.ndarray, rows: np.ndarray
) -> int:
    """Move to the front the records that a bitmap of the anchors' hashes lets through, so that fewer are sorted."""
    mask, kept = len(seen) - 1, 0
    for row in anchors:
        seen[hashes[row] >> 8 & mask] |= 1 << (hashes[row] >> 2 & 63)
    for row in anchors:
        if row < first_partner and hashes[row]:
            hashes[kept], rows[kept] = hashes[row], row
            kept += 1
    for row in range(first_partner, len(hashes)):
        value = hashes[row]
        hashes[kept], rows[kept] = value, row
        kept += seen[value >> 8 & mask] >> (value >> 2 & 63) & value & 1
    return kept


@tight_kernel
def _pair_up(
    labels: np.ndarray, rows: np.ndarray, table: np.ndarray, last_anchors: np.ndarray, compared: np.ndarray,
    limit: int, window: int, oversized: np.ndarray, pairs: np.ndarray, only_mark: bool,
) -> int:  # fmt: skip
    """Count the pairs, and write them if `pairs` has room."""
    count, start = 0, 0
    for stop in range(1, len(rows) + 1):
        if stop < len(rows) and labels[stop] == labels[start]:
            continue
        crowded = stop - start > limit
        for place in range(start, stop if crowded or not only_mark else start):
            left = rows[place]
            if only_mark:
                oversized[place] = True
            elif left < last_anchors[table[left]]:
                first, last = (
                    (max(start, place - window), min(stop, place + window + 1))
                    if crowded
                    else (place + 1, stop)
                )
                for other in range(first, last):
                    if left < rows[other] and compared[table[left], table[rows[other]]]:
                        if count < len(pairs):
                            pairs[count] = np.int64(left) << 32 | rows[other]
                        count += 1
        start = stop
    return count
