"""Errors about the user's input."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real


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


def require_level(level: object) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise JlinkError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")


def require_count(option: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) <= most:
        raise JlinkError(f"{option} must be a whole number from {least} to {most:,}, not {value!r}")


def require_seed(seed: object) -> None:
    require_count("seed", seed, 0, 2**63 - 1)
