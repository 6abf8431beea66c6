"""Which pairs of records are in question."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

IMPLAUSIBLE = 2e-4  # the odds below which a pair is dropped


@dataclass(frozen=True)
class Scope:
    """The pairs (left, right), left < right, whose tables are compared and whose left record is an anchor.

    The anchors are the first records of each table. With only some as anchors, the problem is smaller but of
    the same form: a sample of one list, linked with the whole of the other.
    """

    sizes: np.ndarray  # (tables,)
    unique: np.ndarray  # (tables,) free of duplicates
    compared: np.ndarray  # (tables, tables), upper triangle
    anchors: np.ndarray  # (tables,)

    @classmethod
    def of(cls, sizes: np.ndarray, unique: np.ndarray) -> "Scope":
        compared = np.triu(np.ones((len(sizes), len(sizes)), bool), 1) | np.diag(~unique)
        return cls(sizes, unique, compared, sizes * compared.any(axis=1))

    @property
    def one_to_one(self) -> bool:
        return len(self.sizes) == 2 and bool(self.unique.all())

    def within_tables(self, anchors: int) -> "Scope":
        within = np.eye(len(self.sizes), dtype=bool)
        return Scope(self.sizes, np.zeros_like(self.unique), within, np.minimum(self.sizes, anchors))

    def sampled(self, anchors: int) -> "Scope":
        share = min(1, anchors / self.anchors.sum())
        return replace(self, anchors=np.ceil(share * self.anchors).astype(np.int64))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *self.sizes])

    @cached_property
    def pairs(self) -> np.ndarray:
        """How many there are for each two tables."""
        anchors = self.anchors.astype(float)
        return (np.outer(anchors, self.sizes) - np.diag(anchors * (anchors + 1) / 2)) * self.compared

    @cached_property
    def anchor_rows(self) -> np.ndarray:
        return np.concatenate(
            [start + np.arange(count) for start, count in zip(self.starts, self.anchors, strict=False)]
        )

    @cached_property
    def first_partner(self) -> int:
        """No record before this one is ever the right of a pair."""
        return int(self.starts[self.compared.any(axis=0).argmax()])

    def table(self, rows: np.ndarray) -> np.ndarray:
        return sum((rows >= start for start in self.starts[1:-1]), np.zeros(len(rows), np.int16))

    def holds(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left < right) & self.anchored(left) & self.compared[self.table(left), self.table(right)]

    def anchored(self, rows: np.ndarray) -> np.ndarray:
        return rows < (self.starts[:-1] + self.anchors).take(self.table(rows))

    def blocks(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Each pair's two tables, as a place in a flattened (tables, tables) array."""
        return self.table(left) * len(self.sizes) + self.table(right)

    def total(self, blocks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(blocks, weights, self.pairs.size).reshape(self.pairs.shape)

    def prior_odds(self, found: np.ndarray, seen_share: float = 1) -> np.ndarray:
        """Matches per pair of records still free, given the matches `found` between each two tables."""
        free_left = np.where(self.unique[None, :], 1 - found / (self.anchors[:, None] + 1), 1)
        free_right = np.where(self.unique[:, None], 1 - found / (self.sizes[None, :] + 1), 1)
        return (found / seen_share + 0.5) / ((self.pairs + 1) * free_left * free_right)

    @property
    def competitors(self) -> np.ndarray:
        """How many records compete to be a record's partner, for each two tables."""
        sizes = self.sizes * self.unique  # against a table with duplicates, only the other's records compete
        one = np.logical_xor.outer(self.unique, self.unique)
        return np.where(one, np.maximum.outer(sizes, sizes), np.maximum.outer(self.sizes, self.sizes))

    def least_ratio(self, odds: np.ndarray) -> np.ndarray:
        """Of a plausible pair. Where nearly every record has a partner the odds soar, yet junk stays junk."""
        floor = IMPLAUSIBLE * np.clip(self.sizes.sum() / 300_000, 1, 5)  # large tables cannot keep as many
        return floor / np.minimum(odds, 20 / self.competitors)

    def mean(self, by_block: np.ndarray) -> float:
        return float(np.average(by_block, weights=self.pairs + 1e-9))
