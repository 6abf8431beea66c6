"""The pairs that blocking rules make. A pair is one integer: left << 32 | right."""

from collections.abc import Sequence

import numpy as np

from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.work import in_threads, tight_kernel

Rule = tuple[int, ...]  # keys that must all agree; with none, every pair is a candidate

MAX_KEYS = 8  # in one rule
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
    keys.make({key for rule in rules for key in rule})
    # Most matches meet most rules. Remembering a pair for each record spares the final sort those repeats, and
    # since it only ever skips a pair that is already listed, it does not matter how the threads interleave.
    listed = np.zeros(len(keys.records), np.int32)
    parts = in_threads(lambda rule: _pairs_of(keys, scope, rule, limit, listed), rules, "Blocking")
    return union([pairs for pairs, _ in parts]), [count for _, count in parts]


def blocks_of(keys: Keys, scope: Scope, rule: Rule) -> tuple[np.ndarray, int]:
    """Records sorted into blocks, and a mask: an entry's bits under it are the record, and the rest its block.

    Blocks with no anchor may be left out.
    """
    count, anchors = len(keys.records), len(scope.anchor_rows)
    mask = (1 << count.bit_length()) - 1
    columns = [keys.column(key) for key in rule] or [np.ones(count, np.int32)]
    padded = tuple((columns * MAX_KEYS)[:MAX_KEYS])
    # With few anchors, a bitmap of their blocks keeps most records out of the sort.
    seen = np.zeros(1 << (anchors // 2).bit_length(), np.int64) if 4 * anchors < count else np.full(1, -1)
    entries, scratch, kept = np.empty(count + 1, np.int64), np.empty(1024, np.int64), 0
    for as_anchors in (True, False):
        for start, anchored, stop in zip(
            scope.starts, scope.starts[:-1] + scope.anchors, scope.starts[1:], strict=False
        ):
            if as_anchors or start >= scope.first_partner:
                span = (start, anchored) if as_anchors else (anchored, stop)
                kept = _label(padded, len(columns), *span, as_anchors, mask, seen, scratch, entries, kept)
    entries[:kept].sort()
    return entries[:kept], mask


def _pairs_of(keys: Keys, scope: Scope, rule: Rule, limit: int, listed: np.ndarray) -> tuple[np.ndarray, int]:
    entries, mask = blocks_of(keys, scope, rule)
    limit = min(limit, len(entries)) if rule else len(entries)
    window, is_anchor = max(2, limit // NEIGHBOURS), scope.is_anchor
    ends = np.flatnonzero((entries[limit:] ^ entries[: len(entries) - limit]).view(np.uint64) <= mask)
    if len(ends):
        labels = np.unique(entries[ends] & ~mask)
        first, last = np.searchsorted(entries, labels), np.searchsorted(entries, labels | mask, side="right")
        crowd = np.repeat(last - np.cumsum(last - first), last - first) + np.arange((last - first).sum())
        order = np.lexsort((*_neighbourhood(keys, rule, entries[crowd] & mask), entries[crowd] & ~mask))
        entries[crowd] = entries[crowd[order]]
    pairs = np.empty(
        _most_pairs(entries, mask, is_anchor, limit) + (len(crowd) * 2 * window if len(ends) else 0), np.int64
    )
    written, count = _pair_up(
        entries, mask, is_anchor, keys.records.table, scope.compared, limit, window, listed, pairs
    )
    return pairs[:written].copy(), count


def _neighbourhood(keys: Keys, rule: Rule, rows: np.ndarray) -> list[np.ndarray]:
    """Sort keys, the main one last, that bring alike records together: those of two fields the rule leaves open."""
    settled = {keys.all[key].field for key in rule if not keys.all[key].part}
    fields = [index for index in range(len(keys.records.fields)) if index not in settled][:2]
    return [keys.records.fields[index].order(keys.records.codes[rows, index]) for index in reversed(fields)]


@tight_kernel
def _label(
    columns: tuple[np.ndarray, ...], used: int, start: int, stop: int, anchors: bool, mask: int,
    seen: np.ndarray, hashes: np.ndarray, entries: np.ndarray, kept: int,
) -> int:  # fmt: skip
    """Append an entry for each record from `start` to `stop` that has all the keys and may share an anchor's block."""
    slots = len(seen) - 1
    for first in range(start, stop, len(hashes)):
        size = min(len(hashes), stop - first)
        for row in range(size):
            hashes[row] = 1
        for key in range(used):
            column = columns[key]
            for row in range(size):  # keys are odd, or zero if missing, and so the hash stays
                value = np.int64(column[first + row])
                hashes[row] = (hashes[row] * 0x2545F4914F6CDD1D + (value >> 1 << 1)) * (
                    value & hashes[row] & 1
                )
        for row in range(size):
            value = hashes[row] * 0x7FB5D329728EA185
            if anchors:
                seen[value >> 38 & slots] |= 1 << (value >> 32 & 63)
            entries[kept] = value & ~mask | first + row
            kept += seen[value >> 38 & slots] >> (value >> 32 & 63) & value & 1
    return kept


@tight_kernel
def _most_pairs(entries: np.ndarray, mask: int, is_anchor: np.ndarray, limit: int) -> int:
    """A bound on the pairs in the blocks that are not split."""
    total = later = 0
    for place in range(len(entries) - 2, -1, -1):
        same = (entries[place] ^ entries[place + 1]) & ~mask == 0
        later = (later + 1) * same
        total += later * (later < limit) * is_anchor[entries[place] & mask]
    return total


@tight_kernel
def _pair_up(
    entries: np.ndarray, mask: int, is_anchor: np.ndarray, table: np.ndarray, compared: np.ndarray,
    limit: int, window: int, listed: np.ndarray, pairs: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """How many pairs were written, and how many there are with those that were listed before."""
    written = count = start = 0
    for stop in range(1, len(entries) + 1):
        if stop < len(entries) and (entries[stop] ^ entries[start]) & ~mask == 0:
            continue
        crowded = stop - start > limit
        for place in range(start, stop - (not crowded)):
            left = entries[place] & mask
            if is_anchor[left]:
                first, last = (
                    (max(start, place - window), min(stop, place + window + 1))
                    if crowded
                    else (place + 1, stop)
                )
                for other in range(first, last):
                    right = entries[other] & mask
                    if left < right and compared[table[left], table[right]]:
                        pairs[written] = left << 32 | right
                        written, count = written + (listed[left] != right), count + 1
                        if stop - start == 2:
                            listed[left] = right
        start = stop
    return written, count
