"""Write a file whole, or not at all."""

import errno
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jlink.core.errors import JlinkError

Location = str | os.PathLike[str]


def path_of(location: object) -> Path:
    if not isinstance(location, str | os.PathLike) or "\0" in str(location):
        raise JlinkError(f"a path is needed, such as 'people.jlink', not this {type(location).__name__}")
    return Path(os.path.expanduser(location))


@contextmanager
def replacing(location: Location, inputs: Collection[str]) -> Iterator[Path]:
    """A draft, in a private folder beside the file, that takes the file's place once it is safely on disk."""
    given = path_of(location)
    target = Path(os.path.realpath(given))
    try:
        if target.exists():
            _require_replaceable(given, inputs)
        with TemporaryDirectory(prefix=".jlink-", dir=target.parent, ignore_cleanup_errors=True) as folder:
            draft = Path(folder, "draft")
            yield draft
            with open(draft, "r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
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


def _require_replaceable(path: Path, inputs: Collection[str]) -> None:
    if not path.is_file():
        raise JlinkError(f"{path} is a folder or a device; give the path of a file")
    if path.name.casefold() in {name.casefold() for name in inputs}:
        raise JlinkError(f"{path} has the name of a table that was linked, and would be lost; choose another")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "read-only")
