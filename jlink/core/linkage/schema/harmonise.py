"""Make fields of paired columns, whose values can then be compared as they stand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.linkage.schema import compound
from jlink.core.linkage.schema.distributions import by_distribution, holds_all
from jlink.core.linkage.schema.matching import Columns, Group, joined_column
from jlink.core.linkage.schema.pairing import FEW_SEEDS
from jlink.core.linkage.schema.relations import DatePart, Recode, best_relation, kappa
from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.schema.segments import Segment, Segmenter
from jlink.core.linkage.schema.spec import FieldSpec, Step
from jlink.core.linkage.values.distinct import Distinct

Drafts = dict[str, Group]  # by field, a column of each table that has it; one may serve several fields


def drafts_of(columns: Columns, groups: Sequence[Group]) -> Drafts:
    drafts: Drafts = {}
    names = {column: name for name, group in columns.named.items() for column in group}
    for group in groups:
        for draft in _divided(columns, group):
            own = [column for column in draft if not _is_shared(column, group)]
            lead = next((column for column in own if column in group), draft[0])
            name = (
                names[lead]
                if len({names.get(column) for column in draft}) == 1 and lead in names
                else lead.name
            )
            drafts[name if name not in drafts else f"{name} ({columns.sample.labels[lead.table]})"] = draft
    return drafts


def _is_shared(column: SampledField, group: Group) -> bool:
    """Whether it is a whole, of which another table has the parts."""
    sizes = np.bincount([one.table for one in group])
    return column in group and sizes[column.table] == 1 < sizes.max()


def _divided(columns: Columns, group: Group) -> Iterator[Group]:
    tables = [
        some
        for at in range(len(columns.sample.tables))
        if (some := [one for one in group if one.table == at])
    ]
    parts, wholes = max(tables, key=len), [some[0] for some in tables if len(some) == 1]
    if len(parts) > 1 and wholes and wholes[0].kind == "date":
        seeds = columns.seeds_between(wholes[0].table, parts[0].table)
        steps = {found.step: part for part in parts if (found := best_relation(wholes[0], part, seeds))}
        if all(DatePart(at) in steps for at in range(3)):
            date = joined_column([steps[DatePart(at)] for at in range(3)])
            yield sorted([*wholes, date], key=lambda one: one is date)
            return
    elif len(parts) > 1 and not (wholes and holds_all(wholes[0], parts)):
        yield [joined_column(some) if len(some) > 1 else some[0] for some in tables]
        return
    further = [
        dict(by_distribution(parts, some, columns.headers, 0))
        for some in tables
        if len(some) > 1 and some is not parts
    ]
    for part in parts:
        draft = {part, *wholes, *(edges[part] for edges in further if part in edges)}
        yield sorted(draft, key=lambda one: one.table)


def harmonised(
    columns: Columns, drafts: Drafts, recode: Mapping[str, Mapping[Any, Any]], learn: bool
) -> list[FieldSpec]:
    """With the user's recodings and, if they are to `learn` from likely matches, with those too."""
    drafts = {name: list(group) for name, group in drafts.items()}
    notes: dict[str, list[str]] = defaultdict(list)

    def change(name: str, column: SampledField, step: Step, note: str = "") -> None:
        changed = columns.sample.column(column.table, column.name, column.source.then(step))
        drafts[name][drafts[name].index(column)] = changed
        notes[name] += [f"{note} in {columns.sample.labels[column.table]}"] * bool(note)

    for name, whole, step in list(_segments(columns, drafts)) if learn else []:
        change(name, whole, step, f"split from {whole.source.columns[0]!r}")
    for name, classes in recode.items():
        for column in list(drafts[name]):
            change(name, column, partial(_recoded, classes))
    for name, group in drafts.items() if learn else []:
        order = sorted(range(len(group)), key=lambda at: columns.sample.order.index(group[at].table))
        for at in order[1:] + order[1:-1]:  # once more, in case a later table has changed the first
            one, other = group[order[0]], group[at]
            seeds = columns.seeds_between(one.table, other.table)
            if (now := _agreement(one, other, seeds)) < 0.97 and (found := best_relation(one, other, seeds)):
                needed = 0.4 if isinstance(found.step, Recode) else max(now + 0.1, 0.15)
                if found.step and found.agreement > needed:
                    change(name, found.column, found.step, found.note)
    return [_spec(name, group, notes[name]) for name, group in drafts.items()]


