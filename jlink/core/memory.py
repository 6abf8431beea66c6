"""Refuse work that would not fit, for running out of memory ends the kernel and all that it holds."""

from pathlib import Path

import psutil

from jlink.core.errors import JlinkError

# Where cgroups 2 and 1 state the limit of a container, as on JupyterHub or Binder. psutil sees only the machine.
LIMITS = [Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")]


def free_memory() -> int:
    stated = [path.read_text().strip() for path in LIMITS if path.exists()]
    own = psutil.Process().memory_info().rss
    left = [max(int(limit) - own, 0) for limit in stated if limit != "max"]
    return min([psutil.virtual_memory().available, *left])


def require_memory(size: float, what: str, remedy: str) -> None:
    if size > (free := free_memory()):
        raise JlinkError(
            f"{what} would take about {size / 1e9:.2g} GB, and {free / 1e9:.2g} GB are free; {remedy}"
        )
