"""Choose blocking rules that cover the most matches within a budget of pairs."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from jlink.core.errors import JlinkError, suggest
from jlink.core.kernels import tight_kernel
from jlink.core.linkage.blocking.candidates import MAX_KEYS, NEIGHBOURS, Rule
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.schema.columns import plain
from jlink.core.linkage.values.texts import mix

COUNTED = 8_000  # records on each side when a rule's pairs are counted
BEAM = 12
ALL_PAIRS = 250_000  # up to this many, nothing is blocked


class Budget(NamedTuple):
    pairs: float  # besides the matches
    rules: int
    block: int  # records in a block, past which it is split
    least_gain: float = 0  # the share of matches that a further rule must add
    matches: float | None = None  # how many there are, once that is known


class Counter:
    """Estimates, from two samples of the records, the share of all pairs that a rule would make."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        starts = keys.records.starts
        rest = starts[1] if len(starts) > 2 else starts[1] // 2
        halves = ((0, rest), (rest, starts[-1]))
        rows = [np.arange(first, last, max(1, (last - first) // COUNTED)) for first, last in halves]
        self.left, self.right = map(keys.among(np.concatenate(rows)).of_records, rows)
        self._labels, self._counts = np.zeros(1 << 16, np.int64), np.zeros(1 << 16, np.int32)
        self._shares: dict[tuple[Rule, int], float] = {}
        self.single = np.array([self.share((key,)) for key in range(len(keys.all))])
        sharpest = [key for key, (_, part) in enumerate(keys.all) if not part][:4]
        excess = [self.share(rule) - self.single[list(rule)].prod() for rule in combinations(sharpest, 2)]
        self.matches = 3 * float(np.median(excess or [0]))  # a generous guess at their share of all pairs
        self.given = self._conditional_shares()

    def share(self, rule: Rule, limit: int = 2**31) -> float:
        if (rule, limit) not in self._shares:
            scale = self.right.shape[1] / len(self.keys.records)
            window = max(2, limit // NEIGHBOURS) * scale
            pairs = _count(
                self.left,
                self.right,
                np.array(rule),
                max(limit * scale, 3.0),
                window,
                self._labels,
                self._counts,
            )
            self._shares[rule, limit] = (pairs + 0.1) / max(self.left.shape[1] * self.right.shape[1], 1)
        return self._shares[rule, limit]

    def _conditional_shares(self) -> np.ndarray:
        """P(column's key agrees | row's key agrees), where a sample shows it to be far above chance."""
        given = np.tile(self.single, (len(self.single), 1))
        for key in np.flatnonzero(
            self.single * self.left.shape[1] > 5
        ):  # or the pairs found would be matches
            order = np.argsort(self.left[key, :1500])
            ranked = self.left[key, order]
            same = np.flatnonzero((ranked[1:] == ranked[:-1]) & (ranked[1:] != 0))[::3]
            agree = (self.left[:, order[same]] == self.left[:, order[same + 1]]).sum(axis=1) / (len(same) + 5)
            given[key] = np.where(agree > 0.7, agree, self.single)
        return given


class Counted:
    """What counting has shown of the rules' costs, which the search otherwise takes from independence."""

    def __init__(self, fields: np.ndarray) -> None:
        self.fields = fields  # of each key
        self.costs: dict[Rule, dict[int, float]] = {}  # by the rule less one key, and that key
        self.floors: list[tuple[np.ndarray, float]] = []  # for the rules made of some keys only

    def add(self, rule: Rule, pairs: float, unforeseen: float) -> None:
        for key in rule:
            self.costs.setdefault(tuple(other for other in rule if other != key), {})[key] = pairs
        # Fields that go together, as a household's do, are dear under any of their keys. Trying each in turn
        # would use up the search.
        if unforeseen > 0:
            self.floors.append((np.isin(self.fields, self.fields[list(rule)]), unforeseen))

    def correct(self, rule: Rule, pairs: np.ndarray) -> None:
        """The guesses for the rule with each further key."""
        for among, floor in self.floors:
            if all(among[key] for key in rule):
                np.maximum(pairs, floor * among, out=pairs)
        for key, cost in self.costs.get(rule, {}).items():
            pairs[key] = cost


def choose_rules(counter: Counter, scope: Scope, targets: Sequence[np.ndarray], budget: Budget) -> list[Rule]:
    """Greedy set cover. Each target (keys, matches) says which keys agree in some simulated matches.

    What is left of the budget after one target is spent on the next.
    """
    total = scope.pairs.sum()
    if total <= ALL_PAIRS:
        return [()]
    # Any rule makes most of the matches, so they are not its cost. Some slack allows for the noise in its count.
    matches = (
        max(total * counter.matches, scope.anchors.sum()) if budget.matches is None else 1.2 * budget.matches
    )
    rules: list[Rule] = []
    counted = Counted(counter.keys.fields)
    costs: dict[Rule, float] = {}
    for target in targets:
        enough = budget.least_gain * target.shape[1]
        uncovered = target[:, ~covered(target, rules).any(axis=0)]
        for _ in range(5 * budget.rules):
            left = budget.pairs - sum(costs[rule] for rule in rules)
            # What one more pass over the records is worth in pairs: early rules are kept tight, to leave room.
            overhead = max(left, 1) / (1.5 * (budget.rules - len(rules)) + 1)
            if len(rules) == budget.rules or not (
                found := _best_rule(counter, uncovered, total, left, overhead, counted)
            ):
                break
            rule, gain, guess = found
            if rules and gain < enough:
                break
            pairs = total * counter.share(rule, budget.block)
            costs[rule] = pairs = max(pairs - matches, min(guess, pairs))
            counted.add(rule, pairs, unforeseen=pairs - 2 * guess - overhead)
            if pairs <= min(left, 2 * guess + overhead):
                rules.append(rule)
                uncovered = uncovered[:, ~covered(uncovered, [rule])[0]]
            if len(rules) == budget.rules and target is targets[0]:
                # Later rules often do the work of an earlier one, whose place can then go to another.
                holds = covered(target, rules)
                alone = (holds & (holds.sum(axis=0) == 1)).sum(axis=1)
                if alone.min() < gain / 2:
                    del rules[alone.argmin()]
                    uncovered = target[:, ~covered(target, rules).any(axis=0)]
    rules = [rule for rule in rules if not any(set(other) < set(rule) for other in rules)]
    return rules or [(int(counter.single.argmin()),)]


def covered(agree: np.ndarray, rules: Sequence[Rule]) -> np.ndarray:
    """From which keys agree (keys, pairs) to which rules hold (rules, pairs)."""
    return np.array([agree[list(rule)].all(axis=0) for rule in rules], bool).reshape(
        len(rules), agree.shape[1]
    )


def _best_rule(
    counter: Counter,
    agree: np.ndarray,
    total: float,
    left: float,
    overhead: float,
    counted: Counted,
) -> tuple[Rule, float, float] | None:
    """Beam search for the most matches per pair; gives the rule, its matches and its pairs."""
    fields = counter.keys.fields
    bits = np.zeros((len(fields), -(-agree.shape[1] // 64) * 8), np.uint8)
    bits[:, : -(-agree.shape[1] // 8)] = np.packbits(agree, axis=1)
    words = bits.view(np.uint64)
    rules: list[Rule] = [()]
    covers, costs, shares = ~np.zeros_like(words[:1]), np.array([total]), counter.single[None, :]
    best, best_value = None, 0.0
    for _ in range(MAX_KEYS):
        gains = np.bitwise_count(covers[:, None] & words).sum(axis=2) * (shares < 0.95)
        pairs = costs[:, None] * shares
        for row, rule in enumerate(rules):
            counted.correct(rule, pairs[row])
        values = gains / (pairs + overhead) * (pairs <= left)
        row, key = divmod(int(values.argmax()), len(fields))
        if values[row, key] > best_value:
            best_value = values[row, key]
            best = tuple(sorted((*rules[row], key))), float(gains[row, key]), float(pairs[row, key])
        promise = (
            gains / (pairs + overhead) ** 0.15 * (gains / overhead > best_value) * (pairs > overhead / 4)
        )
        grown: dict[Rule, tuple[int, int]] = {}
        for place in np.argsort(-promise, axis=None, kind="stable")[: 2 * BEAM].tolist():
            row, key = divmod(place, len(fields))
            if promise[row, key] > 0 and len(grown) < BEAM:
                grown.setdefault(tuple(sorted((*rules[row], key))), (row, key))
        if not grown:
            break
        rules, (rows, added) = list(grown), np.array(list(grown.values())).T
        covers, costs = covers[rows] & words[added], pairs[rows, added]
        shares = np.where(fields == fields[added, None], 1, np.maximum(shares[rows], counter.given[added]))
    return best


@tight_kernel
def _count(
    left: np.ndarray, right: np.ndarray, rule: np.ndarray, limit: float, window: float,
    labels: np.ndarray, counts: np.ndarray,
) -> float:  # fmt: skip
    mask, pairs = len(labels) - 1, 0.0
    for slot in range(len(labels)):
        labels[slot], counts[slot] = 0, 0
    for side in range(2):
        keys = left if side else right
        for row in range(keys.shape[1]):
            label = 1
            for key in rule:
                label = (mix(label + keys[key, row]) | 1) * ((keys[key, row] != 0) & (label != 0))
            slot = label >> 8 & mask
            while labels[slot] and labels[slot] != label:
                slot = (slot + 1) & mask
            if side:
                pairs += counts[slot] if counts[slot] <= limit else window
            elif label:
                labels[slot] = label
                counts[slot] += 1
    return pairs


def parse_rules(keys: Keys, rules: str | Iterable[str | Sequence[str]]) -> list[Rule]:
    """From "surname+year(dob), postcode", or from a list of such rules or of lists of keys."""
    labels = [keys.label(key) for key in range(len(keys.all))]
    known = {plain(label): key for key, label in reversed(list(enumerate(labels)))}
    known |= {label: key for key, label in enumerate(labels)}

    def key_of(label: object) -> int:
        if (key := known.get(str(label).strip(), known.get(plain(label)))) is None:
            raise JlinkError(f"no blocking key {str(label).strip()!r}; {suggest(label, labels)}")
        return key

    def rule_of(rule: str | Sequence[str]) -> Rule:
        if isinstance(rule, str):
            rule = [rule] if rule in known else [] if rule.strip() == "all" else rule.split("+")
        if len(rule) > MAX_KEYS:
            raise JlinkError(
                f"a blocking rule has {len(rule)} keys, and the limit is {MAX_KEYS}; leave some out"
            )
        return tuple(sorted(set(map(key_of, rule))))

    if isinstance(rules, str):
        rules = [rules] if rules in known else rules.split(",")
    if not isinstance(rules, Iterable) or not (parsed := [rule_of(rule) for rule in rules]):
        raise JlinkError(
            "`block` takes rules, as in block='surname+dob, postcode', or a table of candidate pairs"
        )
    return parsed


def describe_rule(keys: Keys, rule: Rule) -> str:
    return "+".join(map(keys.label, rule)) or "all"
