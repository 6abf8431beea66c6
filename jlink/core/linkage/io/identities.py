"""All that a file holds of the user's tables: the ids, the column names and digests."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.linkage.io.archive import Archive, column, require
from jlink.core.linkage.io.values import from_json, to_json
from jlink.core.linkage.register.digests import Digests, IdsOnly, digest, digest_of
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.tables.arrow import to_arrow
from jlink.core.tables.frames import TEXT


def put_inputs(archive: Archive, inputs: Inputs, records: Digests) -> None:
    known = not isinstance(inputs, IdsOnly) or inputs.records is not None
    if isinstance(inputs, IdsOnly):
        columns, digests = inputs.names, inputs.digests
    else:
        columns = [list(table.columns) for table in inputs.samples]
        digests = [digest_of(inputs, source, names) for source, names in enumerate(columns)]
    described = []
    for source, ids in enumerate(inputs.ids):
        if _is_simple(ids):
            archive.put_table(f"ids/{source}.parquet", {"id": to_arrow(ids.to_series())})
        else:
            archive.put_json(f"ids/{source}.json", to_json(ids.tolist()))
        if known:
            archive.put_table(f"digests/{source}.parquet", {"digest": records.own(source)})
        described.append({
            "name": to_json(inputs.labels[source]),
            "rows": len(ids),
            "id_column": to_json(inputs.id_columns[source]),
            "id_type": str(ids.dtype),
            "columns": to_json(columns[source]),
            "digest": digests[source],
            "compared": list(records.columns[source]) if known else None,
        })  # fmt: skip
    archive.put_json("tables.json", described)


def read_inputs(archive: Archive) -> IdsOnly:
    described = archive.json("tables.json")
    ids = [_ids(archive, source, table["id_type"]) for source, table in enumerate(described)]
    labels, sizes, id_columns, columns, digests = (
        [from_json(table[part]) for table in described]
        for part in ("name", "rows", "id_column", "columns", "digest")
    )
    require(list(map(len, ids)) == sizes, "the ids")
    tables = [
        pd.DataFrame(index=some) if name is None else pd.DataFrame({name: some})
        for some, name in zip(ids, id_columns, strict=True)
    ]
    records = None
    if described[0].get("compared") is not None:
        each = [column(archive.table(f"digests/{at}.parquet"), "digest", np.uint32) for at in range(len(ids))]
        require(list(map(len, each)) == sizes, "the digests")
        records = [list(map(str, table["compared"])) for table in described], each
    return IdsOnly(tables, labels, ids, id_columns, columns, digests, records)


def with_tables(saved: IdsOnly, sources: Sequence[object]) -> Inputs:
    """The tables that were linked, in the saved row order. They may have gained columns."""
    if len(sources) != len(saved.labels):
        names = ", ".join(map(str, saved.labels))
        raise JlinkError(
            f"{len(sources)} tables were given, and {len(saved.labels)} were linked; give {names}"
        )
    id_columns: list[Any] = saved.id_columns
    given, tables = Inputs.of(sources, id_columns, saved.labels), []
    for source, (label, table) in enumerate(zip(saved.labels, given.tables, strict=True)):
        for name in saved.names[source]:
            require_column(name, table.columns, f"the table given for {label}")
        if same := len(table) == saved.sizes[source]:
            table = table.take(given.rows_of(saved.ids[source].to_series(), source) - given.starts[source])
            same = digest(table[saved.names[source]]) == saved.digests[source]
        if not same:
            raise JlinkError(
                f"the table given for {label} does not hold the rows and values that were linked; give the "
                "tables as they were and in their order, or load without them and join `.links` by id"
            )
        tables.append(table)
    return Inputs(tables, saved.labels, saved.ids, saved.id_columns, paths=given.paths)


def _is_simple(ids: pd.Index) -> bool:
    if isinstance(ids, pd.CategoricalIndex):
        return _is_simple(ids.categories)
    kind = pd.api.types.infer_dtype(ids, skipna=False)
    return kind == "string" or (
        ids.dtype != object and (ids.dtype.kind != "O" or kind in ("period", "interval"))
    )


def _ids(archive: Archive, source: int, dtype: str) -> pd.Index:
    if f"ids/{source}.json" in archive:
        ids = pd.Index(from_json(archive.json(f"ids/{source}.json")), object, tupleize_cols=False)
    else:
        ids = pd.Index(archive.table(f"ids/{source}.parquet")["id"].to_pandas().array)
    with suppress(TypeError, NotImplementedError):  # a type that this pandas cannot name
        ids = ids.astype(TEXT if dtype == "str" else dtype)
    return ids
