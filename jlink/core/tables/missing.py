"""The spellings of a missing value, and when such a word is a name instead."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def _in_any_case(spellings: str) -> frozenset[str]:
    return frozenset(
        form for word in spellings.split() for form in (word, word.lower(), word.upper(), word.title())
    )


# Missing wherever they stand.
MARKS = _in_any_case(
    r"n/a n.a. n.a n.d. n/d <NA> (null) \N . .. ... … - -- --- – — ? 0000-00-00 00/00/0000 "
    "#N/A #N/D #NV #SAKNAS! #NULL! #DIV/0! #VALUE! #REF! #NUM! #NAME?"
) | {"", "NaN", "NaT"}
# Missing among text, unless they look like the column's own values.
WORDS = frozenset({"NA", "NULL", "NAN", "na", "null", "nan"})
# Missing among numbers and dates.
ALL = MARKS | _in_any_case("na null nan none nil missing unknown mancante saknas")


def among(texts: pa.Array, spellings: Collection[str]) -> np.ndarray:
    return pc.is_in(texts, pa.array(list(spellings), texts.type)).to_numpy(zero_copy_only=False)


def lookalikes(texts: pa.Array, found: set[str]) -> set[str]:
    """Those of the WORDS `found` in a text column that may be values: the surname NULL, or NA for Naples."""
    if not found & WORDS:
        return set()
    counted = pc.value_counts(texts)
    values, counts = counted.field(0), counted.field(1).to_numpy()
    other = ~among(values, ALL)
    others = values.filter(other)
    if not len(others):
        return set()
    lengths = pc.utf8_length(others).to_numpy()
    codes = (lengths == 2).all() and len(others) >= 3
    names = lengths.max() > 2 and len(others) > min(20, counts[other].sum() / 2)
    kept = set()
    for word in found & WORDS:
        same_case = pc.utf8_is_upper(others) if word.isupper() else pc.utf8_is_lower(others)
        alike = pc.and_(same_case, pc.invert(pc.match_substring_regex(others, r"\d")))
        rare = counts[pc.index(values, word).as_py()] <= counts[other].max()
        if pc.mean(alike).as_py() > 0.9 and ((codes and len(word) == 2) or (names and rare)):
            kept.add(word)
    return kept
