"""One column, harmonised across the tables and reduced to integer codes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jlink.core.linkage.schema import text as t
from jlink.core.linkage.schema.cleaning import cleaned, number_values, numbers_in
from jlink.core.linkage.schema.distinct import Distinct
from jlink.core.linkage.schema.usage import Usage, word_slots

if TYPE_CHECKING:
    from jlink.core.linkage.store.pieces import Pieces

Rewrite = Callable[..., list[Distinct]]  # from some fields to the new texts of the first, by table


@dataclass
class Field:
    name: str
    kind: str
    usage: Usage
    splits: np.ndarray  # where each table after the first starts in `codes`
    codes: np.ndarray  # (records,) the row of `values` that each record holds, or -1
    data: np.ndarray  # the cleaned text of the values, as bytes
    values: np.ndarray  # (values, 8) with the columns named in text.py
    first_counts: np.ndarray  # (values,) of each name or code in the first of two tables; otherwise zeros
    words: np.ndarray  # (words, 4), for free text only
    sketches: np.ndarray  # (values,) to tell cheaply that two strings are different
    numbers: np.ndarray  # (values,) the day of a date; a number on the scale that closeness is judged on
    notes: list[str] = field(default_factory=list)
    remote: "Pieces | None" = None  # the values, where they are on a cluster; the arrays are then empty

    @property
    def present(self) -> int:
        return sum(self.usage.filled)

    @property
    def chance(self) -> float:
        return self.usage.chance

    @property
    def whole(self) -> bool:
        return self.usage.whole

    def order(self, codes: np.ndarray) -> np.ndarray:
        """A sort key that keeps close numbers, and texts that start alike, together."""
        if not len(self.values):
            return np.full(len(codes), np.inf if self.kind in ("date", "number") else 0)
        if self.kind in ("date", "number"):
            return np.where(codes < 0, np.inf, self.numbers[codes])
        key, (start, length) = np.zeros(len(codes), np.int64), self.values[codes, :2].T
        for offset in range(8):
            key = key << 7 | self.data.take(start + offset, mode="clip") * (offset < length)
        return key * (codes >= 0)

    def text(self, code: int) -> str:
        if code < 0:
            return ""
        start, length = self.values[code, [t.START, t.LENGTH]]
        return self.data[start : start + length].tobytes().decode()

    def texts_at(self, rows: np.ndarray) -> list[str]:
        """Of some of the stacked rows."""
        return self.remote.texts_at(rows) if self.remote else list(map(self.text, self.codes[rows]))

    def rewritten(self, rewrite: Rewrite, others: Sequence["Field"], labels: Sequence[str]) -> "Field":
        if self.remote:
            return self.remote.rewritten(self, rewrite, others)
        return encode(self.name, self.kind, rewrite(self, *others), labels)


class Counted(NamedTuple):
    """What the whole tables say of some texts."""

    usage: Usage
    counts: np.ndarray  # (texts,)
    first_counts: np.ndarray  # (texts,)


def encode(name: str, kind: str, parts: Sequence[Distinct], labels: Sequence[str]) -> Field:
    return field_of(name, kind, cleaned(name, kind, [part.texts for part in parts], labels), parts)


def field_of(
    name: str, kind: str, texts: t.Texts, parts: Sequence[Distinct], counted: Counted | None = None
) -> Field:
    """From the cleaned texts of the parts. Where those hold only some of the records, the values are `counted`."""
    hashes = texts.hashes()
    code_of, spelling = (
        t.number_hashes(hashes, np.ones(len(hashes), bool)) if counted else number_values(kind, hashes)
    )
    firsts = np.cumsum([0, *(len(part.texts) for part in parts)])
    codes = [
        np.append(code_of[first:last], np.int32(-1)).take(part.rows)
        for part, first, last in zip(parts, firsts, firsts[1:], strict=False)
    ]
    data, values = np.require(texts.data, requirements="W"), np.zeros((len(spelling), 8), np.int32)
    values[:, t.START], values[:, t.HASH] = texts.offsets[spelling], hashes[spelling]
    values[:, t.LENGTH] = np.diff(texts.offsets)[spelling]
    n_words, numbers = t.describe(data, values), numbers_in(kind, texts, spelling)
    if counted:
        usage, values[:, t.COUNT] = counted.usage, counted.counts[spelling]
        first_counts = counted.first_counts[spelling].astype(np.int32)
    else:
        by_table = [np.bincount(table + 1, minlength=len(values) + 1)[1:].astype(np.int32) for table in codes]
        usage = Usage.of(kind, by_table, numbers, n_words, np.zeros(word_slots(kind, n_words), np.int32))
        values[:, t.COUNT], first_counts = sum(by_table), first_counts_of(kind, by_table)

    words, sketches = np.empty((n_words * (kind == "text"), 4), np.int32), np.empty(len(values), np.int64)
    if len(words):
        t.split_words(data, values, words, usage.word_counts, not counted)
        records = np.float32(sum(usage.filled) + 1)
        words[:, t.BITS] = t.BIT * np.maximum(np.log2(records / words[:, t.BITS].astype(np.float32)), 0.25)
    t.sketch(data, values, words, sketches)
    splits, numbers = np.cumsum(list(map(len, codes)))[:-1], usage.standardised(numbers)
    return Field(
        name, kind, usage, splits, np.concatenate(codes), data, values, first_counts, words, sketches, numbers
    )


def first_counts_of(kind: str, by_table: Sequence[np.ndarray]) -> np.ndarray:
    return (
        by_table[0]
        if len(by_table) == 2 and kind in ("name", "code")
        else np.zeros(len(by_table[0]), np.int32)
    )
