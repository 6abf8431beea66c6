"""Fellegi and Sunter's m and u, where a field may depend on how the fields before it compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.lookalikes import LookAlike

TINY = 1e-18


@dataclass(frozen=True)
class Factor:
    """One field's share of the model. Level probabilities are given that both records have a value."""

    parents: tuple[int, ...]
    m: (
        np.ndarray
    )  # (contexts, levels); a context is the parents' states as digits, the first most significant
    u: np.ndarray  # (contexts, levels)
    overall_m: np.ndarray  # (levels,)
    overall_u: np.ndarray  # (levels,)
    missing: np.ndarray  # (contexts,) the share of matches that lack a value
    term_frequency: np.ndarray  # (levels,) its mean among matches
    absence: float = 1.0  # the likelihood ratio of a missing value

    @cached_property
    def ratio(self) -> np.ndarray:
        ratio, overall = (self.m + TINY) / (self.u + TINY), (self.overall_m + TINY) / (self.overall_u + TINY)
        # Dependence explains evidence away. A context that multiplies it is a ratio of two small counts.
        ratio = np.minimum(ratio, np.maximum(4 * overall, 1))
        ratio[:, lv.MISSING] = self.absence
        return ratio

    @cached_property
    def by_chance(self) -> np.ndarray:
        """The share of such agreements that chance explains, rather than, say, a common household."""
        return np.minimum(self.overall_u / (self.u + TINY), 1)

    def monotone(self, chains: Sequence[Sequence[int]]) -> "Factor":
        """With u such that no level of a chain weighs less than a later one, by pooling adjacent violators."""
        u, overall = self.u.copy(), self.overall_u[None, :].copy()
        for chain in map(np.array, chains):
            _pool(self.m, u, chain)
            _pool(self.overall_m[None, :], overall, chain)
        return replace(self, u=u, overall_u=overall[0])

    def bounded(self, least: np.ndarray, most: np.ndarray) -> "Factor":
        """With u scaled so that each level's overall likelihood ratio lies within bounds."""
        ratio = (self.overall_m + TINY) / (self.overall_u + TINY)
        scale = ratio / np.clip(ratio, least, most)
        return replace(self, u=self.u * scale, overall_u=self.overall_u * scale)

    def pinned(self, m: Mapping[int, float], u: Mapping[int, float]) -> "Factor":
        """With some levels' probabilities fixed in every context, and the other levels sharing the rest."""
        return replace(
            self,
            m=_pin(self.m, m),
            u=_pin(self.u, u),
            overall_m=_pin(self.overall_m, m),
            overall_u=_pin(self.overall_u, u),
        )


def _pin(table: np.ndarray, pins: Mapping[int, float]) -> np.ndarray:
    if not pins:
        return table
    table = table.copy()
    table[..., list(pins)] = 0
    table *= (1 - sum(pins.values())) / (table.sum(axis=-1, keepdims=True) + TINY)
    table[..., list(pins)] = list(pins.values())
    return table


