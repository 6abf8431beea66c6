"""Which columns are compared, and with which."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, cast

import pandas as pd
from anyascii import anyascii

from jlink.core.errors import JlinkError, suggest
from jlink.core.linkage.schema.distinct import distinct
from jlink.core.linkage.schema.kinds import holds_dates
from jlink.core.tables.frames import TEXT, own_copy

MAX_FIELDS = 200

Pairing = str | Sequence[str] | Callable[[pd.DataFrame], Any]
On = str | Iterable[Pairing] | Mapping[str, Pairing] | None
Reader = Callable[[pd.DataFrame], pd.Series]


@dataclass(frozen=True)
class Column:
    """One variable as each table holds it; None where a table lacks it."""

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
    if (series := _lookup(table, name)) is None:
        raise JlinkError(f"no column {name!r} in {label}; {suggest(name, table.columns)}")
    return series


def choose_columns(tables: Sequence[pd.DataFrame], labels: Sequence[str], on: On) -> list[Column]:
    if on is None:
        columns = _common_columns(tables, labels)
    else:
        columns = [_paired(name, pairing, tables, labels) for name, pairing in _named_pairings(on, tables)]
    if len(columns) > MAX_FIELDS:
        raise JlinkError(
            f"{len(columns)} columns to compare, and the limit is {MAX_FIELDS}; choose some with `on`"
        )
    return columns


def unpaired(
    tables: Sequence[pd.DataFrame], labels: Sequence[str], columns: Sequence[Column]
) -> dict[str, str]:
    """The columns that found no partner, which the user may have expected to."""
    paired = {plain(column.name) for column in columns}
    alone = [
        (name, label) for readers, label in zip(_readers(tables), labels, strict=True) for name in readers
    ]
    return {str(name): f"is only in {label}" for name, label in alone if plain(name) not in paired}


def _lookup(table: pd.DataFrame, name: object) -> pd.Series | None:
    if name in list(table.columns):
        return table[name]
    alike = [column for column in table.columns if plain(column) == plain(name)]
    return table[alike[0]] if len(alike) == 1 else None


def _common_columns(tables: Sequence[pd.DataFrame], labels: Sequence[str]) -> list[Column]:
    found: dict[str, tuple[str, list[Reader | None]]] = {}
    readers = _readers(tables)
    spellings = [pd.Series([plain(name) for name in table]) for table in readers]
    clashing = {name for names in spellings for name in names[names.duplicated()]}
    for position, (table, names) in enumerate(zip(readers, spellings, strict=True)):
        for (column, reader), name in zip(table.items(), names, strict=True):
            key = repr(column) if name in clashing else name
            found.setdefault(key, (str(column), [None] * len(tables)))[1][position] = reader
    least = min(2, len(tables))
    columns = [
        Column.read(name, some, tables) for name, some in found.values() if sum(map(bool, some)) >= least
    ]
    for position, label in enumerate(labels):
        if all(column.series[position] is None for column in columns):
            names = ", ".join(map(repr, list(readers[position])[:8])) or "only its id"
            raise JlinkError(
                f"{label} has no column in common with another table (it has {names}); "
                "pair columns with `on`, as in on='cognome=surname'"
            )
    return columns


def _named_pairings(on: On, tables: Sequence[pd.DataFrame]) -> list[tuple[str, Pairing]]:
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
        raise JlinkError("`on` names no column; name some, or leave it out to compare those in common")
    return list(named.items())


def _paired(name: str, pairing: Pairing, tables: Sequence[pd.DataFrame], labels: Sequence[str]) -> Column:
    sources: list[Any] = list(pairing) if isinstance(pairing, list | tuple) else [pairing] * len(tables)
    if len(sources) != len(tables):
        raise JlinkError(
            f"`on` gives {len(sources)} columns for {name!r}; give one for each of the {len(tables)} tables"
        )
    readers: list[Reader | None] = []
    for source, table, label in zip(sources, tables, labels, strict=True):
        if callable(source):
            readers.append(partial(_derived, name, source, label))
        else:
            readers.append(None if source is None else itemgetter(find_column(table, source, label).name))
    return Column.read(name, readers, tables)


def _derived(
    name: str, function: Callable[[pd.DataFrame], Any], label: str, table: pd.DataFrame
) -> pd.Series:
    derived = pd.Series(function(own_copy(table)))
    if len(derived) != len(table):
        raise JlinkError(f"field {name!r} gave {len(derived)} values for the {len(table)} rows of {label}")
    return derived


# Names only nominate the parts of a split date; the values must bear them out.
_DATE_PARTS = {
    r"year|yr$|yyyy|anno|jahr|annee|^ano|ar$|^.?y$": (1000, 2200),
    r"month|mon$|mm$|mes|monat|mois|manad|^.?m$": (1, 12),
    r"day|dd$|giorno|gg$|tag$|jour|^dia|dag$|^.?d$": (1, 31),
}


def _readers(tables: Sequence[pd.DataFrame]) -> list[dict[Any, Reader]]:
    """Of each table's columns, with year, month and day joined where another table holds the date whole."""
    readers: list[dict[Any, Reader]] = [
        {name: itemgetter(name) for name in table.columns} for table in tables
    ]
    common = set.intersection(*({plain(name) for name in table.columns} for table in tables))
    parts = [_split_date(table, common) for table in tables]
    if not any(parts):
        return readers
    wholes = [_whole_dates(table, common) for table in tables]
    if not all(split or len(whole) == 1 for split, whole in zip(parts, wholes, strict=True)):
        return readers
    name = str(next((whole[0] for split, whole in zip(parts, wholes, strict=True) if not split), "date"))
    for own, split, whole in zip(readers, parts, wholes, strict=True):
        for replaced in split or whole:
            del own[replaced]
        own[name] = partial(_joined_date, name, split) if split else itemgetter(whole[0])
    return readers


def _joined_date(name: str, parts: list[Any], table: pd.DataFrame) -> pd.Series:
    year, month, day = (_numbers(table[part]).round().astype("Int64").astype(TEXT) for part in parts)
    return (year + "-" + month.fillna("0").str.zfill(2) + "-" + day.fillna("0").str.zfill(2)).rename(name)


def _numbers(series: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(series, errors="coerce").astype(float)
    return numbers.where(numbers.abs() < 10_000)


def _split_date(table: pd.DataFrame, common: set[str]) -> list[Any]:
    parts = []
    for hint, (low, high) in _DATE_PARTS.items():
        named = [name for name in table.columns if plain(name) not in common and re.search(hint, plain(name))]
        fitting = [name for name in named if _numbers(table[name]).dropna().between(low, high).mean() > 0.9]
        if len(fitting) != 1 or fitting[0] in parts:
            return []
        parts += fitting
    return parts


def _whole_dates(table: pd.DataFrame, common: set[str]) -> list[Any]:
    unpaired = [name for name in table.columns if plain(name) not in common]
    return [name for name in unpaired if holds_dates(distinct(table[name]).sample())]
