"""Capture histories: how many people are on each combination of lists."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice

MOST_LISTS = 12


class Covariates(NamedTuple):
    names: tuple[str, ...]
    values: np.ndarray  # (groups, columns) standardised; a group is the people who have the same
    counts: np.ndarray  # (groups, histories)


@dataclass(frozen=True)
class Histories:
    """`counts[h]` people are on exactly the lists whose bits are set in h. `counts[0]` is zero."""

    lists: tuple[str, ...]
    counts: np.ndarray
    covariates: Covariates | None = None

    @cached_property
    def membership(self) -> np.ndarray:
        """A row of zeros and ones for each history."""
        return (np.arange(len(self.counts))[:, None] >> np.arange(len(self.lists))) & 1

    @property
    def seen(self) -> int:
        return int(self.counts.sum())

    @property
    def sizes(self) -> np.ndarray:
        return self.counts @ self.membership

    def with_lists(self, wanted: Sequence[Any]) -> "Histories":
        """Of some of the lists, or of mergers of them, as `Regrouping` takes them."""
        change, covariates = Regrouping.of(self.lists, wanted), self.covariates
        if covariates:
            covariates = covariates._replace(counts=change.counts(covariates.counts))
        return Histories(change.lists, change.counts(self.counts), covariates)

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.membership, columns=list(self.lists))
        table.insert(len(self.lists), "count", self.counts.astype(int), allow_duplicates=True)
        return table[1:].reset_index(drop=True)


def parts_of(entry: Any, known: Collection[Any]) -> list[Any]:
    """The lists in one entry of `lists`: a name, or a merger written "A+B" or ("A", "B")."""
    if isinstance(entry, str) and entry not in known:
        return [part.strip() for part in entry.split("+")]
    return (
        list(entry)
        if isinstance(entry, list) or (isinstance(entry, tuple) and entry not in known)
        else [entry]
    )


class Regrouping(NamedTuple):
    """New lists, each the union of some old ones."""

    lists: tuple[str, ...]
    history: np.ndarray  # the new one for each old one

    @classmethod
    def of(cls, lists: tuple[str, ...], wanted: Sequence[Any]) -> "Regrouping":
        groups = [
            list(map(str, parts_of(entry, lists)))
            for entry in ([wanted] if isinstance(wanted, str) else wanted)
        ]
        used = [name for group in groups for name in group]
        for name in used:
            require_choice("list", name, lists)
        if len(groups) < 2 or len(set(used)) < len(used):
            raise JlinkError(f"choose at least two lists, and each only once; got {wanted!r}")
        masks = [sum(1 << lists.index(name) for name in group) for group in groups]
        on = np.arange(2 ** len(lists))[:, None] & masks > 0
        return cls(tuple(map("+".join, groups)), on @ (1 << np.arange(len(groups))))

    def counts(self, old: np.ndarray) -> np.ndarray:
        """The histories are on the last axis. Whoever is only on lists that were left out is unseen."""
        new = np.zeros((2 ** len(self.lists), *old.shape[:-1]))
        np.add.at(new, self.history, np.moveaxis(old, -1, 0))
        new[0] = 0
        return np.moveaxis(new, 0, -1)
