"""CSV, TSV and other delimited text, compressed or not."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from jlink.core.errors import JlinkError
from jlink.core.tables import limits
from jlink.core.tables.aligned import column_starts, cut
from jlink.core.tables.columns import Cells, per_column, trimmed
from jlink.core.tables.encodings import as_utf8, one_value
from jlink.core.tables.layout import TOP, Grid, Rows, find_header
from jlink.core.tables.numbers import matches

_NO_SEPARATOR = "\x1f"
# Excel does not quote 1,5 or Rossi, Mario where the separator is a semicolon, and one column shows none.
_ONE_COLUMN = r"[^,;\t|\n]+((\n[^,;\t|\n]+|\n-?[\d.]+,\d+)+|(\n[^,;\t|\n]+(, [^,;\t|\n\d]+)?)+)"
_SAMPLE = 50_000  # bytes
_GULP = 100_000_000  # bytes unpacked before the size of the rest is known
_BATCH = 20_000  # rows held as Python strings at a time


def read_delimited(
    file: Path, header: int | bool | None, skip: Collection[int], separator: str | None, encoding: str | None
) -> Grid:
    try:
        data = _unpacked(file)
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        lzma.LZMAError,
        zlib.error,
        EOFError,
        RuntimeError,
    ) as error:
        raise limits.damaged(file, error) from error  # zipfile raises the last of these for a password
    data = as_utf8(data, encoding, file.name)
    if re.match(rb'(?i)\s*(<(\?xml|!doctype|html|table)|\[?\s*\{\s*")', data[:200]):
        raise JlinkError(f"{file.name} holds HTML, XML or JSON, not a table; save it as CSV")
    if hint := re.match(rb'"?sep=(.)"?[,;]*[\r\n]', data):  # Excel's way to name the separator
        separator, skip = separator or hint[1].decode(), {1, *skip}
    spaces = any(suffix.lower() in (".txt", ".dat", ".prn") for suffix in file.suffixes)
    separator = separator or _sniff(data, spaces)
    data = _doubling_quotes(data, separator)
    top = list(islice(_rows(data, separator, skip, file.name), TOP))
    if (
        separator == " "
        and b'"' not in data
        and (aligned := _aligned_rows(data, top, header, skip, file.name))
    ):
        line, names = find_header(aligned[:TOP], header, file.name)
        body = _any_body((row for row in aligned if row[0] > line), names, file.name)
    else:
        line, names = find_header(top, header, file.name)
        plain = _plain_body(data, separator, line, len(names)) if max(skip, default=0) <= line else None
        rows = (row for row in _rows(data, separator, skip, file.name) if row[0] > line)
        body = plain or _any_body(rows, names, file.name)
    texts, lines = body
    columns = list(map(Cells, per_column(trimmed, texts, len(texts) * len(lines), file.name)))
    return Grid(file.name, names, columns, lines, line, "line", separator)


def _aligned_rows(
    data: bytes, top: Rows, header: int | bool | None, skip: Collection[int], name: str
) -> Rows | None:
    """From the header down, cut by position, so that a blank cell or a space in one shifts nothing."""
    texts = enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8"), 1)
    lines = {number: text.rstrip() for number, text in texts if text.strip() and number not in skip}
    first = min(lines, default=0)
    # Split at every space, a header may pass for a title or a title for the header, so both are tried.
    starts_of_table = [
        first,
        *(n for n in list(lines)[1:5] if n - 1 not in lines),
        find_header(top, None, name)[0],
    ]
    for start in starts_of_table if header is None else [header or first]:
        below = {number: text for number, text in lines.items() if number >= start}
        if (
            start in below
            and (starts := column_starts(below[start], list(below.values())))
            and len(starts) > 1
        ):
            return [(number, cut(text, starts)) for number, text in below.items()]
    return None


def _only_member(file: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        members = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX|(^|/)\.", name)]
        if len(members) != 1:
            raise JlinkError(f"{file.name} holds {len(members)} files; unpack it and read the one you want")
        return archive.open(members[0])


def _unpacked(file: Path) -> bytes:
    openers: dict[str, Callable[..., Any]] = {
        ".gz": gzip.open,
        ".bz2": bz2.open,
        ".xz": lzma.open,
        ".zip": _only_member,
    }
    if file.suffix.lower() not in openers:
        if file.stat().st_size > limits.MAX_BYTES:
            raise limits.too_large(file.name)
        return file.read_bytes()
    with openers[file.suffix.lower()](file, "rb") as stream:
        data = stream.read(_GULP)
        size = len(data)
        while size <= limits.MAX_BYTES and (more := len(stream.read(1 << 20))):
            size += more
        if size > limits.MAX_BYTES:
            raise limits.too_large(file.name)
        if size == len(data):
            return data
        stream.seek(0)
        return stream.read()


def _doubling_quotes(data: bytes, separator: str) -> bytes:
    r"""With "" for \", where only that makes sense of the quotes, as in what MySQL and R's write.table write."""
    if (
        b"\\" not in data
        or b'\\"' not in data
        or _is_quoted(data, separator, '[^"]|""')
        or not _is_quoted(data, separator, r'[^"\\]|\\[\s\S]')
    ):
        return data
    mark = re.escape(separator.encode())

    def doubled(cell: re.Match[bytes]) -> bytes:
        return re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else found[1], cell[0])

    return re.sub(rb'(?s)(?<![^\r\n%b])"(?:[^"\\]|\\.)*"' % mark, doubled, data)


