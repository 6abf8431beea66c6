"""Time every feature through its function, its magic and its widget, in JupyterLab in Chromium.

python tests/benchmarks/features.py [FEATURE ...]

A feature is the first word of a row, such as link or regress; "small" or "large" picks one size. The table goes
to standard output, and each tab and control to standard error. The status is 1 if a limit is missed.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from feature_cases import CASES

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

MOST_BYTES, MOST_MILLISECONDS = 1_000_000, 100
HEAD = ["Feature", "Input", "Function, s", "Magic, s", "Drawn, s", "kB", "Move, ms", "Sign, ms", "Refit, s"]
METHOD = """\
Function includes the result's summary, and Magic the widget and its static picture. Drawn runs from the cell's
start to the widget's last repaint. Imports and compiling are not timed; `%load_ext jlink` takes {loading:.0f} ms.

kB is all that crosses the kernel's websocket as the widget opens, the picture and jlink's own JavaScript and styles
included; the largest further tab is in brackets. The JavaScript of bqplot, ipywidgets and anywidget comes from the
server instead, once for a page: {scripts:,.0f} kB.

Every slider and cutoff is dragged on every tab, and timed in the page from the mouse event; the slowest counts. Move
is the time to the last repaint, the median of three moves; a bare ipywidgets slider takes {floor:.0f} ms. A control
that refits has instead Sign, until "Working…" is painted, and Refit, until the last repaint."""
BARE_SLIDER = """import ipywidgets as w
slider, label = w.IntSlider(description="Bare"), w.HTML()
slider.observe(lambda change: setattr(label, "value", str(change.new)), "value")
w.VBox([slider, label], _dom_classes=["jl-view"])"""
SCRIPTS = """performance.getEntriesByType('resource').filter(file => /bqplot|widget/.test(file.name))
  .reduce((sum, file) => sum + file.encodedBodySize, 0)"""


def measure(watch, case, size):
    """The table's row, and the limits that were missed."""
    setup, label = f"n = {size}; {case.setup}", f"{case.name}, {size:,} {case.unit}"
    function = watch.evaluate(setup, f"seconds({case.call!r}, globals())")
    row = [case.name, f"{size:,} {case.unit}", f"{function:.2f}"]
    if not case.cell:
        return row + [""] * 6, []
    watch.evaluate(setup)
    opened = watch.run(case.cell.format(n=size, half=size // 2))
    laps, moves, missed = {"opening": opened}, [], []
    for title, lap in watch.tabs():
        if lap:
            laps[title] = lap
            log(label, f"tab {title}", lap, f"{lap.bytes / 1000:.0f} kB")
            if lap.kernel > 3 * MOST_MILLISECONDS and lap.working is None:
                missed.append(f'tab {title} takes {lap.kernel:.0f} ms with no "Working…"')
        for move in watch.moves():
            moves.append(move)
            log(label, f"  {move.control}", move, "")
            if (answered := move.working or move.painted) > MOST_MILLISECONDS:
                missed.append(f"{move.control} answers after {answered:.0f} ms{title and f' on tab {title}'}")
    missed += [f"{name} sends {lap.bytes:,} bytes" for name, lap in laps.items() if lap.bytes > MOST_BYTES]
    watch.clear()
    tabs = [lap.bytes for lap in laps.values()][1:]
    live = [move.painted for move in moves if move.working is None]
    refits = [move for move in moves if move.working is not None]
    row += [
        f"{opened.kernel / 1000:.2f}" if case.cell.startswith("%") else "",
        f"{opened.painted / 1000:.2f}",
        f"{opened.bytes / 1000:,.0f}" + (f" ({max(tabs) / 1000:,.0f})" if tabs else ""),
        f"{max(live):.0f}" if live else "",
        f"{max(move.working for move in refits):.0f}" if refits else "",
        f"{max(move.painted for move in refits) / 1000:.2f}" if refits else "",
    ]
    return row, [f"{label}: {miss}" for miss in missed]


def log(label, what, timing, remark):
    working = "" if timing.working is None else f", working after {timing.working:.0f} ms"
    print(f"{label:<48}{what:<42}{timing.painted:>7.0f} ms  {remark}{working}", file=sys.stderr)


def run(watch, cases, sizes):
    loading = watch.run("%load_ext jlink").kernel
    watch.evaluate(f"import sys; sys.path.append({str(HERE)!r}); from feature_cases import *")
    watch.run(BARE_SLIDER)
    watch.lab.view().wait_for()
    (floor,) = watch.moves()
    watch.clear()
    print("|", " | ".join(HEAD), "|\n" + "|---" * len(HEAD) + "|")
    missed = []
    for case in cases:
        watch.evaluate(f"n = {case.sizes[0]}; {case.setup}", f"seconds({case.call!r}, globals())")
        if case.cell:
            watch.run(case.cell.format(n=case.sizes[0], half=case.sizes[0] // 2), quiet=0)
            watch.lab.view().wait_for()
            watch.clear()
        for size in sizes:
            row, misses = measure(watch, case, case.sizes[size])
            print("|", " | ".join(row), "|", flush=True)
            missed += misses
    print(
        "\n"
        + METHOD.format(scripts=watch.page.evaluate(SCRIPTS) / 1000, loading=loading, floor=floor.painted)
    )
    print("\nOver a limit:" if missed else "\nEvery limit holds.", *missed, sep="\n- ")
    return bool(missed)


def main(words):
    from support.browser import find_chromium, open_jupyter
    from support.stopwatch import Stopwatch

    features = dict.fromkeys(case.name.split()[0] for case in CASES)
    if unknown := set(words) - {*features, "small", "large"}:
        sys.exit(f"no feature {unknown.pop()!r}; there are: {', '.join(features)}")
    chosen = features.keys() & words or features
    sizes = [at for at, size in enumerate(("small", "large")) if size in words] or [0, 1]
    chromium = find_chromium() or sys.exit("this needs Chromium on the PATH")
    with (
        TemporaryDirectory() as folder,
        open_jupyter(Path(folder), chromium) as jupyter,
        jupyter.page() as lab,
    ):
        return run(Stopwatch(lab), [case for case in CASES if case.name.split()[0] in chosen], sizes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
