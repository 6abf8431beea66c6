"""Errors about the user's input."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class JlinkError(ValueError):
    """Something is wrong with the input; the message says what, where and how to mend it."""


def suggest(word: object, known: Iterable[object]) -> str:
    """The end of a message about a misspelt name: the nearest known name, or a few to choose from."""
    names = {str(name).casefold(): str(name) for name in known}
    if nearest := get_close_matches(str(word).casefold(), names, n=1):
        return f"did you mean {names[nearest[0]]!r}?"
    shown = ", ".join(map(repr, list(names.values())[:8]))
    return f"choose from {shown}{', …' if len(names) > 8 else ''}" if names else "there are none"


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise JlinkError(f"no {option} {value!r}; {suggest(value, choices)}")


def require_column(column: object, columns: Collection[object], table: str) -> None:
    if column not in list(columns):
        raise JlinkError(f"no column {column!r} in {table}; {suggest(column, columns)}")
