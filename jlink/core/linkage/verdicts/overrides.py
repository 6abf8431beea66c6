"""A fit's probabilities, given some verdicts."""

from dataclasses import replace
from itertools import count

import numpy as np

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known, settled
from jlink.core.linkage.model.marginals import Graph, components
from jlink.core.linkage.store.pairs import is_among, pack, unpack
from jlink.core.linkage.verdicts.groups import Groups, table_bits

LEAST_STEPS, ENOUGH = 4, 5_000  # how far from a verdict pairs are weighed again


def places(fit: Fit, pairs: np.ndarray) -> np.ndarray:
    """Where those of the packed `pairs` that the fit holds stand in it."""
    lefts = np.unique(unpack(pairs)[0]).astype(fit.pairs.left.dtype)
    first = fit.pairs.left.searchsorted(lefts)
    sizes = fit.pairs.left.searchsorted(lefts, "right") - first
    near = np.arange(sizes.sum()) + np.repeat(first - np.cumsum(sizes) + sizes, sizes)
    held = pack(fit.pairs.left[near], fit.pairs.right[near])
    return near[np.searchsorted(held, pairs[is_among(pairs, held)])]


def verdicts_on(fit: Fit, known: Known) -> np.ndarray:
    """As `Known.verdicts`, without a search for every pair."""
    verdicts = np.zeros(len(fit.pairs), np.int8)
    verdicts[places(fit, known.matches)], verdicts[places(fit, known.others)] = 1, -1
    return verdicts


def extended(fit: Fit, pairs: np.ndarray) -> Fit:
    """The fit with these packed pairs too. New ones have no evidence and, as yet, no probability."""
    if len(places(fit, pairs)) == len(pairs):
        return fit
    held = pack(fit.pairs.left, fit.pairs.right)
    new = pairs[~is_among(pairs, held)]
    at, old = np.searchsorted(held, new), fit.pairs
    fill: tuple = (*unpack(new), lv.MISSING, 1)
    parts = (np.insert(part, at, value, axis=0) for part, value in zip(vars(old).values(), fill, strict=True))
    ratios, probability = np.insert(fit.ratios, at, 1), np.insert(fit.probability, at, 0)
    return replace(fit, pairs=Compared(*parts), ratios=ratios, probability=probability)


def slot_load(graph: Graph, probability: np.ndarray) -> np.ndarray:
    """The chance that each slot is taken, which must not pass one."""
    return np.bincount(graph.ends.ravel(), np.repeat(probability[graph.order], 2), graph.slots)


def overridden(base: Fit, known: Known, learned: Known) -> Fit:
    """`learned` holds the verdicts that `base` was fitted with."""
    if not len(known.pairs) + len(learned.pairs):
        return base
    fit = extended(base, known.matches)
    now, before = verdicts_on(fit, known), verdicts_on(fit, learned)
    probability = fit.probability.copy()
    _reweigh(fit, probability, before, now)
    if not fit.scope.one_to_one:
        _regroup(fit, probability, known)
    probability[now != 0] = now[now != 0] > 0
    if fit is not base:
        # The added matches were among those that the model took to be out of sight.
        unseen = base.probability.sum() * (1 / base.seen_share - 1) - (len(fit.pairs) - len(base.pairs))
        share = float(probability.sum() / (probability.sum() + max(unseen, 0)))
        return replace(fit, probability=probability, seen_share=share)
    changed = replace(fit, probability=probability)
    vars(changed).update(graph=fit.graph, blocks=fit.blocks)  # cached, and the pairs are the same
    return changed


def _reweigh(fit: Fit, probability: np.ndarray, before: np.ndarray, now: np.ndarray) -> None:
    """Move each probability as far towards 0 or 1 as the verdicts move the one of the one-to-one marginals.

    Where the fit came from those alone, that is the new probability itself. Otherwise what the fit knew
    besides, from clusters or from a posterior, is kept.
    """
    whole = fit.graph
    edges = _neighbourhood(whole, (now != before)[whole.order])
    near, ends = whole.order[edges], whole.ends[edges]
    chance, probability[near] = probability[near], 0
    room = (1 - slot_load(whole, probability)[ends]).clip(0)  # what the pairs further off leave of each slot
    graph = Graph.of(fit.pairs.left[near], fit.pairs.right[near], fit.scope)
    odds = fit.ratios[near] * fit.model.odds.take(fit.blocks[near]) * room.prod(axis=1)
    old, new = (graph.probabilities(settled(odds, verdicts[near])) for verdicts in (before, now))
    fell, rose = new < old, new > old
    chance[fell] *= new[fell] / old[fell]
    chance[rose] += (1 - chance[rose]) * (new[rose] - old[rose]) / (1 - old[rose])
    load = np.bincount(ends.ravel(), np.repeat(chance, 2))[ends]
    probability[near] = chance * (room / np.maximum(load, 1e-12)).min(axis=1, initial=1)


def _neighbourhood(graph: Graph, inside: np.ndarray) -> np.ndarray:
    """These edges, those that compete with them, and so on, as far as a verdict is felt."""
    reached, edges = np.zeros(graph.slots, bool), np.flatnonzero(inside)
    for step in count():
        reached[graph.ends[edges]] = True
        before, edges = len(edges), np.flatnonzero(reached[graph.ends].view(np.uint16))  # either end
        if len(edges) == before or (step >= LEAST_STEPS and len(edges) > ENOUGH):
            break
    return edges


def _regroup(fit: Fit, probability: np.ndarray, known: Known) -> None:
    """Rebuild the clusters that verdicts touch: from the verdicts first, then from the strongest pairs."""
    ends = np.column_stack([fit.pairs.left, fit.pairs.right])
    roots = components(ends[np.maximum(probability, fit.probability) > 0.5], len(fit.rows))
    inside = np.isin(roots, roots[np.concatenate(unpack(known.pairs))])
    near, nodes = np.flatnonzero(inside[ends].all(axis=1)), np.flatnonzero(inside)
    odds = fit.odds[near]
    near, odds = near[np.argsort(-odds, kind="stable")], np.sort(odds)[::-1]
    pairs, chance = ends[near].tolist(), probability[near]

    groups = Groups(nodes, table_bits(fit.scope, nodes), np.column_stack(unpack(known.others)).tolist())
    for match in np.column_stack(unpack(known.matches)).tolist():
        groups.join(*match)
    chance[[groups.together(*pair) for pair in pairs]] = 1
    chance[[groups.barred(*pair) for pair in pairs]] = 0
    likely = chance > 0.5
    kept = np.array([sure and groups.join(*pair) for sure, pair in zip(likely, pairs, strict=True)], bool)

    # How firmly each record belongs to its cluster, and the odds of its best pair there.
    local, firm, best = np.searchsorted(nodes, ends[near]), np.zeros(len(nodes)), np.zeros(len(nodes))
    np.maximum.at(firm, local[kept], chance[kept, None])
    np.maximum.at(best, local[kept], odds[kept, None])
    both = np.where(firm > 0, firm, 1)[local].min(axis=1, initial=1)
    implied = ~likely & np.array([groups.together(*pair) for pair in pairs], bool)
    denied = ~likely & np.array([groups.parted(*pair) for pair in pairs], bool)
    broken = likely & ~kept
    chance[implied] = both[implied]
    chance[denied] *= 1 - both[denied]
    chance[broken] = np.minimum(odds / (1 + odds + best[local].max(axis=1, initial=0)), 0.5)[broken]
    probability[near] = chance
