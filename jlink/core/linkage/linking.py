"""The steps of `link`, in order."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.kernels import collecting_seldom
from jlink.core.linkage import io, reuse
from jlink.core.linkage.deterministic import score_by_rules
from jlink.core.linkage.engine import search
from jlink.core.linkage.model.estimate import Fixed
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.model.pilot import pilot
from jlink.core.linkage.options import (
    CUTOFFS,
    check_options,
    choices_of,
    open_tables,
    pins_of,
    recorded,
    unique_tables,
)
from jlink.core.linkage.posterior import sample_posterior
from jlink.core.linkage.requirements import Requirements
from jlink.core.linkage.results.state import LinkageState, State
from jlink.core.linkage.schema.infer import infer
from jlink.core.linkage.store.arrange import Keep
from jlink.core.linkage.verdicts import verdicts as vd


@collecting_seldom()
def linked(cls: type[State], tables: Sequence[object], options: Mapping[str, Any]) -> State:
    """`options` are those of `link`, where None stands for the default."""
    given = recorded(options)
    method, seed, block, labels = given["method"], given["seed"], given.get("block"), given.get("labels")
    executor, model = options.get("executor"), options.get("model")
    check_options(given, executor)
    earlier = None if model is None else _earlier_linkage(model)
    inputs = open_tables(tables, given.get("id"), options.get("names"), executor)
    if not inputs.in_memory and method not in ("em", "bayes"):
        raise JlinkError(
            f"method {method!r} needs the tables in memory; leave `executor` out, or use 'em' or 'bayes'"
        )
    requirements = Requirements.of(given.get("require"), inputs)

    choices = choices_of(given, inputs)
    if earlier is not None:
        choices = reuse.as_before(choices, earlier.fit, earlier.options, inputs.without_ids(sampled=True))
    schema = infer(inputs.sample, choices)
    if earlier is None:
        records, useless = inputs.encode(schema.fields, Keep.CHOSEN if "on" in given else Keep.USEFUL, seed)
        factors = None
    else:
        records, useless = inputs.encode(reuse.in_order(schema.fields, earlier.fit), Keep.ALL, seed)
        records, factors = reuse.conformed(records, earlier.fit, useless)
    left_out = dict(sorted((schema.left_out | useless).items()))

    known = Known() if labels is None else vd.known_of(vd.read_verdicts(labels, inputs), records.positions)
    if isinstance(block, pd.DataFrame):
        block = vd.packed(np.column_stack(inputs.rows_of_pairs(block, "block")), records.positions)
    comparisons = {field.name: levels for field, levels in zip(records.fields, records.levels, strict=True)}
    pins = pins_of(given.get("m"), given.get("u"), comparisons)
    fixed = Fixed(pins, factors, known, requirements.on(records.rows))
    trained = pilot(records, unique_tables(given.get("unique"), records), schema.seeds, fixed, seed)
    fit = search(trained, block, given.get("budget"), fixed, executor)
    cutoffs = {name: options[name] for name in CUTOFFS if options.get(name) is not None}
    if method in ("bayes", "hierarchical"):
        sweeps, chains = given.get("sweeps"), given.get("chains")
        fit = sample_posterior(method, trained.keys.records, fit, known, sweeps, chains, seed)
    if method == "rules":
        agree, points = given.get("agree"), given.get("points")
        fit, threshold = score_by_rules(trained.keys, fit, agree, points, block, fixed, left_out)
        upper = cutoffs.get("upper", threshold)
        cutoffs = {"lower": upper, "upper": upper} | cutoffs | {"scale": "weight"}
    return cls(inputs, fit, left_out, given).set_cutoffs(**cutoffs)


def _earlier_linkage(model: object) -> LinkageState:
    if not isinstance(model, LinkageState | str | PathLike):
        raise JlinkError(
            f"`model` is of type {type(model).__name__}; give a Linkage, or the path of a saved one"
        )
    return model if isinstance(model, LinkageState) else io.load(LinkageState, model)
