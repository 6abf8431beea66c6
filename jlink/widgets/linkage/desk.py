"""The card on which pairs are judged by keyboard."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from jlink.core.linkage.review.verdicts import MATCH, NON_MATCH, UNSURE
from jlink.widgets.base import View

VERDICT_KEYS = {"m": MATCH, "n": NON_MATCH, "u": UNSURE}
JUDGING = {key: word.capitalize() for key, word in VERDICT_KEYS.items()}
UNDO = {"z": "Undo"}
SYMBOLS = {"arrowleft": "←", "arrowright": "→"}


class Desk(anywidget.AnyWidget):
    _esm = (files("jlink.widgets.linkage") / "desk.js").read_text("utf-8")
    html = traitlets.Unicode().tag(sync=True)

    def __init__(self, view: View, on_key: Callable[[str, list[int]], object]) -> None:
        """`on_key` also gets the values of the ticked boxes."""
        super().__init__()
        self._on_key, self._card, self._offered = on_key, "", dict[str, str]()
        self._guarded = view.guard(self._pressed, slow=True)
        self.on_msg(lambda _desk, message, _buffers: self._guarded(message))

    def show(self, card: object, keys: Mapping[str, str], content: str) -> None:
        """`card` is some numbers that stand for what is shown."""
        self._card, self._offered = str(card), dict(keys)
        buttons = "".join(
            f'<button data-key="{key}" tabindex="-1">'
            f"<kbd>{SYMBOLS.get(key, key.upper())}</kbd> {label}</button>"
            for key, label in keys.items()
        )
        hint = '<span class="jl-note jl-hint">Click here to use the keys.</span>'
        self.html = f'<div class="jl-keys" data-card="{self._card}">{buttons}</div>{hint}{content}'

    def press(self, key: str, ticked: list[int] | None = None) -> None:
        """As the browser does."""
        self._guarded({"key": key, "ticked": ticked or [], "card": self._card})

    def _pressed(self, message: dict[str, Any]) -> None:
        # A key struck twice must not judge a pair that was not yet on the screen.
        if message["key"] in self._offered and (message["card"] == self._card or message["key"] in UNDO):
            self._on_key(message["key"], message["ticked"])
