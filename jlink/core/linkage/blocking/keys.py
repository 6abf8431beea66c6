"""Blocking keys: whole values, and parts of them that survive an error."""

from typing import NamedTuple

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.schema import text as t
from jlink.core.linkage.schema.records import Records
from jlink.core.work import in_threads

_SLICES = {  # first and last byte; negative ones count from the end
    "initial": (0, 1), "start": (0, 3), "end": (-3, 0), "prefix": (0, 6), "suffix": (-6, 0),
    "year": (0, 4), "month": (0, 6), "birthday": (4, 8),
}  # fmt: skip
_GRIDS = {  # width and offset: close values share a cell in at least one of two staggered grids
    "days": (16, 0), "days2": (16, 0.5), "near": (6, 0), "near2": (6, 0.5),
    "fine": (1 / 256, 0), "fine2": (1 / 256, 0.5), "coarse": (1 / 16, 0), "coarse2": (1 / 16, 0.5),
}  # fmt: skip
_WORDS = ("word", "word2")  # the rarest and the second rarest word
_COLUMNS = {"sound": t.SOUND, "letters": t.BAG}  # the second is the same in any order of the words

PARTS = {
    lv.NAME: ("", "rare", "sound", "initial", "start", "end"),
    lv.TEXT: ("", "word", "word2", "start", "prefix", "suffix", "letters"),
    lv.CODE: ("", "start", "end", "prefix", "suffix"),
    lv.DATE: ("", "year", "month", "birthday", "days", "days2"),
    lv.WHOLE: ("", "near", "near2"),
    lv.REAL: ("", "fine", "fine2", "coarse", "coarse2"),
    lv.CATEGORY: ("",),
    lv.CUSTOM: ("", "sound", "start", "end"),
}


class Key(NamedTuple):
    field: int
    part: str  # empty for the whole value


class Keys:
    """Every key of every field. A key's value is a hash, or 0 where the field is missing."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.all = [
            Key(index, part) for index, ladder in enumerate(records.ladders) for part in PARTS[ladder.method]
        ]
        self.fields = np.array([key.field for key in self.all])
        self._columns: dict[int, np.ndarray] = {}
        self._anchors: dict[tuple[int, ...], Keys] = {}

    def label(self, index: int) -> str:
        field, part = self.all[index]
        name = self.records.fields[field].name
        return f"{part}({name})" if part else name

    def among(self, rows: np.ndarray) -> "Keys":
        """Keys that have at least these records in memory."""
        return Keys(self.records.among(rows)) if self.records.remote else self

    def among_anchors(self, scope: Scope) -> "Keys":
        """Kept, since every rule needs them, and on a cluster they cost a pass over the records."""
        if (anchors := tuple(scope.anchors)) not in self._anchors:
            self._anchors[anchors] = self.among(scope.anchor_rows)
        return self._anchors[anchors]

    def of_records(self, rows: np.ndarray) -> np.ndarray:
        """Shape (keys, rows)."""
        some = self.among(rows)
        codes = some.records.codes_of(rows).T
        return np.stack([some._of_codes(key, codes[key.field]) for key in self.all])

    def make(self, wanted: set[int]) -> None:
        """Have these keys ready for all the records, and free the memory of the others."""
        self._columns = {index: column for index, column in self._columns.items() if index in wanted}
        in_threads(self.column, sorted(wanted - set(self._columns)), "Making keys")

    def column(self, index: int) -> np.ndarray:
        """One key for all the records in memory."""
        if index not in self._columns:
            key = self.all[index]
            every = self._of_codes(key, np.append(np.arange(len(self.records.fields[key.field].values)), -1))
            column = np.empty(len(self.records.codes), np.int32)
            _look_up(every, self.records.codes, key.field, column)
            self._columns[index] = column
        return self._columns[index]

    def _of_codes(self, key: Key, codes: np.ndarray) -> np.ndarray:
        field, codes = self.records.fields[key.field], codes.astype(np.int32)
        if not len(field.values):  # a few records may all lack the field
            return np.zeros(len(codes), np.int32)
        if key.part in _GRIDS:
            width, offset = _GRIDS[key.part]
            hashes = np.floor(field.numbers.take(codes) / width + offset) % 2**30
        elif key.part in _WORDS or key.part in _SLICES:
            hashes = np.empty(len(codes), np.int32)
            if key.part in _WORDS:
                unique = np.log2(field.present + 1) * t.BIT - t.BIT / 2
                _rare_words(field.values, field.words, codes, _WORDS.index(key.part), unique, hashes)
            else:
                _slices(field.data, field.values, codes, *_SLICES[key.part], hashes)
        else:
            hashes = field.values[codes, _COLUMNS.get(key.part, t.HASH)]
        counts, usage = field.values[codes, t.COUNT], field.usage
        blocked = (codes >= 0) & (
            counts < min(usage.commonplace, usage.rare + 1 if key.part == "rare" else np.inf)
        )
        return ((hashes.astype(np.int32) << 1) | 1) * blocked


@tight_kernel
def _look_up(table: np.ndarray, codes: np.ndarray, field: int, column: np.ndarray) -> None:
    for row in range(len(column)):
        column[row] = table[codes[row, field]]


@tight_kernel
def _slices(
    data: np.ndarray, values: np.ndarray, codes: np.ndarray, first: int, last: int, hashes: np.ndarray
) -> None:
    for index in range(len(codes)):
        start, length = values[codes[index], t.START], values[codes[index], t.LENGTH]
        low, high = (max(length + first, 0), length) if first < 0 else (first, min(last, length))
        hashes[index] = t.hash_bytes(data, start + low, start + high)


@tight_kernel
def _rare_words(
    values: np.ndarray, words: np.ndarray, codes: np.ndarray, rank: int, unique: float, hashes: np.ndarray
) -> None:
    """Words that only one record holds are passed over: they are typos, and can pair nothing."""
    for index in range(len(codes)):
        first = values[codes[index], t.FIRST_WORD]
        best = second = np.int64(words[first, t.HASH]) & 0xFFFFFFFF
        for word in range(first, first + values[codes[index], t.WORDS]):
            if words[word, t.BITS] < unique:
                ranked = np.int64(words[word, t.BITS]) << 32 | np.int64(words[word, t.HASH]) & 0xFFFFFFFF
                if ranked > best:
                    best, second = ranked, best
                elif second < ranked < best:
                    second = ranked
        hashes[index] = second if rank else best
