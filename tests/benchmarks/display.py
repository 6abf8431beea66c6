"""CPU time of loading the extension, redrawing charts and simulating lists.

python tests/benchmarks/display.py
"""

import time
from itertools import count

from IPython import InteractiveShell


def report(label, work, repeats=1):
    start = time.process_time()
    for _ in range(repeats):
        work()
    print(f"{label:<44}{(time.process_time() - start) / repeats * 1000:>9.1f} ms")


def main():
    shell = InteractiveShell.instance()
    report("%load_ext jlink", lambda: shell.run_line_magic("load_ext", "jlink"))

    import numpy as np

    from jlink.datasets import people
    from jlink.widgets.charts import Axis, Chart, Cutoff, Points, histogram
    from jlink.widgets.live import LiveChart
    from jlink.widgets.static import picture

    rng, steps, live = np.random.default_rng(0), count(), LiveChart()
    counts, edges = np.histogram(rng.normal(size=100_000), 60)

    def weights():
        return Chart([histogram(edges, counts), Cutoff("upper", next(steps) / 100)], y=Axis(log=True))

    report("move a cutoff over 60 bars", lambda: live.draw(weights()), 100)
    report("static picture of that chart", lambda: picture([weights()]), 5)
    for size in (1000, 10_000, 1_000_000):
        x, y = rng.normal(size=(2, size))
        report(
            f"redraw {size:,} points", lambda x=x, y=y: live.draw(Chart([Points(x, y + next(steps) * x)])), 5
        )
    report("simulate two lists of 1,000,000 rows", lambda: people(1_000_000))


if __name__ == "__main__":
    main()
