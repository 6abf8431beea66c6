"""Long work: compiled kernels, threads and progress."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop: cached on disk, and free of the GIL so that threads run it side by side."""
    from numba import njit

    return njit(cache=True, nogil=True, error_model="numpy")(function)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Iterate, with a bar that appears only once the work has taken a second."""
    from tqdm.auto import tqdm

    with tqdm(items, desc=label, total=total, delay=1, leave=False) as bar:
        yield from bar


def in_threads(task: Callable[[Item], Result], items: Iterable[Item], label: str) -> list[Result]:
    """Results in the order of `items`. An interrupt waits only for the tasks already running."""
    items = list(items)
    if len(items) < 2:
        return [task(item) for item in items]
    pool = ThreadPoolExecutor(cores())
    try:
        return list(progress(pool.map(task, items), label, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
