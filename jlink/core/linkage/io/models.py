"""The fields and their model in a file, where levels go by label and not by the engine's numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.kinds import levels_of
from jlink.core.linkage.io.archive import Archive, column, require
from jlink.core.linkage.io.values import from_json, to_json
from jlink.core.linkage.model.fit import FieldFacts
from jlink.core.linkage.model.lookalikes import TWINS, LookAlike
from jlink.core.linkage.model.model import Factor, Model

STATES = {
    "absent": lv.ABSENT,
    "same": lv.SAME,
    "close": lv.CLOSE,
    "far": lv.FAR,
    "remote": lv.REMOTE,
    "apart": lv.APART,
}


def put_model(archive: Archive, fields: Sequence[FieldFacts], model: Model) -> None:
    archive.put_json("fields.json", list(map(_described, fields, model.factors)))
    archive.put_array("model/odds.npy", model.odds)
    archive.put_json("model/look_alikes.json", [kind._asdict() for kind in model.look_alikes])
    for index, (field, factor) in enumerate(zip(fields, model.factors, strict=True)):
        codes, contexts = _codes(field), _contexts(len(factor.parents))
        archive.put_array(f"model/{index}/m.npy", factor.m[np.ix_(contexts, codes)])
        archive.put_array(f"model/{index}/u.npy", factor.u[np.ix_(contexts, codes)])
        archive.put_array(f"model/{index}/missing.npy", factor.missing[contexts])
        overall = [factor.overall_m, factor.overall_u, factor.term_frequency]
        archive.put_array(f"model/{index}/overall.npy", np.array(overall)[:, codes])


def read_model(archive: Archive, tables: int) -> tuple[list[FieldFacts], Model]:
    described = archive.json("fields.json")
    fields, factors = list(map(_field, described)), []
    for index, field in enumerate(fields):
        parents = tuple(described[index]["depends_on"])
        require(len(parents) < 9 and set(parents) <= set(range(len(fields))) - {index}, "depends_on")
        codes, contexts = _codes(field), _contexts(len(parents))
        (m, u), overall = np.zeros((2, len(contexts), lv.MAX_LEVELS)), np.zeros((3, lv.MAX_LEVELS))
        missing, overall[2] = np.zeros(len(contexts)), 1
        m[np.ix_(contexts, codes)] = archive.array(f"model/{index}/m.npy", float, len(contexts), len(codes))
        u[np.ix_(contexts, codes)] = archive.array(f"model/{index}/u.npy", float, len(contexts), len(codes))
        missing[contexts] = archive.array(f"model/{index}/missing.npy", float, len(contexts))
        overall[:, codes] = archive.array(f"model/{index}/overall.npy", float, 3, len(codes))
        absence = float(described[index].get("absence", 1))
        factors.append(Factor(parents, m, u, overall[0], overall[1], missing, overall[2], absence))
    states = np.array([field.comparison.column("state", np.uint8) for field in fields])
    odds = archive.array("model/odds.npy", float, tables, tables)
    return fields, Model(factors, states, odds, _look_alikes(archive, len(fields)))


def _look_alikes(archive: Archive, fields: int) -> tuple[LookAlike, ...]:
    if "model/twins.json" in archive:  # format 1
        twins = archive.json("model/twins.json")
        kinds = [{"kind": TWINS, "share": twins["share"], "own": twins["own_fields"], "telling": []}]
    else:
        kinds = archive.json("model/look_alikes.json")
    for kind in kinds:
        require({*kind["telling"], *kind["own"]} <= set(range(fields)), "the look-alikes")
    return tuple(
        LookAlike(kind["kind"], float(kind["share"]), tuple(kind["own"]), tuple(kind["telling"]))
        for kind in kinds
        if kind["own"]
    )


def level_columns(fields: Sequence[FieldFacts], levels: np.ndarray) -> dict[str, np.ndarray]:
    """Each level as its place in the field's list, from 1; 0 is a missing value."""
    columns = {}
    for index, field in enumerate(fields):
        places = np.zeros(lv.MAX_LEVELS, np.uint8)
        places[_codes(field)] = range(1 + len(field.comparison.levels))
        columns[f"level_{index}"] = places.take(levels[:, index])
    return columns


def levels_in(fields: Sequence[FieldFacts], table: pa.Table) -> np.ndarray:
    places = [column(table, f"level_{index}", np.uint8) for index in range(len(fields))]
    return np.column_stack([_codes(field).take(place) for field, place in zip(fields, places, strict=True)])


def _codes(field: FieldFacts) -> np.ndarray:
    return np.array([lv.MISSING, *field.comparison.levels], np.uint8)


def _contexts(parents: int) -> np.ndarray:
    """The engine's number for each context of the file."""
    contexts = np.zeros(1, int)
    for _ in range(parents):
        contexts = np.add.outer(contexts * lv.STATES, list(STATES.values())).ravel()
    return contexts


def _described(field: FieldFacts, factor: Factor) -> dict[str, Any]:
    states = {code: name for name, code in STATES.items()}
    return {
        "name": field.name,
        "kind": field.kind,
        "comparison": field.comparison.method,
        "role": field.role,
        "columns": to_json(list(map(list, field.columns))),
        "swap": field.swap,
        "chance": field.comparison.chance,
        "absence": float(factor.absence),
        "notes": list(field.notes),
        "depends_on": list(map(int, factor.parents)),
        "levels": [
            {"label": level.label, "state": states[level.state], "prior": level.prior}
            for level in field.comparison.levels.values()
        ],
    }


def _field(described: Mapping[str, Any]) -> FieldFacts:
    method = described["comparison"]
    current = [levels_of(method, signed).levels for signed in (True, False)]
    codes = {level.label: code for levels in current for code, level in levels.items()}
    # A level that the engine no longer has keeps its figures under a number that no comparison gives.
    spare = sorted(set(range(lv.MAX_LEVELS)) - {lv.MISSING, *codes.values()})
    levels = {
        codes.get(level["label"]) or spare.pop(): lv.Level(
            level["label"], STATES[level["state"]], level["prior"]
        )
        for level in described["levels"]
    }
    comparison = lv.ComparisonLevels(method, levels, described["chance"])
    notes, role = tuple(described["notes"]), described.get("role", "other")  # format 1 has no role or columns
    columns = tuple(map(tuple, from_json(described.get("columns", []))))
    return FieldFacts(
        described["name"], described["kind"], comparison, notes, role, columns, described.get("swap")
    )
