"""Capture histories from a linkage: with its links taken as true, and under each draw of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, suggest
from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.linkage.posterior import LinkDraws, components
from jlink.core.population.reading import column_named, stratum_labels

MOST_CELLS = 50_000  # strata times histories


@dataclass(frozen=True, eq=False)
class LinkedHistories:
    """Counts have the shape (strata, histories), and are indexed as in `Histories`, with the tables as the lists.

    An entity is in the stratum of the first of its records that has one.
    """

    linkage: Linkage
    labels: list[str]
    stratum: np.ndarray | None  # of each stacked row, with len(labels) where it is missing

    @classmethod
    def of(cls, linkage: Linkage, by: list[Any]) -> Self:
        if not by:
            return cls(linkage, [""], None)
        linkage.require_tables("a population size by strata")
        labels = stratum_labels(pd.DataFrame({name: _stacked(linkage, name) for name in by}))
        names, most = list(labels.cat.categories), MOST_CELLS >> len(linkage.inputs.sizes)
        if not 1 <= len(names) <= most:
            raise JlinkError(f"by={by!r} makes {len(names):,} strata; there must be from 1 to {most:,}")
        return cls(linkage, names, np.where(labels.isna(), len(names), labels.cat.codes.astype(np.int64)))

    @cached_property
    def _lists(self) -> np.ndarray:
        """Each record's table, as a bit."""
        sizes = self.linkage.inputs.sizes
        return np.repeat(1 << np.arange(len(sizes)), sizes)

    @cached_property
    def _firsts(self) -> np.ndarray:
        """Each record's row if it has a stratum, and else one past the last."""
        rows = np.arange(len(self._lists))
        return rows if self.stratum is None else np.where(self.stratum < len(self.labels), rows, len(rows))

    @property
    def unplaced(self) -> int:
        """The entities that have no stratum."""
        entity = self.linkage.entity_at(self.linkage.cutoffs)
        return int(self._tally(*self._merged(entity, self._lists, self._firsts))[-1].sum())

    def at(self, cutoffs: Cutoffs) -> np.ndarray:
        if self.stratum is None and self.linkage.link_posterior.one_to_one:
            return self._of_two(np.array([np.count_nonzero(self.linkage.accepted(cutoffs))]))[0]
        entity = self.linkage.entity_at(cutoffs)
        return np.rint(_placed(self._tally(*self._merged(entity, self._lists, self._firsts)), None))

    def drawn(self, draws: LinkDraws, seed: int) -> np.ndarray:
        """With a first axis for the draws."""
        posterior = self.linkage.link_posterior
        if self.stratum is None and posterior.one_to_one:
            return self._of_two(draws.matches)
        core = posterior.entities(draws.certain)
        histories, firsts = self._merged(core, self._lists, self._firsts)
        nodes, joins = np.unique(core[posterior.rows(draws.doubtful)], return_inverse=True)
        joins, loose = joins.reshape(-1, 2).astype(np.int32), (histories[nodes], firsts[nodes])
        fixed = self._tally(histories, firsts) - self._tally(*loose)
        tallies = (
            fixed + self._tally(*self._merged(components(joins[row], len(nodes)), *loose))
            for row in draws.chosen
        )
        counts = np.array(list(map(_placed, tallies, np.random.default_rng(seed).spawn(len(draws)))))
        # Matches that were lost are shared among the strata as those that were found.
        found = counts.mean(axis=0) @ (np.bitwise_count(np.arange(counts.shape[2])) > 1) + 1e-9
        change = np.outer(found / found.sum(), self._change_per_lost_pair(posterior.entities(draws[0])))
        return np.maximum(np.rint(counts + draws.lost[:, None, None] * change), 0)

    def _of_two(self, both: np.ndarray) -> np.ndarray:
        first, second = self.linkage.inputs.sizes
        return np.column_stack([0 * both, first - both, second - both, both]).astype(float)[:, None]

    def _merged(
        self, group: np.ndarray, histories: np.ndarray, firsts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The history of each group, 0 for a number that labels none; and its first record with a stratum."""
        merged, first = np.zeros(len(group), np.int64), np.full(len(group), len(self._lists))
        np.bitwise_or.at(merged, group, histories)
        np.minimum.at(first, group, firsts)
        return merged, first

    def _tally(self, histories: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """With a last row for those of no stratum."""
        cells, strata = 2 ** len(self.linkage.inputs.sizes), len(self.labels)
        stratum = (
            0
            if self.stratum is None
            else np.where(firsts < len(self.stratum), self.stratum.take(firsts, mode="clip"), strata)
        )
        return np.bincount(stratum * cells + histories, histories > 0, (strata + 1) * cells).reshape(
            -1, cells
        )

    def _change_per_lost_pair(self, entity: np.ndarray) -> np.ndarray:
        """A lost record stands alone, parted from an entity like those that were found. This puts it back."""
        lists, size = self._lists, np.bincount(entity)[entity]
        _, place, alike = np.unique(
            entity.astype(np.int64) << 32 | lists, return_inverse=True, return_counts=True
        )
        whole = self._merged(entity, lists, self._firsts)[0][entity]
        rest = np.where(alike[place] > 1, whole, whole & ~lists)
        cells = 2 ** len(self.linkage.inputs.sizes)
        joined, left, lone = (
            np.bincount(part[size > 1], part[size > 1] > 0, cells) for part in (whole, rest, lists)
        )
        return (joined - left - lone) / max((size - 1).sum(), 1)


def _stacked(linkage: Linkage, name: Any) -> pd.Series:
    """A column of all the tables, missing for those that lack it."""
    tables = linkage.inputs.tables
    found = [
        name if name in table.columns else column_named(table, str(name).strip().casefold())
        for table in tables
    ]
    if all(column is None for column in found):
        known = dict.fromkeys(column for table in tables for column in table.columns)
        raise JlinkError(f"no column {name!r} in the linked tables; {suggest(name, known)}")
    parts = [
        np.full(len(table), None) if column is None else table[column].to_numpy(object)
        for table, column in zip(tables, found, strict=True)
    ]
    return pd.Series(np.concatenate(parts), dtype=object)


def _placed(tally: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
    """With those of no stratum shared out like the others of their history: at random, or else in proportion.

    Where a history has no others, as when its tables lack the column, those on further lists too stand in.
    """
    known, histories = tally[:-1], np.arange(tally.shape[1])
    placed = known.astype(float)
    for history in np.flatnonzero(tally[-1]):
        donors = (known[:, history], known @ (histories & history == history), known.sum(axis=1))
        like = next(some for some in donors if some.any())
        if rng is None:
            placed[:, history] += tally[-1, history] * like / like.sum()
        else:
            placed[:, history] += rng.multinomial(int(tally[-1, history]), rng.dirichlet(like))
    return placed
