"""`jlink.link`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.kernels import collecting_seldom
from jlink.core.linkage import reuse
from jlink.core.linkage.engine import Block, search
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.model.pilot import pilot
from jlink.core.linkage.options import (
    Pin,
    check_options,
    choices_of,
    known_pairs,
    open_tables,
    packed_pairs,
    pins_of,
    unique_tables,
)
from jlink.core.linkage.requirements import Requirements
from jlink.core.linkage.results.linkage import Linkage
from jlink.core.linkage.schema.columns import On
from jlink.core.linkage.schema.infer import Comparison, infer
from jlink.core.linkage.store.arrange import Keep
from jlink.core.tables import as_table

# The options that a linkage remembers: enough to make it again from its tables, cutoffs apart.
RECORDED = (
    "id", "on", "block", "unique", "method", "seed", "compare", "recode", "m", "u", "labels", "budget",
    "sweeps", "chains", "agree", "points", "roles", "require",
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
    roles: Mapping[str, str] | None = None,
    require: str | Sequence[str] | None = None,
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
    """Link two or more tables, or find the duplicates in one. docs/linking.md has the details.

    a, b, more: DataFrames, Dask DataFrames or paths.
    id: the column that identifies rows, or one for each table; by default the index.
    on: the columns to compare; by default they are chosen and paired by their values.
    block: rules such as "surname+year(birth_date), postcode", "all", or a table of candidate pairs.
    unique: whether the tables are free of duplicates; by default it is inferred.
    method: "em", "bayes", "hierarchical" or "rules".
    executor: a Dask client, to link on a cluster.
    seed: of the samples.
    compare: by field, a kind, or a function that gives two values' likeness from 0 to 1.
    recode: by field, the values to replace before comparing.
    roles: by field, what it stands for, such as "given", "birth" or "organisation".
    require: conditions that every link must meet, such as "last_seen <= died".
    m, u: by field, a pinned probability of agreement among matches, and among other pairs.
    labels: a table of known pairs, with left, right and match.
    model: an earlier linkage, or the path of a saved one, whose m and u are used.
    budget: the pairs that automatic blocking may make.
    lower, upper, scale: the cutoffs, as a "probability" or a "weight".
    false_rate, missed_rate: set the cutoffs for these shares of errors.
    sweeps, chains: of the Bayesian methods.
    agree, points: of the method "rules": the fields that must agree, or each field's points.
    names: what messages call the tables.

    >>> people = jlink.link("census.csv", "survey.xlsx", id="person")
    >>> people.merged(how="left")
    """
    given = {name: value for name, value in locals().items() if name in RECORDED and value is not None}
    check_options(given, executor)
    earlier = None if model is None else _earlier_linkage(model)
    inputs = open_tables([a, *([] if b is None else [b]), *more], id, names, executor)
    if not inputs.in_memory and method not in ("em", "bayes"):
        raise JlinkError(
            f"method {method!r} needs the tables in memory; leave `executor` out, or use 'em' or 'bayes'"
        )
    requirements = Requirements.of(require, inputs)

    choices = choices_of(given, inputs)
    if earlier is not None:
        choices = reuse.as_before(choices, earlier.fit, earlier.options, inputs.without_ids(sampled=True))
    schema = infer(inputs.sample, choices)
    if earlier is None:
        records, useless = inputs.encode(schema.fields, Keep.USEFUL if on is None else Keep.CHOSEN, seed)
        factors = None
    else:
        records, useless = inputs.encode(reuse.in_order(schema.fields, earlier.fit), Keep.ALL, seed)
        records, factors = reuse.conformed(records, earlier.fit, useless)
    left_out = dict(sorted((schema.left_out | useless).items()))

    known = Known() if labels is None else known_pairs(as_table(labels, "labels"), inputs, records.rows)
    if isinstance(block, pd.DataFrame):
        block = packed_pairs(block, inputs, records.rows, "block")
    comparisons = {field.name: levels for field, levels in zip(records.fields, records.levels, strict=True)}
    fixed = Fixed(pins_of(m, u, comparisons), factors, known, requirements.on(records.rows))
    trained = pilot(records, unique_tables(unique, records), schema.seeds, fixed, seed)
    fit = search(trained, block, budget, fixed, executor)
    if method in ("bayes", "hierarchical"):
        from jlink.core.linkage.posterior import sample_posterior

        fit = sample_posterior(method, trained.keys.records, fit, known, sweeps, chains, seed)
    if method == "rules":
        from jlink.core.linkage.deterministic import score_by_rules

        fit, threshold = score_by_rules(trained.keys, fit, agree, points, block, fixed, left_out)
        scale, upper = "weight", threshold if upper is None else upper
        lower = upper if lower is None else lower

    linkage = Linkage(inputs, fit, left_out, given)
    return linkage.set_cutoffs(lower, upper, scale=scale, false_rate=false_rate, missed_rate=missed_rate)


def _earlier_linkage(model: object) -> Linkage:
    from jlink.core.linkage.io import load

    if not isinstance(model, Linkage | str | PathLike):
        raise JlinkError(
            f"`model` is of type {type(model).__name__}; give a Linkage, or the path of a saved one"
        )
    return model if isinstance(model, Linkage) else load(model)
