"""`Inputs` whose ids are in this process, and whose values are fetched when something asks for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dask import delayed
from dask.delayed import Delayed

from jlink.core.linkage.schema.columns import Column
from jlink.core.linkage.schema.spec import FieldSpec
from jlink.core.linkage.store.arrange import Keep
from jlink.core.linkage.store.distributed.cluster import FEWEST_ROWS
from jlink.core.linkage.store.distributed.fields import records_on_cluster
from jlink.core.linkage.store.distributed.tables import Parted
from jlink.core.linkage.store.inputs import Inputs, hash_rows, identified, named
from jlink.core.linkage.store.records import Records
from jlink.core.tables import location_of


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
class DistributedInputs(Inputs):
    in_memory = False

    sources: Sequence[object]
    parted: list[Parted]
    shown: dict[int, pd.DataFrame] = field(default_factory=dict)  # by stacked row

    @classmethod
    def on(
        cls,
        client: Any,
        sources: Sequence[object],
        id: str | Sequence[str] | None,
        names: Sequence[str] | None,
    ) -> "DistributedInputs":
        labels, wanted = named(sources, id, names)
        parted, found = [], []
        for source, label, name in zip(sources, labels, wanted, strict=True):
            table, ids = Parted.of(source, label, name, client)
            parted.append(table)
            found.append(identified(ids, name, label))
        ids, id_columns = map(list, zip(*found, strict=True))
        return cls(
            Fetched(parted), labels, ids, id_columns, sources, parted, paths=list(map(location_of, sources))
        )

    @property
    def samples(self) -> Sequence[pd.DataFrame]:
        return [table.sample for table in self.parted]

    def row_hashes(self, source: int) -> np.ndarray:
        return np.concatenate(self.parted[source].each(hash_rows))

    def take(self, source: int, rows: np.ndarray) -> pd.DataFrame:
        return self.parted[source].take(np.sort(rows)).take(np.argsort(np.argsort(rows)))

    def encode(self, fields: Sequence[FieldSpec], keep: Keep, seed: int) -> tuple[Records, dict[str, str]]:
        return records_on_cluster(self.parted, fields, keep, seed)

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

    @property
    def example(self) -> Inputs:
        """Some rows of each table, with the types of them all."""
        ids = [ids[: len(table)] for ids, table in zip(self.ids, self.samples, strict=True)]
        return Inputs(self.samples, self.labels, ids, self.id_columns)

    @property
    def part_rows(self) -> int:
        """How many rows a worker can surely hold at once."""
        return max(FEWEST_ROWS, *(int(np.diff(table.starts).max()) for table in self.parted))

    def on_parts(
        self, parts: Sequence[np.ndarray], tasks: Sequence[Callable[[Inputs], Any]]
    ) -> list[Delayed]:
        """Each task on the `Inputs` that hold just its part, which lists stacked rows in order."""
        frames, ids = [], []
        for source, (table, start) in enumerate(zip(self.parted, self.starts, strict=False)):
            rows = [some[slice(*some.searchsorted([start, start + len(table)]))] - start for some in parts]
            frames.append(table.dealt(rows))
            by_index = self.id_columns[source] is None
            ids.append([self.ids[source].take(own) if by_index else pd.RangeIndex(len(own)) for own in rows])
        return [
            delayed(partial(_on_part, task, self.labels, list(own_ids), self.id_columns))(*own)
            for task, own, own_ids in zip(
                tasks, zip(*frames, strict=True), zip(*ids, strict=True), strict=True
            )
        ]

    def for_each(self, task: Callable[[int, Any], None], parts: Sequence[Delayed], label: str) -> None:
        """Call `task` with each part's number and value, where that value is."""
        self.parted[0].computed([delayed(task)(*numbered) for numbered in enumerate(parts)], label)

    def again(self) -> tuple[Sequence[object], Any]:
        client = self.parted[0].client
        return self.sources, client if client.status == "running" else None


def _on_part(
    task: Callable[[Inputs], Any], labels: list[str], ids: list[pd.Index], id_columns: list[object],
    *tables: pd.DataFrame,
) -> Any:  # fmt: skip
    return task(Inputs(tables, labels, ids, id_columns))
