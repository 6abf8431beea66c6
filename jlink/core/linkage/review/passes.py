"""Linking again: with the verdicts as labels, or only the records that are left over."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.api import link
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.results.merging import free_name
from jlink.core.linkage.review.overrides import extended, places, slot_load
from jlink.core.linkage.review.verdicts import packed
from jlink.core.linkage.schema.columns import Column, On, choose_columns

if TYPE_CHECKING:
    from jlink.core.linkage.results.linkage import Linkage


def linked_again(linkage: "Linkage", passes: bool = True, **changes: Any) -> "Linkage":
    """The same tables and options, with the verdicts as labels and the later `passes` repeated."""
    linkage.require_tables("fitting the model again")
    labels = linkage.verdicts.dropna(subset="match")
    options: dict[str, Any] = linkage.options | {"labels": labels if len(labels) else None} | changes
    options["names"] = linkage.inputs.labels
    tables, executor = linkage.inputs.again()
    fresh = link(*tables, executor=executor, **options)
    for later in linkage.passes * passes:
        fresh.second_pass(**later)
    return fresh


def with_second_pass(linkage: "Linkage", options: dict[str, Any]) -> Fit:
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


def _wider(linkage: "Linkage", on: On, **options: Any) -> "Linkage":
    """The whole tables, linked on the old fields and the new.

    Leftovers hold too few matches to learn from, and on the new fields alone housemates would be linked.
    """
    tables, labels = linkage.inputs.without_ids(), linkage.inputs.labels
    columns: dict[str, Column] = {}
    for earlier in [linkage.options, *linkage.passes]:
        for column in choose_columns(tables, labels, earlier.get("on")):
            if earlier is not linkage.options or column.name not in linkage.left_out:
                _add(column, columns)
    if not sum(_add(column, columns) for column in choose_columns(tables, labels, on)):
        raise JlinkError(
            "those columns have been weighed already; name one that was not compared, "
            "or a new pairing such as 'surname=maiden_name'"
        )
    tables = [
        pd.DataFrame({name: one.array for name, c in columns.items() if (one := c.series[at]) is not None})
        for at in range(len(tables))
    ]
    for name in ("compare", "recode"):
        kept = {field: way for field, way in linkage.options.get(name, {}).items() if field in columns}
        options[name] = kept | dict(options.get(name) or {})
    options = {"seed": linkage.options.get("seed", 0), "unique": linkage.unique} | options
    pairings: Any = {name: [name if name in table else None for table in tables] for name in columns}
    return link(*tables, on=pairings, names=labels, **options)


def _add(column: Column, columns: dict[str, Column]) -> bool:
    """Whether it was new."""
    for other in columns.values():
        both = zip(column.series, other.series, strict=True)
        if all(one is two or (one is not None and one.equals(two)) for one, two in both):
            return False
    columns[free_name(column.name, columns)] = column
    return True
