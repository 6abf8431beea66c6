"""Check the options of `link`, and put them in the engine's terms."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice, require_seed
from jlink.core.linkage.comparators.kinds import KINDS
from jlink.core.linkage.comparators.levels import ComparisonLevels
from jlink.core.linkage.engine import MAX_CANDIDATES
from jlink.core.linkage.model.estimate import Pins
from jlink.core.linkage.schema.infer import Choices
from jlink.core.linkage.schema.spec import ROLES
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.store.records import Records
from jlink.core.tables import is_dask, is_folder
from jlink.core.work import require_executor

Pin = Mapping[str, float | Mapping[str, float]] | None  # by field: for exact agreement, or by level

# The options that a linkage remembers: enough to make it again from its tables, cutoffs apart.
RECORDED = (
    "id", "on", "block", "unique", "method", "seed", "compare", "recode", "m", "u", "labels", "budget",
    "sweeps", "chains", "agree", "points", "roles", "require",
)  # fmt: skip
CUTOFFS = ("lower", "upper", "scale", "false_rate", "missed_rate")
DEFAULTS = {"method": "em", "seed": 0}

# The options that only some methods take.
METHODS = {
    "em": (),
    "bayes": ("sweeps", "chains"),
    "hierarchical": ("sweeps", "chains"),
    "rules": ("agree", "points"),
}
EXAMPLES = {"compare": "'code'", "recode": "{'M': 'male'}", "roles": "'sex'", "m": 0.9, "u": 0.01}


def recorded(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the options of `link` that a linkage remembers."""
    for name in options:
        require_choice("option", name, [*RECORDED, *CUTOFFS, "executor", "model", "names"])
    given = DEFAULTS | {name: value for name, value in options.items() if value is not None}
    return {name: given[name] for name in RECORDED if name in given}


def check_options(given: Mapping[str, Any], executor: Any) -> None:
    """What can be refused before any table is read."""
    require_choice("method", given.get("method"), METHODS)
    for method, names in METHODS.items():
        for name in set(names) & set(given) - set(METHODS[given["method"]]):
            raise JlinkError(f"`{name}` has no meaning for method {given['method']!r}; use method={method!r}")
    if given["method"] == "hierarchical" and "block" in given:
        raise JlinkError("method 'hierarchical' weighs every pair; leave `block` out")
    require_seed(given.get("seed"))
    if not isinstance(budget := given.get("budget", 1), Real) or not 0 < float(budget) <= MAX_CANDIDATES:
        raise JlinkError(f"`budget` is {budget!r}; it must be above 0 and at most {MAX_CANDIDATES:,} pairs")
    for name, example in EXAMPLES.items():
        values = given.get(name, {})
        if not isinstance(values, Mapping) or (
            name == "recode" and not all(isinstance(v, Mapping) for v in values.values())
        ):
            raise JlinkError(
                f"`{name}` must be a dictionary; give it by field, as in {name}={{'sex': {example}}}"
            )
    for role in given.get("roles", {}).values():
        require_choice("role", role, ROLES)
    for comparison in given.get("compare", {}).values():
        if not callable(comparison):
            require_choice("comparison", comparison, KINDS)
    require_executor(executor)


def open_tables(
    sources: Sequence[object], id: str | Sequence[str] | None, names: Sequence[str] | None, executor: Any
) -> Inputs:
    """In memory; or on the cluster, if there is one and some table is in parts."""
    if executor is None or not any(is_dask(source) or is_folder(source) for source in sources):
        return Inputs.of(sources, id, names)
    from jlink.core.linkage.blocking import distributed  # noqa: F401  (it registers itself)
    from jlink.core.linkage.store.distributed.inputs import DistributedInputs

    return DistributedInputs.on(executor, sources, id, names)


def choices_of(given: Mapping[str, Any], inputs: Inputs) -> Choices:
    block = given.get("block")
    rules = (
        []
        if isinstance(block, pd.DataFrame) or not isinstance(block, Iterable)
        else [str(block if isinstance(block, str) else list(block))]
    )
    return Choices(
        on=given.get("on"),
        compare=given.get("compare", {}),
        recode=given.get("recode", {}),
        roles=given.get("roles", {}),
        mentioned=[*given.get("m", {}), *given.get("u", {}), *re.split(r"""[][+,()'"]""", "".join(rules))],
        literal=given["method"] == "rules",
        titles=inputs.in_memory and given["method"] != "hierarchical",
    )


def unique_tables(unique: bool | Sequence[bool] | None, records: Records) -> np.ndarray | None:
    if unique is None:
        return None
    flags = np.array(unique if isinstance(unique, list | tuple) else [unique] * len(records.sizes))
    if flags.dtype != bool or flags.shape != records.sizes.shape:
        raise JlinkError(
            f"`unique` is {unique!r}; give True, False, or one of them for each of the {len(records.sizes)} tables"
        )
    if flags.tolist() == [True]:
        raise JlinkError(
            "a single table that is free of duplicates has nothing to link; add a table, or leave `unique` out"
        )
    return flags[records.sources]


def pins_by_level(pins: Pin) -> dict[str, dict[str, float]]:
    """With every pin under its level's name."""
    if not isinstance(pins, Mapping | None):
        raise JlinkError(f"`m` and `u` map fields to probabilities, as in {{'surname': 0.95}}; not {pins!r}")
    named = {
        field: dict(given) if isinstance(given, Mapping) else {"equal": given}
        for field, given in (pins or {}).items()
    }
    for field, levels in named.items():
        for value in levels.values():
            if not isinstance(value, Real) or not 0 < float(value) < 1:
                raise JlinkError(
                    f"the probability pinned for {field!r} is {value!r}; it must lie strictly between 0 and 1"
                )
    return named


def pins_of(m: Pin, u: Pin, comparisons: Mapping[str, ComparisonLevels]) -> Pins:
    def levels(pins: Pin, name: str) -> dict[int, float]:
        given = pins_by_level(pins).get(name, {})
        codes = {level.label: code for code, level in comparisons[name].levels.items()}
        for label in given:
            require_choice(f"level of {name!r} called", label, codes)
        if sum(given.values()) >= 1 or len(given) == len(codes):
            raise JlinkError(f"the probabilities pinned for {name!r} must leave some for another level")
        return {codes[label]: value for label, value in given.items()}

    for name in [*(m or {}), *(u or {})]:
        require_choice("field", name, comparisons)
    return {name: (levels(m, name), levels(u, name)) for name in comparisons}
