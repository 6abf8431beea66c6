"""The pairs that blocking rules make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.store.pairs import NO_PAIRS, is_among, union, unpack
from jlink.core.linkage.store.records import LocalRecords, Records
from jlink.core.work import in_threads

Rule = tuple[int, ...]  # keys that must all agree; with none, every pair is a candidate

MAX_KEYS = 8  # in one rule
NEIGHBOURS = 32  # an oversized block pairs each record with this fraction of the limit, on either side


@dataclass(frozen=True)
class Candidates:
    pairs: np.ndarray  # in order
    counts: Sequence[int] = ()  # how many each rule makes

    def __len__(self) -> int:
        return len(self.pairs)

    def hold(self, pairs: np.ndarray) -> np.ndarray:
        return is_among(pairs, self.pairs)

    def chunks(self, records: Records) -> list[Any]:
        """Of a size for one task."""
        return records.chunks(self.pairs)


def block(keys: Keys, scope: Scope, rules: Sequence[Rule], limit: int, also: np.ndarray = NO_PAIRS) -> Any:
    """The Candidates that any rule makes, and `also` those. Blocks above `limit` records are split."""
    return candidates_of(keys.records, keys, scope, rules, limit, also[scope.holds(*unpack(also))])


@singledispatch
def candidates_of(
    records: Any, keys: Keys, scope: Scope, rules: Sequence[Rule], limit: int, also: np.ndarray
) -> Any:
    """In memory. distributed.py registers this and `over_blocks` for records on a cluster."""
    keys.make({key for rule in rules for key in rule})
    # Most matches meet most rules. Remembering a pair for each record spares the final sort those repeats, and
    # since it only ever skips a pair that is already listed, it does not matter how the threads interleave.
    listed = np.zeros(len(keys.records), np.int32)

    def pairs_of(rule: Rule) -> tuple[np.ndarray, int]:
        entries, mask = _blocks_of(keys, scope, rule), mask_of(scope)
        crowd = in_crowds(entries, mask, rule, limit)
        orders = sort_keys(records, open_fields(keys, rule), entries[crowd] & mask)
        entries[crowd] = by_likeness(entries[crowd], mask, orders)
        return pairs_in(entries, scope, rule, limit, len(crowd), listed)

    parts = in_threads(pairs_of, rules, "Blocking")
    return Candidates(union([also, *(pairs for pairs, _ in parts)]), [count for _, count in parts])


@singledispatch
def over_blocks(
    records: Any, keys: Keys, scope: Scope, rule: Rule, summary: Callable[[np.ndarray], Any]
) -> Callable[[Callable[[Any], Any]], list[Any]]:
    """A way to run tasks on a `summary` of the rule's entries; on a cluster, on that of each bucket of blocks."""
    made = summary(_blocks_of(keys, scope, rule))
    return lambda task: [task(made)]


def _blocks_of(keys: Keys, scope: Scope, rule: Rule) -> np.ndarray:
    """Records sorted into blocks: an entry's bits under the `mask_of` the scope are the record, the rest its block.

    Blocks with no anchor may be left out.
    """
    tables = list(zip(scope.starts, scope.starts[:-1] + scope.anchors, scope.starts[1:], strict=False))
    stretches = [(start, anchored, True) for start, anchored, _ in tables]
    stretches += [(anchored, stop, False) for start, anchored, stop in tables if start >= scope.first_partner]
    entries = labelled(keys, rule, stretches, mask_of(scope), bitmap_for(scope))
    entries.sort()
    return entries


def mask_of(scope: Scope) -> int:
    return (1 << int(scope.starts[-1]).bit_length()) - 1


def bitmap_for(scope: Scope) -> np.ndarray:
    """With few anchors, a bitmap of their blocks keeps most records out of the sort. Otherwise it is full."""
    anchors = int(scope.anchors.sum())
    few = 4 * anchors < scope.starts[-1]
    return np.zeros(1 << (anchors // 2).bit_length(), np.int64) if few else np.full(1, -1)


def labelled(
    keys: Keys, rule: Rule, stretches: Sequence[tuple[int, int, bool]], mask: int, seen: np.ndarray
) -> np.ndarray:
    """Entries for stretches of the records in memory: from, to, and whether they are anchors, which mark `seen`."""
    count = len(keys.local.codes)
    columns = [keys.column(key) for key in rule] or [np.ones(count, np.int32)]
    padded = tuple((columns * MAX_KEYS)[:MAX_KEYS])
    entries, scratch, kept = np.empty(count + 1, np.int64), np.empty(1024, np.int64), 0
    for stretch in stretches:
        kept = _label(padded, len(columns), *stretch, mask, seen, scratch, entries, kept)
    return entries[:kept]


def pairs_in(
    entries: np.ndarray, scope: Scope, rule: Rule, limit: int, crowded: int, listed: np.ndarray
) -> tuple[np.ndarray, int]:
    """The pairs not yet `listed`, and the number of all. `crowded` entries are in blocks that are split."""
    limit = min(limit, len(entries)) if rule else len(entries)
    mask, window = mask_of(scope), max(2, limit // NEIGHBOURS)
    tables = scope.starts, scope.starts[:-1] + scope.anchors
    pairs = np.empty(_most_pairs(entries, mask, *tables, limit) + crowded * 2 * window + 1, np.int64)
    written, count = _pair_up(entries, mask, *tables, scope.compared, limit, window, listed, pairs)
    return pairs[:written].copy(), count


def in_crowds(entries: np.ndarray, mask: int, rule: Rule, limit: int) -> np.ndarray:
    """The places of the entries whose blocks are to be split."""
    limit = limit if rule else len(entries)
    step = max(limit // 2, 1)  # an oversized block holds two entries that are this far apart
    probes = entries[::step] & ~mask
    labels = np.unique(probes[1:][probes[1:] == probes[:-1]])
    first, last = np.searchsorted(entries, labels), np.searchsorted(entries, labels | mask, side="right")
    sizes = (last - first) * (last - first > limit)
    return np.repeat(last - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


def open_fields(keys: Keys, rule: Rule) -> list[int]:
    """The two that best tell apart the records of one of the rule's blocks."""
    settled = {keys.all[key].field for key in rule if not keys.all[key].part}
    return [index for index in range(len(keys.records.fields)) if index not in settled][:2]


def sort_keys(records: LocalRecords, fields: Sequence[int], rows: np.ndarray) -> list[np.ndarray]:
    codes = records.codes_of(rows)
    return [
        records.fields[index].comparator.order(records.vocabularies[index], codes[:, index])
        for index in fields
    ]


def by_likeness(crowd: np.ndarray, mask: int, orders: Sequence[np.ndarray]) -> np.ndarray:
    """With alike records together in each block, by the `sort_keys` of the `open_fields`."""
    return crowd[np.lexsort((*orders[::-1], crowd & ~mask))]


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
    if not len(listed):
        return total, total
    written = 0
    for pair in pairs[:total]:  # a loop without branches, so that its cache misses overlap
        left, right = pair >> 32, pair & 0xFFFFFFFF
        before, pairs[written] = listed[left], pair
        written += before != right
        listed[left] = before if before else right
    return written, total
