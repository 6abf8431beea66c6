"""How a field's values occur in the whole tables: all that some of the records need to know of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

LEAST_SMOOTHING, MOST_SMOOTHING = 0.7, 50.0


class Scale(NamedTuple):
    """On which numbers are judged to be close."""

    whole: bool = False  # so few and whole that they are compared in steps of one
    unit: float = 0.0  # if not zero, they are skewed, as amounts are, and are taken on a log scale from here
    range: float = 1.0  # from the first decile to the last

    def standardised(self, numbers: np.ndarray) -> np.ndarray:
        return (np.arcsinh(numbers / self.unit) if self.unit else numbers) / self.range


@dataclass(frozen=True)
class Frequencies:
    distinct: int
    filled: tuple[int, ...]  # the records with a value, by table
    counted: int  # the same in all, but with exact copies of a record counted once
    chance: float  # that two records agree, both having a value
    commonplace: float  # the count from which a value is so far commoner than the rest that it makes no block
    rare: int  # the count above which a value is among the commonest, that a fifth of the records hold
    smoothing: tuple[float, ...]  # by table, what to add to a count: much where counts differ by chance alone
    scale: Scale
    word_counts: np.ndarray  # (slots,) the records that hold a word, by the last bits of its hash

    @classmethod
    def of(
        cls,
        by_table: Sequence[np.ndarray],
        filled: Sequence[int],
        long_tailed: bool,
        scale: Scale,
        word_counts: np.ndarray,
    ) -> "Frequencies":
        """`by_table` has each value's count in each table. The order of the values plays no part."""
        counts = np.sum(by_table, axis=0)
        times, values = np.unique(counts, return_counts=True)
        held, present = times * values, max(int(counts.sum()), 1)
        shares, squares = held / present, values * (times / present) ** 2
        large = times > 0.05 * present
        dwarfing = large.any() and shares[~large].sum() > 0.3 and squares[~large].sum() < squares.sum() / 20
        return cls(
            distinct=len(counts),
            filled=tuple(map(int, filled)),
            counted=int(counts.sum()),
            chance=float(squares.sum()),
            commonplace=times[large].min() if dwarfing else np.inf,
            rare=int(np.append(times, 0)[np.searchsorted(np.cumsum(held), 0.8 * present)]),
            smoothing=tuple(
                LEAST_SMOOTHING if long_tailed else _gamma_shape(table, times.max(initial=0))
                for table in by_table
            ),
            scale=scale,
            word_counts=word_counts,
        )

    @property
    def present(self) -> int:
        return sum(self.filled)


def _gamma_shape(counts: np.ndarray, commonest: int) -> float:
    """Of the values' true frequencies, from the factorial moments of their counts in one table."""
    times, values = np.unique(counts, return_counts=True)
    terms = [values * times.astype(float), times - 1, times - 2]
    first, second, third = np.cumprod(terms, axis=0).sum(axis=1)
    if second < 50:
        return MOST_SMOOTHING if commonest < 10 else LEAST_SMOOTHING
    excess = third * first / second**2 - 1
    return float(np.clip(1 / max(excess, 1e-9) - 1, LEAST_SMOOTHING, MOST_SMOOTHING))
