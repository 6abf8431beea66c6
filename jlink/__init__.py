"""Link lists that share no key, and carry the doubt in the links into the answers."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `%load_ext jlink` does not wait for pandas, numba or bqplot.
_HOMES = {
    "JlinkError": "jlink.core.errors",
    "read": "jlink.core.tables",
    "link": "jlink.core.linkage",
    "Linkage": "jlink.core.linkage",
    "load": "jlink.core.linkage",
    "profile": "jlink.core.keys",
    "fsfit": "jlink.core.fsfit",
    "capture_recapture": "jlink.api",
    "regress": "jlink.api",
    "survival": "jlink.api",
    "likelihood": "jlink.core.likelihood",
    "ecological": "jlink.core.ecological",
    "impute": "jlink.api",
    "Imputation": "jlink.core.imputation",
    "simulate": "jlink.core.simulation",
    "show": "jlink.widgets",
    "load_ipython_extension": "jlink.magics",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("jlink.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'jlink' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "datasets"]
