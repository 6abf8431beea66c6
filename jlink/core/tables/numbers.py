"""Numbers as people write them: decimal commas, thousands separators, currency signs."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_UNITS = r"[€$£¥%]|kr\.?|EUR|SEK|USD"
_RESPELLINGS = [
    ("[−–]", "-"),
    (rf"^([+-]?)(?:{_UNITS}) ?| ?(?:{_UNITS})$", r"\1"),
    (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),
]
_TIDY = r"^[\d.,eE+-]*\d$"


def _pattern(decimal: str) -> str:
    thousands = "[, '’]" if decimal == "." else "[. '’]"
    whole = rf"(\d+|[1-9]\d?\d?({thousands}\d\d\d)+)"
    return rf"(?i)^[+-]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity)$"


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def blanked(texts: pa.Array, where: np.ndarray) -> pa.Array:
    """With an array of nulls: given a lone null, pyarrow 18 garbles a sliced array."""
    return pc.if_else(where, pa.nulls(len(texts), texts.type), texts)


def as_array(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def _tidy(texts: pa.Array) -> pa.Array:
    """Without spaces around, full-width digits, a unit that all share, or unusual minus signs."""
    if matches(texts.drop_null(), _TIDY).all():
        return texts
    texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), "[\u00a0\u2009\u202f]", " ")
    if (wide := matches(texts, "[０-９]")).any():
        texts = pc.if_else(wide, pc.utf8_normalize(texts, "NFKC"), texts)
    units = pc.struct_field(pc.extract_regex(texts, f"(?P<unit>{_UNITS})"), 0)
    if pc.count_distinct(units).as_py() > 1:  # euros beside dollars are not on one scale
        return texts
    for pattern, replacement in _RESPELLINGS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def decimal_mark(texts: pa.Array) -> str | None:
    """The mark under which more of the texts are numbers; None if they do not tell, as 1,234 does not."""
    texts = _tidy(texts)
    points, commas = (matches(texts, _pattern(mark)).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def parse_numbers(texts: pa.Array, decimal: str | None = None) -> np.ndarray:
    """Floats, NaN where a text is no number. The mark is `decimal`, or the column's own, or a point."""
    # Plain numbers need only a cast; thousands separators make it fail.
    plain = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".") if decimal == "," else texts
    with suppress(pa.ArrowInvalid):
        _floats(plain[:50])  # a cast that fails on every value is slow
        return _floats(plain)
    decimal = decimal or decimal_mark(texts) or "."
    texts = _tidy(texts)
    texts = blanked(texts, ~matches(texts, _pattern(decimal)))
    for separator in " '’" + ("," if decimal == "." else "."):
        texts = pc.replace_substring(texts, separator, "")
    return _floats(pc.replace_substring(texts, ",", "."))


def _floats(texts: pa.Array) -> np.ndarray:
    return np.array(texts.cast(pa.float64()).to_numpy(zero_copy_only=False))
