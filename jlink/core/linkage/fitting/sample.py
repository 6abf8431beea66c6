"""A weighted sample that stands for every pair in a scope, and holds nearly all its matches."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jlink.core.linkage.blocking.candidates import Rule, block, blocks_of, is_among, pack, union, unpack
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparing import levels as lv
from jlink.core.linkage.comparing.compare import Compared, compare_all
from jlink.core.work import in_threads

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
    candidates = union([block(keys, scope, rules, limit)[0], also[scope.holds(*unpack(also))]])
    left, right, stands_for = (
        (np.zeros(0, np.int32),) * 3 if () in rules else _draw_rest(keys, scope, candidates, seed)
    )
    left, right = (np.concatenate(sides) for sides in zip(unpack(candidates), (left, right), strict=True))
    stands_for = np.append(np.ones(len(candidates)), stands_for)
    return Sample(compare_all(keys.records, left, right), stands_for, len(candidates), scope, rules)


def _draw_rest(
    keys: Keys, scope: Scope, candidates: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Random pairs, and pairs that agree on one field, since random ones seldom show what goes with agreement."""
    records, anchors = keys.records, scope.anchor_rows
    wholes = [
        index
        for index, key in enumerate(keys.all)
        if not key.part and records.fields[key.field].chance < 0.05
    ]
    draws: dict[Rule, int] = {(key,): AGREEING_PAIRS // len(wholes) for key in wholes}
    draws[()] = RANDOM_PAIRS

    def draw(rule: Rule) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Anchors with a partner from their own block, and the size of each anchor's block."""
        rng = np.random.default_rng([seed, *rule])
        if rule:
            entries, mask = blocks_of(keys, scope, rule)
            own, entries = (
                entries[scope.is_anchor[entries & mask]],
                entries[entries & mask >= scope.first_partner],
            )
            label_of = np.ones(len(anchors), np.int64)  # no block has this label
            label_of[np.searchsorted(anchors, own & mask)] = own & ~mask
            labels, rows = entries & ~mask, entries & mask
            first = np.searchsorted(labels, label_of)
            size = np.searchsorted(labels, label_of, side="right") - first
        else:
            rows = np.arange(scope.first_partner, len(records))
            first, size = np.zeros(len(anchors), np.int64), np.full(len(anchors), len(rows))
        chosen = rng.integers(len(anchors), size=draws[rule])
        chosen = chosen[size[chosen] > 0]
        return chosen, rows[first[chosen] + rng.integers(size[chosen])], size

    drawn = dict(zip(draws, in_threads(draw, draws, "Sampling pairs"), strict=True))
    chosen, right = (np.concatenate([parts[part] for parts in drawn.values()]) for part in (0, 1))
    pairs, first = np.unique(pack(anchors[chosen], right), return_index=True)
    kept = scope.holds(*unpack(pairs)) & ~is_among(pairs, candidates)
    (left, right), chosen = unpack(pairs[kept]), chosen[first[kept]]
    expected = np.zeros(len(left))  # how often all the draws together would give this pair
    for rule, (_, _, size) in drawn.items():
        agree = np.all([(keys.column(key)[left] == keys.column(key)[right]) for key in rule], axis=0)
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
