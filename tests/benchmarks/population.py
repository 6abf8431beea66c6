"""Coverage and speed of capture_recapture: python tests/benchmarks/population.py [coverage|speed]"""

import runpy
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import jlink
from jlink.core.population import ManyLists
from jlink.core.population.posterior import posterior

FIRST_SEED = 1000  # the methods were developed on lower ones
designs = runpy.run_path(str(Path(__file__).parents[1] / "population" / "designs.py"))


def coverage():
    print("design | runs | coverage | median error | median width | open | coverage of the best-BIC model")
    for group, usual in (("FEW_LISTS", 1000), ("MANY_LISTS", 200), ("HETEROGENEOUS", 100)):
        for name, design in designs[group].items():
            repeats = 40 if name.startswith("12 lists") else usual
            runs = [design(np.random.default_rng(FIRST_SEED + seed)) for seed in range(repeats)]
            shares = list(designs["summarise"](runs).values())
            if group != "FEW_LISTS":
                chosen = [(size, best_by_bic(result)) for size, result in runs]
                shares.append(designs["summarise"](chosen)["coverage"])
            print(name, repeats, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)


def best_by_bic(result):
    return ManyLists(result.histories, min(result.fits, key=lambda fit: fit.bic).model)


def speed():
    rng = np.random.default_rng(0)
    overlaps = rng.normal(800_000, 300, 1000).round()
    people = {lists: pd.DataFrame(rng.random((10**6, lists)) < 0.3) for lists in (2, 4, 8, 12)}
    people = {lists: table[table.any(axis=1)] for lists, table in people.items()}
    jobs = {
        "five methods, lists of 1,000,000": lambda: jlink.capture_recapture(n1=1e6, n2=1e6, m=8e5).table(),
        "posterior over 1,000 overlaps": lambda: posterior(10**6, 10**6, overlaps).interval(0.95),
        "1,000 strata": lambda: jlink.capture_recapture(n1=900, n2=800, m=rng.integers(300, 700, 1000)),
        **{
            f"1,000,000 people, {lists} lists": lambda table=table: jlink.capture_recapture(table)
            for lists, table in people.items()
        },
    }
    jlink.capture_recapture(people[4][:500])  # imports are not timed
    for name, job in jobs.items():
        started = time.process_time()
        job()
        print(f"{name}: {time.process_time() - started:.3f} s of CPU", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "coverage"]:
        {"speed": speed, "coverage": coverage}[part]()
