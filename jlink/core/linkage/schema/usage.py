"""How a field's values occur in the whole tables: all that some of the records need to know of the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jlink.core.linkage.schema.kinds import are_years

WORD_SLOTS = 1 << 21  # at most; words are counted by the last bits of their hashes


@dataclass(frozen=True)
class Usage:
    distinct: int
    filled: tuple[int, ...]  # the records with a value, by table
    chance: float  # that two records agree, both having a value
    commonplace: float  # the count from which a value is so far commoner than the rest that it makes no block
    rare: int  # the count above which a value is among the commonest, that a fifth of the records hold
    smoothing: tuple[float, ...]  # by table, what to add to a count: much where counts differ by chance alone
    whole: bool  # numbers so few and whole that they are compared in steps of one
    unit: float  # if not zero, numbers are skewed, as amounts are, and are compared on a log scale from here
    spread: float  # of the numbers, on that scale
    years: float | None  # from the first decile of the values to the last, if they are dates or years
    words: int  # in all the distinct values
    word_counts: np.ndarray  # (slots,) the records that hold such a word; for free text only

    @classmethod
    def of(
        cls,
        kind: str,
        by_table: Sequence[np.ndarray],
        numbers: np.ndarray,
        words: int,
        word_counts: np.ndarray,
    ) -> "Usage":
        """`by_table` has each value's count in each table. The order of the values plays no part."""
        counts = np.sum(by_table, axis=0)
        times, values = np.unique(counts, return_counts=True)
        held, present = times * values, max(int(counts.sum()), 1)
        shares, squares = held / present, values * (times / present) ** 2
        large = times > 0.05 * present
        dwarfing = large.any() and shares[~large].sum() > 0.3 and squares[~large].sum() < squares.sum() / 20
        whole = kind == "number" and _in_steps(numbers, counts)
        unit, spread = _scale(numbers, counts) if kind == "number" and len(numbers) and not whole else (0, 1)
        dated = (kind == "date" and len(numbers)) or (whole and are_years(numbers))
        return cls(
            distinct=len(counts),
            filled=tuple(int(table.sum()) for table in by_table),
            chance=float(squares.sum()),
            commonplace=times[large].min() if dwarfing else np.inf,
            rare=int(np.append(times, 0)[np.searchsorted(np.cumsum(held), 0.8 * present)]),
            smoothing=tuple(_gamma_shape(kind, table, times.max(initial=0)) for table in by_table),
            whole=whole,
            unit=unit,
            spread=spread,
            years=np.ptp(np.quantile(numbers, [0.1, 0.9])) / (1 if whole else 365) if dated else None,
            words=words,
            word_counts=word_counts,
        )

    def standardised(self, numbers: np.ndarray) -> np.ndarray:
        """On the scale that closeness is judged on."""
        return (np.arcsinh(numbers / self.unit) if self.unit else numbers) / self.spread


def word_slots(kind: str, words: int) -> int:
    return min(WORD_SLOTS, 16 << words.bit_length()) if kind == "text" else 0


def _in_steps(numbers: np.ndarray, counts: np.ndarray) -> bool:
    if not len(numbers) or (numbers % 1).any():
        return False
    low, high = np.quantile(numbers, [0.1, 0.9], weights=counts, method="inverted_cdf")
    return bool(high - low <= 400)


def _scale(numbers: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    low, middle, high = np.quantile(numbers, [0.1, 0.5, 0.9], weights=counts, method="inverted_cdf")
    if low > 0 and high - middle > 2 * (middle - low):
        unit = low / 10
        return unit, np.arcsinh(high / unit) - np.arcsinh(low / unit)
    return 0, high - low or 1


def _gamma_shape(kind: str, counts: np.ndarray, commonest: int) -> float:
    """Of the values' true frequencies, from the factorial moments of their counts in one table."""
    least, most = 0.7, 50.0
    if kind in ("name", "text"):
        return least
    times, values = np.unique(counts, return_counts=True)
    first, second, third = np.cumprod([values * times.astype(float), times - 1, times - 2], axis=0).sum(
        axis=1
    )
    if second < 50:
        return most if commonest < 10 else least
    excess = third * first / second**2 - 1
    return float(np.clip(1 / max(excess, 1e-9) - 1, least, most))
