"""Long work: compiled kernels, threads and progress."""

import gc
import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from inspect import ismodule
from operator import call
from typing import Any, TypeVar
from uuid import uuid4

Item = TypeVar("Item")
Result = TypeVar("Result")


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a loop: cached on disk, and free of the GIL so that threads run it side by side."""
    from numba import njit

    _announce_compiling()
    function.__qualname__ += f"_{_stamp(function):08x}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return njit(**options)(function)


def tight_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing. Threads then share arrays without contending for reference counts."""
    return kernel(function, _nrt=False, no_rewrites=True)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A tight kernel that only other kernels call, and that compiles faster for having no Python entry."""
    return kernel(function, _nrt=False, no_rewrites=True, no_cpython_wrapper=True)


@cache
def _announce_compiling() -> None:
    """Say once why the first run is slow."""
    from numba.core import event

    class Notice(event.Listener):
        said = False

        def on_start(self, started: event.Event) -> None:
            if not self.said and started.data["dispatcher"].py_func.__module__.startswith("jlink"):
                self.said = True
                kept = started.data["dispatcher"].stats.cache_path is not None
                often = (
                    "once"
                    if kept
                    else "in every new process, unless NUMBA_CACHE_DIR names a folder to write to"
                )
                print(
                    f"jlink is compiling its loops for this machine. That takes some seconds, and is done {often}."
                )

        def on_end(self, ended: event.Event) -> None:
            pass

    event.register("numba:compile", Notice())


def _stamp(function: Callable[..., Any]) -> int:
    """Changes with the constants and kernels imported from other files, which numba's cache does not watch."""
    namespaces = [function.__globals__]
    namespaces += [
        vars(value) for value in namespaces[0].values() if ismodule(value) and "jlink" in value.__name__
    ]
    values = [value for namespace in namespaces for value in namespace.values()]
    constants = [value for value in values if type(value) in (int, float)]
    codes = [value.py_func.__code__ for value in values if hasattr(type(value), "recompile")]
    return zlib.crc32(
        repr(
            [
                constants,
                [(code.co_code, [c for c in code.co_consts if type(c) in (int, float)]) for code in codes],
            ]
        ).encode()
    )


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Numba makes so many objects, as it starts or compiles, that Python's garbage collector takes a tenth more."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 500_000) * bool(usual[0]), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Iterate, with a bar that appears only once the work has taken a second."""
    total = len(items) if isinstance(items, Sized) else total
    waiting, started = iter(items), time.monotonic()
    for done, item in enumerate(waiting, 1):
        yield item
        # Not tqdm's `delay`: in a notebook, even a bar that never shows sends ten widgets to the browser.
        if done != total and time.monotonic() - started > 1:
            from tqdm.auto import tqdm

            with tqdm(waiting, desc=label, total=total, initial=done, leave=False) as bar:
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
