"""What memory and a cluster do alike in making records: which fields stay, and the order of the rows."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.kernels import tight_kernel
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.values.distinct import Distinct
from jlink.core.linkage.values.frequencies import Frequencies
from jlink.core.linkage.values.texts import mix
from jlink.core.tables.numbers import parse_numbers
from jlink.core.work import in_threads

MAX_RECORDS = 2**31 - 1  # they are numbered in 32 bits


class Keep(Enum):
    USEFUL = auto()
    CHOSEN = auto()  # row numbers too, since the user named them
    ALL = auto()  # that hold a value, since an earlier model has them


class Arrangement(NamedTuple):
    sources: np.ndarray  # the tables, the smallest first
    orders: list[np.ndarray]  # by table of the user's, its rows by their hashes
    firsts: list[np.ndarray | slice]  # likewise, the rows that count towards the frequencies of values

    @classmethod
    def of(cls, hashes: Sequence[np.ndarray], fields: Sequence[FieldSpec]) -> "Arrangement":
        """A row that is copied counts once, or its values would seem common; unless chance can explain copies."""
        telling = np.prod([field.chance for field in fields]) * sum(map(len, hashes)) < 0.1

        def shuffled(own: np.ndarray) -> tuple[np.ndarray, np.ndarray | slice]:
            mask, first = (1 << len(own).bit_length()) - 1, np.ones(len(own), bool)
            packed = np.sort(own & ~mask | np.arange(len(own)))  # far faster than argsort
            if copies := _scatter_copies(packed, mask, first):
                packed.sort()
            return packed & mask, first if copies and telling else slice(None)

        orders, firsts = zip(*in_threads(shuffled, hashes, "Arranging"), strict=True)
        sources = sorted(range(len(hashes)), key=lambda source: (len(hashes[source]), hashes[source].sum()))
        return cls(np.array(sources), list(orders), list(firsts))

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *(len(self.orders[source]) for source in self.sources)])

    @property
    def rows(self) -> np.ndarray:
        starts = np.cumsum([0, *map(len, self.orders)])
        return np.concatenate([self.orders[source] + starts[source] for source in self.sources]).astype(
            np.int32
        )


def require_numberable(sizes: Sequence[int]) -> None:
    if sum(sizes) > MAX_RECORDS:
        raise JlinkError(
            f"{sum(sizes):,} records were given, and the limit is {MAX_RECORDS:,}; link region by region"
        )


def hash_records(columns: Sequence[tuple[np.ndarray, np.ndarray]], rows: int, seed: int) -> np.ndarray:
    """From each field's codes, and the hashes of its values."""
    hashes = np.full(rows, seed, np.int64)
    for codes, values in columns:
        _add_field(codes, values, hashes)
    return hashes


def why_useless(frequencies: Frequencies, keep: Keep) -> str:
    if keep is Keep.ALL and frequencies.present:
        return ""
    if np.count_nonzero(frequencies.filled) < min(2, len(frequencies.filled)):
        return "is empty in a table" if frequencies.present else "is empty"
    return "is constant" if frequencies.distinct == 1 and frequencies.present > 8 else ""


def require_some(fields: Sequence[object], left_out: dict[str, str]) -> None:
    if not fields:
        reasons = "; ".join(f"{name!r} {why}" for name, why in sorted(left_out.items()))
        raise JlinkError(f"no column can tell the records apart ({reasons}); pair other columns with `on`")


def numbers_rows(kind: str, parts: Sequence[Distinct]) -> bool:
    return kind in ("number", "code") and all(
        are_row_numbers([whole_range(one)], len(one.rows)) for one in parts
    )


def whole_range(part: Distinct) -> tuple[float, float]:
    """The least and the greatest value, if each row holds a different whole number; otherwise NaN."""
    if not len(part.texts):
        return np.inf, -np.inf
    numbers = parse_numbers(part.texts) if len(part.texts) == len(part.rows) else np.full(1, np.nan)
    whole = np.isfinite(numbers).all() and not (numbers % 1).any()
    return (numbers.min(), numbers.max()) if whole else (np.nan, np.nan)


def are_row_numbers(ranges: Sequence[tuple[float, float]], rows: int) -> bool:
    """From the `whole_range` of each part of a table. An empty column does not speak against it."""
    low, high = np.min(ranges, axis=0)[0], np.max(ranges, axis=0)[1]
    return bool(low > high or (high - low == rows - 1 and (rows > 9 or low <= 1)))


@tight_kernel
def _add_field(codes: np.ndarray, values: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(codes)):
        hashes[row] = mix(hashes[row] + (values[codes[row]] if codes[row] >= 0 else 0) + 1)


@tight_kernel
def _scatter_copies(packed: np.ndarray, mask: int, first: np.ndarray) -> bool:
    """Give identical records different hashes, or a sample of the first records would take them all or none."""
    previous, copy, scattered = mask, 0, False
    for place in range(len(packed)):
        copy = (copy + 1) * (packed[place] & ~mask == previous)
        previous = packed[place] & ~mask
        if copy:
            first[packed[place] & mask] = False
            packed[place], scattered = mix(previous + copy) & ~mask | packed[place] & mask, True
    return scattered
