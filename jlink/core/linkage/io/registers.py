"""What an updated linkage remembers, in a file."""

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.linkage.io.archive import Archive, column, require
from jlink.core.linkage.io.values import from_json, to_json
from jlink.core.linkage.register.numbering import CHANGES, Register, change_rows
from jlink.core.linkage.store.pairs import pack, unpack

FACTS = {
    "update": int,
    "first_new": int,
    "unused": int,
    "learned_from": float,
    "model_note": str,
    "corrected": int,
    "staleness": float,
}
NUMBERS = ("update", "source", "entity", "earlier_entity", "other_source")


def put_register(archive: Archive, register: Register) -> None:
    past = register.past
    archive.put_json(
        "register/facts.json", {name: kind(getattr(register, name)) for name, kind in FACTS.items()}
    )
    archive.put_table("register/entities.parquet", {"earlier": register.earlier, "issued": register.issued})
    left, right = unpack(register.awaiting)
    archive.put_table("register/awaiting.parquet", {"left": left, "right": right})
    numbers = {name: past[name].to_numpy(np.int64, na_value=-1) for name in NUMBERS}
    archive.put_table(
        "register/past.parquet", numbers | {"change": pa.array(past["change"].tolist(), pa.string())}
    )
    archive.put_json(
        "register/past_ids.json", {name: to_json(past[name].tolist()) for name in ("id", "other_id")}
    )


def read_register(archive: Archive, rows: int) -> Register:
    facts, ids = archive.json("register/facts.json"), archive.json("register/past_ids.json")
    entities, awaiting, past = (
        archive.table(f"register/{name}.parquet") for name in ("entities", "awaiting", "past")
    )
    earlier, issued = column(entities, "earlier", np.int64), column(entities, "issued", np.int64)
    require(
        len(issued) == rows and 0 <= issued.min() <= issued.max() < facts["unused"] < 2**31,
        "the entity numbers",
    )
    change = past["change"].to_pylist()
    require(set(change) <= set(CHANGES), "the changes")
    update, source, entity, before, other = (column(past, name, np.int64) for name in NUMBERS)
    own, others = (pd.Index(from_json(ids[name]), object, tupleize_cols=False) for name in ("id", "other_id"))
    table = change_rows(0, change, source, own, entity, before).assign(
        update=update,
        other_source=pd.arrays.IntegerArray(other, other < 0),
        other_id=pd.Series(others, dtype=object),
    )
    return Register(
        earlier=earlier,
        issued=issued,
        awaiting=pack(column(awaiting, "left", np.int64), column(awaiting, "right", np.int64)),
        past=table,
        **{name: kind(facts[name]) for name, kind in FACTS.items()},
    )
