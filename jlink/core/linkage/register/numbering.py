"""Entity numbers that last, and the changes in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.store.pairs import pack, unpack
from jlink.core.wording import counted

CHANGES = NEW, MERGED, SPLIT, GONE, REVIEW = "new", "merged", "split", "gone", "review"


def lasting_numbers(cluster: np.ndarray, earlier: np.ndarray, unused: int) -> np.ndarray:
    """For each row, from its cluster (numbered from 0 by first appearance) and its earlier number, or -1.

    A number goes to the cluster that holds most of its records. Of several, a cluster keeps the oldest. The others
    take numbers from `unused` on.
    """
    numbers, clusters = earlier[earlier >= 0], cluster[earlier >= 0]
    holder = np.full(unused, -1)  # of each number
    holder[numbers] = clusters
    split = np.isin(numbers, numbers[holder[numbers] != clusters])
    parts, first, size = np.unique(
        pack(numbers[split], clusters[split]), return_index=True, return_counts=True
    )
    numbers, clusters = unpack(parts[np.lexsort((first, -size, unpack(parts)[0]))])
    largest = np.diff(numbers, prepend=-1) > 0
    holder[numbers[largest]] = clusters[largest]
    number, held = np.full(cluster.max() + 1, unused), np.flatnonzero(holder >= 0)
    np.minimum.at(number, holder[held], held)
    fresh = number == unused
    number[fresh] += np.arange(fresh.sum())
    return number[cluster]


def change_rows(
    update: int, change: object, source: np.ndarray, ids: pd.Index, entity: np.ndarray, earlier: np.ndarray
) -> pd.DataFrame:
    """As `Linkage.changes` describes them; -1 stands for no number."""
    numbers = {"entity": entity, "earlier_entity": earlier}
    return pd.DataFrame(
        {
            "update": np.full(len(ids), update),
            "change": pd.Categorical(np.broadcast_to(np.asarray(change, object), len(ids)), CHANGES),
            "source": source.astype(np.int64),
            "id": ids.astype(object),
            **{
                name: pd.arrays.IntegerArray(part.astype(np.int64), part < 0)
                for name, part in numbers.items()
            },
            "other_source": pd.arrays.IntegerArray(np.zeros(len(ids), np.int64), np.ones(len(ids), bool)),
            "other_id": pd.Series(np.full(len(ids), None), dtype=object),
        }
    )


@dataclass(frozen=True, eq=False)
class Register:
    """What an updated linkage remembers of the ones before it. The arrays have an entry for each stacked row."""

    update: int  # counting from 1
    earlier: np.ndarray  # its entity before the update; -1 for a new record
    issued: np.ndarray  # and as the update, or a later save, left it
    first_new: int  # the lowest number that was unused before the update
    unused: int  # and now
    awaiting: np.ndarray  # the pairs of rows, packed, that were for review before it
    past: pd.DataFrame  # the changes of earlier updates, and the records that went in this one
    learned_from: float  # the matches that the tables held when the model was fitted
    model_note: str  # whether the model was kept
    corrected: int  # the records whose compared values changed
    staleness: float  # from 0 when all pairs were last compared, to 1 when they must be again

    def numbers(self, cluster: np.ndarray) -> np.ndarray:
        return lasting_numbers(cluster, self.issued, self.unused)

    def issuing(self, entity: np.ndarray) -> Self:
        """These numbers may now be in other hands, so no later change may give them to others."""
        return replace(self, issued=entity, unused=max(self.unused, int(entity.max()) + 1))

    def changes(self, inputs: Inputs, entity: np.ndarray, to_review: np.ndarray) -> pd.DataFrame:
        """`to_review` holds pairs of rows."""

        def table(rows: np.ndarray, change: object) -> pd.DataFrame:
            ids = inputs.ids_of(rows)
            return change_rows(
                self.update, change, inputs.source(rows), ids, entity[rows], self.earlier[rows]
            )

        rows = np.flatnonzero(entity != self.earlier)
        kind = np.select([self.earlier[rows] < 0, entity[rows] < self.first_new], [NEW, MERGED], SPLIT)
        left, right = to_review[~np.isin(pack(*to_review.T), self.awaiting)].T
        others = {
            "other_source": pd.array(inputs.source(right), "Int64"),
            "other_id": pd.Series(inputs.ids_of(right), dtype=object),
        }
        parts = [
            table(rows, kind),
            self.past[self.past["update"] == self.update],
            table(left, REVIEW).assign(**others),
        ]
        return stacked(parts).sort_values("change", kind="stable", ignore_index=True)

    def history(self, changes: pd.DataFrame) -> pd.DataFrame:
        return stacked([self.past[self.past["update"] < self.update], changes])

    def reading(self, changes: pd.DataFrame) -> str:
        count, new = changes["change"].value_counts(), changes[changes["change"] == NEW]
        moved = {
            kind: changes.earlier_entity[changes["change"] == kind].nunique() for kind in (MERGED, SPLIT)
        }
        return (
            f"Update {self.update}: {counted(count[NEW], 'new record')} ({(new.entity < self.first_new).sum():,} in "
            f"known entities), {self.corrected:,} corrected and {count[GONE]:,} gone. "
            f"{counted(moved[MERGED], 'entity', 'entities')} merged into others and {moved[SPLIT]:,} split; "
            f"{counted(count[REVIEW], 'pair')} newly to review. {self.model_note}"
        )


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
