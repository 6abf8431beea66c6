"""Find every pair that reaches a score, without visiting all pairs.

Field by field, a pair either agrees on one of the field's keys or forgoes its points. Following both
branches splits the records into ever smaller blocks; a branch ends when the score is out of reach, and a
block once it is small enough to compare in full.
"""

from typing import NamedTuple

import numpy as np

from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.deterministic.points import SLACK, Scheme
from jlink.core.linkage.store.pairs import pack, union
from jlink.core.work import in_threads

SMALL = 3  # pairs per record, up to which a block is cheaper to compare than to split
BATCH = 500_000
SPLIT = 3_000  # what any one split costs, in records sorted


class Limits(NamedTuple):
    sorted: float  # records, over all splits
    compared: float  # pairs
    held: float


class Runs(NamedTuple):
    """Record rows[i] is paired with rows[first[i]:][:partners[i]]."""

    rows: np.ndarray
    first: np.ndarray
    partners: np.ndarray


def pairs_reaching(scheme: Scheme, scope: Scope, score: float, limits: Limits) -> np.ndarray | None:
    """Packed and in order; None if that passes a limit."""
    plan = _plan(scheme, scope, score, limits)
    if plan is None:
        return None
    batches = [(runs, at) for runs in plan for at in _batches(runs.partners)]
    found = np.zeros(0, np.int64)
    for start in range(0, len(batches), 32):
        parts = in_threads(
            lambda batch: _kept(scheme, *batch, score), batches[start:][:32], "Applying the rule"
        )
        found = union([found, *parts])
        if len(found) > limits.held:
            return None
    return found


def _plan(scheme: Scheme, scope: Scope, score: float, limits: Limits) -> list[Runs] | None:
    terms, everyone = scheme.terms, np.arange(scope.starts[-1], dtype=np.int32)
    still = np.append(np.cumsum([term.most for term in reversed(terms)])[::-1], 0)
    plan, work, compared = [], 0, 0
    # The records, their blocks, the key that splits those, the next term, and the points still needed.
    branches = [(everyone, np.zeros_like(everyone), np.ones_like(everyone), 0, score - SLACK)]
    while branches:
        rows, blocks, key, start, needed = branches.pop()
        work += len(rows) + SPLIT
        rows, blocks = _split(rows, blocks, key)
        first, count = _partners(rows, blocks, scope)
        pairs, sizes = np.bincount(blocks, count), np.bincount(blocks)
        assured = needed <= sum(term.unkeyed for term in terms[start:])
        done = (assured | (pairs <= SMALL * sizes))[blocks]
        compared += count[done].sum()
        if work > limits.sorted or compared > limits.compared:
            return None
        if count[done].any():
            kept = done & (pairs > 0)[blocks]
            first = first[kept] - np.cumsum(~kept, dtype=np.int32)[kept]
            plan.append(Runs(rows[kept], first, count[kept].astype(np.int32)))
        rows, blocks = rows[~done], blocks[~done]
        for place in range(start, len(terms) if len(rows) else start):
            branches += [
                (rows, blocks, key, place + 1, needed - condition.points)
                for condition in terms[place].keyed
                if condition.points > terms[place].unkeyed and condition.points + still[place + 1] >= needed
                for key in condition.blocks
            ]
            needed -= terms[place].unkeyed
    return plan


def _split(rows: np.ndarray, blocks: np.ndarray, key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The records that have the key, by block and then by number. Blocks whose hashes collide merge."""
    values = key.take(rows)
    bits = len(key).bit_length()
    hashes = pack(blocks, values.astype(np.uint32)) * 0x2545F4914F6CDD1D
    entries = np.sort((hashes >> bits << bits | rows)[values != 0])
    hashes = entries >> bits
    blocks = np.cumsum(np.diff(hashes, prepend=hashes[:1]) != 0, dtype=np.int32)
    return (entries & (1 << bits) - 1).astype(np.int32), blocks


def _partners(rows: np.ndarray, blocks: np.ndarray, scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """Each record's later block mates, but for those of its own table if that is free of duplicates."""

    def ends(starts: np.ndarray) -> np.ndarray:
        bounds = np.flatnonzero(np.append(starts, True))
        return np.repeat(bounds[1:], np.diff(bounds))

    table = scope.table(rows)
    new_block = np.diff(blocks, prepend=-1) != 0
    past_table = ends(new_block | (np.diff(table, prepend=-1) != 0))
    first = np.where(scope.unique[table], past_table, np.arange(1, len(rows) + 1))
    return first.astype(np.int32), ends(new_block) - first


def _batches(count: np.ndarray) -> list[slice]:
    total = np.cumsum(count, dtype=np.int64)
    bounds = np.unique([0, *np.searchsorted(total, np.arange(BATCH, total[-1], BATCH)), len(count)])
    return list(map(slice, bounds[:-1], bounds[1:]))


def _kept(scheme: Scheme, runs: Runs, at: slice, score: float) -> np.ndarray:
    count = runs.partners[at]
    left = np.repeat(runs.rows[at], count)
    right = runs.rows.take(np.repeat(runs.first[at] - np.cumsum(count) + count, count) + np.arange(len(left)))
    reached = scheme.reach(left, right, score)
    return pack(left[reached], right[reached])
