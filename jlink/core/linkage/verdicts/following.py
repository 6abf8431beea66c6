"""Verdicts in terms that outlast a table's rows: each record as its id and the digest of its compared values."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from jlink.core.linkage.register.digests import Digests, version_of
from jlink.core.linkage.register.matching import Found, find_again
from jlink.core.linkage.verdicts.verdicts import WORDS, Pair, Verdicts

BY_CHANCE = 1e-3


class Table(NamedTuple):
    """As it was when a verdict was given."""

    source: int
    version: str  # differs with any change in its records
    columns: tuple[str, ...]


class Record(NamedTuple):
    table: Table
    id: str
    digest: int


class Line(NamedTuple):
    verdicts: dict[tuple[Record, Record], str]
    audit: bool
    undo: bool
    origin: str | None  # where in a journal of format 1 it came from


class Followed(NamedTuple):
    """A line's verdicts today. Those on other tables are in none of the three."""

    kept: dict[Pair, str]
    changed: dict[Pair, str]
    gone: dict[object, str]


def line_of(verdicts: Verdicts, digests: Digests) -> dict[str, Any]:
    inputs, rows = digests.inputs, np.array(list(verdicts)).ravel()
    sources = inputs.source(rows).tolist()
    places = zip(sources, (rows - inputs.starts[sources]).tolist(), strict=True)
    records = [(at, digests.ids[at][row], f"{digests.own(at)[row]:08x}") for at, row in places]
    pairs = zip(records[::2], records[1::2], verdicts.values(), strict=True)
    tables = {
        str(at): {"version": version_of(digests.own(at)), "columns": digests.columns[at]}
        for at in sorted(set(sources))
    }
    return {"tables": tables, "pairs": [[*left, *right, word] for left, right, word in pairs]}


def parsed(content: dict[str, Any]) -> Line:
    tables = {
        int(at): Table(int(at), str(table["version"]), tuple(map(str, table["columns"])))
        for at, table in content["tables"].items()
    }

    def record(source: int, id: str, digest: str) -> Record:
        return Record(tables[source], str(id), int(digest, 16) & 0xFFFFFFFF)

    verdicts = {
        (record(*pair[:3]), record(*pair[3:6])): WORDS[WORDS.index(pair[6])] for pair in content["pairs"]
    }
    return Line(
        verdicts, bool(content["audit"]), bool(content["undo"]), content.get("from") and str(content["from"])
    )


def follow(lines: Sequence[Line], digests: Digests) -> list[Followed]:
    """Where the records of these lines are today."""
    by_table: dict[Table, dict[Record, None]] = defaultdict(dict)
    for line in lines:
        for pair in line.verdicts:
            for record in pair:
                by_table[record.table][record] = None
    places: dict[Record, tuple[int, bool]] = {}
    ours = set()  # the tables of which some record is still there as it was
    for table, records in by_table.items():
        found = _found(table, list(records), digests)
        places.update(
            zip(records, zip(found.rows.tolist(), found.unchanged.tolist(), strict=True), strict=True)
        )
        if found.unchanged.any():
            ours.add(table)

    followed = [Followed({}, {}, {}) for _ in lines]
    for line, today in zip(lines, followed, strict=True):
        for (one, other), word in line.verdicts.items():
            (left, first), (right, second) = sorted([places[one], places[other]])
            if first and second and left != right:
                today.kept[left, right] = word
            elif one.table in ours or other.table in ours:
                if 0 <= left != right:
                    today.changed[left, right] = word
                else:
                    today.gone[one.table.source, one.id, other.table.source, other.id] = word
    return followed


def _found(table: Table, records: list[Record], digests: Digests) -> Found:
    """In stacked rows."""
    inputs, source = digests.inputs, table.source
    if source >= len(inputs.sizes):
        return Found(np.full(len(records), -1), np.zeros(len(records), bool))
    ids, known = pd.Index([one.id for one in records]), np.array([one.digest for one in records], np.uint32)
    keyed = inputs.id_columns[source] is not None
    now = digests.over(source, table.columns)
    found = find_again(ids, known, digests.ids[source], now, keyed)
    if now is not None and not keyed:
        moved = found.unchanged & (digests.ids[source].take(found.rows) != ids)
        if moved.any() and version_of(now) != table.version and _by_chance(found, now):
            found = found._replace(unchanged=found.unchanged & ~moved)
    return found.stacked(inputs.starts[source])


def _by_chance(found: Found, now: np.ndarray) -> bool:
    """Whether other people's values could be found as often, as they can with a few coarse fields.

    By Good and Turing's estimate, a stranger has a row's values as often as a row has another's.
    """
    chance = pd.Series(now).duplicated(keep=False).mean()
    return bool(bdtrc(found.unchanged.sum() - 1, len(found.rows), chance) > BY_CHANCE)
