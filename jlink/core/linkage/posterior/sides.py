"""The pairs between two tables that may be matches, and those that only look like them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd

from jlink.core.linkage.posterior.doubt import odds_behind
from jlink.core.linkage.posterior.links import LinkPosterior, OddsSampler
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.tables.frames import TEXT

SURE = 1e-4  # a probability this near to 0 or 1 is not sampled
LEAST_PAIRWISE = 0.02
MOST_LOOKALIKES = 10_000


class Decided(Protocol):
    """What is needed here of a linkage, which is built on this package."""

    inputs: Inputs

    @property
    def unique(self) -> list[bool]: ...

    @property
    def link_posterior(self) -> LinkPosterior: ...

    def accepted(self, cutoffs: Any) -> np.ndarray: ...


Linked = TypeVar("Linked", bound=Decided)


class Sides(Generic[Linked]):
    """Two tables of a linkage. Where a table holds a person twice, one record stands for that person.

    On the side `many`, each record stands for itself, as an episode does, unless it is an exact duplicate.
    """

    def __init__(
        self, linkage: Linked, sources: tuple[int, int], gaps: np.ndarray, many: int | None = None
    ) -> None:
        """`gaps` counts the missing values of each stacked row; a person's fullest record is the one used."""
        self.linkage, self.sources, self.posterior = linkage, sources, linkage.link_posterior
        self.many = None if many is None or linkage.unique[sources[many]] else many
        self._starts, rows = linkage.inputs.starts[list(sources)], np.arange(len(gaps))
        self.stand_in = self._entity = rows
        if not self.posterior.duplicate_free:
            self._entity = self.posterior.entities(np.flatnonzero(self.posterior.probability > 0.5))
            person = self._entity.astype(np.int64) << 8 | linkage.inputs.source(rows)
            ids = np.concatenate([pd.util.hash_pandas_object(ids) for ids in linkage.inputs.ids])
            order = np.lexsort((ids, gaps))  # so that the order of the rows breaks no tie
            people, first = np.unique(person[order], return_index=True)
            self.stand_in = order[first][np.searchsorted(people, person)]
        if self.many is not None:
            table = linkage.inputs.without_ids()[sources[self.many]]
            hashes = pd.util.hash_pandas_object(table.astype(TEXT), index=False).to_numpy()
            _, first, same = np.unique(hashes, return_index=True, return_inverse=True)
            self.stand_in[self._span(self.many)] = first[same] + self._starts[self.many]

    def _span(self, side: int) -> slice:
        return slice(*self.linkage.inputs.starts[self.sources[side] : self.sources[side] + 2])

    def stand_ins(self, side: int) -> np.ndarray:
        """For each row of one table, the row that stands for it."""
        return self.stand_in[self._span(side)] - self._starts[side]

    def people(self, side: int) -> np.ndarray:
        """The rows of one table that stand for themselves."""
        stand_ins = self.stand_ins(side)
        return np.flatnonzero(stand_ins == np.arange(len(stand_ins)))

    def rows(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these pairs of the fit join the two tables, and their (pairs, 2) rows in those tables."""
        inputs, ends = self.linkage.inputs, self.posterior.rows(pairs).T
        between = (inputs.source(ends[0]) == self.sources[0]) & (inputs.source(ends[1]) == self.sources[1])
        return pairs[between], self.stand_in[ends.T[between]] - self._starts

    def distinct(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `rows`, with only the likeliest of the pairs that join the same two people."""
        if self.posterior.one_to_one:
            return self.rows(pairs)
        pairs, rows = self.rows(pairs[np.argsort(-self.posterior.probability[pairs], kind="stable")])
        if self.many is not None:
            pairs, rows = self._with_unlisted(pairs, rows, self.many)
        first = np.unique(packed(rows), return_index=True)[1]
        return pairs[first], rows[first]

    def _with_unlisted(self, pairs: np.ndarray, rows: np.ndarray, many: int) -> tuple[np.ndarray, np.ndarray]:
        """A large entity lists only some of its pairs. Its other records take the likeliest of them as their own."""
        entity, records = self._entity[self._span(many)], self.people(many)
        unlisted = records[~np.isin(records, self._listed)]
        best = np.full(len(self._entity), -1)
        within = np.flatnonzero(self.posterior.probability[pairs] > 0.5)[::-1]
        best[entity[rows[within, many]]] = within
        unlisted = unlisted[best[entity[unlisted]] >= 0]
        added = rows[like := best[entity[unlisted]]]
        added[:, many] = unlisted
        return np.append(pairs, pairs[like]), np.concatenate([rows, added])

    @cached_property
    def _listed(self) -> np.ndarray:
        return self.rows(np.flatnonzero(self.posterior.probability > SURE))[1][:, self.many]

    def links(self, cutoffs: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.distinct(np.flatnonzero(self.linkage.accepted(cutoffs)))

    def slots(self, rows: np.ndarray) -> np.ndarray:
        """No two matches share a slot. A person has room for any number of records on the side `many`."""
        slots = (2 * rows + [0, 1]).astype(np.int32)
        if self.many is not None:
            slots[:, 1 - self.many] = 2 * np.arange(len(rows)) + 1 - self.many
        return slots


def packed(rows: np.ndarray) -> np.ndarray:
    return rows[:, 0].astype(np.int64) << 32 | rows[:, 1]


@dataclass(frozen=True, eq=False)
class PossibleLinks:
    """The doubtful pairs come first, then the certain ones, and last the look-alikes, which are false."""

    pairs: np.ndarray  # places in the linkage's posterior
    rows: np.ndarray  # (pairs, 2) in the two tables
    ends: np.ndarray  # (doubtful, 2) slots
    probability: np.ndarray
    pairwise: np.ndarray  # what the probability would be if no other pair competed
    doubtful: int
    certain: int
    odds: OddsSampler  # of the doubtful pairs, as the linkage model's parameters are drawn again and again

    @classmethod
    def of(cls, sides: Sides) -> "PossibleLinks":
        posterior = sides.posterior
        if posterior.one_to_one:
            doubtful, certain, odds = posterior.gibbs()
            pairs, rows = sides.rows(np.append(doubtful, certain))
        else:
            pairs, rows, doubtful, odds = _of_people(sides)
        pairwise, count = posterior.pairwise_probability, len(doubtful)
        alike = (pairwise > LEAST_PAIRWISE) & (posterior.probability < LEAST_PAIRWISE)
        alike[pairs] = False
        lookalikes, their_rows = sides.rows(evenly(np.flatnonzero(alike), MOST_LOOKALIKES))
        if not posterior.one_to_one:  # other records of the same two people may be a match
            false = ~np.isin(packed(their_rows), packed(rows))
            lookalikes, their_rows = lookalikes[false], their_rows[false]
        ends = sides.slots(rows[:count])
        probability = [
            _within_one(ends, posterior.probability[doubtful]),
            np.ones(len(pairs) - count),
            0 * lookalikes,
        ]
        pairwise = np.append(pairwise[pairs], pairwise[lookalikes] * max(alike.sum() / MOST_LOOKALIKES, 1))
        every = np.append(pairs, lookalikes), np.concatenate([rows, their_rows])
        return cls(*every, ends, np.concatenate(probability), pairwise, count, len(pairs) - count, odds)

    def matched(self, linked: np.ndarray) -> np.ndarray:
        """A mask of all the pairs, from one of the doubtful ones."""
        matched = np.arange(len(self.rows)) < self.doubtful + self.certain
        matched[: self.doubtful] = linked
        return matched


def evenly(places: np.ndarray, most: int) -> np.ndarray:
    return places if len(places) <= most else places[np.arange(most) * len(places) // most]


def _within_one(ends: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Scaled so that no slot's pairs sum to more than one."""
    return probability / np.bincount(ends.ravel(), np.repeat(probability, 2))[ends].max(axis=1, initial=1)


def _of_people(sides: Sides) -> tuple[np.ndarray, np.ndarray, np.ndarray, OddsSampler]:
    """The doubtful pairs and then the certain, their rows, the doubtful alone, and the sampler of their odds.

    Duplicates and further tables have had their say in the probabilities, which are taken as they are.
    """
    pairs, rows = sides.distinct(np.flatnonzero(sides.posterior.probability > SURE))
    ends = sides.slots(rows)
    probability = _within_one(ends, sides.posterior.probability[pairs])
    sure = probability > 1 - SURE
    doubtful = ~np.isin(ends, ends[sure]).any(axis=1)
    order = np.append(np.flatnonzero(doubtful), np.flatnonzero(sure))
    fitted = odds_behind(ends[doubtful], probability[doubtful])
    return pairs[order], rows[order], pairs[doubtful], sides.posterior.perturbed(fitted)
