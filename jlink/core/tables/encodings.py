"""Bytes as UTF-8 text. A legacy code page is inferred only where one reading stands out."""

import codecs
import re
from contextlib import suppress
from itertools import filterfalse, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from jlink.core.errors import JlinkError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_DATED = ["cp850", "cp852", "cp866", "mac-roman"]
_CODE_PAGES = [
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5", "euc-jp", "koi8-r", "iso-8859-2", "iso-8859-5", "iso-8859-7", *_DATED),
]
_SAMPLE = 50_000  # bytes
_LINES = 2_000
_CLOSE = 0.9  # a reading with this share of the best one's confidence is its rival


class _Reading(NamedTuple):
    text: str
    page: str
    confidence: float


def as_utf8(data: bytes, encoding: str | None, name: str) -> bytes:
    is_utf8 = not encoding and b"\0" not in data[:_SAMPLE] and _is_utf8(data)
    encoding = "utf-8" if is_utf8 else encoding or _detected(data, name)
    try:
        if encoding and not is_utf8:
            data = data.decode(encoding).encode()
    except (ValueError, LookupError) as error:
        raise JlinkError(
            f"{name} cannot be read as {encoding} throughout ({error}); "
            "save it as UTF-8, or use jlink.read(path, encoding=...)"
        ) from error
    if not encoding or b"\0" in data:
        raise JlinkError(
            f"{name} holds bytes that are not text; save it as CSV, "
            "or give it the ending of its format, such as .xlsx"
        )
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")


def one_value(data: bytes) -> pa.Array:
    """The bytes as the one value of an Arrow array, without a copy."""
    ends = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])


def _is_utf8(data: bytes) -> bool:
    with suppress(pa.ArrowInvalid):
        return bool(len(one_value(data).cast(pa.large_string())))
    return False


def _detected(data: bytes, name: str) -> str | None:
    wide = b"\0" in data[:_SAMPLE] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if wide:
        import chardet

        return chardet.detect(data[:_SAMPLE], include_encodings=_UNICODE)["encoding"]
    lines = data.splitlines()
    _require_one_encoding(lines, name)
    readings = _plausible_readings(lines)
    best = max((reading.confidence for reading in readings), default=0)
    close = {reading.page: reading for reading in readings if reading.confidence >= _CLOSE * best}
    if close.keys() - set(_DATED) == {"cp1252"}:  # by far the commonest
        return "cp1252"
    if len(close) > 1:
        first, second, *_ = close.values()
        pairs = zip(first.text.split(" "), second.text.split(" "), strict=False)
        this, that = next((a[:40], b[:40]) for a, b in pairs if a != b)
        raise JlinkError(
            f"{name} is not UTF-8, and could say {this!r} ({first.page}) or {that!r} ({second.page}); save it "
            f"as UTF-8, or use jlink.read(path, encoding={first.page!r}) or encoding={second.page!r}"
        )
    return next(iter(close), None)


def _plausible_readings(lines: list[bytes]) -> list[_Reading]:
    """The different texts that chardet finds likely, best first, less those with more misplaced characters."""
    import chardet

    # Its models are of prose, so it gets the words alone, mostly from the lines that go beyond ASCII.
    sample = dict.fromkeys([*lines[:20], *islice(filterfalse(bytes.isascii, lines), _LINES)])
    words = b" ".join(re.findall(rb"[A-Za-z\x80-\xff][^\x00-\x2f;]*", b"\n".join(sample)))[:_SAMPLE] + b" "
    guesses = chardet.detect_all(words, ignore_threshold=True, include_encodings=_CODE_PAGES)
    readings: dict[str, _Reading] = {}
    for guess in guesses:
        if guess["encoding"] and guess["confidence"] >= guesses[0]["confidence"] / 2:
            page = codecs.lookup(guess["encoding"]).name
            text = words.decode(page, "replace")
            if text not in readings or page == "cp1252":
                readings[text] = _Reading(
                    text, page, readings[text].confidence if text in readings else guess["confidence"]
                )
    flaws = {text: _misplaced_characters(text) for text in readings}
    allowed = min(flaws.values(), default=0) + sum(byte > 127 for byte in words) // 50
    return [reading for text, reading in readings.items() if flaws[text] <= allowed]


def _misplaced_characters(text: str) -> int:
    """Symbols, capitals and letters of another script within a word, which the wrong code page leaves."""
    return sum(
        (before.isalpha() and not letter.isalpha() and letter not in "’”»–—…²\xa0")
        or (before.isalpha() and letter.isupper() and (before.islower() or after.islower()))
        or (
            letter.isalpha()
            and letter > "\u036f"
            and any(near.isascii() and near.islower() for near in (before, after))
        )
        for before, letter, after in re.findall(r"(?<=(.))([^\x00-\x7f])(?=(.))", text)
    )


def _require_one_encoding(lines: list[bytes], name: str) -> None:
    """Refuse UTF-8 into which other text was pasted: one code page for both would spoil the former."""
    first: dict[bool, int] = {}  # by whether the line is UTF-8
    counts = {True: 0, False: 0}
    for number, line in enumerate(lines, 1):
        if not line.isascii():
            text = line.decode(errors="replace")
            valid = "\ufffd" not in text
            # A few bytes of a double-byte code page pass for UTF-8 by chance, but seldom as a word.
            is_word = valid and re.search("[A-Za-z][\xc0-\u017f]|[\xc0-\u017f][a-z]|[^\x00-\x7f]{4}", text)
            first.setdefault(valid, number)
            counts[valid] += 100 if is_word else 1
            if counts[False] > 1000:
                break
    if counts[True] > counts[False]:
        raise JlinkError(
            f"{name} mixes encodings: line {first[True]} is UTF-8 and line {first[False]} is not; "
            "retype the accents of the odd lines, or save each part as UTF-8 before joining them"
        )
