"""How often pooled 95% intervals hold the truth, with values missing at random.

Run `python tests/benchmarks/imputation_coverage.py [method [design ...]]`.
"""

import runpy
import sys
from pathlib import Path

import numpy as np

RUNS = 500
NAMES = ["numeric", "mixed", "strong", "skewed", "zero_heavy", "counts", "claims", "sick_days"]
designs = runpy.run_path(str(Path(__file__).parents[1] / "imputation" / "designs.py"))

if __name__ == "__main__":
    method, *names = sys.argv[1:] or ["auto"]
    for name in names or NAMES:
        runs = [designs["covers"](designs[name], seed, method=method) for seed in range(RUNS)]
        mean, slope = np.mean(runs, axis=0)
        print(f"{method:<10}{name:<10}mean {mean:6.1%}   slope {slope:6.1%}", flush=True)
