"""Tables from files and from memory."""

from os import PathLike

import pandas as pd

from jlink.core.tables.files import read
from jlink.core.tables.frames import from_memory

__all__ = ["as_table", "read"]


def as_table(source: object, name: str) -> pd.DataFrame:
    """The DataFrame for a path or a table in memory; `name` is what messages call the latter."""
    return read(source) if isinstance(source, str | PathLike) else from_memory(source, name)
