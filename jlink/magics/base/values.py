"""Typed words turned into the values that a function takes."""

import ast
import os
import re
from collections.abc import Mapping
from glob import escape, glob
from typing import Any

from jlink.core.errors import JlinkError, require_choice, suggest
from jlink.magics.base.declaring import TABLE, VARIABLE, Kind, Option
from jlink.magics.base.words import Word

REFERENCE = re.compile(r"(?P<root>[^\W\d]\w*)(\.\w+|\[(-?\d+|'[^']*'|\"[^\"]*\")\])*")
EXPECTED: dict[object, str] = {int: "a whole number", float: "a number"}


def value_of(option: Option, word: Word, namespace: Mapping[str, Any]) -> Any:
    if option.kind is TABLE:
        return table_named(word.text, namespace)
    if option.kind is VARIABLE:
        return word.text if word.text in option.choices else _variable(option, word.text, namespace)
    if option.choices:
        require_choice(option.keyword.replace("_", " "), word.text, option.choices)
    if isinstance(option.kind, Kind):
        return word.text
    try:
        return option.kind(word.text)
    except JlinkError:
        raise
    except ValueError as error:
        expected = EXPECTED.get(option.kind)
        problem = f"needs {expected}, not {word.text!r}" if expected else f"cannot be {word.text!r}: {error}"
        raise JlinkError(f"{option.name} {problem}") from None


def table_named(text: str, namespace: Mapping[str, Any]) -> Any:
    """A plain name is first a variable; `census.csv` is first a file, even if `census` is a variable."""
    path = os.path.expanduser(text)
    if text in namespace or not os.path.exists(path):
        try:
            return _look_up(text, namespace)
        except LookupError:
            known = [*table_variables(namespace), *paths_from(os.path.join(os.path.dirname(text), ""))]
            raise JlinkError(f"no variable or file {text!r}; {suggest(text, known)}") from None
    return path


def table_variables(namespace: Mapping[str, Any]) -> list[str]:
    """The names of tables and of jlink's results."""
    return [
        name
        for name, value in namespace.items()
        if not name.startswith("_")
        and (hasattr(type(value), "columns") or type(value).__module__.startswith("jlink.core."))
    ]


def paths_from(start: str) -> list[str]:
    """The files and folders whose path begins so, spelt as it was begun."""
    expanded = os.path.expanduser(start)
    found = sorted(glob(escape(expanded) + "*")) if "\0" not in start else []
    return [start + path[len(expanded) :] + ("/" if os.path.isdir(path) else "") for path in found]


def _look_up(text: str, namespace: Mapping[str, Any]) -> Any:
    """A variable, or an attribute or item of one, as in `lists[0]` or `people.links`."""
    match = REFERENCE.fullmatch(text)
    if not match or match["root"] not in namespace:
        raise LookupError(text)
    try:
        return eval(text, {}, namespace)
    except (AttributeError, TypeError, SyntaxError):
        raise LookupError(text) from None


def _variable(option: Option, text: str, namespace: Mapping[str, Any]) -> Any:
    try:
        return _look_up(text, namespace)
    except LookupError:
        pass
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        known = [*option.choices, *(name for name in namespace if not name.startswith("_"))]
        what = f"{option.keyword} or variable" if option.choices else "variable"
        raise JlinkError(f"no {what} {text!r}; {suggest(text, known)}") from None
