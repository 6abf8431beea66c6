"""The probability of each pair given its rivals, where a record has at most one partner in a table."""

from dataclasses import dataclass

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.blocking.scope import Scope

MATCHINGS = 2_048  # a component with no more than these is solved exactly


@dataclass(frozen=True)
class Graph:
    """Pairs as edges between slots. At most one edge of a slot is a match.

    A record has a slot for each table that is free of duplicates. Towards any other table, each of its
    pairs has a slot to itself.
    """

    order: np.ndarray  # (edges,) the pair behind each edge; edges are grouped by connected component
    ends: np.ndarray  # (edges, 2) slots
    bounds: np.ndarray  # (components + 1,) the first edge of each component
    slots: int

    @classmethod
    def of(cls, left: np.ndarray, right: np.ndarray, scope: Scope) -> "Graph":
        ends = np.empty((len(left), 2), np.int32)
        slot_of = np.full((scope.starts[-1], max(1, len(scope.sizes) - 1)), -1, np.int32)
        slots = _number_slots(left, right, scope.starts, scope.unique, slot_of, ends)
        return cls.between(ends, slots)

    @classmethod
    def between(cls, ends: np.ndarray, slots: int) -> "Graph":
        roots = components(ends, slots).take(ends[:, 0])
        packed = np.sort(roots.astype(np.int64) << 32 | np.arange(len(ends)))
        order = packed.astype(np.int32)
        bounds = np.flatnonzero(np.diff(packed >> 32, prepend=-1, append=-1))
        return cls(order, ends.take(order, axis=0), bounds, slots)

    def probabilities(
        self, odds: np.ndarray, messages: np.ndarray | None = None, sweeps: int | None = None
    ) -> np.ndarray:
        """By belief propagation, to the end or for some `sweeps`. `messages`, ones at first, carries the work on."""
        messages = np.ones((len(odds), 2)) if messages is None else messages
        odds, found, totals = odds.take(self.order), np.zeros(len(odds)), np.empty((self.slots, 2))
        _propagate(self.ends, self.bounds, odds, messages, totals, sweeps or 2, found)
        if sweeps is None:
            # Without the edges that are all but ruled out, the graph falls into small parts that each settle fast.
            live = np.flatnonzero(odds * messages[:, 0] * messages[:, 1] > 1e-6)
            core = Graph.between(self.ends.take(live, axis=0), self.slots)
            live = live.take(core.order)
            core_odds, core_messages, core_found = (
                odds.take(live),
                messages.take(live, axis=0),
                found.take(live),
            )
            _propagate(core.ends, core.bounds, core_odds, core_messages, totals, 200, core_found)
            _enumerate(
                core.ends,
                core.bounds,
                core_odds,
                np.empty((MATCHINGS, 2), np.int64),
                np.empty(MATCHINGS),
                core_found,
            )
            found[live] = core_found
        probability = np.empty(len(odds))
        probability[self.order] = found
        return probability


def components(ends: np.ndarray, nodes: int) -> np.ndarray:
    """For each node, the lowest node that it is connected with."""
    roots = np.arange(nodes, dtype=np.int32)
    _join(ends, roots)
    return roots


@tight_kernel
def find(roots: np.ndarray, node: int) -> int:
    while roots[node] != node:
        roots[node] = roots[roots[node]]
        node = roots[node]
    return node


@tight_kernel
def _join(ends: np.ndarray, roots: np.ndarray) -> None:
    for edge in range(len(ends)):
        first, second = find(roots, np.int64(ends[edge, 0])), find(roots, np.int64(ends[edge, 1]))
        roots[max(first, second)] = min(first, second)
    for node in range(len(roots)):
        roots[node] = roots[roots[node]]


