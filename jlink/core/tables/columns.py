"""Turn columns of text into numbers, dates and booleans, wherever that loses nothing."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timezone
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jlink.core.errors import JlinkError
from jlink.core.tables import missing
from jlink.core.tables.dates import TIME, is_possible, parts_and_order
from jlink.core.tables.frames import TEXT
from jlink.core.tables.numbers import as_array, blanked, decimal_mark, matches, parse_numbers
from jlink.core.work import in_threads

_SPACES = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"
_HEAD = 50  # values that must pass a test before the whole column is put to it
_CODE = r"^([+-]?0\d|\+\d{7}|-?\d{16,}$)"  # as numbers, these would lose a zero, a plus or digits
_NO_NUMBER = r"\d[-/:]\d|^[A-HJ-Za-hj-z]\D*$"  # dates and words, but for inf
_CLOCK = r"[T ](?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[AaPp][Mm])?$"
_TRUE = ("true", "vero", "sant", "wahr", "vrai", "verdadero")
_FALSE = ("false", "falso", "falskt", "falsch", "faux")


@dataclass
class Cells:
    texts: pa.Array  # trimmed, and "" where the cell is empty
    stored: np.ndarray | None = None  # the numbers that a spreadsheet holds as such, NaN elsewhere


@dataclass(frozen=True)
class ReadOptions:
    decimal: str | None = None
    dates: str | None = None
    missing: Collection[str] | None = None
    text: Collection[str] = ()
    origin: str | None = None


@dataclass
class _Typed:
    """A column's values, and what it tells about the habits of its file."""

    values: Any = None  # None for text
    decimal: str | None = None
    order: str | None = None
    open_number: str | None = None  # a value such as 1,234, when the column does not say how to read it
    all_marked: bool = False  # whether every number has that mark
    open_dates: bool = False
    absent: set[str] = field(default_factory=set)  # the spellings of missing found in it
    lookalikes: set[str] = field(default_factory=set)


def per_column(task: Callable[[Any], Any], columns: Collection[Any], cells: int, name: str) -> list[Any]:
    """In threads and with a progress bar, if the table is large enough to repay them."""
    large = cells > 500_000 or len(columns) > 500
    return in_threads(task, columns, f"Reading {name}") if large else list(map(task, columns))


