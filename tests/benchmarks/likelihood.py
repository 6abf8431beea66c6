"""Coverage of likelihood, and its speed and that of ecological beside their peers.

python tests/benchmarks/likelihood.py [coverage|speed]
"""

import sys
import time
import timeit

import numpy as np
import pandas as pd
import statsmodels.api as sm

import jlink

DESIGNS = {
    "bernoulli": (0.2, lambda rng, n: rng.random(n) < 0.2),
    "poisson": (1.5, lambda rng, n: rng.poisson(1.5, n)),
    "normal": (0, lambda rng, n: rng.normal(size=n)),
    "cauchy": (0, lambda rng, n: rng.standard_cauchy(n)),
}


def coverage(repeats=1000):
    print("model | n = 5 | n = 20 | n = 100")
    for model, (truth, draw) in DESIGNS.items():
        shares = []
        for n in (5, 20, 100):
            results = (
                jlink.likelihood(model, draw(np.random.default_rng(seed), n)) for seed in range(repeats)
            )
            pieces = pd.concat(result.intervals().loc[[result.main_parameter]] for result in results)
            shares.append(((pieces.low <= truth) & (truth <= pieces.high)).sum() / repeats)
        print(model, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)


def seconds(job):
    """The best of three, so that imports do not count."""
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=3))


def by_pandas(table):
    means = table.groupby("g")[["x", "y"]].transform("mean")
    return [part.corr() for part in (table[["x", "y"]], means, table[["x", "y"]] - means)]


def by_statsmodels(table):
    fit = sm.Logit(table.ill, sm.add_constant(table[["x", "y"]])).fit(disp=0)

    def profile(value):
        others = sm.add_constant(table.y)
        return sm.Logit(table.ill, others, offset=value * table.x).fit(disp=0).llf

    return [profile(fit.params.x + steps * fit.bse.x) for steps in np.linspace(-3.5, 3.5, 21)]


def speed():
    rng = np.random.default_rng(0)
    for rows in (1000, 1_000_000):
        table = pd.DataFrame(
            {"x": rng.normal(size=rows), "y": rng.standard_cauchy(rows), "g": rng.integers(0, 200, rows)}
        )
        some = table.head(100_000).assign(
            ill=lambda t: (rng.logistic(size=len(t)) < t.x) * 1, y=lambda t: np.arctan(t.y)
        )
        jobs = {
            "ecological": lambda t=table: repr(jlink.ecological(t, "x", "y", "g")),
            "  the three correlations in pandas": lambda t=table: by_pandas(t),
            f"logistic profile ({len(some):,} rows)": lambda t=some: jlink.likelihood(
                jlink.regress("ill ~ x + y", t, family="binomial")
            ).curve(),
            "  21 points of it in statsmodels": lambda t=some: by_statsmodels(t),
        }
        for name, job in jobs.items():
            print(f"{rows:,} rows, {name}: {seconds(job):.3f} s of CPU", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "coverage"]:
        {"speed": speed, "coverage": coverage}[part]()
