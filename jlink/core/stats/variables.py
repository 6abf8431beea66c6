"""The columns that a formula uses, as numbers or categories, on the rows where none is missing."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.stats.expressions import Values, quote
from jlink.core.tables.frames import TEXT
from jlink.core.tables.missing import ALL, among
from jlink.core.tables.numbers import as_array, decimal_mark, parse_numbers
from jlink.core.wording import listed

MOST_LEVELS = 50  # beyond this, text is a category only if the formula says C(...)


def name_rows(labels: pd.Index) -> str:
    return f"row {labels[0]}" if len(labels) == 1 else f"{len(labels):,} rows ({listed(labels)})"


@dataclass(frozen=True)
class Variables:
    columns: dict[str, Values]
    index: pd.Index

    def take(self, keep: np.ndarray) -> "Variables":
        if keep.all():
            return self
        columns = {name: values[keep] for name, values in self.columns.items()}
        return replace(self, columns=columns, index=self.index[keep])

    def unlabelled(self) -> "Variables":
        """For a fit whose rows nobody will see. Checking a million labels takes longer than the fit."""
        return replace(self, index=pd.RangeIndex(len(self.index)))

    def missing(self) -> dict[str, np.ndarray]:
        return {name: pd.isna(values) for name, values in self.columns.items()}

    def complete(self) -> np.ndarray:
        return ~np.any([np.zeros(len(self.index), bool), *self.missing().values()], axis=0)


def column_names(table: pd.DataFrame) -> tuple[str, ...]:
    return tuple(str(name) for name in table.columns)


def read_variables(table: pd.DataFrame, names: Iterable[str], categories: Collection[str] = ()) -> Variables:
    """Type the named columns. Those in `categories` were declared so, and their text is taken as it is."""
    known = column_names(table)
    columns = {}
    for name in names:
        if known.count(name) > 1:
            raise JlinkError(f"the table has {known.count(name)} columns named {name!r}; rename them")
        columns[name] = _typed(table.iloc[:, known.index(name)], name, name in categories)
    return Variables(columns, table.index)


def _typed(column: pd.Series, name: str, declared: bool) -> Values:
    if isinstance(column.dtype, pd.CategoricalDtype):
        if not declared:
            _require_few(name, column.cat.remove_unused_categories().cat.categories)
        return column.array
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind in "iuf":
        if declared:
            with np.errstate(invalid="ignore"):  # pandas 2 tries numbers too large for an integer
                return pd.Categorical(column.convert_dtypes())
        return column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind in "Mm" and not declared:
        raise JlinkError(
            f"column {name!r} holds dates or durations; turn them into a number, such as days or years"
        )
    if column.dtype.kind == "b" or pd.api.types.infer_dtype(column) == "boolean":
        return pd.Categorical.from_codes(column.astype("Int8").fillna(-1).to_numpy(np.int8), [False, True])
    codes, distinct = pd.factorize(column.astype(TEXT))
    words = distinct.str.strip()
    texts = as_array(pa.array(words, pa.string()))
    numbers, mark = parse_numbers(texts), decimal_mark(texts)
    stray = np.isnan(numbers) & ~among(texts, ALL)
    if mark is None:  # 1,234 may be a thousand, or just over one
        stray |= words.str.contains(",", regex=False)
    is_code = words.str.fullmatch(r"0\d+").any()  # 01, 02, … label regions; they measure nothing
    if not stray.any() and not is_code and not (declared and np.isnan(numbers).any()):
        return _typed(pd.Series(np.append(numbers, np.nan)[codes]), name, declared)
    levels = pd.Categorical(words.where(~among(texts, {"", "NaN"})))
    if not declared:
        _require_categories(name, levels.categories, words[stray])
    return pd.Categorical.from_codes(np.append(levels.codes, -1)[codes], levels.categories)


def _require_few(name: str, levels: pd.Index) -> None:
    if len(levels) > MOST_LEVELS:
        raise JlinkError(
            f"column {name!r} holds {len(levels):,} different texts or categories ({listed(levels, 3)}), "
            "and each would get a coefficient; "
            f"turn them into numbers, or write C({quote(name)}) if that is meant"
        )


def _require_categories(name: str, levels: pd.Index, stray: pd.Index) -> None:
    plain = levels.str.fullmatch(r"[-+]?[\d.,' ]*\d").sum()
    if len(stray) and plain > len(levels) / 2:
        raise JlinkError(
            f"column {name!r} holds numbers, but also text that is not a plain number "
            f"({listed(map(repr, stray))}); mend or blank those cells, "
            f"or write C({quote(name)}) if they are categories"
        )
    _require_few(name, levels)
    if (twins := levels.str.casefold().duplicated(keep=False)).any():
        raise JlinkError(
            f"column {name!r} has values that differ only in letter case "
            f"({listed(map(repr, levels[twins]))}); "
            f"spell them alike, or write C({quote(name)}) to keep them apart"
        )
