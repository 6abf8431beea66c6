"""A fit of tables that have changed a little, for which only the pairs with a new or corrected record are compared.

The model, the blocking rules and the other pairs' comparison vectors are those of the earlier fit.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from jlink.core.linkage import reuse
from jlink.core.linkage.blocking.candidates import block
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import parse_rules
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.engine import NEIGHBOURS, budget_of
from jlink.core.linkage.model.clusters import NEIGHBOUR, in_clusters
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.marginals import components
from jlink.core.linkage.model.pilot import DUPLICATED
from jlink.core.linkage.options import choices_of, recorded
from jlink.core.linkage.register.drift import MATERIAL
from jlink.core.linkage.register.matching import Found
from jlink.core.linkage.results.state import LinkageState
from jlink.core.linkage.schema.infer import SAMPLES, infer
from jlink.core.linkage.schema.roles import like_relatives
from jlink.core.linkage.schema.sampled import Sample
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.schema.synonyms import MOST_PAIRS
from jlink.core.linkage.store.arrange import Keep
from jlink.core.linkage.store.inputs import FEWEST_SAMPLED, Inputs
from jlink.core.linkage.store.pairs import NO_PAIRS, pack, union, unpack
from jlink.core.linkage.store.records import LocalRecords

TURNOVER = 0.25  # the share of a table that may change before all its pairs are compared again
CHECKED = 5_000  # kept pairs that are compared again, to see that the values are read as they were
SETTLED = 0.05  # a change in the log of the prior odds that is too small to weigh the pairs again for


class Increment(NamedTuple):
    fit: Fit
    staleness: float  # from 0 when all pairs were last compared, to 1 when they must be again


def incremented(old: LinkageState, inputs: Inputs, found: Found) -> Increment | None:
    """None if all the pairs must be compared."""
    now = np.where(found.unchanged, found.rows, -1)[old.base_fit.rows]  # each earlier record's row
    staleness = (old.register.staleness if old.register else 0) + _turnover(old, inputs, found) / TURNOVER
    if staleness >= 1 or not _is_incremental(old, inputs):
        return None
    records = _records(old, inputs, now)
    if len(records.sources) > 2 and (records.sources != old.base_fit.sources).any():
        return None
    position = np.where(now < 0, -1, records.positions[now])
    if (kept := _rescaled(_carried(old.base_fit, records, position), records)) is None:
        return None

    fresh = np.ones(len(records), bool)
    fresh[position[position >= 0]] = False
    pairs = records.compare(*unpack(_candidates(old, kept, records, fresh)))
    ratios, held = kept.model.ratios(pairs), kept.scope.holds(pairs.left, pairs.right)
    if "unique" not in old.options:
        staleness += _duplicated(kept, pairs[~held], ratios[~held]) / DUPLICATED
    if staleness >= 1:
        return None
    least = kept.scope.least_ratio(kept.model.odds).take(kept.scope.blocks(pairs.left, pairs.right))
    new = held & (ratios > least)
    fit = _with_pairs(kept, pairs[new], ratios[new], np.zeros(new.sum()))
    fit = replace(fit, candidates=fit.candidates + int(held.sum()))
    return Increment(
        _reweighed(old.base_fit, fit, records, fresh | _bereft(old, position, len(fresh))), staleness
    )


def _is_incremental(old: LinkageState, inputs: Inputs) -> bool:
    """Other methods and later passes do not keep the model's own pairs, `require` may read columns whose changes go
    unseen, and a file of format 1 names no columns."""
    fit = old.base_fit
    plain = type(fit) is Fit and not old.passes and "require" not in old.options
    return plain and inputs.in_memory and all(field.columns for field in fit.fields)


def _turnover(old: LinkageState, inputs: Inputs, found: Found) -> float:
    """The greatest share of a table's records that have come or gone. A corrected one has done both."""
    stayed = np.add.reduceat(found.unchanged, old.inputs.starts[:-1], dtype=np.int64)
    return float(((inputs.sizes - stayed + old.inputs.sizes - stayed) / old.inputs.sizes).max())


