"""How often intervals from a linkage cover the true slope, by each method.

    python tests/benchmarks/coverage_regression.py [RUNS] [DESIGN ...]

The designs named weak_keys and small_area come from ../shared/bench, and are skipped without it.
"""

import sys
from functools import partial
from pathlib import Path

import pandas as pd

TESTS = Path(__file__).resolve().parents[1]
BENCH = TESTS.parents[1] / "shared" / "bench"
sys.path[:1] = [str(TESTS), str(BENCH)]

from linked.designs import weak  # noqa: E402

import jlink  # noqa: E402
from jlink.core.simulation import Simulation, simulate  # noqa: E402


def scenario(name, seed):
    lists = getattr(__import__("scenarios"), name)(seed)
    return jlink.datasets.People((lists.a, lists.b), lists.truth, lists.population, slope=2)


def regression(design, runs, formula="y ~ x", **options):
    return simulate(design, formula, runs, population=False, **options)


def imputation(runs):
    """A quarter of x is missing, mostly where y is high."""
    rows = []
    for seed in range(runs):
        linkage = jlink.link(*weak(seed, holes=0.25), id="id")
        sources = {
            "imputed linkage": jlink.impute(linkage, columns=["x", "y", "z"]),
            "imputed links": jlink.impute(linkage.merged(), columns=["x", "y", "z"]),
            "complete links": linkage.merged(),
        }
        for method, data in sources.items():
            found = jlink.regress("y ~ x", data).table().loc["x", ["estimate", "low", "high"]]
            rows.append({"seed": seed, "quantity": "slope", "method": method, "truth": 2, **found})
    return Simulation(pd.DataFrame(rows).assign(failure=""), 0.95)


FEW = {"methods": ("joint", "lahiri-larsen", "naive")}
SHARED = {
    "weak_keys": partial(regression, partial(scenario, "weak_keys"), link={"id": "rec_id"}),
    "small_area": partial(
        regression, partial(scenario, "small_area"), link={"id": "rec_id", "method": "hierarchical"}
    ),
}
DESIGNS = (SHARED if BENCH.exists() else {}) | {
    "age": partial(regression, partial(weak, shape="age"), **FEW),
    "both": partial(regression, partial(weak, shape="both"), formula="y ~ x + z", **FEW),
    "logistic": partial(regression, partial(weak, shape="logistic"), family="binomial", **FEW),
    "skewed": partial(regression, partial(weak, shape="skewed"), **FEW),
    "uneven": partial(regression, partial(weak, shape="uneven"), **FEW),
    "low_overlap": partial(regression, partial(weak, coverage=0.3), **FEW),
    "duplicates": partial(regression, partial(weak, duplicates=0.15), link={"unique": False}, **FEW),
    "imputation": imputation,
}

if __name__ == "__main__":
    for name in sys.argv[2:] or DESIGNS:
        table = DESIGNS[name](int(sys.argv[1]) if sys.argv[1:] else 200).table().loc["slope"]
        for method, row in table.iterrows():
            print(
                f"{name:12}{method:22}{row.runs:4.0f} runs  covers {row.coverage:6.1%}  sd {row.sd:.3f}  "
                f"bias {row.bias / row.truth:+6.2%} ± {row.bias_se / row.truth:.2%}  width {row.width:.2f}",
                flush=True,
            )
