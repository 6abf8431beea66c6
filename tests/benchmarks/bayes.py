"""The sampler and the population size, timed against the linkage that they build on.

python tests/benchmarks/bayes.py [ROWS | FOLDER with a, b and truth parquet files]
"""

import sys
import time
from pathlib import Path

import pandas as pd

import jlink


def timed(task):
    wall, cpu = time.perf_counter(), time.process_time()
    return task(), time.perf_counter() - wall, time.process_time() - cpu


def report(name, task, wall, cpu):
    result, own_wall, own_cpu = timed(task)
    print(
        f"{name}: {own_wall:.2f} s; {own_wall / wall:.2f} times the linkage ({own_cpu / cpu:.2f} in CPU time)"
    )
    return result


if __name__ == "__main__":
    source = sys.argv[1] if sys.argv[1:] else "100000"
    if source.isdigit():
        tables, key = jlink.datasets.people(int(source)).lists, "id"
        truth = round(int(source) / 0.7)
    else:
        tables, key = [pd.read_parquet(Path(source) / f"{name}.parquet") for name in "ab"], "rec_id"
        truth = len(tables[0]) * len(tables[1])
        truth /= pd.read_parquet(Path(source) / "truth.parquet").entity.duplicated().sum()
    warm = jlink.link(*jlink.datasets.people(300), id="id", method="bayes", sweeps=20)
    jlink.capture_recapture(warm)

    linkage, *base = timed(lambda: jlink.link(*tables, id=key))
    print(f"linkage: {base[0]:.2f} s")
    size = report("capture_recapture", lambda: jlink.capture_recapture(linkage), *base)
    print(f"N is off by {size.estimate / truth - 1:+.3%}; interval {size.interval}, for {truth:,.0f}")
    if len(tables[0]) < 500_000:
        report("bayes, 4 chains of 1,000 sweeps", lambda: jlink.link(*tables, id=key, method="bayes"), *base)
