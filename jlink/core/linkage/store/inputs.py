"""`Inputs` whose ids are in this process, and whose values are fetched when something asks for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.linkage.schema.columns import Column
from jlink.core.linkage.schema.inputs import Inputs, identified
from jlink.core.linkage.store.tables import Parted


@dataclass(frozen=True)
class Fetched(Sequence):
    """Whole tables, each brought here when it is first used."""

    parted: list[Parted]
    here: dict[int, pd.DataFrame] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.parted)

    def __getitem__(self, source: Any) -> Any:
        table = self.parted[source]
        if source not in self.here:
            whole = table.columns(list(table.sample.columns))
            self.here[source] = whole if whole.index.is_unique else whole.reset_index(drop=True)
        return self.here[source]


@dataclass(frozen=True)
class SpreadInputs(Inputs):
    spread = True

    sources: Sequence[object]
    parted: list[Parted]
    shown: dict[int, pd.DataFrame] = field(default_factory=dict)  # by stacked row

    @classmethod
    def on(
        cls, client: Any, sources: Sequence[object], labels: list[str], wanted: list[Any]
    ) -> "SpreadInputs":
        parted, found = [], []
        for source, label, name in zip(sources, labels, wanted, strict=True):
            table, ids = Parted.of(source, label, name, client)
            parted.append(table)
            found.append(identified(ids, name, label))
        ids, id_columns = map(list, zip(*found, strict=True))
        return cls(Fetched(parted), labels, ids, id_columns, sources, parted)

    @property
    def samples(self) -> Sequence[pd.DataFrame]:
        return [table.sample for table in self.parted]

    def columns(self, source: int, names: list[Any]) -> pd.DataFrame:
        return self.parted[source].columns(names)

    def fetch(self, rows: Sequence[int]) -> None:
        wanted = np.array(sorted(set(rows) - self.shown.keys()), np.int64)
        for source in np.unique(self.source(wanted)):
            own = wanted[self.source(wanted) == source]
            frame = self.parted[source].take(own - self.starts[source])
            self.shown.update({row: frame.iloc[at : at + 1] for at, row in enumerate(own.tolist())})

    def value(self, column: Column, source: int, row: int) -> object:
        self.fetch([stacked := int(self.starts[source] + row)])
        return column.of(source, self.shown[stacked]).array[0]

    def again(self) -> tuple[Sequence[object], Any]:
        client = self.parted[0].client
        return self.sources, client if client.status == "running" else None
