"""Sets of links that the data allow."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class LinkDraws:
    """Pairs are places in `fit.pairs`, which `Linkage.rows` turns into rows of the user's tables.

    `draws[d]` gives the pairs that draw d links. A pair that is neither certain nor doubtful is in no draw.
    """

    certain: np.ndarray  # the pairs that are in every draw
    doubtful: np.ndarray
    chosen: np.ndarray  # (draws, doubtful) True where the draw links the pair
    lost: np.ndarray  # (draws,) how many matches lie outside `fit.pairs`

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, draw: int) -> np.ndarray:
        return np.append(self.certain, self.doubtful[self.chosen[draw]])

    @property
    def matches(self) -> np.ndarray:
        """The number of true pairs in each draw, the lost ones included."""
        return len(self.certain) + self.chosen.sum(axis=1) + self.lost

    def probability(self, pairs: int) -> np.ndarray:
        """For each of the fit's `pairs`, the share of the draws that link it."""
        shares = np.zeros(pairs)
        shares[self.certain], shares[self.doubtful] = 1, self.chosen.mean(axis=0)
        return shares

    def thinned(self, count: int) -> "LinkDraws":
        """So many draws, evenly spaced. Asked for more than it has, it repeats some."""
        kept = np.arange(count) * len(self) // count
        return replace(self, chosen=self.chosen[kept], lost=self.lost[kept])

    def __repr__(self) -> str:
        return (
            f"{len(self):,} draws of the links: {len(self.certain):,} pairs are certain and "
            f"{len(self.doubtful):,} doubtful; {self.matches.mean():,.0f} matches on average "
            f"(standard deviation {self.matches.std():,.1f})."
        )
