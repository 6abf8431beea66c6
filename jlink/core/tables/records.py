"""Rows and cells that are not the records they seem: totals, ditto marks, and a record in the header's place."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

DITTOS = ('"', "''", "〃", "”", "„", "″", '-"-', "-''-", "-//-", "同上")
TOTAL = r"(grand |sub)?totale?s?( complessivo| generale)?|totalt|summa|summe|sum|gesamt|insgesamt|合计|总计"

_HEADINGS = re.compile(
    r"(?i)name|nome|namn|nombre|\b(nom|id|code|sex|gender|city|town|street|address|title|country|state|county)\b"
    r"|_|^\W*$|^Unnamed|[名姓]"
)


def row_of_totals(frame: pd.DataFrame) -> tuple[int, str] | None:
    """The last or first row, if it seems to sum the others up, and the evidence."""
    measures = [label for label, kind in frame.dtypes.items() if kind.kind in "if"]
    if len(frame) < 3 or not measures:
        return None
    numbers, others = frame[measures], frame.drop(columns=measures)
    sums, terms = numbers.sum().to_numpy(float), (numbers.fillna(0) != 0).sum().to_numpy() - 1
    filled = (others if others.shape[1] else frame).iloc[:, 0].count()
    for row in (len(frame) - 1, 0):
        own, words = numbers.iloc[row].to_numpy(float), others.iloc[row].dropna()
        named = any(re.search(rf"(?i)\b({TOTAL})\b", str(word)) for word in words)
        unnamed = ((words.empty and others.shape[1]) or pd.isna(frame.iloc[row, 0])) and filled == len(
            frame
        ) - 1
        with np.errstate(invalid="ignore"):
            # A row that calls itself a total may add up rounded or suppressed cells.
            adds_up = (np.abs(sums - 2 * own) < (0.02 if named else 1e-9) * np.abs(own)) & (terms >= 2)
        if not (named or unnamed):  # small counts add up by chance
            adds_up &= (terms >= 3) & ((np.abs(own) >= 1000) | ((np.abs(own) >= 20) & (adds_up.sum() > 1)))
        if adds_up.any():
            return row, f"its {measures[adds_up.argmax()]!r} is the sum of the other rows"
        alone = row and len(words) == 1 and (others[words.index[0]] == words.iloc[0]).sum() == 1
        if alone and re.match(rf"(?i)({TOTAL}) ", str(words.iloc[0])):
            return row, repr(words.iloc[0])
    return None


def may_lack_header(frame: pd.DataFrame) -> bool:
    """Whether the column names could be one more record: none is a usual heading, and each looks like its values."""
    if any(_HEADINGS.search(str(name)) for name in frame.columns):
        return False
    for name, values in frame.head(200).items():
        shapes = _shapes([str(name), *map(str, values.dropna())])
        if pc.index(shapes[1:], shapes[0]).as_py() < 0:
            return False
    return True


def lacks_header(frame: pd.DataFrame) -> bool:
    """Whether, besides, one of the names recurs among its column's values."""
    return may_lack_header(frame) and any(values.isin([name]).any() for name, values in frame.items())


def _shapes(texts: list[str]) -> pa.Array:
    """Anna Rossi becomes "Aa Aa", and 12 High St "9 Aa Aa"."""
    shapes = pa.array(texts, pa.large_string())
    for pattern, shape in ((r"\p{Lu}+", "A"), (r"[\p{Ll}\p{Lo}\p{M}]+", "a"), (r"\d+", "9")):
        shapes = pc.replace_substring_regex(shapes, pattern, shape)
    return shapes
