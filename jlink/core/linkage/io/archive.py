"""A zip file of named JSON documents, arrays and tables."""

import json
from collections.abc import Mapping
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


class Archive:
    """Entries are read whole, so that their checksums are tested before they are parsed."""

    def __init__(self, file: ZipFile) -> None:
        self.file = file

    def __contains__(self, name: str) -> bool:
        return name in self.file.namelist()

    def put_json(self, name: str, content: Any) -> None:
        self.file.writestr(name, json.dumps(content, allow_nan=False, indent=1), ZIP_DEFLATED, 1)

    def json(self, name: str) -> Any:
        return json.loads(self.file.read(name))

    def put_array(self, name: str, array: np.ndarray) -> None:
        np.save(buffer := BytesIO(), array, allow_pickle=False)
        self.file.writestr(name, buffer.getvalue(), ZIP_DEFLATED, 1)

    def array(self, name: str, dtype: type, *shape: int | None) -> np.ndarray:
        """None in `shape` allows any length."""
        array = np.lib.format.read_array(BytesIO(self.file.read(name)), allow_pickle=False)
        require(all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)), name)
        return np.require(array, dtype, ["C", "W"])

    def put_table(self, name: str, columns: Mapping[str, Any]) -> None:
        table, buffer = pa.table(dict(columns)), pa.BufferOutputStream()
        pq.write_table(table, buffer, compression="zstd", use_dictionary=False, write_statistics=False)
        self.file.writestr(name, memoryview(buffer.getvalue()).cast("B"), ZIP_STORED)

    def table(self, name: str) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(self.file.read(name))).read()


def column(table: pa.Table, name: str, dtype: type) -> np.ndarray:
    require(not table[name].null_count, name)
    return np.require(table[name].to_numpy(), dtype, ["C", "W"])


def require(sound: object, part: str) -> None:
    """The kernels trust their indices, so whatever reaches them from a file is checked."""
    if not sound:
        raise ValueError(f"{part} is inconsistent")


def require_below(values: np.ndarray, bound: float, part: str) -> None:
    require(((values >= 0) & (values < bound)).all(), part)
