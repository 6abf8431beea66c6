"""The steps of a probabilistic linkage, in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage.blocking.candidates import Candidates, Rule, block
from jlink.core.linkage.blocking.coverage import agreement, guessed_agreement
from jlink.core.linkage.blocking.rules import (
    Budget,
    Counter,
    choose_rules,
    covered,
    describe_rule,
    parse_rules,
)
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.clusters import in_clusters
from jlink.core.linkage.model.em import Trained
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.fit import FieldFacts, Fit, RuleFacts
from jlink.core.linkage.model.known import Known, settled
from jlink.core.linkage.model.marginals import Graph, components
from jlink.core.linkage.model.model import Model
from jlink.core.linkage.store.pairs import NO_PAIRS, is_among, pack, union, unpack
from jlink.core.linkage.store.records import LocalRecords, Records
from jlink.core.memory import require_memory

MAX_CANDIDATES = 500_000_000
PAIR_BYTES = 24  # of a candidate, while the rules' pairs are merged
FEW = 100  # matches vouched for, below which the prior odds stay as the sample gave them
SIMULATED = 30_000
CONTENDER = 0.1  # the probability from which a likely match counts as found
NEIGHBOURS = "nearest neighbours"

Rules = str | Iterable[str | Sequence[str]]
Block = Rules | np.ndarray | None  # an array holds packed pairs


class Blocked(NamedTuple):
    candidates: Candidates
    rules: list[RuleFacts]
    reached: np.ndarray  # which of the simulated matches would be candidates
    kept: float  # the share of such matches that really are


def search(
    trained: Trained, blocking: Block, budget: float | None, fixed: Fixed, executor: Any = None
) -> Fit:
    """Find and score the plausible pairs of the whole tables, with the model that was fitted on a sample."""
    records, known = trained.keys.records, fixed.known
    scope = Scope.of(records.sizes, trained.scope.unique)
    sampled = scope.pairs.sum() > trained.scope.pairs.sum()
    found = trained.matches * scope.pairs / np.maximum(trained.scope.pairs, 1)
    model = replace(
        trained.model, odds=scope.prior_odds(found, trained.seen_share) if sampled else trained.model.odds
    )
    levels, ratios = model.simulate(SIMULATED, 1)
    least = scope.mean(scope.least_ratio(model.odds))

    if isinstance(blocking, np.ndarray):
        blocked = _given_pairs(trained, scope, blocking, known)
    else:
        blocked = _by_rules(
            trained,
            scope,
            blocking,
            _given_matches(budget_of(scope, budget), found.sum(), len(records)),
            levels,
            ratios > 100 * least,
            known,
        )
    pairs, pair_ratios = _score(records, Scorer(scope, model, known), blocked.candidates, executor)
    if fixed.barred:
        allowed = fixed.allowed(pairs.left, pairs.right)
        pairs, pair_ratios = pairs[allowed], pair_ratios[allowed]
    seen_share = max(blocked.kept * (blocked.reached & (ratios > least)).mean(), 0.01)
    # A large sample has settled the prior odds, unless so few records are left free that they matter.
    plenty_free = (found / trained.seen_share < 0.8 * np.minimum.outer(scope.sizes, scope.sizes)).all()
    settled_odds = trained.probability.sum() > 3_000 and plenty_free
    refit = trained.most_taught > FEW and not settled_odds
    model, probability = _marginals(scope, model, pairs, pair_ratios, seen_share, known, refit)
    if scope.one_to_one:  # there cannot be more matches than records
        seen_share = max(seen_share, min(probability.sum() / scope.sizes.min(), 1))

    described = zip([field.spec for field in records.fields], records.levels, strict=True)
    fit = Fit(
        fields=[
            FieldFacts(spec.name, spec.kind, comparison, spec.notes, spec.role, spec.columns, spec.swap)
            for spec, comparison in described
        ],
        sources=records.sources,
        rows=records.rows,
        scope=scope,
        model=model,
        pairs=pairs,
        ratios=pair_ratios,
        probability=probability,
        seen_share=float(seen_share),
        blocking_recall=float(blocked.kept * blocked.reached.mean()),
        rules=blocked.rules,
        candidates=len(blocked.candidates),
        fitted_on=float(trained.probability.sum()),
        trace=trained.trace,
        converged=trained.converged,
        patterns=trained.patterns,
        pattern_matches=trained.pattern_matches,
    )
    fit = fit if scope.one_to_one else in_clusters(records, fit, fixed)
    return replace(fit, seeds=_seeds_linked(fit, trained.seeds, fixed))


def _seeds_linked(fit: Fit, seeds: Compared, fixed: Fixed) -> tuple[int, float]:
    seeds = seeds[fit.scope.holds(seeds.left, seeds.right) & fixed.allowed(seeds.left, seeds.right)]
    ends = np.column_stack([fit.pairs.left, fit.pairs.right])[fit.probability > CONTENDER]
    entity = components(ends, len(fit.rows))
    return len(seeds), float((entity[seeds.left] == entity[seeds.right]).mean()) if len(seeds) else 1.0


def _given_pairs(trained: Trained, scope: Scope, pairs: np.ndarray, known: Known) -> Blocked:
    given, also = (union([some[scope.holds(*unpack(some))]]) for some in (pairs, known.pairs))
    kept = _share(trained, is_among(pack(trained.pairs.left, trained.pairs.right), given))
    facts = [RuleFacts("given pairs", len(given), kept)]
    return Blocked(Candidates(union([given, also])), facts, np.ones(SIMULATED, bool), kept)


def _by_rules(
    trained: Trained,
    scope: Scope,
    given: Rules | None,
    budget: Budget,
    simulated: np.ndarray,
    wanted: np.ndarray,
    known: Known,
) -> Blocked:
    """Rules are chosen to reach the `wanted` ones of the `simulated` matches, and then errors not yet seen."""
    keys, counter = trained.keys, trained.counter
    if given is None:
        targets = [trained.coverage.agreement(simulated[wanted]), guessed_agreement(keys)]
        rules = choose_rules(counter, scope, targets, budget)
    else:
        rules, budget = parse_rules(keys, given), budget._replace(block=len(keys.records))
        _require_affordable(counter, scope, rules)
    near = keys.records.neighbours if given is None else NO_PAIRS
    near = near[scope.holds(*unpack(near))]
    candidates = block(keys, scope, rules, budget.block, union([known.pairs, near]))
    keys.make(set())
    found = trained.coverage.found(simulated, rules)
    facts = zip(rules, candidates.counts, found.mean(axis=1).tolist(), strict=True)
    described = [RuleFacts(describe_rule(keys, rule), count, recall) for rule, count, recall in facts]
    reached = np.any(found, axis=0)
    if len(near) and () not in rules:
        reached |= (neighbours := trained.coverage.near(simulated))
        described.append(RuleFacts(NEIGHBOURS, len(near), float(neighbours.mean())))
    return Blocked(candidates, described, reached, _kept_in_split_blocks(trained, rules, candidates))


@dataclass(frozen=True)
class Scorer:
    scope: Scope
    model: Model
    known: Known

    def plausible(self, records: LocalRecords, candidates: np.ndarray) -> tuple[Compared, np.ndarray]:
        """The candidates worth keeping, and their likelihood ratios."""
        pairs = records.compare_here(*unpack(candidates))
        ratios, least = self.model.ratios(pairs), self.scope.least_ratio(self.model.odds)
        kept = ratios > least.take(self.scope.blocks(pairs.left, pairs.right))
        kept |= self.known.verdicts(pairs.left, pairs.right) != 0
        return pairs[kept], ratios[kept]


def _score(
    records: Records, scorer: Scorer, candidates: Candidates, executor: Any
) -> tuple[Compared, np.ndarray]:
    parts = records.map(scorer.plausible, candidates.chunks(records), executor)
    return Compared.join([pairs for pairs, _ in parts]), np.concatenate([ratios for _, ratios in parts])


def budget_of(scope: Scope, pairs: float | None) -> Budget:
    records = int(scope.sizes.sum())
    pairs = max(500_000, 0.6 * records) if pairs is None else pairs
    require_memory(PAIR_BYTES * pairs, f"a budget of {pairs:,.0f} pairs", "lower `budget`")
    block = int(max(200, 20 * pairs / scope.anchors.sum()))
    # Each rule costs a pass over the records, so on large tables it must add more to be worth it.
    return Budget(pairs, 32 if records < 150_000 else 20, block, min(records / 1e10, 1e-4))


def _given_matches(budget: Budget, matches: float, records: int) -> Budget:
    """Every rule makes most of the matches again, and a record with many has many ways to reach its entity."""
    return budget._replace(
        matches=matches, rules=int(np.clip(300 * records / (matches + 1), 8, budget.rules))
    )


def _require_affordable(counter: Counter, scope: Scope, rules: Sequence[Rule]) -> None:
    pairs = {rule: scope.pairs.sum() * (counter.share(rule) if rule else 1) for rule in rules}
    if sum(pairs.values()) > MAX_CANDIDATES:
        worst = max(pairs, key=pairs.__getitem__)
        raise JlinkError(
            f"blocking on {describe_rule(counter.keys, worst)} would make about {pairs[worst]:,.0f} pairs, and the "
            f"limit for all rules is {MAX_CANDIDATES:,}; add a key to that rule, or leave `block` out"
        )
    require_memory(
        PAIR_BYTES * sum(pairs.values()), "the pairs of these rules", "add keys to them, or leave `block` out"
    )


def _share(trained: Trained, chosen: np.ndarray) -> float:
    """Of the sample's matches."""
    return float((trained.probability[chosen].sum() + 1e-9) / (trained.probability.sum() + 1e-9))


