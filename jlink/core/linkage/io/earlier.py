"""Recognise the files that jlink wrote earlier, the only ones that it replaces."""

import csv
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pyarrow.parquet


def is_saved_linkage(path: Path) -> bool:
    with ZipFile(path) as file:
        return "jlink.json" in file.namelist()


def is_report(path: Path) -> bool:
    page = path.read_bytes()
    return page.startswith(b"<!doctype html>") and b">Made with jlink " in page[-1000:]


def is_earlier_export(path: Path, tables: Sequence[pd.DataFrame]) -> bool:
    """Whether the file has the columns that an export adds, and was not itself read into one of the tables.

    The header decides, because a table that pandas read does not say where it came from.
    """
    header = _header(path)
    columns = [set(map(str, table.columns)) for table in tables]
    theirs, shared = set.union(*columns), set.intersection(*columns)
    bare = [name.rstrip("_") for name in header]
    last = -2 if bare[-1] == "linked" else -1
    paired = any({f"{name}_left", f"{name}_right"} <= set(header) for name in {*shared, "row"})
    if bare[:2] == ["source", "entity"]:
        added = header[:2]
    elif bare[0] == "entity" and bare[-2:] == ["records", "probability"]:
        added = [header[0], *header[-2:]]
    elif bare[last] == "probability" and (paired or theirs < set(header)):
        added = header[last:]
    else:
        return False
    return theirs.isdisjoint(added)


def _header(path: Path) -> list[str]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return pyarrow.parquet.read_schema(path).names
    if suffix == ".csv":
        with open(path, encoding="utf-8-sig", newline="") as file:
            return next(csv.reader(file))
    if suffix == ".xlsx":
        from python_calamine import CalamineWorkbook

        with CalamineWorkbook.from_path(path) as book:
            if book.sheet_names != ["jlink"]:
                return [""]
            return list(map(str, book.get_sheet_by_index(0, load_merged_cells=False).to_python(nrows=1)[0]))
    import pyreadstat

    return getattr(pyreadstat, f"read_{suffix[1:]}")(str(path), metadataonly=True)[1].column_labels
