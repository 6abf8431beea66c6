"""A fit whose weights are a rule's scores."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from jlink.core.errors import JlinkError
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
    scores = scores[graph.order]
    won, tied = np.zeros((2, len(scores)), bool)
    taken, disputed = np.zeros((2, graph.slots), bool)
    order = np.flatnonzero(scores > -np.inf)
    order = order[np.argsort(-scores[order])]
    for edges in np.split(order, np.flatnonzero(scores[order][1:] != scores[order][:-1]) + 1):
        edges = edges[~taken[graph.ends[edges]].any(axis=1)]
        ends = graph.ends[edges]
        slots = np.sort(ends, axis=None)
        disputed[slots[1:][slots[1:] == slots[:-1]]] = True
        unsettled = disputed[ends].any(axis=1)
        won[edges], tied[edges] = ~unsettled, unsettled
        taken[ends[~unsettled]] = disputed[ends[unsettled]] = True
    by_pair = np.zeros((2, len(scores)), bool)
    by_pair[:, graph.order] = won, tied
    return by_pair[0], by_pair[1]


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
    modest = Limits(2e6 + 15 * records, 2e6 + 20 * records, 2e5 + 3 * records)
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
