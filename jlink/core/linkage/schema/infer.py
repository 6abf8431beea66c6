"""Infer the schema: which columns are compared, with which, how, and as what."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.custom import Likeness
from jlink.core.linkage.schema.columns import On, plain
from jlink.core.linkage.schema.derived import batteries, correlates, dependants
from jlink.core.linkage.schema.harmonise import Drafts, drafts_of, harmonised, with_alternatives
from jlink.core.linkage.schema.identifying import Agreement
from jlink.core.linkage.schema.matching import ENOUGH_SEEDS, Columns
from jlink.core.linkage.schema.pairing import FEW_SEEDS
from jlink.core.linkage.schema.redundancy import without_repeats
from jlink.core.linkage.schema.roles import infer_roles, like_relatives
from jlink.core.linkage.schema.sampled import Sample, SampledField
from jlink.core.linkage.schema.spec import FieldSpec, Schema
from jlink.core.linkage.schema.swaps import unswapped
from jlink.core.linkage.schema.synonyms import with_synonyms

MAX_FIELDS, MAX_COLUMNS = 200, 2_000
SAMPLES = (1_500, 15_000, 150_000)  # the matches that each would hold, if the tables overlapped wholly

Comparison = str | Likeness
NONE: Mapping[str, Any] = {}


class Choices(NamedTuple):
    """What the user has settled of the schema."""

    on: On = None
    compare: Mapping[str, Comparison] = NONE
    recode: Mapping[str, Mapping[Any, Any]] = NONE
    roles: Mapping[str, str] = NONE
    mentioned: Collection[str] = ()  # in other options, and so not to be left out
    literal: bool = False  # columns go by their headers, and words as they stand
    reused: bool = False  # the fields are an earlier model's, and all must stay
    titles: bool = True  # whether nearest neighbours can be found

    def names(self, name: str) -> bool:
        return name in {*self.compare, *self.recode, *self.roles} or plain(name) in map(plain, self.mentioned)


def infer(sample_of: Callable[[int], Sample], choices: Choices) -> Schema:
    by_values = choices.on is None and not choices.literal
    for matches in SAMPLES:
        sample = sample_of(matches)
        _require_few(max(len(table.columns) for table in sample.tables) * by_values, MAX_COLUMNS)
        columns = Columns.of(sample, choices.on, by_values)
        if sample.whole or len(columns.seeds) >= ENOUGH_SEEDS:
            break
    drafts, left_out = _drafts(columns, by_values, choices)
    fields = [
        sample.field(_chosen(spec, choices)) for spec in harmonised(columns, drafts, choices.recode, True)
    ]
    if by_values:
        fields = with_alternatives(fields, columns.seeds, [name for name in drafts if choices.names(name)])
    if not choices.literal:
        fields = unswapped(fields, columns.seeds)
    if not choices.reused:
        fields, repeats = without_repeats(fields)
        left_out |= repeats
    else:
        fields = [
            {one.name: one for one in without_repeats(fields)[0]}.get(field.name, field) for field in fields
        ]

    roles, seeds, useless = _judged(fields, columns.seeds, choices.roles, by_values)
    left_out |= {name: why for name, why in useless.items() if not choices.names(name)}
    fields = [field for field in fields if field.name not in left_out]
    _require_few(len(fields), MAX_FIELDS)
    fields = fields if choices.literal else with_synonyms(fields, roles, seeds)
    specs = [_finished(field, fields, roles.get(field.name, "other"), choices) for field in fields]
    specs.sort(key=lambda spec: (round(spec.chance, 12), spec.name.casefold()))
    return Schema(specs, left_out, sample.rows[seeds])


def _require_few(count: int, limit: int) -> None:
    if count > limit:
        raise JlinkError(f"{count:,} columns to compare, and the limit is {limit:,}; choose some with `on`")


def _drafts(columns: Columns, by_values: bool, choices: Choices) -> tuple[Drafts, dict[str, str]]:
    """With the columns that are in none, each with the reason."""
    sample, drafts = columns.sample, dict(columns.named)
    left_out: dict[str, str] = {}
    if by_values:
        least = min(2, len(sample.tables))
        drafts = drafts_of(columns, [group for group in columns.paired() if len(group) >= least])
        for name, group in list(drafts.items()):
            copied = [columns.copies[column].name for column in group if column in columns.copies]
            whole = any(
                set(column.source.columns) < set(other.source.columns)
                for column in group[:1]
                for some in drafts.values()
                for other in some
                if other.table == column.table
            )
            if not choices.names(name) and (whole or len(copied) == len(group)):
                left_out |= {name: f"repeats {copied[0]!r}"} if copied else {}
                del drafts[name]
    used = {
        (one.table, column) for group in drafts.values() for one in group for column in one.source.columns
    }
    for at, (table, label) in enumerate(zip(sample.tables, sample.labels, strict=True)):
        if not any(column.table == at for group in drafts.values() for column in group):
            names = ", ".join(map(repr, list(table.columns)[:8])) or "only its id"
            raise JlinkError(
                f"{label} has no column in common with another table (it has {names}); "
                "pair columns with `on`, as in on='cognome=surname'"
            )
        for name in table.columns if choices.on is None else []:
            if (at, name) not in used:
                left_out.setdefault(
                    f"{name} ({label})" if str(name) in drafts else str(name), f"is only in {label}"
                )
    for name in [*choices.compare, *choices.recode, *choices.roles]:
        require_choice("field", name, drafts)
    return drafts, left_out


def _chosen(spec: FieldSpec, choices: Choices) -> FieldSpec:
    comparison = choices.compare.get(spec.name, spec.kind)
    if callable(comparison):
        return replace(spec, likeness=comparison)
    return replace(
        spec, kind="text" if comparison == "title" else comparison
    )  # which serves as well in a sample


def _judged(
    fields: Sequence[SampledField], seeds: np.ndarray, given: Mapping[str, str], may_drop: bool
) -> tuple[dict[str, str], np.ndarray, dict[str, str]]:
    """The roles, the likely matches that are no mere relatives or neighbours, and the fields that are of no use."""
    labels = [field for field in fields if _labels_the_table(field)]
    fields = [field for field in fields if len(field.counts) > 1 and field not in labels]
    agreement = {field.name: Agreement.of(field, seeds) for field in fields}
    roles = infer_roles(fields, seeds, agreement, given)
    matches = _without_relatives(fields, roles, seeds)
    if len(matches) < 0.9 * len(seeds):
        agreement = {field.name: Agreement.of(field, matches) for field in fields}
    shown = [roles[name] for name, one in agreement.items() if one.shown]
    if set(shown) <= {"address", "surname"} and len(shown) < len(fields):
        matches = matches[:0]
        agreement = {field.name: Agreement.of(field, matches) for field in fields}
    useless = _useless(fields, agreement, roles, matches) if may_drop else {}
    if any(roles[name] != "other" for name in useless):
        roles = infer_roles([field for field in fields if field.name not in useless], seeds, agreement, given)
    useless |= {field.name: "only tells the tables apart" for field in labels if may_drop and fields}
    return roles | dict(given), matches, useless


def _labels_the_table(field: SampledField) -> bool:
    """As a wave or a source does. Names that each table writes in its own way would make it pass for the sex."""
    by_table = field.coded.counts()
    return len(field.counts) > 1 and all(np.count_nonzero(one) <= 1 and one.sum() != 1 for one in by_table)


def _without_relatives(
    fields: Sequence[SampledField], roles: Mapping[str, str], seeds: np.ndarray
) -> np.ndarray:
    known = [field for field in fields if roles.get(field.name) in ("given", "full_name", "birth", "sex")]
    if not known:
        return seeds
    states = np.column_stack([field.states(seeds) for field in known])
    return seeds[~like_relatives(states, [roles[field.name] for field in known])]


def _useless(
    fields: Sequence[SampledField],
    agreement: Mapping[str, Agreement],
    roles: Mapping[str, str],
    seeds: np.ndarray,
) -> dict[str, str]:
    """By field, the reason."""
    useless = {
        field.name: "identifies nobody: likely matches agree on it no more than other pairs"
        for field in fields
        if not field.spec.likeness and not agreement[field.name].identifies
    }
    for field in fields:  # too seldom filled to judge, and too coarse to be missed
        own = agreement[field.name]
        filled = own.pairs / len(seeds) if len(seeds) else (field.counts.sum() / len(field.codes)) ** 2
        if filled < 0.05 and not own.shown and field.chance > 0.05:
            useless.setdefault(field.name, "is seldom filled in both records of a match, and has few values")
    if len(seeds) < FEW_SEEDS and {"given", "full_name"} & set(roles.values()):
        others = [field for field in fields if roles.get(field.name) == "other"]
        for field in chain(*correlates(others).items(), batteries(others)):
            useless[field.name] = (
                "goes with other columns, as measurements do, and no likely match bears it out"
            )
    # Where the tables hardly overlap, the likely matches are relatives, whom only the birth date tells apart.
    kept = [field for field in fields if field.name not in useless or roles.get(field.name) == "birth"]
    useless = {field.name: useless[field.name] for field in fields if field not in kept}
    for field, other in dependants(kept).items():
        adds = (field.states(seeds) == lv.SAME) & (other.states(seeds) != lv.SAME)
        if roles.get(field.name) not in ("given", "birth", "sex") and adds.sum() <= 0.005 * len(seeds):
            useless[field.name] = f"follows from {other.name!r}"
    return useless if kept else {}


def _finished(field: SampledField, fields: Sequence[SampledField], role: str, choices: Choices) -> FieldSpec:
    kind, chosen = field.kind, choices.compare.get(field.name)
    if isinstance(chosen, str):
        kind = chosen
    elif not len(field.counts):
        kind = ""  # only the whole tables can tell
    elif (
        role == "organisation"
        and kind == "text"
        and choices.titles
        and not choices.literal
        and chosen is None
    ):
        kind = "title"
    worded = [one for one in fields if one.kind in ("name", "text") and not one.spec.likeness]
    overlap = {
        one.name: pd.Index(field.coded.hashes).isin(one.coded.hashes).sum()
        for one in worded
        if one is not field and field in worded
    }
    swap = max(sorted(overlap), key=overlap.__getitem__, default="")
    swapped = field in worded and kind != "title" and overlap.get(swap, 0) > 0.005 * len(field.counts)
    return replace(field.spec, kind=kind, role=role, chance=field.chance, swap=swap if swapped else None)
