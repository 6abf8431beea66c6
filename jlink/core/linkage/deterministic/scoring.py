"""A fit whose weights are a rule's scores."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.kernels import tight_kernel
from jlink.core.linkage.blocking.candidates import block
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import parse_rules
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.deterministic.points import Scheme
from jlink.core.linkage.deterministic.reaching import BATCH, Limits, pairs_reaching
from jlink.core.linkage.engine import Block
from jlink.core.linkage.model.clusters import in_clusters
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.fit import Fit, RuleFacts
from jlink.core.linkage.model.known import settled
from jlink.core.linkage.model.marginals import Graph
from jlink.core.linkage.store.pairs import is_among, pack, union, unpack
from jlink.core.linkage.store.records import Records
from jlink.core.work import in_threads, spans

WHOLE_GRID = 50_000  # up to this many pairs, every one is kept
MAX_HELD = 10_000_000
MAX_COMPARED = 100_000_000


@dataclass(frozen=True)
class RulesFit(Fit):
    scored: np.ndarray  # packed pairs, in order; a verdict may add to `pairs` one that is not here
    scores: np.ndarray
    complete_from: float  # every pair with this score or more is held
    threshold: float  # just under the score that suffices

    @cached_property
    def weights(self) -> np.ndarray:
        pairs = pack(self.pairs.left, self.pairs.right)
        if np.array_equal(pairs, self.scored):
            return self.scores
        places = np.where(is_among(pairs, self.scored), np.searchsorted(self.scored, pairs), -1)
        return np.append(self.scores, self.scores.min(initial=0))[places]

    @cached_property
    def least_cutoff(self) -> float:
        """Below this, pairs that are not held would be links."""
        below = self.scores[self.scores < self.complete_from]
        return min(float(below.max()) if len(below) else self.complete_from - 1, self.threshold)

    def require_held(self, upper: float) -> None:
        if upper < self.least_cutoff:
            raise JlinkError(
                f"only the pairs that score {self.complete_from:g} or more were all found, so the cutoff "
                f"cannot be {upper:g}; link again with a lower `agree`"
            )

    def assigned(self, verdicts: np.ndarray | int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that outscore their rivals, and those that a tie leaves open."""
        return best_first(self.graph, np.where(verdicts, np.copysign(np.inf, verdicts), self.weights))


def score_by_rules(
    keys: Keys,
    fit: Fit,
    agree: float | None,
    points: Mapping[str, Any] | None,
    blocking: Block,
    fixed: Fixed,
    left_out: Mapping[str, str] | None = None,
) -> tuple[RulesFit, float]:
    """The scored pairs, and a cutoff just under the score that suffices. `blocking` is the user's own."""
    scheme = Scheme(keys, points)
    if agree is not None and points is None:
        _require_all_counted(left_out or {})
    _require_reachable(agree, points, scheme)
    least = agree or _fewest_errors(fit, scheme.scores(fit.pairs.left, fit.pairs.right), scheme)
    if blocking is None:
        floor, reached = _search(scheme, fit, least, may_rise=agree is None)
    else:
        floor = _floors(scheme, fit, least)[0]
        reached = _among_candidates(keys, scheme, fit, blocking, floor)
    fit = _with_pairs(keys.records, fit, reached, fixed)
    pairs, scores = pack(fit.pairs.left, fit.pairs.right), scheme.scores(fit.pairs.left, fit.pairs.right)
    if blocking is None:
        recall = np.average(scores >= floor, weights=fit.probability + 1e-99) if len(scores) else 1
        name = "every pair" if np.isinf(floor) else f"score of {floor:g} or more"
        fit = replace(fit, rules=[*fit.rules, RuleFacts(name, len(reached), float(recall * fit.seen_share))])
    if agree is None:
        agree = _fewest_errors(fit, scores, scheme, floor)
    whole = float(agree).is_integer() and not (scores % 1).any()
    base = {part.name: getattr(fit, part.name) for part in fields(Fit)}
    threshold = float(agree) - (0.5 if whole else 1e-6)
    return RulesFit(**base, scored=pairs, scores=scores, complete_from=floor, threshold=threshold), threshold