def _records(old: LinkageState, inputs: Inputs, now: np.ndarray) -> LocalRecords:
    """What was learned of the values is not saved, since it quotes them, and so is learned again from some links."""
    fit, options = old.base_fit, recorded(old.options)
    choices = reuse.as_before(choices_of(options, inputs), fit, options, inputs.without_ids())
    small = max(inputs.sizes) <= FEWEST_SAMPLED
    schema = infer(inputs.sample if small else partial(_linked_sample, fit, inputs, now), choices)
    specs = [
        spec if field.notes or field.name in choices.recode else _as_it_stands(spec)
        for spec, field in zip(reuse.in_order(schema.fields, fit), fit.fields, strict=True)
    ]
    records, useless = inputs.encode(specs, Keep.ALL, options["seed"])
    records = reuse.conformed(records, fit, useless)[0]
    assert isinstance(records, LocalRecords)
    return records


def _as_it_stands(spec: FieldSpec) -> FieldSpec:
    return replace(spec, sources=tuple(source and replace(source, steps=()) for source in spec.sources))


def _linked_sample(fit: Fit, inputs: Inputs, now: np.ndarray, _: int) -> Sample:
    """The first links between each two tables, and the first records of each, which are as good as random."""
    links = np.flatnonzero(fit.probability > 0.5)
    spelt = any("spelling" in note for field in fit.fields for note in field.notes)
    blocks, count = fit.blocks[links], MOST_PAIRS if spelt else SAMPLES[0]
    links = np.concatenate([links[blocks == one][:count] for one in range(len(fit.sources) ** 2)])
    firsts = fit.scope.starts[:-1, None] + np.minimum(np.arange(100), fit.scope.sizes[:, None] - 1)
    rows = now[np.unique(np.concatenate([fit.pairs.left[links], fit.pairs.right[links], firsts.ravel()]))]
    rows = rows[rows >= 0]
    by_table = [rows[inputs.source(rows) == source] for source in range(len(inputs.sizes))]
    tables = [
        table.take(own - start).reset_index(drop=True)
        for table, own, start in zip(inputs.without_ids(), by_table, inputs.starts, strict=False)
    ]
    return Sample(tables, list(inputs.labels), np.concatenate(by_table), fit.sources.tolist(), whole=True)


def _carried(old: Fit, records: LocalRecords, position: np.ndarray) -> Fit:
    """The pairs of unchanged records, under the `position` that each has today, and as yet in no order."""
    left, right = position[old.pairs.left], position[old.pairs.right]
    stays = np.flatnonzero((left >= 0) & (right >= 0))
    left, right, turned = left[stays], right[stays], reuse.turned_fields(records, old)
    pairs = replace(old.pairs[stays], left=np.minimum(left, right), right=np.maximum(left, right))
    order = np.argsort(old.sources)[records.sources]
    return replace(
        old,
        sources=records.sources,
        rows=records.rows,
        scope=Scope.of(records.sizes, old.scope.unique[order]),
        model=replace(
            old.model, factors=reuse.factors_of(old, turned), odds=_reordered(old.model.odds, order)
        ),
        pairs=replace(pairs, levels=reuse.turned_levels(pairs.levels, turned)),
        ratios=old.ratios[stays],
        probability=old.probability[stays],
        patterns=old.patterns._replace(levels=reuse.turned_levels(old.patterns.levels, turned)),
    )


def _reordered(by_block: np.ndarray, order: np.ndarray) -> np.ndarray:
    """An upper triangle by tables, with the tables in another order."""
    return by_block[np.minimum.outer(order, order), np.maximum.outer(order, order)]


