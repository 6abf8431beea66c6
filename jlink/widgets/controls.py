"""Controls that several topics share: the confidence level, and counts."""

from collections.abc import Mapping

import ipywidgets

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
PARTS = {"successes": ("n",), "m": ("n1", "n2")}  # each is at most the least of its wholes
NAMES = {"successes": "Successes", "events": "Events", "m": "Overlap m"}


def level_slider(level: float) -> ipywidgets.SelectionSlider:
    options = [(f"{100 * one:g}%", one) for one in sorted({*LEVELS, level})]
    return ipywidgets.SelectionSlider(options=options, value=level, description="Level")


class CountSliders:
    """A slider for each count. A part, such as the successes, cannot be moved past its whole."""

    def __init__(self, counts: Mapping[str, float]) -> None:
        self.by_name = {
            name: ipywidgets.IntSlider(description=NAMES.get(name, name), readout_format=",d")
            if name != "n" or "events" not in counts
            else ipywidgets.FloatSlider(description=name, readout_format=",g")  # an exposure
            for name in counts
        }
        self.sliders = list(self.by_name.values())
        self.load(counts)

    def load(self, counts: Mapping[str, float]) -> None:
        for name, slider in self.by_name.items():
            count = counts[name]
            least = 0 if name in NAMES else 1 if count % 1 == 0 else count / 10
            slider.min = 0
            slider.max = max(4 * count, 100 * least, 20 if name in NAMES else 0)
            slider.min, slider.step, slider.value = least, least or 1, count
        self.read()

    def read(self) -> dict[str, float]:
        for part, wholes in PARTS.items():
            if part in self.by_name:
                self.by_name[part].max = min(self.by_name[whole].value for whole in wholes)
        return {name: slider.value for name, slider in self.by_name.items()}
