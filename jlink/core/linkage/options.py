"""Check the options of `link`, and put them in the engine's terms."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice, require_seed
from jlink.core.linkage.blocking.candidates import pack, union
from jlink.core.linkage.comparators.levels import ComparisonLevels
from jlink.core.linkage.engine import MAX_CANDIDATES
from jlink.core.linkage.model.estimate import Pins
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.schema.inputs import Inputs
from jlink.core.linkage.schema.records import Records
from jlink.core.work import require_executor

Pin = Mapping[str, float | Mapping[str, float]] | None  # by field: for exact agreement, or by level

# The options that only some methods take.
METHODS = {
    "em": (),
    "bayes": ("sweeps", "chains"),
    "hierarchical": ("sweeps", "chains"),
    "rules": ("agree", "points"),
}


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
    for name, example in (("compare", "'code'"), ("recode", "{'M': 'male'}"), ("m", 0.9), ("u", 0.01)):
        values = given.get(name, {})
        if not isinstance(values, Mapping) or (
            name == "recode" and not all(isinstance(v, Mapping) for v in values.values())
        ):
            raise JlinkError(
                f"`{name}` must be a dictionary; give it by field, as in {name}={{'sex': {example}}}"
            )
    require_executor(executor)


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


def pins_of(m: Pin, u: Pin, ladders: Mapping[str, ComparisonLevels]) -> Pins:
    def levels(pins: Pin, name: str) -> dict[int, float]:
        given = (pins or {}).get(name, {})
        given = given if isinstance(given, Mapping) else {"equal": given}
        codes = {level.label: code for code, level in ladders[name].levels.items()}
        for label, value in given.items():
            require_choice(f"level of {name!r} called", label, codes)
            if not isinstance(value, Real) or not 0 < float(value) < 1:
                raise JlinkError(
                    f"the probability pinned for {name!r} is {value!r}; it must lie strictly between 0 and 1"
                )
        if sum(given.values()) >= 1 or len(given) == len(codes):
            raise JlinkError(f"the probabilities pinned for {name!r} must leave some for another level")
        return {codes[label]: value for label, value in given.items()}

    for name in [*(m or {}), *(u or {})]:
        require_choice("field", name, ladders)
    return {name: (levels(m, name), levels(u, name)) for name in ladders}


def packed_pairs(pairs: pd.DataFrame, inputs: Inputs, rows: np.ndarray, option: str) -> np.ndarray:
    """From a table of ids to pairs of positions in Records, whose `rows` are given."""
    position = np.empty(len(rows), np.int64)
    position[rows] = np.arange(len(rows))
    one, other = (position[side] for side in inputs.rows_of_pairs(pairs, option))
    return pack(np.minimum(one, other), np.maximum(one, other))


def known_pairs(labels: pd.DataFrame, inputs: Inputs, rows: np.ndarray) -> Known:
    pairs = packed_pairs(labels, inputs, rows, "labels")
    if "match" not in labels.columns or not labels["match"].dropna().isin([True, False]).all():
        raise JlinkError(
            "the table given as `labels` needs a column 'match' that holds True or False, or 1 or 0"
        )
    known = Known(*(union([pairs[labels["match"].isin([verdict]).to_numpy()]]) for verdict in (True, False)))
    if len(known.pairs) < len(known.matches) + len(known.others):
        raise JlinkError(
            "`labels` gives a pair as both a match and a non-match; keep one verdict for each pair"
        )
    return known
