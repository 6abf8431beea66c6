"""Long work: threads, clusters and progress."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import Any, TypeVar
from uuid import uuid4

from jlink.core.cgroups import cores_allowed
from jlink.core.errors import JlinkError

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = 1.0  # seconds of work before a bar appears


def cores() -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([visible, *cores_allowed()])


class _NotebookLine:
    """A stream that keeps only its last line, as one output. A saved notebook would keep tqdm's own bars."""

    encoding = "utf-8"

    def __init__(self, display: Callable[..., Any]) -> None:
        self._output = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        self._output.update({"text/plain": text.strip()}, raw=True)

    def flush(self) -> None:
        pass


def _stream() -> Any:
    """Where a bar goes. IPython may be imported with no kernel running, as in a script that uses widgets."""
    ipython = sys.modules.get("IPython")
    if ipython is not None and hasattr(ipython.get_ipython(), "kernel"):
        return _NotebookLine(sys.modules["IPython.display"].display)
    return sys.stderr


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Iterate, with a bar that appears only once the work has taken a second."""
    total = len(items) if isinstance(items, Sized) else total
    waiting, started = iter(items), time.monotonic()
    for done, item in enumerate(waiting, 1):
        yield item
        if done != total and time.monotonic() - started > PATIENCE:
            from tqdm import tqdm

            with tqdm(waiting, label, total, leave=False, file=_stream(), initial=done, position=0) as bar:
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


def on_cluster(
    client: Any, task: Callable[[Item], Result], items: Iterable[Item], label: str
) -> list[Result]:
    """The same on a dask.distributed client, which sends the task once and retries lost work."""
    sent = held(client, task)
    return gathered(
        client, [client.submit(call, sent, item, key=f"{label}-{uuid4()}") for item in items], label
    )


def require_executor(executor: Any) -> None:
    if executor is not None and not hasattr(executor, "compute"):
        raise JlinkError(f"`executor` is of type {type(executor).__name__}; give a dask.distributed Client")


def shared_out(
    executor: Any, task: Callable[[Item], Result], items: Iterable[Item], label: str
) -> list[Result]:
    """On the cluster if there is one, and otherwise in turn."""
    if executor is None:
        return [task(item) for item in progress(items, label)]
    return on_cluster(executor, task, items, label)


def held(client: Any, value: object) -> Any:
    """A future of the value. It is part of the graph rather than scattered, so it outlives any worker."""
    from dask import delayed

    return client.compute(delayed([value], traverse=False)[0])


def gathered(client: Any, futures: list[Any], label: str) -> list[Any]:
    """Their results. An interrupt or an error stops those that remain."""
    try:
        return [future.result() for future in progress(futures, label)]
    except BaseException:
        client.cancel(futures)
        raise


def spans(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover range(total); always at least one."""
    return [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)]
