"""Which of today's rows are the records that were seen before."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jlink.core.linkage.store.pairs import pack
from jlink.core.linkage.values.texts import Texts, number_hashes
from jlink.core.tables.arrow import to_arrow


class Found(NamedTuple):
    rows: np.ndarray  # for each earlier record, its row today; -1 if it is gone
    unchanged: np.ndarray  # whether its compared values are as they were

    def stacked(self, start: int) -> "Found":
        """With the rows of a table counted from its `start`."""
        return self._replace(rows=np.where(self.rows < 0, -1, self.rows + start))


def find_again(
    ids: pd.Index, digests: np.ndarray, ids_now: pd.Index, digests_now: np.ndarray | None, keyed: bool
) -> Found:
    """A record is known by its id. Where the table is not `keyed` by an id column, its values come first.

    The ids are text. Without `digests_now`, every record counts as changed.
    """
    by_id = _places(ids, ids_now)
    if digests_now is None:
        return Found(by_id, np.zeros(len(ids), bool))
    same = (by_id >= 0) & (digests_now[by_id] == digests)
    if keyed or same.all():
        return Found(by_id, same)
    rows, taken = np.where(same, by_id, -1), np.zeros(len(ids_now), bool)
    taken[by_id[same]] = True
    free = np.flatnonzero(~taken)
    moved = _nth_alike(digests_now[free]).get_indexer(_nth_alike(digests[~same]))
    rows[~same] = np.append(free, -1)[moved]
    unchanged = rows >= 0
    taken[rows[unchanged]] = True
    corrected = ~unchanged & (by_id >= 0) & ~taken[by_id]
    return Found(np.where(corrected, by_id, rows), unchanged)


def _places(ids: pd.Index, among: pd.Index) -> np.ndarray:
    """Of each id, or -1. For a whole table, an index of texts is several times slower than their hashes."""
    if ids.equals(among[: len(ids)]):  # rows were only appended
        return np.arange(len(ids))
    if len(ids) < len(among) / 10:  # the index keeps its hash table for the next few
        return among.get_indexer(ids)
    hashes = np.concatenate([Texts.of(to_arrow(pd.Series(some))).hashes() for some in (among, ids)])
    codes, firsts = number_hashes(hashes, np.ones(len(hashes), bool))
    return np.where(firsts < len(among), firsts, -1).astype(np.int64)[codes[len(among) :]]


def _nth_alike(digests: np.ndarray) -> pd.Index:
    """Identical records are told apart by their order."""
    nth = pd.Series(digests).groupby(digests).cumcount().to_numpy()
    return pd.Index(pack(nth, digests))