def best_first(graph: Graph, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the top score down, a pair takes its records unless they are taken or in dispute."""
    scores = scores.take(graph.order)
    won, tied = np.zeros((2, len(scores)), bool)
    edges = np.flatnonzero(scores > -np.inf)
    edges = edges.take(np.argsort(-scores.take(edges), kind="stable"))
    order, claims = graph.order.take(edges), np.zeros(graph.slots, np.int32)
    _claim(graph.ends.take(edges, axis=0), scores.take(edges), order, claims, won, tied)
    return won, tied


@tight_kernel
def _claim(
    ends: np.ndarray, scores: np.ndarray, pairs: np.ndarray, claims: np.ndarray, won: np.ndarray,
    tied: np.ndarray,
) -> None:  # fmt: skip
    """Edges come by falling score. `claims` counts the edges that want a slot, and is -1 once it is taken."""
    first = 0
    for last in range(1, len(scores) + 1):
        if last < len(scores) and scores[last] == scores[first]:
            continue
        for edge in range(first, last):
            one, other = ends[edge, 0], ends[edge, 1]
            if claims[one] >= 0 and claims[other] >= 0:
                claims[one] += 1
                claims[other] += 1
                tied[pairs[edge]] = True
        for edge in range(first, last):
            one, other = ends[edge, 0], ends[edge, 1]
            if tied[pairs[edge]] and claims[one] == 1 and claims[other] == 1:
                claims[one] = claims[other] = -1
                won[pairs[edge]], tied[pairs[edge]] = True, False
        first = last


def _require_all_counted(left_out: Mapping[str, str]) -> None:
    """A column that agrees in many pairs, but is not compared, would make the rule stricter than it reads."""
    for name, why in left_out.items():
        if why.startswith(("is constant", "repeats")):
            raise JlinkError(
                f"{name!r} {why}, so it cannot count towards `agree`; name the other columns with `on`, and "
                "give the agreements needed among those"
            )


def _require_reachable(agree: Any, points: object, scheme: Scheme) -> None:
    if agree is None:
        return
    number = isinstance(agree, Real) and not isinstance(agree, bool) and 0 < float(agree) <= scheme.most
    if points is None and not (number and float(agree).is_integer()):
        names = ", ".join(repr(field.name) for field in scheme.records.fields)
        raise JlinkError(
            f"`agree` is {agree!r}; give a whole number from 1 to {scheme.most:g}, for the fields {names}"
        )
    if not number:
        raise JlinkError(f"`agree` is {agree!r}; give the points that suffice, at most {scheme.most:g}")


def _step(scheme: Scheme) -> float:
    """What a typical field is worth."""
    return float(np.quantile([term.most for term in scheme.terms if term.most], 0.5, method="lower"))


def _floors(scheme: Scheme, fit: Fit, least: float) -> list[float]:
    """The scores from which to hold every pair, best first. The cutoff can go as low as that."""
    if fit.scope.pairs.sum() <= WHOLE_GRID:
        return [-np.inf]
    below = round(least - _step(scheme), 9)
    return [below, least] if below > 0 else [least]


def _search(scheme: Scheme, fit: Fit, least: float, may_rise: bool) -> tuple[float, np.ndarray]:
    records = len(scheme.records)
    ample = Limits(2e7 + 40 * records, MAX_COMPARED, MAX_HELD)
    # With the rule given, a lower score only lets the cutoff move, which is worth less than finding the best rule.
    effort = records if may_rise else records / 4
    modest = Limits(2e6 + 15 * effort, 2e6 + 20 * effort, 2e5 + 3 * effort)
    floors = _floors(scheme, fit, least)
    if may_rise:
        floors += [min(round(least + steps * _step(scheme), 9), scheme.most) for steps in (1, 2, 4)]
    for floor in sorted(set(floors)):
        pairs = pairs_reaching(scheme, fit.scope, floor, ample if floor == floors[-1] else modest)
        if pairs is not None:
            return floor, pairs
    raise JlinkError(
        f"too many pairs could score {floor:g} of {scheme.most:g} (the limits are {MAX_COMPARED:,} compared, "
        f"{MAX_HELD:,} kept and {ample.sorted:,.0f} records sorted); raise `agree`, use fewer fields, give "
        "'similar' and fields with few values fewer points, or choose the pairs with `block`"
    )


def _among_candidates(keys: Keys, scheme: Scheme, fit: Fit, blocking: Block, floor: float) -> np.ndarray:
    if isinstance(blocking, np.ndarray):
        candidates = union([blocking[fit.scope.holds(*unpack(blocking))]])
    else:
        candidates = block(keys, fit.scope, parse_rules(keys, blocking or []), len(keys.records)).pairs
    parts = [candidates[at] for at in spans(len(candidates), BATCH)]
    parts = in_threads(lambda part: part[scheme.reach(*unpack(part), floor)], parts, "Applying the rule")
    if sum(map(len, parts)) > MAX_HELD:
        raise JlinkError(
            f"over {MAX_HELD:,} pairs score {floor:g} or more; raise `agree`, or tighten `block`"
        )
    return np.concatenate(parts)


def _with_pairs(records: Records, fit: Fit, wanted: np.ndarray, fixed: Fixed) -> Fit:
    """The model's fit, with these pairs too. Some may be likely matches that its blocking lost."""
    held = pack(fit.pairs.left, fit.pairs.right)
    wanted = wanted[fixed.allowed(*unpack(wanted))]
    added = union([wanted[~is_among(wanted, held)]])
    if not len(added):
        return fit
    pairs = Compared.join([fit.pairs, records.compare(*unpack(added))])
    pairs = pairs[np.argsort(np.append(held, added), kind="stable")]
    wider = replace(fit, pairs=pairs, ratios=fit.model.ratios(pairs))
    probability = wider.graph.probabilities(
        settled(wider.odds, fixed.known.verdicts(pairs.left, pairs.right))
    )
    wider = replace(wider, probability=probability)
    if not fit.scope.one_to_one:
        wider = in_clusters(records, wider, fixed)
    found = wider.probability.sum()
    expected = max(fit.probability.sum() / fit.seen_share, found)
    return replace(wider, seen_share=float(found / expected) if found else fit.seen_share)


def _fewest_errors(fit: Fit, scores: np.ndarray, scheme: Scheme, floor: float = 0) -> float:
    """The sufficient score at which the model expects the fewest false and missed links."""
    links = best_first(fit.graph, scores)[0] & (scores >= floor) & (scores > 0)
    if not links.any():
        return scheme.most
    options, option = np.unique(-scores[links], return_inverse=True)
    return float(-options[np.cumsum(np.bincount(option, 2 * fit.probability[links] - 1)).argmax()])