def _is_quoted(data: bytes, separator: str, inside: str) -> bool:
    """Whether every cell that opens with a quote holds only what `inside` matches, and then closes."""
    mark = rf"\x{ord(separator):02x}"
    cell = rf'("({inside})*"| *([^" \r\n{mark}][^\r\n{mark}]*)?)'
    return matches(one_value(data), rf"^({cell}[\r\n{mark}])*{cell}$")[0]


def _sniff(data: bytes, spaces: bool) -> str:
    import clevercsv

    lines = [line[:1000] for line in data[: 4 * _SAMPLE].splitlines() if line.strip()]
    sample = b"\n".join(lines[:40]).decode(errors="ignore")
    padded = [line for line in sample.splitlines() if re.search(r"\S  +\S", line)]
    is_padded = len(padded) > max(1, len(lines[:40]) / 3)
    if (
        spaces
        and is_padded
        and not (re.search("[,;|]", padded[0]) or re.search(r"\t|[,;|]  | [,;|]", sample))
    ):
        return " "
    if "," in sample and re.fullmatch(_ONE_COLUMN, sample):
        return _NO_SEPARATOR
    spaces = spaces and " " in sample.partition("\n")[0] and not any(mark in sample for mark in ",;\t|")
    dialect = clevercsv.Detector().detect(sample, delimiters=" " if spaces else ",;\t|")
    return (dialect and dialect.delimiter) or _NO_SEPARATOR


def _rows(data: bytes, separator: str, skip: Collection[int], name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    source: list[str] = []

    def lines() -> Iterator[str]:
        for number, text in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8"), 1):
            if len(text) > 1_000_000 and text.count(separator) > 500_000:  # before it is split into cells
                limits.require_width(text.count(separator) + 1, name)
            source.append("\n" if number in skip else text.strip() + "\n" if separator == " " else text)
            yield source[-1]
        source.append("\n")  # a quote left open on the last line takes this one in, and is caught
        yield "\n"

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if len(source) > 1 and _swallows_rows(source, separator, len(cells)):
                raise JlinkError(
                    f"line {line} of {name} has a stray quotation mark, which would swallow the lines below "
                    "it; remove it or, if it is a ditto mark, write out the value"
                )
            if len(source) > 1 or '\\"' in source[0]:  # where a misread quote does harm, it must be sound
                tight = [re.sub(f'" +(?=[{re.escape(separator)}\n])', '"', text) for text in source]
                list(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))
            source.clear()
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        long = (
            f"a cell over the limit of {limits.MAX_CELL:,} characters, or " if "limit" in str(error) else ""
        )
        raise JlinkError(
            f"line {line} of {name} has {long}a quotation mark that is never closed; "
            f"mend it, or use jlink.read(path, skip=[{line}])"
        ) from error


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines of one quoted row are rather whole rows, between two quotes that do not belong together."""
    counts, mark = [line.count(separator) for line in lines], re.escape(separator)
    is_ditto = re.search(rf'(^|{mark}) *" *({mark}|$)', lines[0]) and counts[0] == counts[1]
    return bool(is_ditto) or (min(len(lines), width) > 2 and set(counts) == {width - 1})


def _plain_body(
    data: bytes, separator: str, line: int, width: int
) -> tuple[list[pa.Array], np.ndarray] | None:
    """The quick way, for files with one whole row to a line; None for the others."""
    if separator == " ":
        return None
    if b'"' in data and not _is_quoted(data, separator, r'[^"\r\n]|""'):
        return None
    labels = [str(n) for n in range(width)]
    with suppress(pa.ArrowInvalid):
        body = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=labels, skip_rows=line),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(labels, pa.large_string()), check_utf8=False
            ),
        )
        return body.columns, np.arange(len(body)) + line + 1
    return None


def _any_body(
    rows: Iterator[tuple[int, list[str]]], names: list[str], name: str
) -> tuple[list[pa.Array], np.ndarray]:
    width = len(names)
    needed = max((n for n, cell in enumerate(names, 1) if cell.strip()), default=width)
    chunks = [pa.array([], pa.large_string())]
    lines: list[int] = []
    while batch := list(islice(rows, _BATCH)):
        cells = []
        for line, row in batch:
            if len(row) != width:
                if "".join(row[width:]).strip() or (len(row) < needed and "".join(row).strip()):
                    above = "" if lines else f", or header={line} if the names are on this line"
                    raise JlinkError(
                        f"line {line} of {name} has {len(row)} cell{'s' * (len(row) != 1)} where the "
                        f"header has {width}; fill it out or quote the cell that holds a separator, or use "
                        f"jlink.read(path, skip=[{line}]){above}"
                    )
                row = (row + [""] * width)[:width]
            cells += row
            lines.append(line)
        chunks.append(pa.array(cells, pa.large_string()))
    flat = pa.concat_arrays(chunks)
    return [flat.take(np.arange(n, len(flat), width)) for n in range(width)], np.array(lines, np.int64)
