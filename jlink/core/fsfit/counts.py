"""Read a user's table of comparison patterns."""

import math
from itertools import product

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column
from jlink.core.fsfit.patterns import Patterns, alike
from jlink.core.linkage.comparators import levels as lv
from jlink.core.tables.frames import TEXT

COUNT_NAMES = {"count", "counts", "n", "freq", "frequency", "pairs"}
WORDS = {
    **dict.fromkeys(["agree", "equal", "same", "exact", "match", "yes", "y", "true"], 1.0),
    **dict.fromkeys(["partial", "close", "similar"], 0.5),
    **dict.fromkeys(["disagree", "different", "differ", "no", "n", "false"], 0.0),
}
MOST_LEVELS = 12
MOST_FIELDS = 40
MOST_PAIRS = 1e13
SMALL_GRID = 4096  # up to this size, the patterns that never occur are listed too


def read_patterns(table: pd.DataFrame, count: str | None) -> Patterns | None:
    """None if the table holds records. Without a column of counts, each row of levels is one pair."""
    counted = _count_column(table, count)
    ranks = {name: _ranks(column) for name, column in table.items() if name != counted}
    unread = [name for name, column in ranks.items() if column is None]
    if counted is None:
        unread = [name for name, column in ranks.items() if column is None or (column > 3).any()]
        if len(unread) == 1 and len(ranks) > 2 and pd.api.types.is_numeric_dtype(table[unread[0]]):
            raise JlinkError(
                f"the table looks like comparison patterns, but for column {unread[0]!r}; if it holds their "
                f"counts, give count={unread[0]!r}, and to deduplicate records pass jlink.link(table)"
            )
        if unread:
            return None
        if len(ranks) <= 10 and not table.duplicated().any():
            raise JlinkError(
                "the table lists each pattern once, but has no counts; add a column called count"
            )
    elif unread:
        raise JlinkError(
            f"column {unread[0]!r} of the pattern table holds no levels of agreement; use up to "
            f"{MOST_LEVELS} numbers from 0 (different) upwards, or agree and disagree, and leave missing "
            "comparisons empty. To deduplicate records, pass jlink.link(table)"
        )
    if not 2 <= len(ranks) <= MOST_FIELDS or len(set(map(str, ranks))) < len(ranks):
        raise JlinkError(f"the pattern table needs 2 to {MOST_FIELDS} fields, each with a name of its own")
    counts = np.ones(len(table)) if counted is None else _counts(table[counted])
    fields = {
        str(name): _field(name, column[counts > 0]) for name, column in ranks.items() if column is not None
    }
    comparisons = {name: comparison for name, (comparison, _) in fields.items()}
    return _tallied(comparisons, np.column_stack([codes for _, codes in fields.values()]), counts[counts > 0])


def _count_column(table: pd.DataFrame, count: str | None) -> object:
    if count is not None:
        require_column(count, table.columns, "the pattern table")
        return count
    named = [name for name in table.columns if str(name).strip().casefold() in COUNT_NAMES]
    if len(named) > 1:
        raise JlinkError(f"both {named[0]!r} and {named[1]!r} could hold the counts; name one as `count`")
    return named[0] if named else None


def _counts(column: pd.Series) -> np.ndarray:
    counts = pd.to_numeric(column.astype(TEXT), errors="coerce").to_numpy(float)
    if not (counts >= 0).all() or not 2 <= counts.clip(max=2 * MOST_PAIRS).sum() <= MOST_PAIRS:
        raise JlinkError(
            f"column {column.name!r} of the pattern table must hold counts of pairs: no gaps, none "
            f"negative, and from 2 to {MOST_PAIRS:.0e} in all"
        )
    return np.where(counts < 1e-9, 0, counts)


def _ranks(column: pd.Series) -> np.ndarray | None:
    """Numbers that rise with agreement, or None if the column holds something else."""
    codes, values = pd.factorize(column)
    if len(values) > 4 * MOST_LEVELS:
        return None
    words = [str(value).strip().casefold() for value in values]
    ranks = np.array(
        [WORDS.get(word) if word in WORDS else pd.to_numeric(word, "coerce") for word in words], float
    )
    given = ranks[np.array(words, object) != ""]
    if not ((given >= 0) & (given <= 100)).all() or len(set(given)) > MOST_LEVELS:
        return None
    return np.append(ranks, np.nan)[codes]


def _field(name: object, ranks: np.ndarray) -> tuple[lv.ComparisonLevels, np.ndarray]:
    values = np.unique(ranks[~np.isnan(ranks)])[::-1]
    if len(values) < 2:
        raise JlinkError(f"column {name!r} of the pattern table never varies, so it tells nothing; remove it")
    labels = ["equal", *(f"level {value:.15g}" for value in values[1:-1]), "different"]
    levels = {
        code: lv.Level(label, lv.SAME if code == 1 else lv.APART, 0) for code, label in enumerate(labels, 1)
    }
    return lv.ComparisonLevels(lv.CUSTOM, levels, 0), (pd.Index(values).get_indexer(ranks) + 1).astype(
        np.uint8
    )


def _tallied(comparisons: dict[str, lv.ComparisonLevels], codes: np.ndarray, counts: np.ndarray) -> Patterns:
    if math.prod(len(comparison.levels) for comparison in comparisons.values()) <= SMALL_GRID:
        grid = np.array(list(product(*(comparison.levels for comparison in comparisons.values()))), np.uint8)
        codes, counts = np.vstack([grid, codes]), np.append(np.zeros(len(grid)), counts)
    pattern = alike(codes)
    counts = np.bincount(pattern, counts)
    return Patterns(comparisons, codes[np.unique(pattern, return_index=True)[1]], counts, counts)
