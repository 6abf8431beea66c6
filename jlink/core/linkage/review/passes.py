"""Linking again: with the verdicts as labels, or only the records that are left over."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage.api import link
from jlink.core.linkage.fitting.fit import Fit
from jlink.core.linkage.review.overrides import extended, places, seen_share
from jlink.core.linkage.review.verdicts import packed

if TYPE_CHECKING:
    from jlink.core.linkage.results.linkage import Linkage

NEGLIGIBLE = 1e-3


def refitted(linkage: "Linkage") -> "Linkage":
    labels = linkage.verdicts.dropna(subset="match")
    options: dict[str, Any] = linkage.options | {
        "unique": linkage.unique,
        "labels": labels if len(labels) else None,
    }
    return link(*linkage.inputs.tables, names=linkage.inputs.labels, **options)


def with_second_pass(linkage: "Linkage", options: dict[str, Any]) -> Fit:
    """The base fit, with what a linkage of the records in no link has found."""
    inputs, base = linkage.inputs, linkage.base_fit
    if type(base) is not Fit:
        raise JlinkError(
            "a second pass can be merged only into a linkage by method='em'; "
            "link the tables that `.unlinked(0)` and `.unlinked(1)` give instead"
        )
    alone = linkage.alone
    tables = [
        table[part] for table, part in zip(inputs.tables, np.split(alone, inputs.starts[1:-1]), strict=True)
    ]
    for table, label in zip(tables, inputs.labels, strict=True):
        if len(table) < 1 + (len(tables) == 1):
            raise JlinkError(f"{label} has no records left over for a second pass")
    kept = {name: value for name, value in linkage.options.items() if name in ("id", "seed")}
    options = kept | {"unique": linkage.unique} | options
    second = link(*tables, names=inputs.labels, **options)

    found = np.flatnonzero(second.fit.probability > NEGLIGIBLE)
    pairs = packed(np.flatnonzero(alone)[np.column_stack(second.rows(found))], linkage.positions)
    fit = extended(base, np.sort(pairs))
    at, new = places(fit, pairs), np.zeros(len(fit.pairs))
    new[at] = second.fit.probability[found]

    # The first pass's chances stand as far as the second has not given their records to others.
    graph, free = fit.graph, np.empty(len(new))
    own = new[graph.order]
    taken = np.bincount(graph.ends.ravel(), np.repeat(own, 2), graph.slots)
    free[graph.order] = (1 - taken[graph.ends] + own[:, None]).clip(0, 1).prod(axis=1)
    probability, ratios = np.maximum(new, fit.probability * free), fit.ratios.copy()
    as_first = second.fit.odds[found] / fit.model.odds.take(fit.blocks[at])  # the same odds, on our prior
    ratios[at] = np.where(new[at] > fit.probability[at], as_first, ratios[at])
    share = seen_share(base, probability, max(probability.sum() - base.probability.sum(), 0))
    return replace(fit, ratios=ratios, probability=probability, seen_share=max(share, base.seen_share))
