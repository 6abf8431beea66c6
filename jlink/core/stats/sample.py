"""The rows of a fit, and an account of those left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.stats.variables import Variables
from jlink.core.wording import counted, listed

MOST_LISTED = 200


@dataclass(frozen=True)
class EstimationSample:
    sampled: Variables  # all the table's rows
    complete: Variables  # the rows with no missing value, excluded ones too
    kept: np.ndarray  # which of them are fitted
    incomplete: pd.Index
    missing: dict[str, int]  # by column
    by_position: bool  # the table's labels repeat, so rows go by their positions

    @classmethod
    def of(cls, variables: Variables) -> "EstimationSample":
        index = variables.index.to_flat_index()
        variables = replace(variables, index=index if index.is_unique else pd.RangeIndex(len(index)))
        whole = variables.complete()
        missing = {} if whole.all() else {n: int(g.sum()) for n, g in variables.missing().items() if g.any()}
        sample = cls(
            variables,
            variables.take(whole),
            np.ones(whole.sum(), bool),
            variables.index[~whole],
            missing,
            not index.is_unique,
        )
        if not whole.any():
            raise JlinkError(" ".join(["too few rows: none is complete.", *sample.notes]))
        return sample

    @cached_property
    def variables(self) -> Variables:
        return self.complete.take(self.kept)

    @property
    def positions(self) -> np.ndarray:
        """Of the fitted rows in the table."""
        return np.flatnonzero(self.sampled.complete())[self.kept]

    @property
    def excluded(self) -> pd.Index:
        return self.complete.index[~self.kept]

    def excluding(self, labels: Any) -> "EstimationSample":
        """The same table with just these rows excluded. A label may be typed as text, as in a magic."""
        labels = list(labels) if pd.api.types.is_list_like(labels) else [labels]
        if any(isinstance(label, bool | np.bool_) for label in labels):
            raise JlinkError("exclude takes row labels, not True and False; give table.index[condition]")
        kept = np.ones(len(self.kept), bool)
        if labels:
            index, wanted = self.complete.index, pd.Index(labels, tupleize_cols=False)
            found = index.get_indexer(wanted)
            if (found < 0).any():
                written = {str(label): at for at, label in enumerate(index.append(self.incomplete))}
                found = np.array(
                    [written.get(str(w), -1) if at < 0 else at for w, at in zip(wanted, found, strict=True)]
                )
            if (found < 0).any():
                raise JlinkError(
                    f"no row {listed(wanted[found < 0])} to exclude; rows are labelled {listed(index)}"
                )
            kept[found[found < len(kept)]] = False
        if not kept.any():
            raise JlinkError("too few rows: all are excluded")
        return replace(self, kept=kept)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.missing:
            columns = ", ".join(f"{name}: {count:,}" for name, count in self.missing.items())
            notes.append(f"{counted(len(self.incomplete), 'row')} dropped for missing values ({columns}).")
        return [*notes, self.exclusions] if self.exclusions else notes

    @property
    def exclusions(self) -> str:
        how = " (by position, as the table's labels repeat)" if self.by_position else ""
        count = len(self.excluded)
        return (
            f"{counted(count, 'row')} excluded{how}: {listed(self.excluded, MOST_LISTED)}." if count else ""
        )
