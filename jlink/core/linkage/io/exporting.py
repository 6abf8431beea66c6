"""The linked table as a file for other programs."""

import codecs
import os
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from jlink.core.errors import JlinkError, require_choice
from jlink.core.linkage.io.earlier import is_earlier_export
from jlink.core.linkage.io.statistical import write_spss, write_stata
from jlink.core.linkage.io.workbook import write_workbook
from jlink.core.linkage.io.writing import Location, new_folder, path_of, replacing
from jlink.core.linkage.results.merging import all_records, free_name, merged
from jlink.core.linkage.results.parts import in_parts
from jlink.core.linkage.results.state import LinkageState
from jlink.core.tables.arrow import as_text, flat, to_arrow

# A spreadsheet set to another separator starts new cells inside ours, at semicolons, tabs and line ends.
FORMULA = r"""((?:^|[;\t\r\n])[\s"']*)([=+\-@＝＋－＠])"""
NUMBER = r"^[+-]?\d*[.,]?\d*$"


def export(linkage: LinkageState, path: Location, how: str | None = None) -> None:
    """Write one of `exportable(linkage)`, in the format that the path's ending names."""
    suffix, is_folder = path_of(path).suffix.lower(), os.fspath(path).endswith(("/", os.sep))
    if suffix not in WRITERS and not is_folder:
        raise JlinkError(
            f"{path} must end in one of {', '.join(WRITERS)}, which sets the format, or in / for a folder"
        )
    if how is not None:
        require_choice("table to export called", how, exportable(linkage))
    how = how or exportable(linkage)[0]
    if is_folder:
        return _export_folder(linkage, path, how)
    table = _for_files(_table(linkage, how))
    is_export = partial(is_earlier_export, tables=linkage.inputs.samples)
    with replacing(path, "an earlier export of these tables", is_export, linkage.inputs.paths) as draft:
        WRITERS[suffix](table, draft)


def exportable(linkage: LinkageState) -> list[str]:
    """The values that `how` can take for this linkage, the default first."""
    sided = ["inner", "left", "right", "outer"] if len(linkage.inputs.sizes) == 2 else []
    return [*sided, "entity", "records", "unlinked"]


def _export_folder(linkage: LinkageState, path: Location, how: str) -> None:
    """On a cluster, each of its files is made and written by a worker."""
    inputs: Any = linkage.inputs
    with new_folder(path, inputs.paths) as draft:
        write = partial(_write_part, draft)
        if inputs.in_memory:
            write(0, _table(linkage, how))
        else:
            inputs.for_each(write, in_parts(linkage, how)[0], "Writing")


def _write_part(folder: Path, number: int, table: pd.DataFrame) -> None:
    _write_parquet(_for_files(table), folder / f"part-{number:05d}.parquet")


def _table(linkage: LinkageState, how: str) -> pd.DataFrame:
    if how in ("records", "unlinked"):
        return all_records(linkage.inputs, linkage.entity, linkage.alone | (how == "records"))
    return merged(linkage, how)


def _for_files(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as a column if that has a name, and with distinct texts as the columns' names."""
    table = table.reset_index(drop=table.index.name is None)
    names: list[str] = []
    for name in table.columns:
        names.append(free_name(str(name), names))
    return table.set_axis(names, axis=1)


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    def storable(column: pd.Series) -> pa.Array:
        array = to_arrow(column)
        return as_text(column) if column.dtype == object and pa.types.is_struct(array.type) else array

    pyarrow.parquet.write_table(pa.table({name: storable(column) for name, column in table.items()}), path)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    columns = [_inert(flat(column)) for _, column in table.items()]
    names = _inert(pa.array(list(table.columns), pa.large_string())).to_pylist()
    with open(path, "wb") as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel misreads accents
        pyarrow.csv.write_csv(pa.table(columns, names), file)


def _inert(array: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet could take for a formula."""
    if array.type != pa.large_string() or not pc.any(pc.match_substring_regex(array, FORMULA)).as_py():
        return array
    return pc.if_else(
        pc.match_substring_regex(array, NUMBER), array, pc.replace_substring_regex(array, FORMULA, r"\1'\2")
    )


WRITERS = {
    ".csv": _write_csv,
    ".xlsx": write_workbook,
    ".parquet": _write_parquet,
    ".dta": write_stata,
    ".sav": write_spss,
}
