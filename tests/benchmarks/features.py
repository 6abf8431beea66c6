"""Time every feature through its function, its magic and its widget, in JupyterLab in Chromium.

python tests/benchmarks/features.py [PART | FEATURE ...]

A part is a number from 1 to 6: a few minutes' worth of the table's rows, in order. A feature is the first word of a
row, such as link or regress; "small" or "large" picks one size. The table goes to standard output, and each tab and
control to standard error. The status is 1 if a limit is missed.
docs/performance.md explains the columns.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from feature_cases import CASES, PARTS

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

MOST_BYTES = 1_000_000
REPAINT, SIGN = 100, 300  # ms, within which a move must be painted, or else "Working…"
HEAD = ["Feature", "Input", "Function, s", "Magic, s", "Drawn, s", "kB", "Move, ms", "Sign, ms", "Refit, s"]
FOOT = """\
`%load_ext jlink` takes {loading:.0f} ms, and a bare ipywidgets slider {floor:.0f} ms.
The JavaScript of bqplot, ipywidgets and anywidget, sent once for a page, is {scripts:,.0f} kB."""
BARE_SLIDER = """import ipywidgets as w
slider, label = w.IntSlider(description="Bare"), w.HTML()
slider.observe(lambda change: setattr(label, "value", str(change.new)), "value")
w.VBox([slider, label], _dom_classes=["jl-view"])"""
SCRIPTS = """performance.getEntriesByType('resource').filter(file => /bqplot|widget/.test(file.name))
  .reduce((sum, file) => sum + file.encodedBodySize, 0)"""


def measure(watch, case, size):
    """The figures of the table's row, and the limits that were missed."""
    setup, label = f"n = {size}; {case.setup}", f"{case.name}, {size:,} {case.unit}"
    function = watch.evaluate(setup, f"seconds({case.call!r}, globals())")
    row = [f"{function:.2f}"]
    if not case.cell:
        return row + [""] * 6, []
    watch.evaluate(setup)
    opened = watch.run(case.cell.format(n=size, half=size // 2))
    laps, moves, missed = {"opening": opened}, [], []
    for title, lap in watch.tabs():
        if lap:
            laps[title] = lap
            log(label, f"tab {title}", lap, f"{lap.bytes / 1000:.0f} kB")
            if lap.kernel > SIGN and lap.working is None:
                missed.append(f'tab {title} takes {lap.kernel:.0f} ms with no "Working…"')
        for move in watch.moves(skip=() if case.every_tab else {move.control for move in moves}):
            moves.append(move)
            log(label, f"  {move.control}", move, "")
            if (answered := move.working or move.painted) > (SIGN if move.working else REPAINT):
                missed.append(f"{move.control} answers after {answered:.0f} ms{title and f' on tab {title}'}")
    missed += [f"{name} sends {lap.bytes:,} bytes" for name, lap in laps.items() if lap.bytes > MOST_BYTES]
    watch.clear()
    live = [move.painted for move in moves if move.working is None]
    refits = [move for move in moves if move.working is not None]
    row += [
        f"{opened.kernel / 1000:.2f}" if case.cell.startswith("%") else "",
        f"{opened.painted / 1000:.2f}",
        f"{max(lap.bytes for lap in laps.values()) / 1000:,.0f}",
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
        started = time.monotonic()
        watch.evaluate(f"n = {case.sizes[0]}; {case.setup}", f"seconds({case.call!r}, globals())")
        if case.cell:
            watch.run(case.cell.format(n=case.sizes[0], half=case.sizes[0] // 2), quiet=0)
            watch.lab.view().wait_for()
            watch.clear()
        chosen = [case.sizes[size] for size in sizes]
        rows, misses = zip(*(measure(watch, case, size) for size in chosen), strict=True)
        inputs = " / ".join(f"{size:,}" for size in chosen)
        cells = [" / ".join(one or "–" for one in cell) * any(cell) for cell in zip(*rows, strict=True)]
        print("|", " | ".join([case.name, f"{inputs} {case.unit}", *cells]), "|", flush=True)
        print(f"{case.name}: {time.monotonic() - started:.0f} s in all", file=sys.stderr)
        missed += [miss for some in misses for miss in some]
    scripts = watch.page.evaluate(SCRIPTS) / 1000
    print("\n" + FOOT.format(scripts=scripts, loading=loading, floor=floor.painted))
    print("\nOver a limit:" if missed else "\nEvery limit holds.", *missed, sep="\n- ")
    return bool(missed)


def main(words):
    from support.browser import find_chromium, open_jupyter
    from support.stopwatch import Stopwatch

    features = dict.fromkeys(case.name.split()[0] for case in CASES)
    if unknown := set(words) - {*features, *PARTS, "small", "large"}:
        sys.exit(f"no part or feature {unknown.pop()!r}; there are: {', '.join([*PARTS, *features])}")
    in_parts = [case for word in words for case in PARTS.get(word, [])]
    cases = [case for case in CASES if case in in_parts or case.name.split()[0] in words] or CASES
    sizes = [at for at, size in enumerate(("small", "large")) if size in words] or [0, 1]
    chromium = find_chromium() or sys.exit("this needs Chromium on the PATH")
    with (
        TemporaryDirectory() as folder,
        open_jupyter(Path(folder), chromium) as jupyter,
        jupyter.page() as lab,
    ):
        return run(Stopwatch(lab), cases, sizes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
