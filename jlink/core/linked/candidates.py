"""The pairs between two tables that may be matches, and those that only look like them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.linkage.posterior import OddsSampler, odds_behind

SURE = 1e-4  # a probability this near to 0 or 1 is not sampled
LEAST_LIKENESS = 0.02
MOST_LOOKALIKES = 10_000


class Sides:
    """Two tables of a linkage. Where a table holds a person twice, one record stands for that person."""

    def __init__(self, linkage: Linkage, sources: tuple[int, int], gaps: np.ndarray) -> None:
        """`gaps` counts the missing values of each stacked row; a person's fullest record is the one used."""
        self.linkage, self.sources, self.posterior = linkage, sources, linkage.link_posterior
        self.stand_in = stand_ins(linkage, gaps)

    def rows(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these pairs of the fit join the two tables, and their (pairs, 2) rows in those tables."""
        inputs, ends = self.linkage.inputs, self.posterior.rows(pairs).T
        between = (inputs.source(ends[0]) == self.sources[0]) & (inputs.source(ends[1]) == self.sources[1])
        rows = self.stand_in[ends.T[between]] - inputs.starts[list(self.sources)]
        return pairs[between], rows

    def distinct(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `rows`, with only the likeliest of the pairs that join the same two people."""
        if self.posterior.one_to_one:
            return self.rows(pairs)
        pairs, rows = self.rows(pairs[np.argsort(-self.posterior.probability[pairs], kind="stable")])
        first = np.unique(packed(rows), return_index=True)[1]
        return pairs[first], rows[first]

    def links(self, cutoffs: Cutoffs) -> tuple[np.ndarray, np.ndarray]:
        return self.distinct(np.flatnonzero(self.linkage.accepted(cutoffs)))


def packed(rows: np.ndarray) -> np.ndarray:
    return rows[:, 0].astype(np.int64) << 32 | rows[:, 1]


def stand_ins(linkage: Linkage, gaps: np.ndarray) -> np.ndarray:
    """For each stacked row, the row of its own table that stands for its person."""
    posterior, rows = linkage.link_posterior, np.arange(len(gaps))
    if posterior.duplicate_free:
        return rows
    likely = np.flatnonzero(posterior.probability > 0.5)
    person = posterior.entities(likely).astype(np.int64) << 8 | linkage.inputs.source(rows)
    order = np.argsort(gaps, kind="stable")
    people, first = np.unique(person[order], return_index=True)
    return order[first][np.searchsorted(people, person)]


@dataclass(frozen=True, eq=False)
class PossibleLinks:
    """The doubtful pairs come first, then the certain ones, and last the look-alikes, which are false."""

    rows: np.ndarray  # (pairs, 2) in the two tables
    probability: np.ndarray
    likeness: np.ndarray  # what the probability would be if the pair had no rivals
    doubtful: int
    certain: int
    odds: OddsSampler  # of the doubtful pairs, as the linkage model's parameters are drawn again and again

    @classmethod
    def of(cls, sides: Sides) -> "PossibleLinks":
        posterior = sides.posterior
        doubtful, certain, odds = posterior.gibbs() if posterior.one_to_one else _of_people(sides)
        likeness = posterior.pairwise_probability
        alike = (likeness > LEAST_LIKENESS) & (posterior.probability < LEAST_LIKENESS)
        alike[doubtful] = alike[certain] = False
        lookalikes, rows = sides.rows(evenly(np.flatnonzero(alike), MOST_LOOKALIKES))
        if not posterior.one_to_one:  # other records of the same two people may be a match
            lookalikes = lookalikes[
                ~np.isin(packed(rows), packed(sides.rows(np.append(doubtful, certain))[1]))
            ]
        pairs, rows = sides.rows(np.concatenate([doubtful, certain, lookalikes]))
        probability = np.concatenate([posterior.probability[doubtful], np.ones(len(certain)), 0 * lookalikes])
        likeness = likeness[pairs]
        likeness[len(doubtful) + len(certain) :] *= max(alike.sum() / MOST_LOOKALIKES, 1)
        probability[: len(doubtful)] = _within_one(rows[: len(doubtful)], probability[: len(doubtful)])
        return cls(rows, probability, likeness, len(doubtful), len(certain), odds)

    @cached_property
    def ends(self) -> np.ndarray:
        return _slots(self.rows[: self.doubtful])

    def matched(self, linked: np.ndarray) -> np.ndarray:
        """A mask of all the pairs, from one of the doubtful ones."""
        matched = np.arange(len(self.rows)) < self.doubtful + self.certain
        matched[: self.doubtful] = linked
        return matched


def evenly(places: np.ndarray, most: int) -> np.ndarray:
    return places if len(places) <= most else places[np.arange(most) * len(places) // most]


def _slots(rows: np.ndarray) -> np.ndarray:
    return (2 * rows + [0, 1]).astype(np.int32)


def _within_one(rows: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Scaled so that no record's pairs sum to more than one."""
    ends = _slots(rows)
    return probability / np.bincount(ends.ravel(), np.repeat(probability, 2))[ends].max(axis=1, initial=1)


def _of_people(sides: Sides) -> tuple[np.ndarray, np.ndarray, OddsSampler]:
    """Duplicates and further tables have had their say in the probabilities, which are taken as they are."""
    pairs, rows = sides.distinct(np.flatnonzero(sides.posterior.probability > SURE))
    probability = _within_one(rows, sides.posterior.probability[pairs])
    sure = probability > 1 - SURE
    ends = _slots(rows)
    doubtful = ~np.isin(ends, ends[sure]).any(axis=1)
    fitted = odds_behind(ends[doubtful], probability[doubtful])
    return pairs[doubtful], pairs[sure], sides.posterior.perturbed(fitted)
