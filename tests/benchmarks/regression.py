"""Speed and coverage: python tests/benchmarks/regression.py [speed] [factor] [live] [coverage] [spread]"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd

from jlink import regress, show
from jlink.core.regression.covariance import uncertainty
from jlink.core.stats.coefficients import critical_value

NAMES = [f"x{k}" for k in range(10)]
TERMS = " + ".join(NAMES)


def simulate(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal(size=(rows, 10)) * rng.uniform(1, 9, 10) + rng.uniform(0, 50, 10), columns=NAMES
    )
    signal = (table - table.mean()) @ rng.normal(0, 0.05, 10)
    return table.assign(y=signal + rng.normal(size=rows), ill=(rng.logistic(size=rows) < signal).astype(int))


def seconds(task, repeats=3):
    """The median wall-clock and processor times."""
    times = []
    for _ in range(repeats):
        start = np.array([time.perf_counter(), time.process_time()])
        task()
        times.append([time.perf_counter(), time.process_time()] - start)
    return np.median(times, axis=0)


def speed():
    from statsmodels.formula.api import logit, ols

    def ours(table):
        fit = regress(f"y ~ {TERMS}", table)
        return fit, repr(fit), fit.diagnostics(), fit.vif(), fit.correlations(), fit.anova()

    def everything(table):
        fit = ours(table)[0]
        return fit.dfbetas(), fit.checks(), fit.tests()

    def theirs(table):
        influence = ols(f"y ~ {TERMS}", table).fit().get_influence()
        return influence.hat_matrix_diag, influence.cooks_distance

    races = {
        "linear fit and diagnostics": (ours, theirs),
        "the same with dfbetas, checks and tests": (everything, theirs),
        "logistic fit and intervals": (
            lambda table: regress(f"ill ~ {TERMS}", table, "binomial").conf_int(),
            lambda table: logit(f"ill ~ {TERMS}", table).fit(disp=False).conf_int(),
        ),
    }
    for rows in (1000, 1_000_000):
        table = simulate(rows)
        for name, tasks in races.items():
            jlink, peer = (seconds(lambda task=task, table=table: task(table)) for task in tasks)
            wall, processor = jlink / peer
            print(
                f"{rows:,} rows, {name}: {jlink[0]:.3f} s against statsmodels' {peer[0]:.3f} s; "
                f"ratio {wall:.2f} (processor {processor:.2f}, {jlink[1]:.3f} s)"
            )


def factor():
    """Needs pyfixest, which absorbs the factor. jlink also estimates every level, and checks the variance."""
    from pyfixest import feols, fepois

    rng = np.random.default_rng(0)
    for rows in 50_000, 500_000:
        g = rng.integers(900, size=rows)
        x = rng.normal(size=rows) + g / 900
        y, k = x + g / 300 + rng.normal(size=rows), rng.poisson(np.exp(0.2 * x + g / 900))
        table = pd.DataFrame({"g": g, "x": x, "y": y, "k": k})
        for name, response, family, peer in (
            ("Linear", "y", "gaussian", feols),
            ("Poisson", "k", "poisson", fepois),
        ):
            ours = partial(regress, f"{response} ~ x + C(g)", table, family)
            theirs = partial(peer, f"{response} ~ x | g", table, vcov="iid")
            assert abs(ours().params["x"] - theirs().coef()["x"]) < 1e-6
            own, other = (
                seconds(lambda fit=ours: fit().table())[0],
                seconds(lambda fit=theirs: fit().tidy())[0],
            )
            print(
                f"| {name} fit with a factor of 900 levels, {rows:,} rows | {own:.2f} s | "
                f"{own / other:.1f} times pyfixest, which does not estimate the levels | `regression.py factor` |"
            )


def live():
    for rows, repeats in ((10_000, 15), (1_000_000, 1)):
        table = simulate(rows)
        for formula, family in (
            (f"y ~ {TERMS}", "gaussian"),
            ("y ~ x0", "gaussian"),
            (f"ill ~ {TERMS}", "binomial"),
        ):
            view, points = show(regress(formula, table, family)), iter(range(rows))
            for at, title in enumerate(view.tab.titles if rows < 1e6 else ["Fit"]):
                view.tab.selected_index = at
                wall, processor = 1000 * seconds(
                    lambda view=view, points=points: view.click(next(points)), repeats
                )
                model = f"{rows:,} rows, {family}, {view.fit.df_model} covariates"
                print(f"{model}, excluding a point on {title}: {wall:.0f} ms (processor {processor:.0f} ms)")
            view.close()


def coverage(runs=2000):
    """How often the 95% interval holds the true slope, 0.5."""
    rng = np.random.default_rng(0)
    town = np.arange(400) // 10

    def draw(rows, response, x=None):
        x = rng.normal(size=rows) if x is None else x
        return pd.DataFrame({"x": x, "y": response(0.5 * x, rows), "town": town[:rows]})

    def by_town(rows):
        return rng.normal(size=40)[town[:rows]] + rng.normal(size=rows)

    designs = {
        "linear, 40 clusters of 10": (
            lambda: draw(400, lambda m, n: m + by_town(n), by_town(400)),
            [{}, {"cluster": "town"}],
        ),
        "logistic, 50 rows": (
            lambda: draw(50, lambda m, n: rng.logistic(size=n) < m),
            [{"family": "binomial"}],
        ),
        "Poisson, 50 rows": (lambda: draw(50, lambda m, n: rng.poisson(np.exp(m))), [{"family": "poisson"}]),
        "overdispersed counts, 200 rows": (
            lambda: draw(200, lambda m, n: rng.poisson(np.exp(1 + m) * rng.gamma(1, 1, n))),
            [{"family": "poisson"}, {"family": "poisson", "errors": "classical"}],
        ),
    }
    for name, (make, choices) in designs.items():
        tables = [make() for _ in range(runs)]
        for options in choices:
            low, high = np.array(
                [regress("y ~ x", table, **options).conf_int().loc["x"] for table in tables]
            ).T
            print(f"{name} {options or ''}: {np.mean((low < 0.5) & (high > 0.5)):.1%}")


def spread(runs=1000):
    """Coverage of a slope under patterns of variance: classical, by default (and how often robust), robust."""
    patterns = {  # the covariates, and the errors' standard deviation given the first
        "equal": (lambda rng, n: rng.normal(size=(n, 1)), lambda x: 1),
        "equal, five covariates": (lambda rng, n: rng.normal(size=(n, 5)), lambda x: 1),
        "0.5 + |x|": (lambda rng, n: rng.normal(size=(n, 1)), lambda x: 0.5 + abs(x)),
        "exp(x/2), five covariates": (lambda rng, n: rng.normal(size=(n, 5)), lambda x: np.exp(x / 2)),
        "x, which is lognormal": (lambda rng, n: rng.lognormal(size=(n, 1)), lambda x: x),
        "tripled in a fifth of rows": (lambda rng, n: np.arange(n)[:, None] < n / 5, lambda x: 1 + 2 * x),
    }
    for name, (covariates, deviation) in patterns.items():
        cells = []
        for rows in 12, 20, 50, 100, 1000:
            rng, found = np.random.default_rng(rows), []
            for _ in range(runs):
                x = covariates(rng, rows).astype(float)
                table = pd.DataFrame(np.column_stack([deviation(x[:, 0]) * rng.normal(size=rows), x]))
                fit = regress("v0 ~ .", table.add_prefix("v"))
                kinds = uncertainty(fit, "classical"), fit.uncertainty, uncertainty(fit, "robust")
                margins = [(critical_value(0.95, k.df) * k.covariance.diagonal() ** 0.5)[1] for k in kinds]
                found.append([*(abs(fit.params["v1"]) < np.array(margins)), fit.errors == "robust"])
            classical, default, robust, switched = 100 * np.mean(found, axis=0)
            cells.append(f"{rows}: {classical:.1f} {default:.1f} ({switched:.0f}%) {robust:.1f}")
        print(f"{name:<28}", " | ".join(cells), flush=True)


if __name__ == "__main__":
    for part in (speed, factor, live, coverage, spread):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
