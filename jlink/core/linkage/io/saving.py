"""`Linkage.save` and `jlink.load`."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from platform import python_version
from typing import cast
from zipfile import ZipFile

import numpy as np
import pyarrow as pa

from jlink.core.errors import JlinkError
from jlink.core.linkage.io.archive import Archive, column, require, require_below
from jlink.core.linkage.io.earlier import is_saved_linkage
from jlink.core.linkage.io.fits import put_fit, read_fit
from jlink.core.linkage.io.identities import put_inputs, read_inputs, with_tables
from jlink.core.linkage.io.registers import put_register, read_register
from jlink.core.linkage.io.values import choices, from_json, to_json
from jlink.core.linkage.io.writing import Location, path_of, replacing
from jlink.core.linkage.register.digests import IdsOnly
from jlink.core.linkage.results.state import LinkageState, State
from jlink.core.linkage.verdicts import verdicts as vd

FORMAT = 2
MAX_UNPACKED = 20_000_000_000  # bytes


def save(linkage: LinkageState, path: Location) -> None:
    """Write the model, the pairs, the choices and the verdicts. Of the records, only ids and digests are written."""
    options, *passes = (
        {name: to_json(value) for name, value in choices(given).items()}
        for given in (linkage.options, *linkage.passes)
    )
    with (
        replacing(path, "a saved linkage", is_saved_linkage, linkage.inputs.paths) as draft,
        ZipFile(draft, "w") as file,
    ):
        archive = Archive(file)
        archive.put_json("jlink.json", {"format": FORMAT, "versions": versions(linkage)})
        described = {
            "options": options,
            "passes": passes,
            "refitted": linkage.refitted,
            "left_out": linkage.left_out,
            "cutoffs": {name: to_json(value) for name, value in asdict(linkage.cutoffs).items()},
        }
        archive.put_json("linkage.json", described)
        put_inputs(archive, linkage.inputs, linkage.digests)
        if linkage.register:
            linkage.register = linkage.register.issuing(linkage.entity)
            put_register(archive, linkage.register)
        put_fit(archive, linkage.base_fit)
        books = {"review": linkage.judged, "audit": linkage.audited, "learned": linkage.learned}
        books["outdated"] = linkage.outdated
        for name, verdicts in books.items():
            _put_verdicts(archive, name, verdicts)


def load(cls: type[State], path: Location, tables: Sequence[object] | object = None) -> State:
    """As `jlink.load` describes it."""
    location = path_of(path)
    if not location.is_file():
        raise JlinkError(f"no file {location.name!r} in {location.parent.absolute()}; check the path")
    try:
        with ZipFile(location) as file:
            require(sum(entry.file_size for entry in file.infolist()) <= MAX_UNPACKED, "its size")
            archive = Archive(file)
            header = archive.json("jlink.json")
            linkage = (
                _read(cls, archive, header["versions"]) if header["format"] in range(1, FORMAT + 1) else None
            )
    except PermissionError:
        raise JlinkError(f"{location} cannot be opened; check its permissions") from None
    except Exception as error:  # zip, JSON, numpy and Arrow each have errors of their own
        raise JlinkError(
            f"{location} is damaged, or was not written by `Linkage.save` ({error}); restore it from a copy, "
            "or use `jlink.read` if it is a table"
        ) from error
    if linkage is None:
        raise JlinkError(
            f"{location} has format {header['format']}, and this jlink reads up to {FORMAT}; upgrade jlink"
        )
    if tables is not None:
        given = tables if isinstance(tables, list | tuple) else [tables]
        linkage.inputs = with_tables(cast(IdsOnly, linkage.inputs), given)
    return linkage


def versions(linkage: LinkageState) -> dict[str, str]:
    if linkage.made_with:
        return linkage.made_with
    packages = {"jlink": "jlink-notebook"} | {name: name for name in ("numpy", "pandas", "pyarrow", "numba")}
    return {name: _version(package) for name, package in packages.items()} | {"python": python_version()}


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "unknown"


def _read(cls: type[State], archive: Archive, made_with: dict[str, str]) -> State:
    described, inputs = archive.json("linkage.json"), read_inputs(archive)
    options, *passes = (
        {name: from_json(value) for name, value in given.items()}
        for given in (described["options"], *described["passes"])
    )
    linkage = cls(inputs, read_fit(archive, inputs.sizes), described["left_out"], options)
    linkage.made_with, linkage.passes, linkage.refitted = dict(made_with), passes, described["refitted"]
    linkage.judged, linkage.audited, learned = (
        _verdicts(archive, name, sum(inputs.sizes)) for name in ("review", "audit", "learned")
    )
    if "verdicts/outdated.parquet" in archive:  # from format 2 on
        linkage.outdated = _verdicts(archive, "outdated", sum(inputs.sizes))
    if "register/facts.json" in archive:
        linkage.register = read_register(archive, sum(inputs.sizes))
    linkage.adopt(linkage.base_fit, learned)
    return linkage.set_cutoffs(**{name: from_json(value) for name, value in described["cutoffs"].items()})


def _put_verdicts(archive: Archive, name: str, verdicts: vd.Verdicts) -> None:
    left, right = np.array(list(verdicts), np.int64).reshape(-1, 2).T
    words = pa.array(list(verdicts.values()), pa.string())
    archive.put_table(f"verdicts/{name}.parquet", {"left": left, "right": right, "verdict": words})


def _verdicts(archive: Archive, name: str, rows: int) -> vd.Verdicts:
    table = archive.table(f"verdicts/{name}.parquet")
    left, right = column(table, "left", np.int64), column(table, "right", np.int64)
    require_below(np.append(left, right), rows, "the verdicts")
    words = table["verdict"].to_pylist()
    require((left < right).all() and set(words) <= {vd.MATCH, vd.NON_MATCH, vd.UNSURE}, "the verdicts")
    return dict(zip(zip(left.tolist(), right.tolist(), strict=True), words, strict=True))
