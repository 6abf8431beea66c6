"""What the %link widget costs in the kernel, in CPU and in wall-clock time.

python tests/benchmarks/link_widget.py [ROWS]
"""

import os
import sys
import tempfile
import time

import numpy as np

import jlink


def report(label, work, repeats=1):
    times = []
    for step in range(repeats):
        start = time.process_time(), time.perf_counter()
        work(step)
        times.append((time.process_time() - start[0], time.perf_counter() - start[1]))
    (cpu, wall), worst = 1000 * np.median(times, axis=0), 1000 * np.quantile(times, 0.95, axis=0)[0]
    print(f"{label:<28}{cpu:>9.1f}{worst:>12.1f}{wall:>10.1f}")


def main(rows):
    linkage = jlink.link(*jlink.datasets.people(rows), id="id")
    jlink.show(jlink.link(*jlink.datasets.people(100), id="id")).close()  # so that imports are not timed
    print(f"{rows:,} rows a list, {len(linkage.fit.pairs):,} plausible pairs; milliseconds")
    print(f"{'':<28}{'CPU':>9}{'95th centile':>13}{'wall':>9}")
    views = []
    report("open the widget", lambda _: views.append(jlink.show(linkage)))
    view, even = views[0], linkage.even_weight
    report("drag a cutoff", lambda step: view.cutoffs.plot.on_drag("upper", even + step / 7), 100)
    slider = view.cutoffs.sliders["upper"]
    report("move its slider", lambda step: setattr(slider, "value", 0.99 - step / 200), 99)
    report(
        "open the review tab", lambda _: setattr(view.tab, "selected_index", view.tab.titles.index("Review"))
    )
    report("judge a pair", lambda step: view.pages["Review"].desk.press("mn"[step % 2]), 10)
    report("drag, with review in sight", lambda step: view.cutoffs.plot.on_drag("upper", even + step / 7), 50)
    assert not view.error, view.error
    assert len(linkage.verdicts) == 10


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
