"""Blocking keys: whole values, and parts of them that survive an error."""

from typing import NamedTuple

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.store.records import LocalRecords, Records
from jlink.core.linkage.values.vocabulary import COUNT
from jlink.core.work import in_threads


class Key(NamedTuple):
    field: int
    part: str  # empty for the whole value


class Keys:
    """Every key of every field. A key's value is a hash, or 0 where the field is missing."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.all = [Key(index, part) for index, field in enumerate(records.fields) for part in field.keys]
        self.fields = np.array([key.field for key in self.all])
        self._columns: dict[int, np.ndarray] = {}
        self._anchors: dict[tuple[int, ...], Keys] = {}

    @property
    def local(self) -> LocalRecords:
        """The records, which must be in this process: see `among`."""
        assert isinstance(self.records, LocalRecords)
        return self.records

    def label(self, index: int) -> str:
        field, part = self.all[index]
        name = self.records.fields[field].name
        return f"{part}({name})" if part else name

    def among(self, rows: np.ndarray) -> "Keys":
        """Keys that have at least these records in this process."""
        return self if (some := self.records.among(rows)) is self.records else Keys(some)

    def among_anchors(self, scope: Scope) -> "Keys":
        """Kept, since every rule needs them, and on a cluster they cost a pass over the records."""
        if (anchors := tuple(scope.anchors)) not in self._anchors:
            self._anchors[anchors] = self.among(scope.anchor_rows)
        return self._anchors[anchors]

    def of_records(self, rows: np.ndarray) -> np.ndarray:
        """Shape (keys, rows)."""
        some = self.among(rows)
        codes = some.local.codes_of(rows).T
        return np.stack([some._of_codes(key, codes[key.field]) for key in self.all])

    def make(self, wanted: set[int]) -> None:
        """Have these keys ready for all the records, and free the memory of the others."""
        self._columns = {index: column for index, column in self._columns.items() if index in wanted}
        in_threads(self.column, sorted(wanted - set(self._columns)), "Making keys")

    def column(self, index: int) -> np.ndarray:
        """One key for all the records in this process."""
        if index not in self._columns:
            key, records = self.all[index], self.local
            every = self._of_codes(key, np.append(np.arange(len(records.vocabularies[key.field])), -1))
            column = np.empty(len(records.codes), np.int32)
            _look_up(every, records.codes, key.field, column)
            self._columns[index] = column
        return self._columns[index]

    def _of_codes(self, key: Key, codes: np.ndarray) -> np.ndarray:
        vocabulary, codes = self.local.vocabularies[key.field], codes.astype(np.int32)
        if not len(vocabulary):  # a few records may all lack the field
            return np.zeros(len(codes), np.int32)
        hashes, frequencies = (
            self.records.fields[key.field].keys[key.part](vocabulary, codes),
            vocabulary.frequencies,
        )
        most = min(frequencies.commonplace, frequencies.rare + 1 if key.part == "rare" else np.inf)
        return ((hashes.astype(np.int32) << 1) | 1) * (
            (codes >= 0) & (vocabulary.values[codes, COUNT] < most)
        )


@tight_kernel
def _look_up(table: np.ndarray, codes: np.ndarray, field: int, column: np.ndarray) -> None:
    for row in range(len(column)):
        column[row] = table[codes[row, field]]