def _spec(name: str, group: Group, notes: Sequence[str]) -> FieldSpec:
    sources = {column.table: column.source for column in group}
    kinds = {column.kind for column in group if len(column.counts)}
    tables = range(len(group[0].sample.tables))
    return FieldSpec(
        name, tuple(map(sources.get, tables)), kinds.pop() if len(kinds) == 1 else "", notes=tuple(notes)
    )


def _recoded(classes: Mapping[Any, Any], values: Distinct, rows: pd.DataFrame) -> Distinct:
    return values.recoded(classes)


def _agreement(one: SampledField, other: SampledField, pairs: np.ndarray) -> float:
    first, second = (
        np.append(column.coded.hashes, 0)[column.codes[side]]
        for column, side in zip((one, other), pairs.T, strict=True)
    )
    both = (first != 0) & (second != 0)
    return kappa(np.equal, first[both], second[both]) if both.any() else 0.0


def _segments(columns: Columns, drafts: Drafts) -> Iterator[tuple[str, SampledField, Step]]:
    """For the fields that share a column of text."""
    users: dict[tuple[int, Any], dict[str, SampledField]] = defaultdict(dict)
    for name, group in drafts.items():
        for column in group:
            if len(column.source.columns) == 1 and column.kind != "date":
                users[column.table, column.source.columns][name] = column
    for shared in (shared for shared in users.values() if len(shared) > 1):
        whole = next(iter(shared.values()))
        for table in columns.sample.order:
            parts = [one for name in shared for one in drafts[name] if one.table == table]
            seeds = columns.seeds_between(whole.table, table)
            apart = len({part.source.columns for part in parts}) == len(shared)
            if apart and len(seeds) >= FEW_SEEDS and holds_all(whole, parts):
                segmenter = Segmenter.of(whole, parts, seeds)
                yield from (
                    (name, column, Segment(segmenter, at)) for at, (name, column) in enumerate(shared.items())
                )
                break


def with_alternatives(
    fields: Sequence[SampledField], seeds: np.ndarray, fixed: Sequence[str]
) -> list[SampledField]:
    """Fields such as email_1 and email_2, whose values likely matches hold in either, become one list."""
    coded = [
        field
        for field in fields
        if field.kind in ("code", "text") and field.name not in fixed and field.chance < 0.01
        and all(source and not source.steps and len(source.columns) == 1 for source in field.spec.sources)
        and not any(" " in text.strip() and field.kind == "text" for text in field.originals.texts[:20].to_pylist())
    ]  # fmt: skip
    held = {field: np.append(field.coded.hashes, 0)[field.codes[seeds.T]] for field in coded}

    def agreeing(one: SampledField, other: SampledField) -> int:
        return int(
            (
                (held[one][0] == held[other][1])
                & (held[one][0] != 0)
                & (held[one][0] != held[other][0] * (one is not other))
            ).sum()
        )

    lists = {field: [field] for field in fields}
    for one, other in combinations(coded, 2):
        if agreeing(one, other) + agreeing(other, one) > 8 + 0.2 * min(
            agreeing(one, one), agreeing(other, other)
        ):
            merged = list(dict.fromkeys(lists[one] + lists[other]))
            lists.update(dict.fromkeys(merged, merged))
    return [_as_list(group) for field, group in lists.items() if group[0] is field]


def _as_list(fields: Sequence[SampledField]) -> SampledField:
    if len(fields) == 1:
        return fields[0]
    sample = fields[0].sample
    sources = (
        compound.joined([field.spec.columns[at][0] for field in fields], table)
        for at, table in enumerate(sample.tables)
    )
    return sample.field(replace(fields[0].spec, sources=tuple(sources), kind="list"))
