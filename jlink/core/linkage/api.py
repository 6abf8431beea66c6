"""`jlink.link`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.kernels import collecting_seldom
from jlink.core.linkage.engine import Block, search
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.model.pilot import pilot
from jlink.core.linkage.options import Pin, check_options, known_pairs, packed_pairs, pins_of, unique_tables
from jlink.core.linkage.results.linkage import Linkage
from jlink.core.linkage.reuse import conformed, require_fields, require_same_alignment
from jlink.core.linkage.schema.columns import On, choose_columns, unpaired
from jlink.core.linkage.schema.inputs import Inputs
from jlink.core.linkage.schema.prepare import Comparison, prepare
from jlink.core.tables import as_table

# The options that a linkage remembers: enough to make it again from its tables, cutoffs apart.
RECORDED = (
    "id", "on", "block", "unique", "method", "seed", "compare", "recode", "m", "u", "labels", "budget",
    "sweeps", "chains", "agree", "points",
)  # fmt: skip


@collecting_seldom()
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
    model: object = None,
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
    given = {name: value for name, value in locals().items() if name in RECORDED and value is not None}
    check_options(given, executor)
    earlier = None if model is None else _earlier_linkage(model)
    if earlier is not None:
        on, recode = on or earlier.options.get("on"), recode or earlier.options.get("recode")
        compare = {**earlier.options.get("compare", {}), **(compare or {})}

    inputs = Inputs.of([a, *([] if b is None else [b]), *more], id, names, executor)
    if inputs.spread and method not in ("em", "bayes"):
        raise JlinkError(
            f"method {method!r} needs the tables in memory; leave `executor` out, or use 'em' or 'bayes'"
        )
    columns = choose_columns(inputs.without_ids(sampled=True), inputs.labels, on)
    if earlier is not None:
        require_fields(earlier.fit, {column.name for column in columns}, {})
        compare = {field.name: field.kind for field in earlier.fit.fields} | dict(compare or {})
    records, left_out = prepare(
        inputs,
        columns,
        compare or {},
        recode or {},
        on is not None,
        seed,
        earlier is not None,
    )
    records, factors = (records, None) if earlier is None else conformed(records, earlier.fit, left_out)
    known = Known() if labels is None else known_pairs(as_table(labels, "labels"), inputs, records.rows)
    if isinstance(block, pd.DataFrame):
        block = packed_pairs(block, inputs, records.rows, "block")
    ladders = {field.name: ladder for field, ladder in zip(records.fields, records.ladders, strict=True)}
    fixed = Fixed(pins_of(m, u, ladders), factors)
    em, counter = pilot(records, unique_tables(unique, records), inputs.labels, fixed, known, seed)
    if earlier is not None:
        require_same_alignment(em.keys.records, earlier.fit)
    fit = search(em, counter, block, budget, known, executor)
    if method in ("bayes", "hierarchical"):
        from jlink.core.linkage.posterior import sample_posterior

        fit = sample_posterior(method, em.keys.records, fit, known, sweeps, chains, seed)
    if method == "rules":
        from jlink.core.linkage.deterministic import score_by_rules

        fit, threshold = score_by_rules(em.keys, fit, agree, points, block, known, left_out)
        scale, upper = "weight", threshold if upper is None else upper
        lower = upper if lower is None else lower

    if on is None:
        left_out |= unpaired(inputs.without_ids(sampled=True), inputs.labels, columns)
    linkage = Linkage(inputs, fit, left_out, given)
    return linkage.set_cutoffs(lower, upper, scale=scale, false_rate=false_rate, missed_rate=missed_rate)


def _earlier_linkage(model: object) -> Linkage:
    from jlink.core.linkage.io import load

    if not isinstance(model, Linkage | str | PathLike):
        raise JlinkError(
            f"`model` is of type {type(model).__name__}; give a Linkage, or the path of a saved one"
        )
    return model if isinstance(model, Linkage) else load(model)