def trimmed(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    texts = as_array(texts)
    if len(texts) and texts[0].as_py().startswith('="'):  # how exports shield leading zeros from Excel
        texts = pc.replace_substring_regex(texts, '^="(.*)"$', r"\1")
    if (np.frombuffer(texts.buffers()[2] or b"", np.uint8) == 0xCC).any():  # detached accents
        texts = pa.array([normalize("NFC", text) for text in texts.to_pylist()], texts.type)
    return pc.utf8_trim(texts, _SPACES) if _may_be_padded(texts) else texts


def _may_be_padded(texts: pa.Array) -> bool:
    """Whether a text starts or ends with a byte that a space does: far quicker to find than to trim."""
    _, offsets, data = texts.cast(pa.large_string()).buffers()
    if not data:
        return False
    bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    letters = np.frombuffer(data, np.uint8)
    edges = {0: letters.take(bounds, mode="clip"), -1: letters.take(bounds - 1, mode="clip")}
    return any(space.encode()[side] in edges[side].tobytes() for side in edges for space in _SPACES)


def typed_columns(
    columns: dict[str, Cells], options: ReadOptions, name: str, separator: str = ""
) -> dict[str, Any]:
    """Each column by its own evidence, then those left open by the evidence of the others."""
    spellings = missing.ALL if options.missing is None else {"", *options.missing}

    def convert(label: str) -> _Typed:
        return _convert(columns[label], spellings, label in options.text)

    cells = sum(len(column.texts) for column in columns.values())
    typed = dict(zip(columns, per_column(convert, columns, cells, name), strict=True))
    decimal = options.decimal or _only({column.decimal for column in typed.values()})
    order = options.dates or _only({column.order for column in typed.values()} - {"ymd"})
    meant_missing = set().union(*(column.absent - column.lookalikes for column in typed.values()))
    values = {}
    for label, column in typed.items():
        texts = columns[label].texts
        if column.open_number:
            mark = decimal or _usual_mark(column, separator, f"column {label!r} of {name}")
            column = _convert(columns[label], spellings, decimal=mark)
        elif column.open_dates and order:
            column = _convert(columns[label], spellings, order=order, any_century=bool(options.dates))
        if column.values is not None:
            values[label] = column.values
        elif options.missing is not None:
            values[label] = _text(texts, column.absent)
        else:
            # A file that spells missing as NA elsewhere does so here, unless it leaves blanks here.
            names = column.lookalikes if "" in column.absent else column.lookalikes - meant_missing
            if "-" in column.absent and missing.among(texts, ["+"]).any():
                names = names | {"-"}
            values[label] = _text(texts, column.absent & (missing.MARKS | missing.WORDS) - names)
    return values


def _only(choices: set[str | None]) -> str | None:
    choices = choices - {None}
    return choices.pop() if len(choices) == 1 else None


def _usual_mark(column: _Typed, separator: str, place: str) -> str:
    """Three decimals throughout, with the mark that goes with the separator. 1.250 beside 980 may be thousands."""
    example, usual = column.open_number or "", {",": ".", " ": ".", ";": ","}.get(separator)
    if usual and usual in example and column.all_marked:
        return usual
    raise JlinkError(
        f"{example!r} in {place} could have decimals or thousands; "
        "name the decimal mark: jlink.read(path, decimal=',') or decimal='.'"
    )


def _text(texts: pa.Array, absent: set[str]) -> Any:
    if absent:
        texts = blanked(texts, missing.among(texts, absent))
    return np.full(len(texts), np.nan) if texts.null_count == len(texts) else pd.array(texts, dtype=TEXT)


def _convert(
    column: Cells,
    spellings: Collection[str],
    as_text: bool = False,
    decimal: str | None = None,
    order: str | None = None,
    any_century: bool = False,
) -> _Typed:
    absent = missing.among(column.texts, spellings)
    typed = _Typed(absent=set(pc.unique(column.texts.filter(absent)).to_pylist()))
    if not as_text and not absent.all():
        _read_numbers(typed, column, ~absent, decimal)
        if typed.values is None:
            texts = blanked(column.texts, absent) if typed.absent else column.texts
            _read_booleans(typed, texts)
            _read_dates(typed, texts, order, any_century)
    if typed.values is None:
        typed.lookalikes = missing.lookalikes(column.texts, typed.absent)
    return typed


def _read_numbers(typed: _Typed, column: Cells, present: np.ndarray, decimal: str | None) -> None:
    absent = ~present
    if column.stored is None:
        numbers = np.full(len(present), np.nan)
    else:
        numbers, present = column.stored.copy(), present & np.isnan(column.stored)
    texts = column.texts if present.all() else column.texts.filter(present)
    head = texts[:_HEAD]
    digits = not pc.ascii_is_decimal(head).false_count and not pc.ascii_is_decimal(texts).false_count
    if not digits and (matches(head, _NO_NUMBER).any() or np.isnan(parse_numbers(head)).all()):
        return
    # Sorting before "1" finds a leading zero or sign at a fraction of the cost of a pattern.
    suspects = texts.filter(pc.or_(pc.less(texts, "1"), pc.greater(pc.binary_length(texts), 15)))
    if len(suspects) and matches(suspects, _CODE).any():
        return
    own = None if digits else decimal_mark(head)
    marked = np.zeros(0, bool) if digits or own else matches(texts, r"\d[.,]|[.,]\d")
    if marked.any():
        own = decimal_mark(texts.filter(marked))
    numbers[present] = parsed = parse_numbers(texts, own or decimal or ".")
    odd = ~np.isfinite(parsed)
    if odd.any() and not matches(texts.filter(odd), "(?i)^[+-]?inf(inity)?$").all():  # 12E345 is a code
        return
    rounded = (np.abs(parsed) >= 2**53) & ~odd
    if rounded.any() and _are_long_ids(texts.filter(rounded), parsed[rounded]):
        typed.values = pd.array(
            blanked(pc.replace_substring_regex(column.texts, r"[.,]00?$", ""), absent), TEXT
        )
        return
    typed.decimal = own
    if marked.any() and not own:
        typed.open_number = texts[int(marked.argmax())].as_py()
        typed.all_marked = bool((marked | (parsed == 0)).all())
    typed.values = whole_as_integers(numbers)


def _are_long_ids(texts: pa.Array, floats: np.ndarray) -> bool:
    """Written out in full, as 9007199254740993.0 is, or with more digits than the floats keep apart."""
    return bool(matches(texts, r"^[^eE]*$").any()) or len(np.unique(floats)) < len(pc.unique(texts))


def whole_as_integers(numbers: np.ndarray) -> np.ndarray:
    whole = (np.abs(numbers) < 2**53).all() and (numbers == np.trunc(numbers)).all()
    return numbers.astype(np.int64) if whole else numbers


def _read_booleans(typed: _Typed, texts: pa.Array) -> None:
    if texts[pc.index(texts.is_valid(), True).as_py()].as_py().lower() in _TRUE + _FALSE:
        lower, absent = pc.utf8_lower(texts), texts.is_null().to_numpy(zero_copy_only=False)
        true = missing.among(lower, _TRUE)
        if (true | absent | missing.among(lower, _FALSE)).all():
            typed.values = pd.arrays.BooleanArray(true, absent) if absent.any() else true


def _read_dates(typed: _Typed, texts: pa.Array, order: str | None, any_century: bool) -> None:
    """Only a column of whole, possible dates that can be read one way; any other keeps its text."""
    head = texts.drop_null()[:_HEAD]
    if not matches(head, r"\d.*\D.*\d|\D\d\d?\D.*\d").all() or not parts_and_order(head)[0][:, 2].all():
        return
    if matches(head, r"^\d{4}-\d\d-\d\d").all():
        for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                head.cast(kind)  # a cast that fails on every value is slow
                stamps = texts.cast(kind)
                typed.values = _in_own_zone(texts, stamps) if kind.tz else stamps.to_pandas().array
                return
    encoded = texts.dictionary_encode()
    days = pc.replace_substring_regex(encoded.dictionary, TIME, "").dictionary_encode()
    parts, typed.order = parts_and_order(days.dictionary, order)
    typed.open_dates = True
    centuries = any_century or matches(days.dictionary, r"\d{4}").all()
    seconds = _seconds(encoded.dictionary)
    if typed.order and centuries and is_possible(parts).all() and seconds is not None:
        year, month, day = parts.T.astype(np.int64)
        dates = ((year - 1970) * 12 + month - 1).astype("M8[M]").astype("M8[D]") + (day - 1).astype("m8[D]")
        stamps = dates[days.indices.to_numpy()] + np.round(seconds * 1e6).astype("m8[us]")
        typed.values, typed.open_dates = pa.array(stamps).take(encoded.indices).to_pandas().array, False


def _in_own_zone(texts: pa.Array, utc: pa.Array) -> Any:
    """Times with offsets, each on the day that was written; None if no one zone can do that."""
    local = pc.replace_substring_regex(texts, r"(:\d\d(?:\.\d+)?|T\d\d)(?:Z|[+-][\d:]+)$", r"\1").cast(
        pa.timestamp("us")
    )
    times, instants = local.to_pandas(), utc.to_pandas()
    offsets = (times - instants.dt.tz_localize(None)).dropna().unique()
    if times.equals(times.dt.normalize()) and offsets.any():  # dates that a database gave a zone
        return times.array
    if len(offsets) == 1:
        return instants.dt.tz_convert(timezone(offsets[0])).array if offsets[0] else instants.array
    return (
        instants.array if times.dt.normalize().equals(instants.dt.tz_localize(None).dt.normalize()) else None
    )


def _seconds(texts: pa.Array) -> np.ndarray | None:
    """Seconds since midnight, or None if a time is impossible or has a zone."""
    timed = matches(texts, TIME)
    clocks = pc.extract_regex(texts.filter(timed), _CLOCK)
    if clocks.null_count:
        return None
    hour, minute, second = (np.nan_to_num(parse_numbers(clocks.field(n), ".")) for n in range(3))
    if (hour > 23).any() or (minute > 59).any() or (second >= 60).any():
        return None
    half = clocks.field("half")
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "[Pp]"), hour)
    seconds = np.zeros(len(texts))
    seconds[timed] = hour * 3600 + minute * 60 + second
    return seconds
