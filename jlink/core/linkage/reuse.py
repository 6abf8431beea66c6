"""Fit new records to the fields of an earlier linkage, so that its model can score them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.model import Factor
from jlink.core.linkage.schema.records import Records


def require_fields(earlier: Fit, names: Collection[str], left_out: Mapping[str, str]) -> None:
    for field in earlier.fields:
        if field.name not in names:
            why = left_out.get(field.name, "is not in the new tables")
            raise JlinkError(
                f"the model compares {field.name!r}, which {why}; supply it, or link without `model`"
            )


def conformed(records: Records, earlier: Fit, left_out: dict[str, str]) -> tuple[Records, list[Factor]]:
    """The records with their fields in the model's order, and its factors for these tables."""
    place = {field.name: index for index, field in enumerate(records.fields)}
    require_fields(earlier, place, left_out)
    order = [place[field.name] for field in earlier.fields]
    fields = [records.fields[index] for index in order]
    signed = bool(earlier.scope.unique.all())
    records = replace(records, fields=fields, codes=records.codes.take(order, axis=1), signed=signed)
    for field, ladder in zip(earlier.fields, records.ladders, strict=True):
        if ladder.method != field.ladder.method:
            raise JlinkError(
                f"the model compared {field.name!r} in another way than the new values allow; "
                "give the same `compare` again, or link without `model`"
            )
    # Higher and lower are told from the smaller table, which may now be the other one.
    turned = (
        signed
        and len(records.sources) > 1
        and (records.sources[0] < records.sources[1]) != (earlier.sources[0] < earlier.sources[1])
    )
    factors = [
        _turned(factor)
        if turned and field.kind in ("date", "number") and field.ladder.method != lv.CUSTOM
        else factor
        for field, factor in zip(earlier.fields, earlier.model.factors, strict=True)
    ]
    return records, factors


def require_same_alignment(records: Records, earlier: Fit) -> None:
    for field, before in zip(records.fields, earlier.fields, strict=True):
        if len(field.notes) < len(before.notes):
            raise JlinkError(
                f"the model had {field.name!r} {before.notes[-1]}, which the new tables do not bear out; "
                "bring the column into line with `recode` or `on` and fit again"
            )


def _turned(factor: Factor) -> Factor:
    levels = np.arange(lv.MAX_LEVELS)
    levels[lv.DISTANCE :] ^= 1
    tables = {
        name: getattr(factor, name).take(levels, axis=-1) for name in ("m", "u", "overall_m", "overall_u")
    }
    return replace(factor, **tables)
