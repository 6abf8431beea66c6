"""How often pooled 95% intervals hold the truth, with values missing at random.

Run `python tests/benchmarks/imputation_coverage.py [method [design ...]] [--runs N] [--iterations N]`.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np

NAMES = ["numeric", "mixed", "strong", "skewed", "zero_heavy", "counts", "claims", "sick_days"]
designs = runpy.run_path(str(Path(__file__).parents[1] / "imputation" / "designs.py"))

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("method", nargs="?", default="auto")
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--iterations", type=int, default=10)
    given = parser.parse_args()
    method, options = given.method, {"method": given.method, "iterations": given.iterations}
    for name in given.names:
        runs = [designs["covers"](designs[name], seed, **options) for seed in range(given.runs)]
        mean, slope = np.mean(runs, axis=0)
        print(f"{method:<10}{name:<12}mean {mean:6.1%}   slope {slope:6.1%}", flush=True)
