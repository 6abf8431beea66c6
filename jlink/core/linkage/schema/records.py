"""All the records of all the tables, as rows of integer codes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.schema.fields import Field
from jlink.core.linkage.schema.text import HASH, mix
from jlink.core.work import in_threads

if TYPE_CHECKING:
    from jlink.core.linkage.store.records import Parts

Likeness = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of two arrays of rows, between 0 and 1

_METHODS = {"name": lv.NAME, "text": lv.TEXT, "code": lv.CODE, "category": lv.CATEGORY, "date": lv.DATE}


@dataclass(frozen=True)
class Records:
    """Tables, records and fields stand in an order that depends on their content alone.

    Everything computed from them is therefore the same however the user's tables were sorted, and
    the first records of a table are a random sample of it. The smallest table comes first.
    """

    fields: list[Field]  # the most discriminating first
    sources: np.ndarray  # (tables,) each table's place among the user's arguments
    starts: np.ndarray  # (tables + 1,) the first record of each table
    rows: np.ndarray  # (records,) each record's row in the user's tables, stacked in the user's order
    codes: np.ndarray  # (records, fields)
    custom: Mapping[str, Likeness]
    signed: bool = True
    remote: "Parts | None" = None  # the records, where they are on a cluster; `codes` is then empty

    def __len__(self) -> int:
        return int(self.starts[-1])

    def among(self, rows: np.ndarray) -> "Records":
        """Records that have at least these in memory."""
        return self.remote.among(self, rows) if self.remote else self

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where some records stand in `codes`."""
        return rows

    def codes_of(self, rows: np.ndarray) -> np.ndarray:
        return self.codes.take(self.places(rows), axis=0)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def table(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sources), dtype=np.int8), self.sizes)

    @cached_property
    def states(self) -> np.ndarray:
        return np.array([ladder.column("state", np.uint8) for ladder in self.ladders])

    @cached_property
    def ladders(self) -> list[lv.ComparisonLevels]:
        def method(field: Field) -> int:
            number = lv.WHOLE if field.whole else lv.REAL
            return lv.CUSTOM if field.name in self.custom else _METHODS.get(field.kind, number)

        return [lv.ladder(method(field), self.signed) for field in self.fields]

    @cached_property
    def smoothing(self) -> list[float]:
        return [field.usage.smoothing[self.sources[-1]] for field in self.fields]

    @cached_property
    def swaps(self) -> dict[int, int]:
        """For each name or text, the other such field whose values it most often holds."""
        worded = [index for index, ladder in enumerate(self.ladders) if ladder.method in (lv.NAME, lv.TEXT)]
        some = self.among(rows := np.arange(0, len(self), max(1, len(self) // 20_000)))
        sample = some.codes_of(rows)
        held = {i: set(some.fields[i].values[sample[sample[:, i] >= 0, i], HASH].tolist()) for i in worded}
        swaps = {}
        for index in worded:
            overlap = {other: len(held[index] & held[other]) for other in worded if other != index}
            if overlap and max(overlap.values()) > 0.005 * len(held[index]):
                swaps[index] = max(overlap, key=overlap.__getitem__)
        return swaps

    def with_field(self, index: int, field: Field) -> "Records":
        codes = self.codes.copy()
        if not self.remote:
            codes[:, index] = field.codes[self.rows]
        return replace(self, fields=[*self.fields[:index], field, *self.fields[index + 1 :]], codes=codes)


def arrange(
    fields: Sequence[Field], sizes: Sequence[int], custom: Mapping[str, Likeness], seed: int
) -> Records:
    fields = sorted(fields, key=lambda field: (round(field.chance, 12), field.name.casefold()))
    starts, pieces = np.cumsum([0, *sizes]), fields[0].remote

    def shuffle(source: int) -> tuple[int, np.ndarray, np.ndarray]:
        rows = slice(starts[source], starts[source + 1])
        hashes, codes = pieces.hashed(fields, source, seed) if pieces else hashed(fields, rows, seed)
        mask, positions = (1 << len(hashes).bit_length()) - 1, np.arange(len(hashes))
        packed = np.sort(hashes & ~mask | positions)  # far faster than argsort
        if _scatter_copies(packed, mask):
            packed.sort()
        order = packed & mask
        codes = codes if pieces else codes.take(order, axis=0)
        return int(hashes.sum()), (order + starts[source]).astype(np.int32), codes

    tables = in_threads(shuffle, range(len(sizes)), "Arranging")
    sources = sorted(range(len(sizes)), key=lambda source: (sizes[source], tables[source][0]))
    rows, codes = (np.concatenate([tables[source][part] for source in sources]) for part in (1, 2))
    starts, remote = np.cumsum([0, *np.take(sizes, sources)]), pieces.placed(rows) if pieces else None
    return Records(fields, np.array(sources), starts, rows, codes, custom, remote=remote)


def hashed(fields: Sequence[Field], rows: slice, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each row's values, and its codes."""
    hashes = np.full(len(fields[0].codes[rows]), seed, np.int64)
    codes = np.empty((len(hashes), len(fields)), np.int32)
    for index, field in enumerate(fields):
        _add_field(field.codes[rows], field.values, index, hashes, codes)
    return hashes, codes


@tight_kernel
def _add_field(
    column: np.ndarray, values: np.ndarray, index: int, hashes: np.ndarray, codes: np.ndarray
) -> None:
    for row in range(len(column)):
        codes[row, index] = column[row]
        hashes[row] = mix(hashes[row] + (values[column[row], HASH] if column[row] >= 0 else 0) + 1)


@tight_kernel
def _scatter_copies(packed: np.ndarray, mask: int) -> bool:
    """Give identical records different hashes, or a sample of the first records would take them all or none."""
    previous, copy, scattered = mask, 0, False
    for place in range(len(packed)):
        copy = (copy + 1) * (packed[place] & ~mask == previous)
        previous = packed[place] & ~mask
        if copy:
            packed[place], scattered = mix(previous + copy) & ~mask | packed[place] & mask, True
    return scattered
