"""Controls that several topics share: the confidence level, and counts."""

from collections.abc import Mapping

from jlink.widgets.typed import ListSlider, Slider

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
PARTS = {"successes": ("n",), "m": ("n1", "n2")}  # each is at most the least of its wholes
NAMES = {"successes": "Successes", "events": "Events", "m": "Overlap m"}


def level_slider(level: float) -> ListSlider:
    return ListSlider(level, "Level", LEVELS, least=0.01, most=0.999999, percent=True)


class CountSliders:
    """A slider for each count. A part, such as the successes, cannot pass its whole."""

    def __init__(self, counts: Mapping[str, float]) -> None:
        self.by_name = {
            name: Slider(count, NAMES.get(name, name), 0, 1, whole=name != "n" or "events" not in counts)
            for name, count in counts.items()  # beside events, n is an exposure
        }
        self.sliders = list(self.by_name.values())
        self.load(counts)

    def load(self, counts: Mapping[str, float]) -> None:
        for name, slider in self.by_name.items():
            count = counts[name]
            low = 0 if name in NAMES else 1 if count % 1 == 0 else count / 10
            slider.span(low, max(4 * count, 100 * low, 20 if name in NAMES else 0), low or 1)
            slider.least, slider.value = low if slider.whole else 0, int(count) if slider.whole else count
        self.read()

    def read(self) -> dict[str, float]:
        """A whole that is dragged below its part takes the part along. One that is typed so is refused."""
        for slider in self.sliders:
            if slider.value > slider.high:
                slider.span(slider.low, 2 * slider.value)
        for name in PARTS.keys() & self.by_name.keys():
            part, wholes = self.by_name[name], [self.by_name[whole] for whole in PARTS[name]]
            part.most = min(whole.value for whole in wholes)
            part.value = min(part.value, part.most)
            part.span(0, part.most)
            for whole in wholes:
                whole.least = max(part.value, 1)
        return {name: slider.value for name, slider in self.by_name.items()}