def _rescaled(fit: Fit, records: LocalRecords) -> Fit | None:
    """With the term frequencies of the pairs, and the model's means of them, grown as the tables have.

    None if the pairs no longer compare as they did.
    """
    before = fit.pairs[:: 1 + len(fit.pairs) // CHECKED]
    after = records.compare(before.left, before.right)
    same = before.levels == after.levels
    if ((~same).sum(axis=0) > MATERIAL * len(before)).any():
        return None
    frequencies, factors = fit.pairs.term_frequency.copy(), []
    for field, factor in enumerate(fit.model.factors):
        then, today = (
            np.bincount(
                before.levels[:, field], pairs.term_frequency[:, field] * same[:, field], lv.MAX_LEVELS
            )
            + factor.term_frequency
            for pairs in (before, after)
        )
        frequencies[:, field] *= (today / then).astype(np.float32).take(fit.pairs.levels[:, field])
        factors.append(replace(factor, term_frequency=factor.term_frequency * today / then))
    return replace(
        fit, pairs=replace(fit.pairs, term_frequency=frequencies), model=replace(fit.model, factors=factors)
    )


def _candidates(old: LinkageState, fit: Fit, records: LocalRecords, fresh: np.ndarray) -> np.ndarray:
    """The packed pairs that the rules make with a `fresh` record, within tables too."""
    if not fresh.any():
        return NO_PAIRS
    # Blocking pairs anchors with all later records, so the fresh ones are set in front, as a table of anchors.
    order, count = np.argsort(~fresh, kind="stable"), int(fresh.sum())
    scope = Scope.of(np.array([count, len(fresh) - count]), np.array([False, True]))
    keys = Keys(replace(records, codes=records.codes.take(order, axis=0)))
    rules = parse_rules(keys, [rule.rule for rule in fit.rules if rule.rule != NEIGHBOURS])
    given = "block" in old.options
    limit = len(records) if given else budget_of(fit.scope, old.options.get("budget")).block
    one, other = (order[side] for side in unpack(block(keys, scope, rules, limit).pairs))
    near = NO_PAIRS if given else records.neighbours
    near = near[np.logical_or(*(fresh[side] for side in unpack(near)))]
    return union([pack(np.minimum(one, other), np.maximum(one, other)), near])


def _duplicated(fit: Fit, pairs: Compared, ratios: np.ndarray) -> float:
    """The most duplicates for each record that these pairs show, in tables that were taken to have none."""
    tables, sizes = fit.scope.table(pairs.left), fit.scope.sizes
    relatives = like_relatives(fit.model.states_of(pairs.levels), [field.role for field in fit.fields])
    decisive = (ratios > 2_000 * np.maximum(sizes, 5_000)[tables]) & ~relatives
    return float((np.bincount(tables[decisive], minlength=len(sizes)) / sizes).max())


def _bereft(old: LinkageState, position: np.ndarray, records: int) -> np.ndarray:
    """Whether each record has lost a possible partner, or owes its probabilities to a label."""
    left, right = position[old.base_fit.pairs.left], position[old.base_fit.pairs.right]
    labelled = position[old.positions[np.array(list(old.learned), int).ravel()]]
    bereft = np.zeros(records + 1, bool)  # the last stands for those that are gone
    bereft[np.concatenate([left[right < 0], right[left < 0], labelled])] = True
    return bereft[:-1]


def _with_pairs(fit: Fit, pairs: Compared, ratios: np.ndarray, probability: np.ndarray) -> Fit:
    pairs = Compared.join([fit.pairs, pairs])
    order = np.argsort(pack(pairs.left, pairs.right))
    ratios, probability = np.append(fit.ratios, ratios), np.append(fit.probability, probability)
    return replace(fit, pairs=pairs[order], ratios=ratios[order], probability=probability[order])


def _reweighed(old: Fit, fit: Fit, records: LocalRecords, changed: np.ndarray) -> Fit:
    """With new probabilities, and prior odds that have moved as the number of matches has."""

    def implied_odds(fit: Fit) -> np.ndarray:
        return fit.scope.prior_odds(fit.scope.total(fit.blocks, fit.probability), old.seen_share)

    scale = _reordered(old.model.odds / implied_odds(old), np.argsort(old.sources)[fit.sources])
    for _ in range(5 * bool(changed.any() or len(old.rows) > len(fit.rows))):
        pairwise = replace(fit, probability=fit.graph.probabilities(fit.odds))
        fit = pairwise if fit.scope.one_to_one else _reclustered(fit, pairwise, records, changed)
        odds, before = scale * implied_odds(fit), fit.model.odds
        fit = replace(fit, model=replace(fit.model, odds=odds))
        if np.abs(np.log(odds / before))[fit.scope.compared].max() < SETTLED:
            break
    if fit.scope.one_to_one:  # there cannot be more matches than records
        return replace(
            fit, seen_share=max(fit.seen_share, min(fit.probability.sum() / fit.scope.sizes.min(), 1))
        )
    return fit


def _reclustered(fit: Fit, pairwise: Fit, records: LocalRecords, changed: np.ndarray) -> Fit:
    """Only the clusters that a chain of likely pairs joins to a `changed` record are formed again."""
    ends = np.column_stack([fit.pairs.left, fit.pairs.right])
    roots = components(ends[(fit.odds > NEIGHBOUR) | (fit.probability > 0.5)], len(changed))
    touched = np.isin(roots, roots[changed], kind="table")[ends].any(axis=1)

    def part(chosen: np.ndarray) -> Fit:
        return replace(
            fit, pairs=fit.pairs[chosen], ratios=fit.ratios[chosen], probability=fit.probability[chosen]
        )

    again = in_clusters(records, part(touched), Fixed({}), whole=pairwise)
    return _with_pairs(part(~touched), again.pairs, again.ratios, again.probability)
