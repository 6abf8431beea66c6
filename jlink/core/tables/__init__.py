"""Tables from files and from memory."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from jlink.core.tables.files import read
from jlink.core.tables.frames import from_memory

__all__ = ["as_table", "is_dask", "is_folder", "location_of", "read"]


def as_table(source: Any, name: str) -> pd.DataFrame:
    """The DataFrame for a path, a table in memory or a Dask DataFrame; `name` is what messages call the latter."""
    if isinstance(source, str | os.PathLike):
        return read(source)
    return from_memory(source.compute() if is_dask(source) else source, name)


def is_dask(source: object) -> bool:
    return (
        type(source).__module__.startswith("dask")
        and hasattr(source, "to_delayed")
        and hasattr(source, "index")
    )


def is_folder(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(os.path.expanduser(source))


def location_of(source: object) -> Path | None:
    """Where a table's file or folder really lies; None for a table in memory."""
    return Path(source).expanduser().resolve() if isinstance(source, str | os.PathLike) else None
