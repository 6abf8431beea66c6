"""Write a file whole, or not at all, and never over a file of another kind."""

import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_IMODE
from typing import IO
from uuid import uuid4

from jlink.core.errors import JlinkError

Location = str | os.PathLike[str]
PRIVATE, GROUP, PUBLIC = 0o600, 0o660, 0o666


def path_of(location: object) -> Path:
    if not isinstance(location, str | os.PathLike) or "\0" in str(location):
        raise JlinkError(f"a path is needed, such as 'people.jlink', not this {type(location).__name__}")
    return Path(os.path.expanduser(location))


@contextmanager
def replacing(
    location: Location, kind: str, is_of_kind: Callable[[Path], bool], sources: Sequence[Path | None] = ()
) -> Iterator[Path]:
    """A draft beside the file, which takes the file's place once it is safely on disk.

    An existing file gives way only if it is empty or `is_of_kind`. Nobody may read the new one who cannot read
    all the `sources`, where None stands for a table in memory.
    """
    given = path_of(location)
    target = Path(os.path.realpath(given))
    files = [source for source in sources if source]
    with _explaining_failure(given):
        _require_apart(given, target, files)
        if target.exists():
            _require_replaceable(given, kind, is_of_kind)
        _remove_stale_drafts(target.parent)
        # A sibling, since on Windows a file moved out of a temporary folder keeps that folder's private ACL.
        draft = target.with_name(f".jlink-{uuid4().hex}.draft")
        try:
            with open(draft, "xb") as held:
                _lock(held)
                created = draft.stat()
                # The user may have shared an earlier file on purpose.
                mode, limits = (target.stat(), files) if target.exists() else (created, sources)
                with suppress(PermissionError):  # some file systems have no modes
                    draft.chmod(S_IMODE(mode.st_mode) & _widest_mode(limits, created.st_gid))
                yield draft
                os.fsync(held.fileno())
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def new_folder(location: Location, sources: Sequence[Path | None]) -> Iterator[Path]:
    """The same for a folder of Parquet files, which takes the place of nothing but an empty folder."""
    given = path_of(location)
    target = Path(os.path.realpath(given))
    with _explaining_failure(given):
        _require_apart(given / "part.parquet", target / "part.parquet", [file for file in sources if file])
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise JlinkError(f"{given} exists and is not an empty folder, so it is kept; choose another name")
        draft = target.with_name(f".jlink-{uuid4().hex}.folder")
        draft.mkdir()
        try:
            created = draft.stat()
            readers = _widest_mode(sources, created.st_gid)
            with suppress(PermissionError):
                draft.chmod(S_IMODE(created.st_mode) & (readers | (readers & 0o444) >> 2))
            yield draft
            with suppress(FileNotFoundError):
                target.rmdir()
            draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _explaining_failure(given: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedies = {errno.ENOSPC: "free some space", errno.ENOENT: "make its folder"}
        remedy = remedies.get(error.errno or 0, "check the permissions and the free space")
        cause = os.strerror(error.errno) if error.errno else error
        raise JlinkError(
            f"{given} was not written ({cause}), and any earlier file is unchanged; {remedy}, or choose "
            "another place"
        ) from None
    except UnicodeError as error:
        raise JlinkError(f"{given} was not written, as some text is not valid Unicode; mend it") from error


def _require_apart(given: Path, target: Path, files: Sequence[Path]) -> None:
    for file in filter(Path.exists, files):
        if target.exists() and target.samefile(file):
            raise JlinkError(f"{given} is a table that was linked, and would be lost; choose another name")
        if file in target.parents and given.suffix.lower() == ".parquet":
            raise JlinkError(
                f"{given} would become part of the folder that was linked, {file.name}; choose another place"
            )


def _require_replaceable(path: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    if not path.is_file():
        raise JlinkError(f"{path} is a folder or a device; give the path of a file")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "read-only")
    with suppress(Exception):  # each format has errors of its own for a file that is not in it
        if not path.stat().st_size or is_of_kind(path):
            return
    raise JlinkError(f"{path} exists and is not {kind}, so it is kept; choose another name, or delete it")


def _widest_mode(sources: Sequence[Path | None], group: int) -> int:
    mode = PUBLIC
    for source in sources:
        if source is None or not source.exists():
            return PRIVATE
        for path in (*source.parents, source, *source.rglob("*")):
            about, needed = path.stat(), 0o001 if path.is_dir() else 0o004
            if not about.st_mode & needed:
                mode &= GROUP if about.st_gid == group and about.st_mode & needed << 3 else PRIVATE
    return mode


def _remove_stale_drafts(folder: Path) -> None:
    """Those of a process that was killed. A live one holds a lock, and on Windows an open file stays."""
    for draft in folder.glob(".jlink-*.draft"):
        with suppress(OSError):
            with open(draft, "r+b") as file:
                stale = _lock(file)
            if stale:
                draft.unlink(missing_ok=True)


def _lock(file: IO[bytes]) -> bool:
    """False if another writer has the file."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some network file systems have no locks
            return not isinstance(error, BlockingIOError)
    return True