@dataclass(frozen=True)
class Model:
    factors: list[Factor]
    states: np.ndarray  # (fields, levels)
    odds: np.ndarray  # (tables, tables) the prior odds of a match between two records that are still free
    look_alikes: tuple[LookAlike, ...] = ()

    @cached_property
    def own(self) -> list[int]:
        """The fields that some look-alikes do not share."""
        return sorted({field for kind in self.look_alikes for field in kind.own})

    @cached_property
    def telling(self) -> set[int]:
        """Those of them whose states matter."""
        return {field for kind in self.look_alikes for field in kind.telling}

    def states_of(self, levels: np.ndarray) -> np.ndarray:
        return self.states[np.arange(levels.shape[1]), levels]

    def ratios(self, pairs: Compared, fields: Sequence[int] | None = None) -> np.ndarray:
        """The likelihood ratio of each pair; or the product of some fields' ratios, with no thought of look-alikes."""
        if fields is None:
            return self.weighed(pairs)[0]
        ratios = np.ones(len(pairs))
        for index in fields:
            factor = self.factors[index]
            _multiply(
                pairs.levels, pairs.term_frequency, index, np.array(factor.parents, np.int64), self.states,
                factor.ratio, factor.by_chance, factor.term_frequency, ratios,
            )  # fmt: skip
        return ratios

    def weighed(self, pairs: Compared) -> tuple[np.ndarray, np.ndarray]:
        """The likelihood ratios; and by kind of look-alike, the chance that a pair is one if it is no match."""
        by_field = {field: self.ratios(pairs, [field]) for field in self.own}
        ratios = self.ratios(pairs, [field for field in range(len(self.factors)) if field not in by_field])
        for own in by_field.values():
            np.minimum(ratios * own, 1e150, out=ratios)
        chances = np.zeros((len(self.look_alikes), len(pairs)))
        if self.look_alikes:
            strong = np.flatnonzero(ratios > 1)  # no other pair can be either
            states = {field: self.states[field].take(pairs.levels[strong, field]) for field in self.telling}
            ratios[strong], chances[:, strong] = self.allowing_for_look_alikes(
                ratios[strong], {field: own[strong] for field, own in by_field.items()}, states
            )
        return ratios, chances

    def allowing_for_look_alikes(
        self, ratios: np.ndarray, by_field: dict[int, np.ndarray], states: dict[int, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """From the ratios against strangers, and the ratios and states of the `own` fields."""
        odds = np.array([kind.odds(ratios, by_field, states) for kind in self.look_alikes])
        total = 1 + odds.sum(axis=0)
        return np.clip(ratios / total, 1e-150, 1e150), odds / total

    def worst(self, levels: np.ndarray) -> np.ndarray:
        """The least of each pattern's overall ratios by field, or one."""
        ratios = [
            ((f.overall_m + TINY) / (f.overall_u + TINY)).take(own)
            for f, own in zip(self.factors, levels.T, strict=True)
        ]
        return np.min(ratios, axis=0, initial=1)

    def simulate(self, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The levels of simulated matches, and their likelihood ratios."""
        levels, ratios = np.zeros((count, len(self.factors)), np.uint8), np.ones(count)
        rng = np.random.default_rng(seed)
        for index, factor in enumerate(self.factors):
            chances = factor.m * (1 - factor.missing[:, None])
            chances[:, lv.MISSING] = factor.missing
            parents = np.array(factor.parents, np.int64)
            _draw(levels, index, parents, self.states, chances, factor.ratio, rng.random(count), ratios)
        return levels, ratios


@tight_kernel
def _pool(m: np.ndarray, u: np.ndarray, chain: np.ndarray) -> None:
    for context in range(len(m)):
        first = 0
        while first < len(chain):  # the run from here with the greatest pooled ratio is the next block
            last, best, sum_m, sum_u = first, 0.0, TINY, TINY
            for place in range(first, len(chain)):
                sum_m, sum_u = sum_m + m[context, chain[place]], sum_u + u[context, chain[place]]
                if sum_m / sum_u > best:
                    last, best = place, sum_m / sum_u
            for place in range(first, last + (last > first)):
                u[context, chain[place]] = m[context, chain[place]] / best
            first = last + 1


@inner_kernel
def _context(levels: np.ndarray, pair: int, parents: np.ndarray, states: np.ndarray) -> int:
    context = 0
    for parent in parents:
        context = context * lv.STATES + states[parent, levels[pair, parent]]
    return context


@tight_kernel
def _multiply(
    levels: np.ndarray, term_frequency: np.ndarray, index: int, parents: np.ndarray, states: np.ndarray,
    ratio: np.ndarray, by_chance: np.ndarray, usual: np.ndarray, ratios: np.ndarray,
) -> None:  # fmt: skip
    for pair in range(len(levels)):
        context, level = _context(levels, pair, parents, states), levels[pair, index]
        chance = by_chance[context, level]
        relative = 1 - chance + chance * min(max(term_frequency[pair, index] / usual[level], 1e-5), 200.0)
        ratios[pair] = min(max(ratios[pair] * ratio[context, level] / relative, 1e-150), 1e150)


@tight_kernel
def _draw(
    levels: np.ndarray, index: int, parents: np.ndarray, states: np.ndarray,
    chances: np.ndarray, ratio: np.ndarray, uniform: np.ndarray, ratios: np.ndarray,
) -> None:  # fmt: skip
    for pair in range(len(levels)):
        context, level, rest = _context(levels, pair, parents, states), 0, uniform[pair]
        while level < lv.MAX_LEVELS and rest >= chances[context, level]:
            rest -= chances[context, level]
            level += 1
        levels[pair, index] = level if level < lv.MAX_LEVELS else lv.EXACT
        ratios[pair] = min(ratios[pair] * ratio[context, levels[pair, index]], 1e150)
