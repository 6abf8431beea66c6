"""What a widget costs in real JupyterLab: bytes from the kernel, and milliseconds until the page repaints."""

import ast
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from support.browser import NOTEBOOK

MOVES = 3  # of each control; the median counts
NUDGE = 0.03  # of a slider's track, or a chart's width
EVALUATE = f"""async ([code, expression]) => {{
  const request = {{code, silent: true, user_expressions: {{value: expression}}}};
  const {{content}} = await {NOTEBOOK}.sessionContext.session.kernel.requestExecute(request).done;
  return content.user_expressions?.value ?? content;
}}"""
# The name of a handle's slider or chart, where it stands, and the track that it moves along.
PLACE = """handle => {
  handle.scrollIntoView({block: 'nearest'});
  const home = handle.closest('.widget-slider, .jl-chart'), slider = home.matches('.widget-slider');
  const handles = [...home.querySelectorAll(".noUi-handle, .dot[style*='--jl-handle']")];
  const label = home.querySelector('.widget-label, .jl-caption b').textContent;
  const number = handles.length > 1 ? ` ${handles.indexOf(handle) + 1}` : '';
  const track = home.querySelector('.noUi-base, .plotarea_background').getBoundingClientRect();
  const {x, y, width, height} = handle.getBoundingClientRect();
  return {name: (slider ? label : `${label}, handle`) + number, x: x + width / 2, y: y + height / 2,
          left: track.x, width: track.width, value: handle.getAttribute('aria-valuenow')};
}"""


@dataclass
class Lap:
    """Milliseconds from an input until the kernel had answered, the last repaint, and "Working…" showed."""

    bytes: int
    asked: bool  # whether the kernel heard of it
    kernel: float = 0
    painted: float = 0
    working: float | None = None


@dataclass
class Move:
    control: str
    painted: float
    working: float | None  # None if it follows the mouse without showing "Working…"


class Stopwatch:
    """Opens a notebook of one cell in `lab`."""

    def __init__(self, lab):
        self.lab, self.page = lab, lab.page
        self.page.add_init_script(path=Path(__file__).with_suffix(".js"))
        lab.open("")
        self.page.evaluate(f"stopwatch.watch({NOTEBOOK})")

    def evaluate(self, code, expression="None"):
        """Run code in the kernel, out of sight, and return the value of an expression."""
        reply = self.page.evaluate(EVALUATE, [code, expression])
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        return ast.literal_eval(reply["data"]["text/plain"])

    def time(self, action, quiet=50):
        self.page.evaluate("stopwatch.start()")
        action()
        lap = self.page.evaluate("quiet => stopwatch.stop(quiet)", quiet)
        lap.pop("input", None)
        failures = self.page.locator(".jl-error, [data-mime-type$=stderr]").all_inner_texts()
        assert not failures, failures
        return Lap(**lap)

    def clear(self):
        """Close the widget now, or its closing would count towards the next one."""
        self.run("pass", quiet=0)

    def run(self, cell, quiet=400):
        self.page.evaluate(f"cell => {NOTEBOOK}.content.widgets[0].model.sharedModel.setSource(cell)", cell)
        return self.time(lambda: self.lab.command("notebook:run-cell"), quiet)

    def tabs(self):
        """Each tab's title and what opening it cost, while it is in front. The first is open already."""
        tabs = self.lab.view().locator(".lm-TabBar-tab").all()
        yield (tabs[0].inner_text() if tabs else ""), None
        for tab in tabs[1:]:
            tab.scroll_into_view_if_needed()
            yield tab.inner_text(), self.time(lambda tab=tab: self._click(tab))

    def _click(self, target):
        box = target.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def moves(self, skip=()):
        """Drag every slider and cutoff in sight, but for those with these names."""
        handles = ".noUi-target:not([disabled]) .noUi-handle:visible, .dot[style*='--jl-handle']:visible"
        found = self.lab.view().locator(handles).all()
        return [self._typical_move(handle) for handle in found if handle.evaluate(PLACE)["name"] not in skip]

    def _typical_move(self, handle):
        name, laps = self._drag(handle)
        while len(laps) < MOVES and laps[-1].working is None:  # a slider that waits for its release
            laps += self._drag(handle)[1]
        if laps[-1].working is not None:
            return Move(name, laps[-1].painted, laps[-1].working)
        return Move(name, median(lap.painted for lap in laps), None)

    def _drag(self, handle):
        place, mouse, laps = handle.evaluate(PLACE), self.page.mouse, []
        step = NUDGE * place["width"] * (1 if place["x"] < place["left"] + place["width"] / 2 else -1)
        mouse.move(place["x"], place["y"])
        self.time(mouse.down)  # a chart's handle swells as it is grasped, which is no answer to a move
        for nudge in range(1, int(0.5 / NUDGE)):
            lap = self.time(lambda nudge=nudge: mouse.move(place["x"] + nudge * step, place["y"]))
            laps += [lap] * lap.asked
            moved = handle.get_attribute("aria-valuenow") != place["value"]
            if len(laps) == MOVES or lap.working is not None or (moved and not laps):
                break
        release = self.time(mouse.up)
        assert laps or release.asked, f"{place['name']} did not move"
        return place["name"], laps or [release]
