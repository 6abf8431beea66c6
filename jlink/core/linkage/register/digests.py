"""Digests, by which records and tables are known again without keeping their values. Stored files rest on them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.tables.arrow import canonical_text, utf8_of
from jlink.core.tables.frames import TEXT, as_arrow_text
from jlink.core.work import in_threads

FNV_START, FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3
END = 0xFF  # of a value; no UTF-8 text holds this byte


class Digests:
    """`columns` names, for each table, those that its records are known by."""

    def __init__(
        self, inputs: Inputs, columns: Sequence[Sequence[str]], stored: Sequence[np.ndarray] = ()
    ) -> None:
        """`stored` digests stand in for the values of a linkage that was loaded without them."""
        self.inputs, self.columns = inputs, [tuple(names) for names in columns]
        self._known = {(source, self.columns[source]): values for source, values in enumerate(stored)}

    @cached_property
    def ids(self) -> list[pd.Index]:
        return list(map(id_texts, self.inputs.ids))

    def own(self, source: int) -> np.ndarray:
        values = self.over(source, self.columns[source])
        assert values is not None
        return values

    def over(self, source: int, columns: Sequence[str]) -> np.ndarray | None:
        """For each row of a table, the digest of some columns; None if it lacks one."""
        if (key := (source, tuple(columns))) not in self._known:
            names = {str(name): name for name in self.inputs.samples[source].columns}
            if not names.keys() >= set(columns):
                return None
            state = np.full(self.inputs.sizes[source], FNV_START, np.uint64)
            for column in columns:  # one at a time, since the table may lie on a cluster
                _absorb(*utf8_of(_text(self.inputs.columns(source, [names[column]]).iloc[:, 0])), state)
            self._known[key] = (state ^ state >> np.uint64(32)).astype(np.uint32)
        return self._known[key]


@dataclass(frozen=True)
class IdsOnly(Inputs):
    """Tables with no column but their ids, which remember what the full ones were like."""

    names: list[list[object]]
    digests: list[str]
    # By table, the compared columns and each record's digest of them. A file of format 1 has none.
    records: tuple[list[list[str]], list[np.ndarray]] | None

    def record_digests(self) -> Digests:
        """Without their own, the records are known by the digest of their whole table."""
        whole = (
            [[f"the table {one}"] for one in self.digests],
            [np.zeros(size, np.uint32) for size in self.sizes],
        )
        return Digests(self, *(self.records or whole))


def version_of(digests: np.ndarray) -> str:
    """Tells apart the states of a table, whatever the order of its rows."""
    return f"{digests.sum(dtype=np.uint64):x}"


def _text(column: pd.Series) -> pa.Array:
    """A value's text must not depend on the other rows, as it would if one of them gained a time of day."""
    texts = canonical_text(as_arrow_text(column))
    return pc.replace_substring(texts, " 00:00:00.000000", "") if column.dtype.kind == "M" else texts


@tight_kernel
def _absorb(offsets: np.ndarray, data: np.ndarray, state: np.ndarray) -> None:
    """64-bit FNV-1a."""
    for row in range(len(state)):
        value = state[row]
        for at in range(offsets[row], offsets[row + 1]):
            value = (value ^ np.uint64(data[at])) * np.uint64(FNV_PRIME)
        state[row] = (value ^ np.uint64(END)) * np.uint64(FNV_PRIME)


def id_texts(ids: pd.Index) -> pd.Index:
    """The ids as text; in a column of mixed types as Python writes them, so that 1 is not "1"."""
    return (ids.map(repr) if ids.inferred_type.startswith("mixed") else ids).astype(TEXT).fillna("")


def digest(table: pd.DataFrame) -> str:
    """Of a whole table. It is of the values as text, so that 1 and 1.0 agree."""
    parts = in_threads(_digest, [column for _, column in table.items()], "Checking the tables")
    return hashlib.sha256(b"".join(parts)).hexdigest()


def digest_of(inputs: Inputs, source: int, names: list[Any], rows: np.ndarray | slice = slice(None)) -> str:
    """The `digest` of some columns and rows. Of a distributed table, one column at a time is here."""
    if inputs.in_memory:
        return digest(inputs.columns(source, names).iloc[rows])
    parts = (_digest(inputs.columns(source, [name]).iloc[rows, 0]) for name in names)
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _digest(column: pd.Series) -> bytes:
    offsets, data = utf8_of(canonical_text(column))
    digested = hashlib.sha256(np.diff(offsets).astype("<u4").data)
    digested.update(data[offsets[0] : offsets[-1]].data)
    return digested.digest()
