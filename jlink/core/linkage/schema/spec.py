"""What a field is: where each table holds it, its kind, and what it stands for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.linkage.comparators.base import Comparator
from jlink.core.linkage.comparators.custom import Likeness
from jlink.core.linkage.comparators.kinds import KINDS
from jlink.core.linkage.values.distinct import Distinct, distinct

ROLES = ("given", "surname", "full_name", "birth", "sex", "identifier", "address", "organisation", "other")

Reader = Callable[[pd.DataFrame], pd.Series]
Step = Callable[[Distinct, pd.DataFrame], Distinct]


@dataclass(frozen=True)
class Source:
    """How one table gives a field. Each row's value follows from that row alone, so a worker can read a part."""

    columns: tuple[Any, ...]  # none, if a function of the user's derives it
    originals: Reader
    steps: tuple[Step, ...] = ()  # that bring the values into line with the other tables'

    @classmethod
    def of(cls, column: Any) -> "Source":
        return cls((column,), itemgetter(column))

    def read(self, rows: pd.DataFrame) -> Distinct:
        values = distinct(self.originals(rows))
        for step in self.steps:
            values = step(values, rows)
        return values

    def then(self, step: Step) -> "Source":
        return replace(self, steps=(*self.steps, step))


@dataclass(frozen=True)
class FieldSpec:
    name: str
    sources: tuple[Source | None, ...]  # by table; None where a table lacks the field
    kind: str = ""  # one of KINDS; empty until the values have shown it
    role: str = "other"
    likeness: Likeness | None = None  # the user's own comparison
    swap: str | None = None  # the field in whose column its values sometimes stand
    chance: float = 1.0  # that two records of the sample agree
    notes: tuple[str, ...] = ()

    @property
    def comparator(self) -> Comparator:
        return KINDS[self.kind](self.role)

    @property
    def columns(self) -> tuple[tuple[Any, ...], ...]:
        return tuple(source.columns if source else () for source in self.sources)

    def read(self, table: int, rows: pd.DataFrame) -> Distinct:
        source = self.sources[table]
        return source.read(rows) if source else Distinct.missing(len(rows))

    def with_source(self, table: int, source: Source | None, note: str = "") -> "FieldSpec":
        sources = (*self.sources[:table], source, *self.sources[table + 1 :])
        return replace(self, sources=sources, notes=self.notes + (note,) * bool(note))


@dataclass(frozen=True)
class Schema:
    fields: list[FieldSpec]  # the most discriminating first
    left_out: dict[str, str]  # the columns that are not compared, each with the reason
    seeds: np.ndarray  # (pairs, 2) likely matches, as rows of the user's tables stacked
