"""The columns that the user names, and those that have one header in several tables."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import pandas as pd
from anyascii import anyascii

from jlink.core.errors import JlinkError, suggest
from jlink.core.linkage.schema.compound import joined
from jlink.core.linkage.schema.spec import FieldSpec, Reader, Source
from jlink.core.tables.frames import own_copy

Pairing = str | Sequence[Any] | Callable[[pd.DataFrame], Any]
On = str | Iterable[Pairing] | Mapping[str, Pairing] | None


@dataclass(frozen=True)
class Column:
    """The original values of one variable, as each table holds them; None where a table lacks it."""

    name: str
    series: tuple[pd.Series | None, ...]
    readers: tuple[Reader | None, ...]  # give it from any rows of a table

    @classmethod
    def read(cls, name: str, readers: Sequence[Reader | None], tables: Sequence[pd.DataFrame]) -> "Column":
        series = (reader and reader(table) for reader, table in zip(readers, tables, strict=True))
        return cls(name, tuple(series), tuple(readers))

    def of(self, source: int, rows: pd.DataFrame) -> pd.Series:
        return cast(Reader, self.readers[source])(rows)


def plain(name: object) -> str:
    """A column name without its case, accents, spaces and punctuation."""
    return re.sub("[^a-z0-9]", "", anyascii(str(name)).lower()) or str(name)


def find_column(table: pd.DataFrame, name: object, label: str) -> pd.Series:
    alike = (
        [name] if name in list(table.columns) else [one for one in table.columns if plain(one) == plain(name)]
    )
    if len(alike) != 1:
        raise JlinkError(f"no column {name!r} in {label}; {suggest(name, table.columns)}")
    return table[alike[0]]


def choose_columns(tables: Sequence[pd.DataFrame], labels: Sequence[str], on: On) -> list[Column]:
    return [
        Column.read(spec.name, [source.originals if source else None for source in spec.sources], tables)
        for spec in named_fields(tables, labels, on)
    ]


def named_fields(tables: Sequence[pd.DataFrame], labels: Sequence[str], on: On) -> list[FieldSpec]:
    """Those of `on` or, without it, one for each header that two tables share."""
    if on is not None:
        return [_paired(name, pairing, tables, labels) for name, pairing in named_pairings(on, tables)]
    found: dict[str, FieldSpec] = {}
    spellings = [pd.Series([plain(name) for name in table.columns], dtype=object) for table in tables]
    clashing = {name for names in spellings for name in names[names.duplicated()]}
    for position, (table, names) in enumerate(zip(tables, spellings, strict=True)):
        for column, name in zip(table.columns, names, strict=True):
            key = repr(column) if name in clashing else name
            spec = found.get(key) or FieldSpec(str(column), (None,) * len(tables))
            found[key] = spec.with_source(position, Source.of(column))
    return [spec for spec in found.values() if sum(map(bool, spec.sources)) >= min(2, len(tables))]


def named_pairings(on: On, tables: Sequence[pd.DataFrame]) -> list[tuple[str, Pairing]]:
    if isinstance(on, Mapping):
        return [(str(name), pairing) for name, pairing in on.items()]
    if isinstance(on, str):
        on = [on] if on in list(tables[0].columns) else [part.strip() for part in on.split(",")]
    named: dict[str, Pairing] = {}
    pairing: Any
    for pairing in on if isinstance(on, Iterable) else [on]:
        if callable(pairing):
            raise JlinkError("a derived field needs a name, as in on={'initial': function}")
        if isinstance(pairing, str) and "=" in pairing and pairing not in list(tables[0].columns):
            pairing = [part.strip() for part in pairing.split("=")]
        named[str(pairing[0] if isinstance(pairing, list | tuple) and pairing else pairing)] = pairing
    if not named:
        raise JlinkError("`on` names no column; name some, or leave it out to have them chosen")
    return list(named.items())


def _paired(name: str, pairing: Pairing, tables: Sequence[pd.DataFrame], labels: Sequence[str]) -> FieldSpec:
    given: list[Any] = list(pairing) if isinstance(pairing, list | tuple) else [pairing] * len(tables)
    if len(given) != len(tables):
        raise JlinkError(
            f"`on` gives {len(given)} columns for {name!r}; give one for each of the {len(tables)} tables"
        )

    def source_of(one: Any, table: pd.DataFrame, label: str) -> Source | None:
        if callable(one):
            return Source((), partial(_derived, name, one, label))
        if isinstance(one, list | tuple) and one not in list(table.columns):
            return joined([find_column(table, column, label).name for column in one], table) if one else None
        return None if one is None else Source.of(find_column(table, one, label).name)

    return FieldSpec(name, tuple(map(source_of, given, tables, labels)))


def _derived(
    name: str, function: Callable[[pd.DataFrame], Any], label: str, table: pd.DataFrame
) -> pd.Series:
    derived = pd.Series(function(own_copy(table)))
    if len(derived) != len(table):
        raise JlinkError(f"field {name!r} gave {len(derived)} values for the {len(table)} rows of {label}")
    return derived
