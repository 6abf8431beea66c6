"""Verdicts on pairs of rows, as tables of ids and in the engine's terms."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.store.pairs import pack
from jlink.core.linkage.verdicts.groups import Groups, table_bits
from jlink.core.tables import as_table
from jlink.core.tables.frames import TEXT

MATCH, NON_MATCH, UNSURE, WITHDRAWN = WORDS = "match", "non-match", "unsure", "withdrawn"
SPELLINGS = {
    **dict.fromkeys((MATCH, "true", "1", "1.0", "yes", "y"), MATCH),
    **dict.fromkeys((NON_MATCH, "false", "0", "0.0", "no", "n"), NON_MATCH),
    **dict.fromkeys((UNSURE, "", "?"), UNSURE),
    WITHDRAWN: WITHDRAWN,
}

Pair = tuple[int, int]  # rows of the user's tables stacked, the earlier first
Verdicts = Mapping[Pair, str]


def read_verdicts(source: object, inputs: Inputs, name: str = "labels") -> dict[Pair, str]:
    """From a table with the columns left, right and match."""
    if isinstance(source, pd.DataFrame) and not len(source):
        return {}
    table = as_table(source, name).rename(columns=lambda column: str(column).strip().lower())
    one, other = inputs.rows_of_pairs(table, name)
    require_column("match", table.columns, name)
    typed = table["match"].astype(TEXT).fillna("").str.strip().str.lower()
    if len(odd := table["match"][~typed.isin(list(SPELLINGS))]):
        raise JlinkError(
            f"column 'match' of {name} holds {odd.tolist()[0]!r}; use True, False, or nothing if unsure"
        )
    verdicts: dict[Pair, str] = {}
    pairs = zip(np.minimum(one, other).tolist(), np.maximum(one, other).tolist(), strict=True)
    for pair, word in zip(pairs, typed.map(SPELLINGS), strict=True):
        if pair[0] == pair[1]:
            raise JlinkError(f"{name} pairs {describe(inputs, pair[0])} with itself; remove that row")
        if verdicts.setdefault(pair, word) != word:
            raise JlinkError(f"{name} gives two verdicts on {describe(inputs, *pair)}; keep one")
    return verdicts


def verdict_table(verdicts: Verdicts, inputs: Inputs) -> pd.DataFrame:
    left, right = np.array(list(verdicts), np.int64).reshape(-1, 2).T
    match = [None if word == UNSURE else word == MATCH for word in verdicts.values()]
    return pd.DataFrame(
        {
            "left": inputs.ids_of(left),
            "right": inputs.ids_of(right),
            "left_source": inputs.source(left),
            "right_source": inputs.source(right),
            "match": pd.array(match, "boolean"),
        }
    )


def describe(inputs: Inputs, *rows: int) -> str:
    ids, sources = inputs.ids_of(np.array(rows)).tolist(), inputs.source(np.array(rows))
    return " and ".join(f"{id!r} of {inputs.labels[at]}" for id, at in zip(ids, sources, strict=True))


def updated(verdicts: Verdicts, changes: Verdicts) -> dict[Pair, str]:
    """In order of deciding."""
    kept = dict(verdicts)
    for pair in changes:
        kept.pop(pair, None)
    return kept | {pair: word for pair, word in changes.items() if word != WITHDRAWN}


def with_verdict(verdicts: Verdicts, *words: str) -> np.ndarray:
    """Shape (pairs, 2)."""
    return np.array([pair for pair, word in verdicts.items() if word in words], np.int64).reshape(-1, 2)


def packed(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """From pairs of rows to the engine's pairs; `positions` gives each row's record."""
    return pack(*np.sort(positions[rows], axis=1).T)


def known_of(verdicts: Verdicts, positions: np.ndarray) -> Known:
    return Known(*(np.sort(packed(with_verdict(verdicts, word), positions)) for word in (MATCH, NON_MATCH)))


def contradictions(verdicts: Verdicts, fit: Fit, positions: np.ndarray) -> list[Pair]:
    """The matches that cannot stand with the non-matches, earlier matches and the tables' uniqueness."""
    matches = with_verdict(verdicts, MATCH)
    rows = np.unique(matches)
    groups = Groups(rows, table_bits(fit.scope, positions[rows]), with_verdict(verdicts, NON_MATCH).tolist())
    return [(one, other) for one, other in matches.tolist() if not groups.join(one, other)]
