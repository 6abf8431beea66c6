"""How often pooled 95% intervals hold the truth, with values missing at random.

Run `python tests/benchmarks/imputation_coverage.py [runs] [method ...]`.
"""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

designs = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "imputation" / "designs.py")))

if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    for method in sys.argv[2:] or ["auto", "pmm", "complete"]:
        for design in designs.numeric, designs.mixed, designs.strong, designs.skewed:
            mean, slope = np.mean(
                [designs.covers(design, seed, method=method) for seed in range(runs)], axis=0
            )
            print(f"{method:<10}{design.__name__:<10}mean {mean:6.1%}   slope {slope:6.1%}", flush=True)
