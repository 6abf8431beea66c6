"""A weighted sample that stands for every pair in a scope, and holds nearly all its matches."""

from dataclasses import dataclass
from functools import partial
from operator import attrgetter, methodcaller
from typing import NamedTuple

import numpy as np
import pandas as pd

from jlink.core.linkage.blocking.candidates import Rule, block, mask_of, over_blocks
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.store.pairs import is_among, pack, union, unpack
from jlink.core.work import in_threads

MOST_CANDIDATES = 700_000
RANDOM_PAIRS = 120_000
AGREEING_PAIRS = 60_000  # shared among the fields


@dataclass(frozen=True)
class Sample:
    """The candidates come first, and count once. The pairs drawn from the rest count for many each."""

    pairs: Compared
    stands_for: np.ndarray  # (pairs,)
    candidates: int
    scope: Scope
    rules: list[Rule]

    @property
    def resolution(self) -> float:
        return float(self.stands_for.max(initial=1) / max(self.scope.pairs.sum(), 1))


def draw_sample(
    keys: Keys, scope: Scope, rules: list[Rule], limit: int, also: np.ndarray, seed: int
) -> Sample:
    candidates = block(keys, scope, rules, limit, union([also, keys.records.neighbours])).pairs
    if len(candidates) > MOST_CANDIDATES:  # entities have many records each, so fewer anchors show as much
        scope = scope.sampled(int(scope.anchors.sum() * MOST_CANDIDATES / len(candidates)))
        candidates = candidates[scope.holds(*unpack(candidates))]
    left, right, stands_for = (
        (np.zeros(0, np.int32),) * 3 if () in rules else _draw_rest(keys, scope, candidates, seed)
    )
    left, right = (np.concatenate(sides) for sides in zip(unpack(candidates), (left, right), strict=True))
    stands_for = np.append(np.ones(len(candidates)), stands_for)
    return Sample(keys.records.compare(left, right), stands_for, len(candidates), scope, rules)


class Partners(NamedTuple):
    """The records that share each anchor's block; none, for an anchor whose block is elsewhere."""

    rows: np.ndarray
    first: np.ndarray  # (anchors,) in `rows`
    size: np.ndarray  # (anchors,)

    @classmethod
    def of(cls, scope: Scope, entries: np.ndarray) -> "Partners":
        mask = mask_of(scope)
        rows = entries & mask
        own, entries = entries[scope.anchored(rows)], entries[rows >= scope.first_partner]
        label_of = np.ones(len(scope.anchor_rows), np.int64)  # no block has this label
        label_of[np.searchsorted(scope.anchor_rows, own & mask)] = own & ~mask
        labels = entries & ~mask
        first = np.searchsorted(labels, label_of)
        return cls(entries & mask, first, np.searchsorted(labels, label_of, side="right") - first)

    def picked(self, anchors: np.ndarray, places: np.ndarray) -> np.ndarray:
        here, rows = self.size[anchors] > 0, np.zeros(len(anchors), np.int64)
        rows[here] = self.rows[self.first[anchors[here]] + places[here]]
        return rows


def _draw_rest(
    keys: Keys, scope: Scope, candidates: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Random pairs, and pairs that agree on one field, since random ones seldom show what goes with agreement."""
    records, anchors = keys.records, scope.anchor_rows
    wholes = [
        index
        for index, key in enumerate(keys.all)
        if not key.part and records.fields[key.field].frequencies.chance < 0.05
    ]
    draws: dict[Rule, int] = {(key,): AGREEING_PAIRS // len(wholes) for key in wholes}
    draws[()] = RANDOM_PAIRS

    def draw(rule: Rule) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Anchors with a partner from their own block, and the size of each anchor's block."""
        rng = np.random.default_rng([seed, *rule])
        chosen = rng.integers(len(anchors), size=draws[rule])
        if not rule:
            size = np.full(len(anchors), len(records) - scope.first_partner)
            return chosen, scope.first_partner + rng.integers(size[chosen]), size
        on_blocks = over_blocks(records, keys, scope, rule, partial(Partners.of, scope))
        size = np.sum(on_blocks(attrgetter("size")), axis=0)
        chosen = chosen[size[chosen] > 0]
        return (
            chosen,
            np.sum(on_blocks(methodcaller("picked", chosen, rng.integers(size[chosen]))), axis=0),
            size,
        )

    drawn = dict(zip(draws, in_threads(draw, draws, "Sampling pairs"), strict=True))
    chosen, right = (np.concatenate([parts[part] for parts in drawn.values()]) for part in (0, 1))
    pairs, first = np.unique(pack(anchors[chosen], right), return_index=True)
    kept = scope.holds(*unpack(pairs)) & ~is_among(pairs, candidates)
    (left, right), chosen = unpack(pairs[kept]), chosen[first[kept]]
    expected = np.zeros(len(left))  # how often all the draws together would give this pair
    some = keys.among(np.append(left, right))
    one, other = some.local.places(left), some.local.places(right)
    for rule, (_, _, size) in drawn.items():
        agree = np.all([some.column(key)[one] == some.column(key)[other] for key in rule], axis=0)
        expected += agree * (size[chosen] > 0) * draws[rule] / len(anchors) / np.maximum(size[chosen], 1)
    return left, right, 1 / -np.expm1(-expected)


def patterns_of(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's pattern, and the distinct patterns."""
    number = np.zeros(len(levels), np.int64)
    for column in levels.T:
        number = number * (lv.MAX_LEVELS + 5) + column  # wraps past twelve fields, and is then a hash
    pattern, distinct = pd.factorize(number)
    example = np.empty(len(distinct), np.int64)
    example[pattern] = np.arange(len(pattern))
    return pattern, levels.take(example, axis=0)
