"""Closing widgets with all their parts: ipywidgets keeps each alive until it is closed by name."""

from collections.abc import Iterable

from ipywidgets import Widget


def close_widgets(things: Iterable[object], keep: Iterable[object] = ()) -> None:
    """Close the widgets among `things`, with their children, layouts, styles, marks and scales.

    Widgets in `keep`, and their parts, stay open.
    """
    kept = _widgets_in(keep)
    for key, widget in _widgets_in(things).items():
        if key not in kept:
            widget.close()


def _widgets_in(things: Iterable[object]) -> dict[int, Widget]:
    """Parents come before their parts, the order in which the browser can take them down."""
    found: dict[int, Widget] = {}
    waiting = list(things)
    for thing in waiting:
        if isinstance(thing, Widget) and id(thing) not in found:
            found[id(thing)] = thing
            waiting.extend(getattr(thing, name) for name in thing.keys)
        elif isinstance(thing, dict | list | tuple):
            parts = thing.values() if isinstance(thing, dict) else thing
            waiting.extend(part for part in parts if isinstance(part, Widget | dict | list | tuple))
    return found