@tight_kernel
def _number_slots(
    left: np.ndarray,
    right: np.ndarray,
    starts: np.ndarray,
    unique: np.ndarray,
    slot_of: np.ndarray,
    ends: np.ndarray,
) -> int:
    slots = 0
    for edge in range(len(left)):
        low = high = 0
        for start in starts[1:]:
            low, high = low + (left[edge] >= start), high + (right[edge] >= start)
        for end in range(2):
            record, towards, column = (right[edge], low, low) if end else (left[edge], high, high - 1)
            if unique[towards] and slot_of[record, column] >= 0:
                ends[edge, end] = slot_of[record, column]
            else:
                ends[edge, end] = slots
                if unique[towards]:
                    slot_of[record, column] = slots
                slots += 1
    return slots


@tight_kernel
def _propagate(
    ends: np.ndarray, bounds: np.ndarray, odds: np.ndarray, messages: np.ndarray, totals: np.ndarray,
    sweeps: int, probability: np.ndarray,
) -> None:  # fmt: skip
    """messages[edge, end] is the chance that no other edge takes that end's slot.

    A slot's total is kept as its largest term and the sum of the rest, since the odds span too many
    orders of magnitude for one term to be subtracted from the whole.
    """
    for component in range(len(bounds) - 1):
        first, last = bounds[component], bounds[component + 1]
        if last - first == 1:
            probability[first] = odds[first] / (1 + odds[first])
            continue
        for _ in range(sweeps):
            change = 0.0
            for end in range(2):
                for edge in range(first, last):
                    totals[ends[edge, end], 0], totals[ends[edge, end], 1] = 0.0, 0.0
                for edge in range(first, last):
                    slot, term = ends[edge, end], odds[edge] * messages[edge, 1 - end]
                    totals[slot, 1] += min(term, totals[slot, 0])
                    totals[slot, 0] = max(term, totals[slot, 0])
                for edge in range(first, last):
                    slot, term = ends[edge, end], odds[edge] * messages[edge, 1 - end]
                    others = 1 + totals[slot, 1] + (totals[slot, 0] - term)
                    messages[edge, end] = 1 / others
                    share = term / (term + others)
                    change = max(change, abs(share - probability[edge]))
                    # The lesser of the two ends' views, so that neither slot sums to more than one.
                    probability[edge] = min(share, probability[edge]) if end else share
            if change < 1e-4:
                break


@tight_kernel
def _enumerate(
    ends: np.ndarray, bounds: np.ndarray, odds: np.ndarray,
    matchings: np.ndarray, logs: np.ndarray, probability: np.ndarray,
) -> None:  # fmt: skip
    """Sum over every matching of each small component. Around a cycle, as with twins, propagation is too sure.

    A matching is two sets of edges, as bits: those it holds and those it rules out.
    """
    for component in range(len(bounds) - 1):
        first, edges = bounds[component], bounds[component + 1] - bounds[component]
        if edges < 4 or edges > 62:
            continue
        count, best = 1, 0.0
        matchings[0, 0], matchings[0, 1], logs[0] = 0, 0, 0.0
        for edge in range(edges):
            rivals, log_odds = 0, np.log(odds[first + edge])
            for other in range(edges):
                if (
                    ends[first + other, 0] == ends[first + edge, 0]
                    or ends[first + other, 1] == ends[first + edge, 1]
                ):
                    rivals |= 1 << other
            for old in range(count):
                if not matchings[old, 1] >> edge & 1 and count < len(logs):
                    matchings[count, 0], matchings[count, 1] = (
                        matchings[old, 0] | 1 << edge,
                        matchings[old, 1] | rivals,
                    )
                    logs[count] = logs[old] + log_odds
                    count, best = count + 1, max(best, logs[count])
        if count < len(logs):
            total = 0.0
            for matching in range(count):
                logs[matching] = np.exp(logs[matching] - best)
                total += logs[matching]
            for edge in range(edges):
                share = 0.0
                for matching in range(count):
                    share += logs[matching] * (matchings[matching, 0] >> edge & 1)
                probability[first + edge] = share / total
