"""A folder of Parquet files as one table."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.memory import require_memory
from jlink.core.tables.frames import checked, from_arrow

SUFFIXES = (".parquet", ".pq", ".parq")
ON_A_CLUSTER = "to link it, give a Dask cluster as `executor`, which reads it part by part"


def read_folder(path: str | os.PathLike[str]) -> pd.DataFrame:
    dataset, name = _dataset(path), Path(path).name
    stored = sum(group.total_byte_size for file in dataset.get_fragments() for group in file.row_groups)
    require_memory(2 * stored, f"reading {name}", ON_A_CLUSTER)
    return checked(_frame(dataset, dataset.schema, name), name)


def row_groups(path: str | os.PathLike[str]) -> list[Callable[[], pd.DataFrame]]:
    """Functions that each read some of the rows, in order."""
    dataset, name = _dataset(path), Path(path).name
    groups = [group for file in dataset.get_fragments() for group in file.split_by_row_group()]
    return [partial(_frame, group, dataset.schema, name) for group in groups or [dataset]]


def _dataset(path: str | os.PathLike[str]) -> Any:
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    folder = Path(path).expanduser().absolute()
    names = [file.relative_to(folder) for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES]
    # Writers keep their notes and unfinished work under names that begin so.
    names = [
        name
        for name in names
        if (folder / name).is_file() and all(part[0] not in "._" for part in name.parts)
    ]
    if not names:
        raise JlinkError(
            f"{os.fspath(path)!r} is a folder with no Parquet file; give the path of a file in it"
        )
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name)))
    schemas = []
    for name in names:
        try:
            schemas.append(pq.read_schema(folder / name))
        except (pa.ArrowException, OSError) as error:
            raise JlinkError(
                f"{name} in {folder.name} cannot be read ({error}); mend or remove it"
            ) from error
        if odd := set(schemas[0].names) ^ set(schemas[-1].names):
            raise JlinkError(
                f"{names[0]} and {name} in {folder.name} are not parts of one table: only one has the column "
                f"{min(odd)!r}; give the path of a file, or keep each table in a folder of its own"
            )
    files = [str(folder / name) for name in names]
    options = {"partitioning": "hive", "partition_base_dir": str(folder)}
    try:
        schema = pa.unify_schemas(
            [*schemas, ds.dataset(files, **options).schema], promote_options="permissive"
        )
        return ds.dataset(files, schema=schema, **options)
    except pa.ArrowException as error:
        raise JlinkError(
            f"the files in {folder.name} disagree ({error}); give each column one type"
        ) from error


def _frame(source: Any, schema: pa.Schema, name: str) -> pd.DataFrame:
    import pyarrow.dataset as ds

    try:
        table = source.to_table(**({} if isinstance(source, ds.Dataset) else {"schema": schema}))
    except (pa.ArrowInvalid, OSError) as error:
        raise JlinkError(f"a file in {name} is damaged or gone ({error}); restore it") from error
    return from_arrow(table, name)
