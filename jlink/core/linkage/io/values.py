"""Options, names and ids as JSON that keeps their types."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NoReturn
from uuid import UUID

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError


@dataclass(frozen=True, repr=False)
class Omitted:
    """Stands for an option that is code, or that may hold record values."""

    what: str

    def __repr__(self) -> str:
        return f"<{self.what}>"

    def __call__(self, *_: object) -> NoReturn:
        raise JlinkError(f"a saved linkage does not hold {self.what}; give that option to `link` again")

    __iter__ = values = items = __call__  # where a mapping is expected


def choices(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that may be shown and stored."""
    kept = {name: _choice(value) for name, value in options.items() if name != "recode"}
    if options.get("recode"):
        kept["recode"] = {field: Omitted("a recoding") for field in options["recode"]}
    return kept


def _choice(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        value = value.tolist()
    if value is None or isinstance(value, str | Real | Omitted):
        return value
    if isinstance(value, Mapping):
        return {_choice(key): _choice(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return (tuple if isinstance(value, tuple) else list)(map(_choice, value))
    return Omitted("a function" if callable(value) else f"a {type(value).__name__}")


def to_json(value: Any) -> Any:
    """Whatever JSON has no type for becomes an object with one key, which names the type."""
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, str | bool | np.bool_):
        return value if isinstance(value, str) else bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else {"float": str(float(value))}
    if isinstance(value, list):
        return [to_json(item) for item in value]
    for tag, (kind, write, _) in _TAGS.items():
        if isinstance(value, kind):
            return {tag: write(value)}
    raise JlinkError(f"an id or a name of type {type(value).__name__} cannot be saved; turn it into text")


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    return _TAGS[tag][2](from_json(content))


_TAGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, str, float),
    "tuple": (tuple, lambda items: to_json(list(items)), tuple),
    "map": (Mapping, lambda items: to_json([list(item) for item in items.items()]), dict),
    "time": (datetime, lambda time: time.isoformat(), pd.Timestamp),
    "date": (date, date.isoformat, date.fromisoformat),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "omitted": (Omitted, lambda omitted: omitted.what, Omitted),
}
