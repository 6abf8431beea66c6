"""Pairs of records, compared field by field."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Compared:
    left: np.ndarray  # (pairs,) positions in Records, with left < right
    right: np.ndarray
    levels: np.ndarray  # (pairs, fields)
    term_frequency: (
        np.ndarray
    )  # (pairs, fields) in proportion to the chance of such agreement on those values

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: np.ndarray | slice) -> "Compared":
        if isinstance(rows, slice):
            return Compared(*(part[rows] for part in vars(self).values()))
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Compared(*(part.take(rows, axis=0) for part in vars(self).values()))

    @staticmethod
    def join(parts: "list[Compared]") -> "Compared":
        return Compared(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
