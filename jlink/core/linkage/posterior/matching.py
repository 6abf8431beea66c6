"""Gibbs sampling of a set of edges of which no two share a slot."""

from copy import copy

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel

FREE = -1


class Matching:
    """One chain's state. A set of edges is as likely as the product of their odds."""

    def __init__(self, ends: np.ndarray) -> None:
        """`ends` holds each edge's two slots. No slot is both a first end and a second."""
        slots, places = np.unique(ends, return_inverse=True)
        self.ends = places.reshape(-1, 2).astype(
            np.uint32
        )  # unsigned, so that no index is checked for a sign
        degree = np.bincount(self.ends.ravel(), minlength=len(slots))
        self.starts = np.append(0, np.cumsum(degree)).astype(np.uint32)
        by_slot = np.argsort(self.ends.ravel(), kind="stable")
        self.edges, self.across = (by_slot // 2).astype(np.uint32), self.ends.ravel()[by_slot ^ 1]
        self.totals = np.empty(degree.max(initial=0))
        visited = degree > 1
        visited[self.ends[~visited[self.ends].any(axis=1), 0]] = True  # one end of each lone edge
        self.visited = np.flatnonzero(visited)
        self.keys = slots[self.visited].astype(np.uint64)
        self.holder = np.full(len(slots), FREE, np.int32)
        self.linked = np.zeros(len(ends), bool)

    def copy(self) -> "Matching":
        twin = copy(self)
        twin.holder, twin.linked = self.holder.copy(), self.linked.copy()
        return twin

    def sweep(self, odds: np.ndarray, rng: np.random.Generator, times: int = 1) -> None:
        for _ in range(times):
            _sweep(
                self.ends, self.starts, self.edges, self.across, self.visited, self.keys, odds,
                np.uint64(rng.integers(2**63)),
                self.totals, self.holder, self.linked,
            )  # fmt: skip


@inner_kernel
def _uniforms(key: np.uint64, salt: np.uint64) -> tuple[float, float]:
    """By SplitMix64. A slot gets the same numbers whichever other slots are sampled beside it."""
    bits = salt + key * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(32)) / 2**32, float(bits & np.uint64(0xFFFFFFFF)) / 2**32


@tight_kernel
def _set(ends: np.ndarray, edge: int, on: bool, holder: np.ndarray, linked: np.ndarray) -> None:
    holder[ends[edge, 0]] = holder[ends[edge, 1]] = edge if on else FREE
    linked[edge] = on


@tight_kernel
def _sweep(
    ends: np.ndarray, starts: np.ndarray, edges: np.ndarray, across: np.ndarray, slots: np.ndarray,
    keys: np.ndarray, odds: np.ndarray, salt: np.uint64, totals: np.ndarray, holder: np.ndarray, linked: np.ndarray,
) -> None:  # fmt: skip
    """Each slot lets go of its edge and draws anew; then it offers to trade partners with a neighbour.

    From `starts[slot]` on, `edges` holds a slot's edges and `across` the slots at their other ends.
    """
    for turn in range(len(slots)):
        slot = slots[turn]
        first, degree = np.int64(starts[slot]), np.int64(starts[slot + 1]) - np.int64(starts[slot])
        if holder[slot] != FREE:
            _set(ends, holder[slot], np.bool_(False), holder, linked)
        total = 0.0
        for at in range(degree):
            total += odds[edges[first + at]] * (holder[across[first + at]] == FREE)
            totals[at] = total
        choice, trade = _uniforms(keys[turn], salt)
        spot = choice * (1 + total)
        if spot >= total:
            continue
        at = 0
        while totals[at] <= spot:
            at += 1
        own, given_up = np.int32(edges[first + at]), across[first + at]
        _set(ends, own, np.bool_(True), holder, linked)

        # Without the trade, two likely links could only cross by way of a state that has neither.
        spot = trade * degree
        wanted, partner = np.int32(edges[first + int(spot)]), across[first + int(spot)]
        rival = holder[partner]
        if rival == FREE or wanted == own:
            continue
        neighbour = ends[rival, 1] if ends[rival, 0] == partner else ends[rival, 0]
        for place in range(starts[neighbour], starts[neighbour + 1]):
            if across[place] == given_up:
                offered = np.int32(edges[place])
                if spot % 1 < odds[wanted] / odds[own] * (odds[offered] / odds[rival]):
                    linked[own] = linked[rival] = False
                    _set(ends, wanted, np.bool_(True), holder, linked)
                    _set(ends, offered, np.bool_(True), holder, linked)
                break
