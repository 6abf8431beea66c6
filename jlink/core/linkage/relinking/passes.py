"""Linking again: with the verdicts as labels, or only the records that are left over."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage.linking import linked
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.results.merging import free_name
from jlink.core.linkage.results.state import LinkageState, State
from jlink.core.linkage.schema.columns import Column, On, choose_columns, named_pairings
from jlink.core.linkage.verdicts.overrides import extended, places, slot_load
from jlink.core.linkage.verdicts.verdicts import packed


def linked_again(linkage: State, passes: bool = True, **changes: Any) -> State:
    """The same tables and options, with the verdicts as labels and the later `passes` repeated."""
    linkage.require_tables("fitting the model again")
    labels = linkage.verdicts.dropna(subset="match")
    options: dict[str, Any] = linkage.options | {"labels": labels if len(labels) else None} | changes
    options["names"] = linkage.inputs.labels
    tables, executor = linkage.inputs.again()
    fresh = linked(type(linkage), tables, options | {"executor": executor})
    for later in linkage.passes * passes:
        add_second_pass(fresh, later)
    return fresh


def refit(linkage: LinkageState, options: dict[str, Any]) -> None:
    """As `Linkage.refit` describes it."""
    fresh = linked_again(linkage, **asdict(linkage.cutoffs) | (options or {"unique": linkage.unique}))
    linkage.options = {
        name: value for name, value in (linkage.options | options).items() if value is not None
    }
    linkage.left_out, linkage.refitted = fresh.left_out, bool(linkage.judged)
    linkage.adopt(fresh.base_fit)
    linkage.notify()


def add_second_pass(linkage: LinkageState, options: dict[str, Any]) -> None:
    """As `Linkage.second_pass` describes it."""
    linkage.adopt(_with_second_pass(linkage, options), linkage.learned)
    linkage.passes.append(options)
    linkage.notify()


def _with_second_pass(linkage: LinkageState, options: dict[str, Any]) -> Fit:
    """The base fit, with the pairs between records in no link judged on more fields."""
    linkage.require_tables("a second pass")
    base = linkage.base_fit
    if type(base) is not Fit:
        raise JlinkError(
            "a second pass can be merged only into a linkage by method='em'; "
            "link the tables that `.unlinked(0)` and `.unlinked(1)` give instead"
        )
    alone, second = linkage.alone, _wider(linkage, **options)
    rows = np.column_stack(second.rows(np.arange(len(second.fit.pairs))))
    found = alone[rows].all(axis=1)
    pairs = packed(rows[found], linkage.positions)
    fit = extended(base, np.sort(pairs))
    at, graph = places(fit, pairs), fit.graph

    # Among leftovers the wider model's word stands, but for the chance of a partner that is already linked.
    among = alone[fit.rows[fit.pairs.left]] & alone[fit.rows[fit.pairs.right]]
    probability, new = fit.probability * ~among, np.zeros(len(among))
    new[at] = second.fit.probability[found]
    taken, wanted = slot_load(graph, probability), slot_load(graph, new)
    room = (1 - taken).clip(0) / np.maximum(wanted, 1e-12)
    new[graph.order] *= room[graph.ends].min(axis=1, initial=1)
    probability += new
    least = fit.scope.least_ratio(fit.model.odds).take(fit.blocks)
    ratios = np.where(among, np.minimum(fit.ratios, least), fit.ratios)
    ratios[at] = second.fit.ratios[found]
    expected = max(second.fit.probability.sum() / second.fit.seen_share, probability.sum())
    share = float(probability.sum() / expected) if probability.any() else base.seen_share
    return replace(fit, ratios=ratios, probability=probability, seen_share=share)


def _wider(linkage: LinkageState, on: On, **options: Any) -> LinkageState:
    """The whole tables, linked on the old fields and the new.

    Leftovers hold too few matches to learn from, and on the new fields alone housemates would be linked.
    """
    tables, labels = linkage.inputs.without_ids(), linkage.inputs.labels
    pairing, columns = dict(linkage.pairing), choose_columns(tables, labels, linkage.pairing)
    for later in [*(earlier["on"] for earlier in linkage.passes), on]:
        known = len(columns)
        for (name, own), column in zip(
            named_pairings(later, tables), choose_columns(tables, labels, later), strict=True
        ):
            if not any(_same(column, other) for other in columns):
                pairing[free_name(name, pairing)] = own
                columns.append(column)
    if len(columns) == known:
        raise JlinkError(
            "those columns have been weighed already; name one that was not compared, "
            "or a new pairing such as 'surname=maiden_name'"
        )
    for name in ("compare", "recode", "roles"):
        kept = {field: way for field, way in linkage.options.get(name, {}).items() if field in pairing}
        options[name] = kept | dict(options.get(name) or {})
    kept = {name: linkage.options[name] for name in ("seed", "require") if name in linkage.options}
    options = kept | {"unique": linkage.unique} | options
    return linked(LinkageState, tables, options | {"on": pairing, "names": labels})


def _same(column: Column, other: Column) -> bool:
    both = zip(column.series, other.series, strict=True)
    return all(one is two or (one is not None and one.equals(two)) for one, two in both)
