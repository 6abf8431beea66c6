"""Controls that choose one parameter, and pin it."""

from typing import TYPE_CHECKING

import ipywidgets

from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.typed import ListSlider

if TYPE_CHECKING:
    from jlink.widgets.fsfit import ModelView

# Finer towards both ends, since a u may be one in a million and an m may fall short of 1 by as little.
_SMALL = [float(f"{digit}e-{power}") for power in range(3, 9) for digit in (1, 1.5, 2, 3, 5, 7)]
STEPS = {*_SMALL, *(step / 100 for step in range(1, 100)), 0.015, 0.985, 0.993, 0.995, 0.998, 0.999}


class Pins:
    def __init__(self, view: "ModelView") -> None:
        self.view, patterns = view, view.result.source.patterns
        self.parameter = ipywidgets.Dropdown(
            options=["m", "u"], description="Parameter", layout={"width": "140px"}
        )
        self.field = ipywidgets.Dropdown(options=patterns.fields, description="of", layout={"width": "190px"})
        self.level = ipywidgets.Dropdown(options=["equal"], description="at level", layout={"width": "220px"})
        self.slider = ListSlider(0.5, "Pin at", sorted(STEPS), least=1e-12, most=1 - 1e-9).add_class(
            "jl-fine"
        )
        self.release = ipywidgets.Button(description="Release")
        self.refit = ipywidgets.Button(description="Link again with these pins")
        self.note = ipywidgets.HTML()
        choice, action = (
            row(self.parameter, self.field, self.level),
            row(self.slider, self.release, self.refit),
        )
        self.widget = column(choice, action, self.note)
        view.watch([self.parameter, self.field, self.level], view.refresh, slow=True)
        view.watch(self.slider, lambda: self.pin(self.slider.value), slow=view.is_large)
        view.watch(self.release, lambda: self.pin(0), slow=True)
        view.watch(self.refit, view.refit, slow=True)

    @property
    def chosen(self) -> tuple[str, str, str]:
        return self.parameter.value, self.field.value, self.level.value

    @property
    def _place(self) -> tuple[int, int]:
        return self.parameter.index, self.view.result.source.patterns.place_of(*self.chosen[1:])

    def pin(self, value: float) -> None:
        """0 releases the parameter."""
        model = self.view.result
        pins = model.pins.copy()
        pins[self._place] = value
        self.view.adopt(model.pinned(*model.source.named(pins)))

    def refresh(self) -> None:
        model = self.view.result
        with self.view.quietly():
            _offer(self.field, model.source.patterns.fields)
            _offer(self.level, model.source.patterns.levels_of(self.field.value))
            self.slider.value = float(model.pins[self._place] or f"{model.values[self._place]:.3g}")
        preview = getattr(model, "is_preview", False)
        self.release.disabled = not model.pins[self._place]
        self.refit.layout.display = None if self.view.is_pending else "none"
        pinned = [
            f"{name} of {field} ({level}) = {value:.3g}"
            for name, pins in zip("mu", model.source.named(model.pins), strict=True)
            for field, levels in pins.items()
            for level, value in levels.items()
        ]
        said = [f"Pinned: {'; '.join(pinned)}."] * bool(pinned)
        said += ["A preview: the pairs are weighed anew, but the other parameters are as fitted."] * preview
        said += ["The linkage is unchanged until you link again."] * self.view.is_pending
        self.note.value = text.note(" ".join(said)) if said else ""


def _offer(menu: ipywidgets.Dropdown, options: list[str]) -> None:
    if list(menu.options) != options:
        kept = menu.value if menu.value in options else options[0]
        menu.options = options
        menu.value = kept
