"""The card on which records are searched for and judged. Neither they nor what is typed enter the widget state."""

import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple

from jlink.core.linkage.verdicts.verdicts import MATCH, NON_MATCH, UNSURE
from jlink.widgets.base import View
from jlink.widgets.private import FOLLOW, PrivateHTML

VERDICT_KEYS = {"m": MATCH, "n": NON_MATCH, "u": UNSURE}
JUDGING = {key: word.capitalize() for key, word in VERDICT_KEYS.items()}
UNDO = {"z": "Undo"}
SYMBOLS = {"arrowleft": "←", "arrowright": "→"}


class Press(NamedTuple):
    key: str
    ticked: Sequence[int]  # the values of the ticked boxes
    typed: Sequence[str]  # those of the text boxes and menus, in order


class Desk(PrivateHTML):
    _esm = FOLLOW + (files("jlink.widgets.linkage") / "desk.js").read_text("utf-8")

    def __init__(self, view: View, on_press: Callable[[Press], object]) -> None:
        super().__init__()
        self._on_press, self._card = on_press, ""
        self._guarded = view.guard(self._pressed, slow=True)

    def show(self, card: object, keys: Mapping[str, str], content: str) -> None:
        """`card` is some numbers that stand for what is shown. `content` may hold further `button`s."""
        self._card = str(card)
        buttons = "".join(
            button(key, f"<kbd>{SYMBOLS.get(key, key.upper())}</kbd> {label}") for key, label in keys.items()
        )
        hint = '<span class="jl-note jl-hint">Click here to use the keys.</span>' * bool(keys)
        self.value = f'<div class="jl-keys" data-card="{self._card}">{buttons}{hint}</div>{content}'

    def press(self, key: str, ticked: Sequence[int] = (), typed: Sequence[str] = ()) -> None:
        """As the browser does."""
        self.receive({"key": key, "ticked": ticked, "typed": typed, "card": self._card})

    def receive(self, message: dict[str, Any]) -> None:
        super().receive(message)
        if "key" in message:
            self._guarded(message)

    def _pressed(self, message: dict[str, Any]) -> None:
        # A key struck twice must not judge a pair that was not yet on the screen.
        key, offered = message["key"], re.findall(r'<button data-key="([^"]+)"', self.value)
        if key in offered and (message["card"] == self._card or key in UNDO):
            self._on_press(Press(key, message["ticked"], message["typed"]))


def button(key: str, label: str) -> str:
    """That of the key "enter" also answers Enter in a text box."""
    return f'<button data-key="{key}" tabindex="-1">{label}</button>'


def text_box(value: str, purpose: str) -> str:
    return f'<input type="text" value="{escape(value)}" placeholder="{escape(purpose)}" aria-label="{escape(purpose)}">'


def menu(options: Sequence[str], chosen: int) -> str:
    """It reports the position of the choice."""
    items = (
        f'<option value="{at}"{" selected" * (at == chosen)}>{escape(name)}</option>'
        for at, name in enumerate(options)
    )
    return f"<select>{''.join(items)}</select>"
