"""Speed of imputation: against statsmodels, by table size, by interface, and of the methods study.

Run `python tests/benchmarks/imputation.py [peer] [growth] [interfaces] [study]`; with no word, all.
"""

import runpy
import sys
import time
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import jlink

designs = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "imputation" / "designs.py")))


def timed(label, work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    seconds = np.array([time.perf_counter() - wall, time.process_time() - cpu])
    print(f"{label:<48}{seconds[0]:8.2f} s{seconds[1]:8.2f} s CPU", flush=True)
    return seconds


def pmm(table):
    return jlink.impute(table, "pmm", m=5, iterations=5).datasets


def peer():
    from statsmodels.imputation.mice import MICEData

    table = designs.large(100_000)
    ours = timed("jlink pmm, 100,000 × 10", lambda: pmm(table))
    theirs = timed(
        "statsmodels, five update_all(5)", lambda: [MICEData(table).update_all(5) for _ in range(5)]
    )
    print("jlink is {:.1f} times faster ({:.1f} in CPU time)".format(*theirs / ours))


def growth():
    for rows in 10_000, 100_000, 1_000_000:
        table = designs.large(rows)
        timed(f"pmm, {rows:,} rows", lambda table=table: pmm(table))
        tracemalloc.start()
        pmm(table)
        print(f"{'  peak memory':<48}{tracemalloc.get_traced_memory()[1] / 1e6:8.0f} MB")
        tracemalloc.stop()


def interfaces():
    for rows in 300, 100_000:
        table, formula, *_ = designs.mixed(np.random.default_rng(0), rows)
        results = []
        timed(f"default, {rows:,} mixed rows", lambda t=table, r=results: r.append(jlink.impute(t)))
        timed("  its widget", lambda r=results: jlink.show(r[0]))
        timed("  a pooled regression", lambda f=formula, r=results: jlink.regress(f, r[0]))


def study():
    imputation = jlink.impute(designs.visits(np.random.default_rng(0)))
    timed("study: 282 rows, 100 replicates, seven methods", lambda: print(imputation.compare("mcar")))


if __name__ == "__main__":
    jlink.show(jlink.impute(designs.mixed(np.random.default_rng(0))[0], m=2))  # imports and compiled code
    parts = {part.__name__: part for part in (peer, growth, interfaces, study)}
    for name in sys.argv[1:] or parts:
        parts[name]()
