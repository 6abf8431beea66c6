"""The limits that Linux sets this process, as under JupyterHub, Slurm or Binder. psutil sees only the machine."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path

MEMBERSHIP, ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_left() -> list[int]:
    """Bytes, under each limit. Cached files do not count as used, since the kernel gives them up."""
    left = []
    for group in _groups("memory"):
        limit = _words(group / "memory.max") or _words(group / "memory.limit_in_bytes")
        if limit and limit[0] != "max":
            words = _words(group / "memory.stat")
            stats = dict(zip(words[::2], map(int, words[1::2]), strict=True))
            held = ("anon", "shmem") if "anon" in stats else ("total_rss", "total_shmem")
            left.append(max(int(limit[0]) - sum(stats.get(name, 0) for name in held), 0))
    return left


@cache
def cores_allowed() -> list[int]:
    """Under each quota of CPU time."""
    allowed = []
    for group in _groups("cpu"):
        quota = _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(
            group / "cpu.cfs_period_us"
        )
        if quota and quota[0] not in ("max", "-1"):
            allowed.append(ceil(int(quota[0]) / int(quota[1])))
    return allowed


def _groups(controller: str) -> Iterator[Path]:
    """The process's own group and those above it, whose limits bind it too. Version 2 names no controller."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (ROOT / controllers / group for group in (own, *own.parents))


def _words(path: Path) -> list[str]:
    return _text(path).split()


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text()
    return ""
