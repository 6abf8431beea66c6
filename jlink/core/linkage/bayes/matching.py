"""Gibbs sampling of a set of edges of which no two share a slot."""

from copy import copy

import numpy as np

from jlink.core.work import tight_kernel

FREE = -1


class Matching:
    """One chain's state. A set of edges is as likely as the product of their odds."""

    def __init__(self, ends: np.ndarray) -> None:
        """`ends` holds each edge's two slots. No slot is both a first end and a second."""
        slots, places = np.unique(ends, return_inverse=True)
        self.ends = places.reshape(-1, 2).astype(np.int32)
        degree = np.bincount(self.ends.ravel(), minlength=len(slots))
        self.starts = np.append(0, np.cumsum(degree)).astype(np.int32)
        self.edges = (np.argsort(self.ends.ravel(), kind="stable") // 2).astype(np.int32)  # by slot
        visited = degree > 1
        visited[self.ends[~visited[self.ends].any(axis=1), 0]] = True  # one end of each lone edge
        self.visited = np.flatnonzero(visited)
        self.holder = np.full(len(slots), FREE, np.int32)
        self.linked = np.zeros(len(ends), bool)

    def copy(self) -> "Matching":
        twin = copy(self)
        twin.holder, twin.linked = self.holder.copy(), self.linked.copy()
        return twin

    def sweep(self, odds: np.ndarray, rng: np.random.Generator, times: int = 1) -> None:
        for _ in range(times):
            uniform = rng.random((len(self.visited), 2))
            _sweep(self.ends, self.starts, self.edges, self.visited, odds, uniform, self.holder, self.linked)


@tight_kernel
def _across(ends: np.ndarray, edge: int, slot: int) -> int:
    return ends[edge, 0] + ends[edge, 1] - slot


@tight_kernel
def _set(ends: np.ndarray, edge: int, on: bool, holder: np.ndarray, linked: np.ndarray) -> None:
    holder[ends[edge, 0]] = holder[ends[edge, 1]] = edge if on else FREE
    linked[edge] = on


@tight_kernel
def _sweep(
    ends: np.ndarray, starts: np.ndarray, edges: np.ndarray, slots: np.ndarray, odds: np.ndarray,
    uniform: np.ndarray, holder: np.ndarray, linked: np.ndarray,
) -> None:  # fmt: skip
    """Each slot lets go of its edge and draws anew; then it offers to trade partners with a neighbour."""
    for turn in range(len(slots)):
        slot = slots[turn]
        first, last = starts[slot], starts[slot + 1]
        if holder[slot] != FREE:
            _set(ends, holder[slot], np.bool_(False), holder, linked)
        total = 1.0
        for place in range(first, last):
            if holder[_across(ends, edges[place], slot)] == FREE:
                total += odds[edges[place]]
        rest = uniform[turn, 0] * total
        for place in range(first, last):
            if holder[_across(ends, edges[place], slot)] == FREE:
                rest -= odds[edges[place]]
                if rest < 0:
                    _set(ends, edges[place], np.bool_(True), holder, linked)
                    break

        # Without the trade, two likely links could only cross by way of a state that has neither.
        own, spot = holder[slot], uniform[turn, 1] * (last - first)
        wanted = edges[first + int(spot)]
        partner = _across(ends, wanted, slot)
        rival = holder[partner]
        if min(own, rival) == FREE or rival == own:
            continue
        neighbour, given_up = _across(ends, rival, partner), _across(ends, own, slot)
        for place in range(starts[neighbour], starts[neighbour + 1]):
            offered = edges[place]
            if _across(ends, offered, neighbour) == given_up:
                if spot % 1 < odds[wanted] / odds[own] * (odds[offered] / odds[rival]):
                    linked[own] = linked[rival] = False
                    _set(ends, wanted, np.bool_(True), holder, linked)
                    _set(ends, offered, np.bool_(True), holder, linked)
                break
