"""Compare pairs of records, field by field."""

from dataclasses import dataclass

import numpy as np

from jlink.core.kernels import inner_kernel, tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.strings import SCRATCH, bit_count, compare_short, compare_texts, edits
from jlink.core.linkage.schema.records import Records
from jlink.core.linkage.schema.text import COUNT, HASH, LENGTH, START, ZERO
from jlink.core.work import in_threads, spans

CHUNK = 50_000
LETTER_PAIRS = (1 << 56) - 1  # the bits of a sketch below its first character


@dataclass(frozen=True)
class Compared:
    left: np.ndarray  # (pairs,) positions in Records, with left < right
    right: np.ndarray
    levels: np.ndarray  # (pairs, fields)
    term_frequency: (
        np.ndarray
    )  # (pairs, fields) in proportion to the chance of such agreement on those very values

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: np.ndarray | slice) -> "Compared":
        if isinstance(rows, slice):
            return Compared(self.left[rows], self.right[rows], self.levels[rows], self.term_frequency[rows])
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Compared(*(part.take(rows, axis=0) for part in vars(self).values()))

    @staticmethod
    def join(parts: "list[Compared]") -> "Compared":
        return Compared(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def compare_all(records: Records, left: np.ndarray, right: np.ndarray) -> Compared:
    chunks = spans(len(left), len(left) + 1 if records.remote else CHUNK)
    return Compared.join(
        in_threads(lambda rows: compare(records, left[rows], right[rows]), chunks, "Comparing")
    )


def compare(records: Records, left: np.ndarray, right: np.ndarray) -> Compared:
    if records.remote:
        return records.remote.compare(records, left, right)
    left, right = left.astype(np.int32), right.astype(np.int32)
    shape = len(left), len(records.fields)
    pairs = Compared(left, right, np.empty(shape, np.uint8), np.empty(shape, np.float32))
    codes_left, codes_right = records.codes_of(left), records.codes_of(right)
    masks, todo = np.zeros(SCRATCH, np.int64), np.empty(len(left), np.int32)
    level, common = np.empty(len(left), np.uint8), np.empty(len(left), np.float32)
    for index, (field, ladder) in enumerate(zip(records.fields, records.ladders, strict=True)):
        if not len(field.values):  # a few records may all lack the field
            pairs.levels[:, index], pairs.term_frequency[:, index] = lv.MISSING, 1
            continue
        x, y = np.ascontiguousarray(codes_left[:, index]), np.ascontiguousarray(codes_right[:, index])
        unsettled = _screen(
            x, y, ladder.method, records.smoothing[index], field.values, field.sketches, level, common, todo
        )
        _grade(
            x, y, todo[:unsettled], ladder.method, records.signed, records.smoothing[index],
            field.data, field.values, field.words, field.numbers, field.first_counts, masks, level, common,
        )  # fmt: skip
        pairs.levels[:, index], pairs.term_frequency[:, index] = level, common
        if (other := records.swaps.get(index)) is not None:
            mutual, second = records.swaps.get(other) == index, records.fields[other]
            _find_swaps(
                codes_left, codes_right, index, other, mutual,
                field.values, second.values, field.sketches, second.sketches, pairs.levels,
            )  # fmt: skip
        if ladder.method == lv.CUSTOM:
            _compare_custom(records, index, pairs)
    return pairs


def _compare_custom(records: Records, index: int, pairs: Compared) -> None:
    present = np.flatnonzero(pairs.levels[:, index] != lv.MISSING)
    likeness = records.custom[records.fields[index].name](
        records.rows[pairs.left[present]], records.rows[pairs.right[present]]
    )
    grades = np.array([lv.DIFFERENT, lv.FAINTLY, lv.PARTLY, lv.SIMILAR, lv.VERY_SIMILAR, lv.EXACT], np.uint8)
    levels = grades[np.searchsorted([0.2, 0.4, 0.6, 0.8, 1], likeness, side="right")]
    pairs.levels[present, index] = np.where(np.isnan(likeness), lv.MISSING, levels)
    pairs.term_frequency[:, index] = 1


@inner_kernel
def _start_alike(one: int, other: int) -> bool:
    return (one ^ other) >> 56 == 0


@inner_kernel
def _share_half(one: int, other: int) -> bool:
    """Of the pairs of letters in the shorter of two sketches."""
    fewest = min(bit_count(one & LETTER_PAIRS), bit_count(other & LETTER_PAIRS))
    return 2 * bit_count(one & other & LETTER_PAIRS) >= fewest


@tight_kernel
def _screen(
    left: np.ndarray, right: np.ndarray, method: int, smoothing: float, values: np.ndarray, sketches: np.ndarray,
    levels: np.ndarray, term_frequency: np.ndarray, todo: np.ndarray,
) -> int:  # fmt: skip
    """Settle the missing, the equal and the plainly different, without branching, and list the other pairs."""
    count = 0
    for pair in range(len(left)):
        x, y = max(left[pair], 0), max(right[pair], 0)
        present = (left[pair] >= 0) & (right[pair] >= 0)
        equal = present & (x == y)
        one, other = sketches[x], sketches[y]
        shared = bit_count(one & other & LETTER_PAIRS)
        if method == lv.TEXT:
            alike = (shared >= 5) | _share_half(one, other)
        elif method == lv.NAME or method == lv.CODE:
            alike = (shared >= 2) | _start_alike(one, other)
        else:
            alike = method != lv.CATEGORY
        levels[pair] = present * lv.DIFFERENT + equal * (lv.EXACT - lv.DIFFERENT)
        term_frequency[pair] = 1 + equal * (
            values[x * equal, COUNT] - 3 + smoothing
        )  # the pair itself is no evidence
        todo[count] = pair
        count += present & (x != y) & alike
    return count


@tight_kernel
def _grade(
    left: np.ndarray, right: np.ndarray, todo: np.ndarray, method: int, signed: bool, smoothing: float,
    data: np.ndarray, values: np.ndarray, words: np.ndarray, numbers: np.ndarray, first_counts: np.ndarray,
    masks: np.ndarray, levels: np.ndarray, term_frequency: np.ndarray,
) -> None:  # fmt: skip
    for pair in todo:
        x, y = np.int64(left[pair]), np.int64(right[pair])
        level, common = lv.DIFFERENT, 1.0
        if method == lv.NAME or method == lv.CODE:
            level = compare_short(data, values, x, y, method == lv.CODE, masks)
            if lv.REORDERED <= level <= lv.SIMILAR and level != lv.INITIAL:
                # A spelling that is rare, or that only the other table uses, is a variant of the same name.
                # Two that are both common in one table are two names.
                rest_x, rest_y = values[x, COUNT] - first_counts[x], values[y, COUNT] - first_counts[y]
                both = min(first_counts[x], first_counts[y]) + min(rest_x, rest_y)
                common = 1 + max(values[x, COUNT], values[y, COUNT]) + 30 * max(both - 1, 0)
        elif method == lv.TEXT:
            level, bits = compare_texts(data, values, words, x, y, masks)
            if level >= lv.CONTAINED:
                common = 2.0 ** (-0.5 * bits)
            elif level == lv.REORDERED:
                common = values[x, COUNT] + values[y, COUNT] - 2 + smoothing
        elif method == lv.DATE:
            level = _compare_dates(data, values[x, START], values[y, START], numbers[y] - numbers[x], signed)
        elif method == lv.WHOLE:
            level = _steps(numbers[y] - numbers[x], signed, len(lv.STEPS) - 1)
            if level != lv.DIFFERENT:
                common = np.sqrt((values[x, COUNT] + smoothing) * (values[y, COUNT] + smoothing))
            if abs(numbers[y] - numbers[x]) > 2:
                a, b = np.int64(values[x, START]), np.int64(values[y, START])
                if edits(data, a, np.int64(values[x, LENGTH]), b, np.int64(values[y, LENGTH]), masks) == 1:
                    level = lv.DIGIT if level == lv.DIFFERENT else level + lv.BY_A_DIGIT
        elif method == lv.REAL:
            gap, bound = numbers[y] - numbers[x], 0.5**lv.FRACTIONS
            for step in range(lv.FRACTIONS):
                if abs(gap) <= bound * (1 << step):
                    level = lv.DISTANCE + 2 * step + (signed and gap < 0)
                    break
        levels[pair], term_frequency[pair] = level, 1.0 if level == lv.DIFFERENT else common


@inner_kernel
def _steps(gap: float, signed: bool, steps: int) -> int:
    for step in range(steps):
        if abs(gap) <= lv.STEPS[step]:
            return lv.DISTANCE + 2 * step + (signed and gap < 0)
    return lv.DIFFERENT


@inner_kernel
def _compare_dates(data: np.ndarray, a: int, b: int, days: float, signed: bool) -> int:
    """Two unequal dates, written yyyymmdd."""
    unequal = 0
    for digit in range(8):
        unequal += data[a + digit] != data[b + digit]
    if unequal > 4 and abs(days) > 3 * 366:
        return lv.DIFFERENT
    first, second, crossed = 0, 0, False
    for digit in range(8):
        first, second = first * 10 + data[a + digit] - ZERO, second * 10 + data[b + digit] - ZERO
        if digit < 7 and data[a + digit] != data[b + digit]:
            crossed |= data[a + digit] == data[b + digit + 1] and data[a + digit + 1] == data[b + digit]
    years, day_a, day_b = abs(first // 10_000 - second // 10_000), first % 10_000, second % 10_000
    if years == 0 and (day_a % 100 == 0 or day_b % 100 == 0 or day_a == 101 or day_b == 101):
        return lv.YEAR_ONLY
    if years == 0 and day_a == day_b % 100 * 100 + day_b // 100:
        return lv.DAY_MONTH
    if years == 1 and day_a == day_b:
        return lv.NEXT_YEAR
    if years == 100 and day_a == day_b:  # a two-digit year put in the wrong century
        return lv.DIGIT
    level = _steps(days, signed, len(lv.STEPS))
    if level != lv.DIFFERENT and abs(days) <= 10:
        return level
    if unequal == 1 or (unequal == 2 and crossed):
        return lv.DIGIT
    if level != lv.DIFFERENT:
        return level
    if (years == 0) + (day_a // 100 == day_b // 100) + (day_a % 100 == day_b % 100) == 2:
        return lv.TWO_PARTS
    return lv.SAME_YEAR if years == 0 else lv.NEAR_YEARS if years <= 2 else lv.DIFFERENT


@tight_kernel
def _find_swaps(
    codes_left: np.ndarray, codes_right: np.ndarray, index: int, other: int, mutual: bool, values: np.ndarray,
    other_values: np.ndarray, sketches: np.ndarray, other_sketches: np.ndarray, levels: np.ndarray,
) -> None:  # fmt: skip
    """Mark the pairs that disagree here because the left value is in the other column of the right record.

    The converse is the other column's to mark, if it can, so that one coincidence counts once. Where the
    converse holds, the left value need only resemble what is in that column.
    """
    for pair in range(len(levels)):
        if levels[pair, index] == lv.DIFFERENT or levels[pair, index] >= lv.PARTLY:
            own, x, y = codes_left[pair, index], codes_left[pair, other], codes_right[pair, other]
            forth = y >= 0 and values[own, HASH] == other_values[y, HASH]
            if x >= 0 and values[codes_right[pair, index], HASH] == other_values[x, HASH]:
                here, there = sketches[own], other_sketches[y]
                forth = y < 0 or not mutual or _start_alike(here, there) or _share_half(here, there)
            if x != y and forth:
                levels[pair, index] = lv.SWAPPED
