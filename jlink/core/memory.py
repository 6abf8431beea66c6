"""Refuse work that would not fit, for running out of memory ends the kernel and all that it holds."""

import psutil

from jlink.core.cgroups import memory_left
from jlink.core.errors import JlinkError


def free_memory() -> int:
    return min([psutil.virtual_memory().available, *memory_left()])


def require_memory(size: float, what: str, remedy: str) -> None:
    if size > (free := free_memory()):
        raise JlinkError(
            f"{what} would take about {size / 1e9:.2g} GB, and {free / 1e9:.2g} GB are free; {remedy}"
        )