def _kept_in_split_blocks(trained: Trained, rules: Sequence[Rule], candidates: Candidates) -> float:
    """Of the sample's matches that agree on a rule, the share that became candidates."""
    lost = ~candidates.hold(pack(trained.pairs.left, trained.pairs.right)) & (trained.probability > 0.01)
    lost[lost] = covered(
        agreement(trained.keys, trained.pairs.left[lost], trained.pairs.right[lost]).T, rules
    ).any(axis=0)
    return _share(trained, ~lost)


def _marginals(
    scope: Scope,
    model: Model,
    pairs: Compared,
    ratios: np.ndarray,
    seen_share: float,
    known: Known,
    refit: bool,
) -> tuple[Model, np.ndarray]:
    """Each pair's probability, with the prior odds brought in line with the matches found in the whole tables."""
    graph, blocks = Graph.of(pairs.left, pairs.right, scope), scope.blocks(pairs.left, pairs.right)
    verdicts, messages = known.verdicts(pairs.left, pairs.right), np.ones((len(pairs), 2))
    last = np.zeros_like(model.odds)
    for _ in range(15 if refit and scope.unique.any() else 0):
        probability = graph.probabilities(
            settled(ratios * model.odds.take(blocks), verdicts), messages, sweeps=2
        )
        step = np.log(scope.prior_odds(scope.total(blocks, probability), seen_share) / model.odds)
        # Where nearly every record has a partner the odds creep up for ever, so a repeated step is taken thrice.
        model, last = (
            replace(model, odds=model.odds * np.exp(step * np.where(step * last > 0.5 * last**2, 3, 1))),
            step,
        )
        if np.abs(step).max() < 0.05:
            break
    return model, graph.probabilities(settled(ratios * model.odds.take(blocks), verdicts), messages)
