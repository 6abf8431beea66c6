"""Loops that numba compiles once, and keeps on disk."""

import gc
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from inspect import ismodule
from typing import Any

from numba import njit
from numba.core import event


class Notice(event.Listener):
    """Says once why the first run is slow."""

    said = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.said and dispatcher.py_func.__module__.startswith("jlink"):
            self.said = True
            always = "in every new process, unless NUMBA_CACHE_DIR names a folder to write to"
            often = "once" if dispatcher.stats.cache_path else always
            print(
                f"jlink is compiling its loops for this machine. That takes some seconds, and is done {often}."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", Notice())


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a loop: cached on disk, and free of the GIL so that threads run it side by side."""
    function.__qualname__ += f"_{_stamp(function):08x}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = njit(**options)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written to
        compiled.enable_caching()
    return compiled


def tight_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing. Threads then share arrays without contending for reference counts."""
    return kernel(function, _nrt=False, no_rewrites=True)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A tight kernel that only other kernels call, and that compiles faster for having no Python entry."""
    return kernel(function, _nrt=False, no_rewrites=True, no_cpython_wrapper=True)


def _stamp(function: Callable[..., Any]) -> int:
    """Changes with the constants and kernels imported from other files, which numba's cache does not watch."""
    namespaces = [function.__globals__]
    namespaces += [
        vars(value) for value in namespaces[0].values() if ismodule(value) and "jlink" in value.__name__
    ]
    values = [value for namespace in namespaces for value in namespace.values()]
    constants = [value for value in values if type(value) in (int, float)]
    codes = [value.py_func.__code__ for value in values if hasattr(type(value), "recompile")]
    bodies = [(code.co_code, [c for c in code.co_consts if type(c) in (int, float)]) for code in codes]
    return zlib.crc32(repr([constants, bodies]).encode())


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Numba makes so many objects, as it starts or compiles, that Python's garbage collector takes a tenth more."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 500_000) * bool(usual[0]), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
