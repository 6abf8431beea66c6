"""The pairs that blocking rules make. A pair is one integer: left << 32 | right."""

from collections.abc import Sequence

import numpy as np

from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.work import in_threads, inner_kernel, tight_kernel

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
    window, crowd = max(2, limit // NEIGHBOURS), _in_oversized_blocks(entries, mask, limit)
    if len(crowd):
        order = np.lexsort((*_neighbourhood(keys, rule, entries[crowd] & mask), entries[crowd] & ~mask))
        entries[crowd] = entries[crowd[order]]
    tables = scope.starts, scope.starts[:-1] + scope.anchors
    pairs = np.empty(_most_pairs(entries, mask, *tables, limit) + len(crowd) * 2 * window + 1, np.int64)
    written, count = _pair_up(entries, mask, *tables, scope.compared, limit, window, listed, pairs)
    return pairs[:written].copy(), count


def _in_oversized_blocks(entries: np.ndarray, mask: int, limit: int) -> np.ndarray:
    step = max(limit // 2, 1)  # an oversized block holds two entries that are this far apart
    probes = entries[::step] & ~mask
    labels = np.unique(probes[1:][probes[1:] == probes[:-1]])
    first, last = np.searchsorted(entries, labels), np.searchsorted(entries, labels | mask, side="right")
    sizes = (last - first) * (last - first > limit)
    return np.repeat(last - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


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


@inner_kernel
def _table(starts: np.ndarray, row: int) -> int:
    """Cheaper than a look-up by record, which would miss the cache."""
    table = 0
    for later in range(1, len(starts) - 1):
        table += row >= starts[later]
    return table


@tight_kernel
def _most_pairs(entries: np.ndarray, mask: int, starts: np.ndarray, anchored: np.ndarray, limit: int) -> int:
    """A bound on the pairs in the blocks that are not split. A table's anchors end at `anchored`."""
    total = later = 0
    for place in range(len(entries) - 2, -1, -1):
        row = entries[place] & mask
        later = (later + 1) * ((entries[place] ^ entries[place + 1]) & ~mask == 0)
        total += later * (later < limit) * (row < anchored[_table(starts, row)])
    return total


@tight_kernel
def _pair_up(
    entries: np.ndarray, mask: int, starts: np.ndarray, anchored: np.ndarray, compared: np.ndarray,
    limit: int, window: int, listed: np.ndarray, pairs: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """How many pairs were written, and how many there are with those that were listed before."""
    total = start = 0
    for stop in range(1, len(entries) + 1):
        if stop < len(entries) and (entries[stop] ^ entries[start]) & ~mask == 0:
            continue
        crowded = stop - start > limit
        for place in range(start, stop - (not crowded)):
            left = entries[place] & mask
            table = _table(starts, left)
            if left < anchored[table]:
                first = max(start, place - window) if crowded else place + 1
                for other in range(first, min(stop, place + window + 1) if crowded else stop):
                    right = entries[other] & mask
                    pairs[total] = left << 32 | right
                    total += (left < right) & compared[table, _table(starts, right)]
        start = stop
    written = 0
    for pair in pairs[:total]:  # a loop without branches, so that its cache misses overlap
        left, right = pair >> 32, pair & 0xFFFFFFFF
        before, pairs[written] = listed[left], pair
        written += before != right
        listed[left] = before if before else right
    return written, total
