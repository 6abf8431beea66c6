"""`jlink.link`."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.encoding.columns import On, choose_columns
from jlink.core.linkage.encoding.inputs import Inputs
from jlink.core.linkage.encoding.prepare import Comparison, prepare
from jlink.core.linkage.engine import Block, search
from jlink.core.linkage.fitting.known import Known
from jlink.core.linkage.fitting.pilot import pilot
from jlink.core.linkage.options import Pin, known_pairs, packed_pairs, pins_of, unique_tables
from jlink.core.linkage.results.linkage import Linkage
from jlink.core.tables import as_table

METHODS = ("em", "bayes", "hierarchical", "rules")


def link(
    a: object,
    b: object = None,
    *more: object,
    id: str | Sequence[str] | None = None,
    on: On = None,
    block: Block | pd.DataFrame = None,
    unique: bool | Sequence[bool] | None = None,
    method: str = "em",
    executor: Any = None,
    seed: int = 0,
    compare: Mapping[str, Comparison] | None = None,
    recode: Mapping[str, Mapping[Any, Any]] | None = None,
    m: Pin = None,
    u: Pin = None,
    labels: object = None,
    budget: float | None = None,
    lower: float | None = None,
    upper: float | None = None,
    scale: str | None = None,
    false_rate: float | None = None,
    missed_rate: float | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    agree: int | None = None,
    points: Mapping[str, Any] | None = None,
    names: Sequence[str] | None = None,
) -> Linkage:
    """Link two or more tables, or find the duplicates in one. docs/linking.md describes every option.

    >>> people = jlink.link("census.csv", "survey.xlsx", id="person")
    >>> people.merged(how="left")
    """
    require_choice("method", method, METHODS)
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise JlinkError(f"`seed` is {seed!r}; it must be a whole number, 0 or more")
    given = {"id": id, "on": on, "block": block, "unique": unique, "compare": compare, "recode": recode}
    given |= {"m": m, "u": u, "labels": labels, "budget": budget, "method": method, "seed": seed}
    given |= {"sweeps": sweeps, "chains": chains, "agree": agree, "points": points}

    inputs = Inputs.of([a, *([] if b is None else [b]), *more], id, names)
    columns = choose_columns(inputs.without_ids(), inputs.labels, on)
    records, left_out = prepare(
        columns, inputs.sizes, inputs.labels, compare or {}, recode or {}, on is not None, seed
    )
    pins = pins_of(
        m, u, {field.name: ladder for field, ladder in zip(records.fields, records.ladders, strict=True)}
    )
    known = Known() if labels is None else known_pairs(as_table(labels, "labels"), inputs, records.rows)
    if isinstance(block, pd.DataFrame):
        block = packed_pairs(block, inputs, records.rows, "block")
    em, counter = pilot(records, unique_tables(unique, records), inputs.labels, pins, known, seed)
    fit = search(em, counter, block, budget, known)
    if method in ("bayes", "hierarchical"):
        from jlink.core.linkage.bayes import sample_posterior

        fit = sample_posterior(method, em.keys.records, fit, known, sweeps, chains, seed)
    if method == "rules":
        from jlink.core.linkage.deterministic import score_by_rules

        fit, threshold = score_by_rules(em.keys, fit, agree, points)
        scale, upper = "weight", threshold if upper is None else upper
        lower = upper if lower is None else lower

    linkage = Linkage(
        inputs, fit, left_out, {name: value for name, value in given.items() if value is not None}
    )
    return linkage.set_cutoffs(lower, upper, scale=scale, false_rate=false_rate, missed_rate=missed_rate)
