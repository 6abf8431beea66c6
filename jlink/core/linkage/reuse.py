"""Fit new records to the fields of an earlier linkage, so that its model can score them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.fit import FieldFacts, Fit
from jlink.core.linkage.model.model import Factor
from jlink.core.linkage.schema.columns import On, named_pairings, plain
from jlink.core.linkage.schema.infer import Choices
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store.records import Records

REST = "without the words"  # in the note of a field that is what others leave of a text
LEARNED = ("shifted", "recoded", "split from", "cut to", "of the date", REST)  # a model depends on these
SLIGHT = 0.05  # of the records
OPPOSITE = np.arange(lv.MAX_LEVELS, dtype=np.uint8)  # each level, with higher and lower exchanged
OPPOSITE[lv.DISTANCE :] ^= 1


def pairing_of(fields: Sequence[FieldFacts], on: On, tables: Sequence[pd.DataFrame]) -> dict[str, Any]:
    """As `on`, for these tables, which need not be in the order or even the number of those first linked."""
    given = {} if on is None else dict(named_pairings(on, tables))

    def columns(field: FieldFacts, at: int, table: pd.DataFrame) -> Any:
        held = {plain(name): name for name in table.columns} | {name: name for name in table.columns}
        for own in (*field.columns[at : at + 1], *field.columns, (field.name,)):
            found = [held.get(name, held.get(plain(name))) for name in own]
            if found and None not in found:
                return found[0] if len(found) == 1 else tuple(found)
        return None

    return {
        field.name: given.get(field.name) or [columns(field, at, table) for at, table in enumerate(tables)]
        for field in fields
    }


def as_before(
    choices: Choices, earlier: Fit, options: Mapping[str, Any], tables: Sequence[pd.DataFrame]
) -> Choices:
    """With the fields, kinds and roles of the earlier linkage, which had these `options`."""
    on = pairing_of(earlier.fields, choices.on or options.get("on"), tables)
    for name, own in on.items():
        if isinstance(own, list) and sum(one is not None for one in own) < min(2, len(tables)):
            raise _lacking(name, "is not in the new tables")

    def among(by_field: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in by_field.items() if name in on}

    # The kind of a rest is not that of its column, which must be known for a text to be taken apart again.
    kinds = {field.name: field.kind for field in earlier.fields if REST not in str(field.notes)}
    roles = {field.name: field.role for field in earlier.fields if field.columns}
    return choices._replace(
        on=on,
        compare=among(kinds | dict(options.get("compare", {})) | dict(choices.compare)),
        recode=among(choices.recode or options.get("recode", {})),
        roles=among(roles | dict(choices.roles)),
        reused=True,
    )


def in_order(specs: Sequence[FieldSpec], earlier: Fit) -> list[FieldSpec]:
    """The model's, once it is sure that the new tables were brought into line as the old ones were."""
    by_name = {spec.name: spec for spec in specs}
    for field, factor in zip(earlier.fields, earlier.model.factors, strict=True):
        for word in LEARNED:
            before = [note for note in field.notes if word in note and not _is_slight(note, factor)]
            if len(before) > sum(word in note for note in by_name[field.name].notes):
                raise JlinkError(
                    f"the model had {field.name!r} {before[-1]}, which the new tables do not bear out; "
                    "bring the column into line with `recode` or `on` and fit again"
                )
    return [_as_compared(by_name[field.name], field) for field in earlier.fields]


def _as_compared(spec: FieldSpec, field: FieldFacts) -> FieldSpec:
    """With what the earlier linkage knew of the field, and a new sample might not show."""
    kind = field.kind if REST in str(field.notes) else spec.kind
    return replace(spec, kind=kind, swap=field.swap if field.columns else spec.swap)


def _is_slight(note: str, factor: Factor) -> bool:
    """Whether it recodes a few of a field's many labels, which one sample shows and another does not."""
    labels = re.match(r"(\d+) labels? recoded", note)
    return labels is not None and int(labels[1]) * factor.overall_u[lv.EXACT] < SLIGHT


def conformed(records: Records, earlier: Fit, left_out: Mapping[str, str]) -> tuple[Records, list[Factor]]:
    """The records as the model compared them, and its factors for these tables."""
    for field in earlier.fields:
        if field.name in left_out:
            raise _lacking(field.name, left_out[field.name])
    records = replace(records, signed=bool(earlier.scope.unique.all()))
    for field, comparison in zip(earlier.fields, records.levels, strict=True):
        if comparison.method != field.comparison.method:
            raise JlinkError(
                f"the model compared {field.name!r} in another way than the new values allow; "
                "give the same `compare` again, or link without `model`"
            )
    factors = factors_of(earlier, turned_fields(records, earlier))
    return records, list(map(with_new_levels, factors, earlier.fields, records.levels))


def with_new_levels(factor: Factor, field: FieldFacts, now: lv.ComparisonLevels) -> Factor:
    """A level that an earlier release lacked shares the figures of the next lower one that it had."""
    like, codes = np.arange(lv.MAX_LEVELS), list(now.levels)
    for place, code in enumerate(codes):
        like[code] = next(lower for lower in codes[place:] if lower in field.comparison.levels)
    shared = np.bincount(like)[like]
    tables = {
        name: getattr(factor, name)[..., like] / shared for name in ("m", "u", "overall_m", "overall_u")
    }
    return replace(factor, **tables, term_frequency=factor.term_frequency[like])


def turned_fields(records: Records, earlier: Fit) -> list[int]:
    """Higher and lower are told from the smaller table. If that is now the other one, these fields change sign."""
    turned = (
        records.signed
        and min(len(records.sources), len(earlier.sources)) > 1
        and (records.sources[0] < records.sources[1]) != (earlier.sources[0] < earlier.sources[1])
    )
    return [
        index
        for index, field in enumerate(earlier.fields)
        if turned and field.kind in ("date", "number") and field.comparison.method != lv.CUSTOM
    ]


def factors_of(earlier: Fit, turned: Sequence[int]) -> list[Factor]:
    return [_turned(one) if index in turned else one for index, one in enumerate(earlier.model.factors)]


def turned_levels(levels: np.ndarray, turned: Sequence[int]) -> np.ndarray:
    """Shape (pairs, fields)."""
    levels = levels.copy()
    levels[:, turned] = OPPOSITE.take(levels[:, turned])
    return levels


def _lacking(name: str, why: str) -> JlinkError:
    return JlinkError(f"the model compares {name!r}, which {why}; supply it, or link without `model`")


def _turned(factor: Factor) -> Factor:
    tables = {
        name: getattr(factor, name).take(OPPOSITE, axis=-1)
        for name in ("m", "u", "overall_m", "overall_u", "term_frequency")
    }
    return replace(factor, **tables)
