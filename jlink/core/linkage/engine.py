"""The steps of a probabilistic linkage, in order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage.blocking.candidates import Rule, block, is_among, pack, union, unpack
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
from jlink.core.linkage.comparing.compare import CHUNK, Compared, compare
from jlink.core.linkage.encoding.records import Records
from jlink.core.linkage.fitting.clusters import in_clusters
from jlink.core.linkage.fitting.em import EM
from jlink.core.linkage.fitting.fit import FieldFacts, Fit, RuleFacts
from jlink.core.linkage.fitting.known import Known, settled
from jlink.core.linkage.fitting.model import Model
from jlink.core.linkage.fitting.rivals import Graph
from jlink.core.work import in_threads, spans

MAX_CANDIDATES = 500_000_000
IMAGINED = 30_000

Block = str | Iterable[str | Sequence[str]] | np.ndarray | None  # rules, or packed pairs


def search(em: EM, counter: Counter, blocking: Block, pairs_allowed: float | None, known: Known) -> Fit:
    """Find and score the plausible pairs of the whole tables, with the model that `em` fitted on a sample."""
    keys, records = em.keys, em.keys.records
    scope = Scope.of(records.sizes, em.scope.unique)
    found = em.scope.total(em.blocks, em.probability) * scope.pairs / np.maximum(em.scope.pairs, 1)
    model = replace(em.model, odds=scope.prior_odds(found, em.seen_share))
    levels, ratios = model.simulate(IMAGINED, 1)
    least = scope.mean(scope.least_ratio(model.odds))

    if isinstance(blocking, np.ndarray):
        candidates = union([blocking[scope.holds(*unpack(blocking))]])
        reached: np.ndarray = np.ones(IMAGINED, bool)
        kept = _share(em, is_among(pack(em.pairs.left, em.pairs.right), candidates))
        facts = [RuleFacts("given pairs", len(candidates), kept)]
    else:
        budget = _budget(scope, pairs_allowed)
        if blocking is None:
            worthwhile = em.coverage.agreement(levels[ratios > 100 * least])
            rules = choose_rules(counter, scope, [worthwhile, guessed_agreement(keys)], budget)
        else:
            rules, budget = parse_rules(keys, blocking), budget._replace(block=len(records))
            _require_affordable(counter, scope, rules)
        candidates, counts = block(keys, scope, rules, budget.block)
        by_rule = em.coverage.found(levels, rules)
        reached, kept = np.any(by_rule, axis=0), _kept_in_split_blocks(em, rules, candidates)
        facts = list(
            map(
                RuleFacts,
                [describe_rule(keys, rule) for rule in rules],
                counts,
                by_rule.mean(axis=1).tolist(),
            )
        )

    if len(known.pairs):
        candidates = union([candidates, known.pairs[scope.holds(*unpack(known.pairs))]])
    pairs, pair_ratios = score(records, scope, model, candidates, known)
    seen_share = max(kept * (reached & (ratios > least)).mean(), 0.01)
    model, probability = _weigh_rivals(scope, model, pairs, pair_ratios, seen_share, known)
    fields = [
        FieldFacts(f.name, f.kind, ladder, tuple(f.notes))
        for f, ladder in zip(records.fields, records.ladders, strict=True)
    ]
    fit = Fit(
        fields, records.sources, records.rows, scope, model, pairs, pair_ratios, probability, seen_share,
        kept * reached.mean(), facts, len(candidates), float(em.probability.sum()), em.trace, em.converged,
        em.everything, em.pattern_matches,
    )  # fmt: skip
    return fit if scope.one_to_one else in_clusters(records, fit, known)


def score(
    records: Records, scope: Scope, model: Model, candidates: np.ndarray, known: Known
) -> tuple[Compared, np.ndarray]:
    """The plausible candidates, and their likelihood ratios."""
    least = scope.least_ratio(model.odds)

    def plausible(rows: slice) -> tuple[Compared, np.ndarray]:
        pairs = compare(records, *unpack(candidates[rows]))
        ratios = model.ratios(pairs)
        kept = (ratios > least.take(scope.blocks(pairs.left, pairs.right))) | (
            known.verdicts(pairs.left, pairs.right) != 0
        )
        return pairs[kept], ratios[kept]

    parts, ratios = zip(*in_threads(plausible, spans(len(candidates), CHUNK), "Comparing"), strict=True)
    return Compared.join(list(parts)), np.concatenate(ratios)


def _budget(scope: Scope, pairs: float | None) -> Budget:
    records = int(scope.sizes.sum())
    pairs = 500_000 + 2.5 * records if pairs is None else pairs
    if not 0 < pairs <= MAX_CANDIDATES:
        raise JlinkError(f"`budget` is {pairs:,} pairs; it must be above 0 and at most {MAX_CANDIDATES:,}")
    block = int(max(200, 20 * pairs / scope.anchors.sum()))
    # Each rule costs a pass over the records, so on large tables it must add more to be worth it.
    return Budget(pairs, 32 if records < 300_000 else 16, block, min(records / 1e10, 1e-4))


def _require_affordable(counter: Counter, scope: Scope, rules: Sequence[Rule]) -> None:
    pairs = {rule: scope.pairs.sum() * (counter.share(rule) if rule else 1) for rule in rules}
    if sum(pairs.values()) > MAX_CANDIDATES:
        worst = max(pairs, key=pairs.__getitem__)
        raise JlinkError(
            f"blocking on {describe_rule(counter.keys, worst)} would make about {pairs[worst]:,.0f} pairs, and the "
            f"limit for all rules is {MAX_CANDIDATES:,}; add a key to that rule, or leave `block` out"
        )


def _share(em: EM, chosen: np.ndarray, among: np.ndarray | bool = True) -> float:
    """Of the sample's matches."""
    return float(((em.probability * (chosen & among)).sum() + 1e-9) / ((em.probability * among).sum() + 1e-9))


def _kept_in_split_blocks(em: EM, rules: Sequence[Rule], candidates: np.ndarray) -> float:
    """Of the sample's matches that agree on a rule, the share that became candidates."""
    lost = ~is_among(pack(em.pairs.left, em.pairs.right), candidates) & (em.probability > 0.01)
    lost[lost] = covered(agreement(em.keys, em.pairs.left[lost], em.pairs.right[lost]).T, rules).any(axis=0)
    return _share(em, ~lost)


def _weigh_rivals(
    scope: Scope, model: Model, pairs: Compared, ratios: np.ndarray, seen_share: float, known: Known
) -> tuple[Model, np.ndarray]:
    """Each pair's probability, with the prior odds brought in line with the matches found in the whole tables."""
    graph, blocks = Graph.of(pairs.left, pairs.right, scope), scope.blocks(pairs.left, pairs.right)
    verdicts, messages = known.verdicts(pairs.left, pairs.right), np.ones((len(pairs), 2))
    for _ in range(10 if scope.unique.any() else 0):
        probability = graph.probabilities(settled(ratios * model.odds.take(blocks), verdicts), messages, sweeps=2)
        before, model = model.odds, replace(model, odds=scope.prior_odds(scope.total(blocks, probability), seen_share))
        if np.allclose(before, model.odds, rtol=0.2, atol=0):
            break
    return model, graph.probabilities(settled(ratios * model.odds.take(blocks), verdicts), messages)
