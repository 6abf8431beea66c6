"""A Parquet file, or a folder of them, as one table."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.memory import require_memory
from jlink.core.tables.frames import checked, from_arrow
from jlink.core.tables.limits import damaged, require_width

SUFFIXES = (".parquet", ".pq", ".parq")
ON_A_CLUSTER = "to link it, give a Dask cluster as `executor`, which reads it part by part"
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_INT96 = {"coerce_int96_timestamp_unit": "us"}  # in nanoseconds, Spark's 9999-12-31 would wrap round
_SAMPLED = 2_000  # rows


def read_parquet(file: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with open(file, "rb") as stream:
        try:
            parquet = pq.ParquetFile(stream, **_INT96)
            require_width(len(parquet.schema_arrow), file.name)
            size = _size(parquet.iter_batches(_SAMPLED), parquet.metadata.num_rows)
            require_memory(size, f"reading {file.name}", f"put it in a folder and, {ON_A_CLUSTER}")
            table = parquet.read()
        except (pa.ArrowInvalid, OSError) as error:
            raise damaged(file, error) from error
    return from_arrow(table, file.name)


def read_folder(path: str | os.PathLike[str]) -> pd.DataFrame:
    dataset, name = _dataset(path), Path(path).name
    sampled = dataset.to_batches(batch_size=_SAMPLED, batch_readahead=0, fragment_readahead=0)
    with _intact(name):
        require_memory(_size(sampled, dataset.count_rows()), f"reading {name}", ON_A_CLUSTER)
    return checked(_frame(dataset, dataset.schema, name), name)


def _size(batches: Iterator[pa.RecordBatch], rows: int) -> float:
    """In Arrow and again in pandas, judged from the first rows: the stored sizes are of encoded values."""
    first = next((batch for batch in batches if len(batch)), None)
    return 0 if first is None else 2 * first.nbytes / len(first) * rows


def row_groups(path: str | os.PathLike[str]) -> list[Callable[[], pd.DataFrame]]:
    """Functions that each read some of the rows, in order."""
    dataset, name = _dataset(path), Path(path).name
    groups = [group for file in dataset.get_fragments() for group in file.split_by_row_group()]
    return [partial(_frame, group, dataset.schema, name) for group in groups or [dataset]]


def _dataset(path: str | os.PathLike[str]) -> Any:
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    folder = Path(path).expanduser().absolute()
    _require_no_log(folder)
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
            with pq.ParquetFile(folder / name, **_INT96) as file:
                schemas.append(file.schema_arrow)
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
    keys = _partition_keys(names, schemas[0])
    options = {
        "format": ds.ParquetFileFormat(**_INT96),
        "partitioning": ds.partitioning(keys, flavor="hive"),
        "partition_base_dir": str(folder),
    }
    try:
        schema = pa.unify_schemas([*schemas, keys], promote_options="permissive")
        return ds.dataset(files, schema=schema, **options)
    except pa.ArrowException as error:
        raise JlinkError(
            f"the files in {folder.name} disagree ({error}); give each column one type"
        ) from error


def _require_no_log(folder: Path) -> None:
    """The files of such a table include the rows that were since deleted or changed."""
    partitions = list(takewhile(lambda child: "=" in child.name, [folder, *folder.parents]))
    for pattern, kind in _LOGS.items():
        if any(folder.rglob(pattern)) or any(any(child.parent.glob(pattern)) for child in partitions):
            raise JlinkError(
                f"{folder.name} holds a {kind} table, whose log says which rows are current; read it with "
                f"a {kind} library and give the DataFrame, or save it as plain Parquet"
            )


def _partition_keys(names: list[Path], stored: pa.Schema) -> pa.Schema:
    """A key is a number only if no digit is lost: zip=00184 is text."""
    values: dict[str, set[str]] = {}
    for key, mark, value in (part.partition("=") for name in names for part in name.parts[:-1]):
        if mark:
            values.setdefault(unquote(key), set()).add(value)
    whole = re.compile(r"0|-?[1-9]\d{0,14}|__HIVE_DEFAULT_PARTITION__").fullmatch
    kinds = {key: pa.int64() if all(map(whole, texts)) else pa.string() for key, texts in values.items()}
    return pa.schema(
        {key: stored.field(key).type if key in stored.names else kind for key, kind in kinds.items()}
    )


def _frame(source: Any, schema: pa.Schema, name: str) -> pd.DataFrame:
    import pyarrow.dataset as ds

    with _intact(name):
        table = source.to_table(**({} if isinstance(source, ds.Dataset) else {"schema": schema}))
    return from_arrow(table, name)


@contextmanager
def _intact(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        raise JlinkError(
            f"a file in {name} is damaged, gone or of other types than the rest ({error}); write it again"
        ) from error
