"""Which columns are compared, and with which."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from anyascii import anyascii

from jlink.core.errors import JlinkError, suggest
from jlink.core.linkage.encoding.distinct import distinct
from jlink.core.linkage.encoding.kinds import holds_dates

MAX_FIELDS = 200

Pairing = str | Sequence[str] | Callable[[pd.DataFrame], Any]
On = str | Iterable[Pairing] | Mapping[str, Pairing] | None


@dataclass(frozen=True)
class Column:
    """One variable as each table holds it; None where a table lacks it."""

    name: str
    series: tuple[pd.Series | None, ...]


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
    named = zip(_with_whole_dates(tables), labels, strict=True)
    alone = [(name, label) for table, label in named for name in table.columns]
    return {str(name): f"is only in {label}" for name, label in alone if plain(name) not in paired}


def _lookup(table: pd.DataFrame, name: object) -> pd.Series | None:
    if name in list(table.columns):
        return table[name]
    alike = [column for column in table.columns if plain(column) == plain(name)]
    return table[alike[0]] if len(alike) == 1 else None


def _common_columns(tables: Sequence[pd.DataFrame], labels: Sequence[str]) -> list[Column]:
    found: dict[str, list[Any]] = {}
    tables = _with_whole_dates(tables)
    spellings = [pd.Series([plain(name) for name in table.columns]) for table in tables]
    clashing = {name for names in spellings for name in names[names.duplicated()]}
    for position, (table, names) in enumerate(zip(tables, spellings, strict=True)):
        for column, name in zip(table.columns, names, strict=True):
            key = repr(column) if name in clashing else name
            found.setdefault(key, [None] * len(tables))[position] = table[column]
    held = [(series, [one for one in series if one is not None]) for series in found.values()]
    columns = [
        Column(str(some[0].name), tuple(series)) for series, some in held if len(some) >= min(2, len(tables))
    ]
    for position, label in enumerate(labels):
        if all(column.series[position] is None for column in columns):
            names = ", ".join(map(repr, tables[position].columns[:8])) or "only its id"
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
    series: list[pd.Series | None] = []
    for source, table, label in zip(sources, tables, labels, strict=True):
        if source is None:
            series.append(None)
        elif callable(source):
            derived = pd.Series(source(table.copy(deep=False)))
            if len(derived) != len(table):
                raise JlinkError(
                    f"field {name!r} gave {len(derived)} values for the {len(table)} rows of {label}"
                )
            series.append(derived)
        else:
            series.append(find_column(table, source, label))
    return Column(name, tuple(series))


# Names only nominate the parts of a split date; the values must bear them out.
_DATE_PARTS = {
    r"year|yr$|yyyy|anno|jahr|annee|^ano|ar$|^.?y$": (1000, 2200),
    r"month|mon$|mm$|mes|monat|mois|manad|^.?m$": (1, 12),
    r"day|dd$|giorno|gg$|tag$|jour|^dia|dag$|^.?d$": (1, 31),
}


def _with_whole_dates(tables: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Join year, month and day where one table splits a date that another holds whole."""
    common = set.intersection(*({plain(name) for name in table.columns} for table in tables))
    parts = [_split_date(table, common) for table in tables]
    if not any(parts):
        return list(tables)
    wholes = [_whole_dates(table, common) for table in tables]
    if not all(split or len(whole) == 1 for split, whole in zip(parts, wholes, strict=True)):
        return list(tables)
    name = next((whole[0] for split, whole in zip(parts, wholes, strict=True) if not split), "date")
    joined = []
    for table, split, whole in zip(tables, parts, wholes, strict=True):
        if split:
            year, month, day = (_numbers(table[part]).round().astype("Int64").astype("str") for part in split)
            date = year + "-" + month.fillna("0").str.zfill(2) + "-" + day.fillna("0").str.zfill(2)
            joined.append(table.drop(columns=split).assign(**{str(name): date}))
        else:
            joined.append(table.rename(columns={whole[0]: str(name)}))
    return joined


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
