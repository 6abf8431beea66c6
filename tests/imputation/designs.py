"""Simulated tables with known truth, for the tests and the benchmarks."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

import jlink


def holed(rng, values, log_odds):
    return pd.Series(values).mask(rng.random(len(values)) < expit(log_odds))


def numeric(rng, rows=300, strength=1.2):
    """y has mean 1 and slope 0.8 on x. Holes in y and x depend on the complete z and w."""
    z, w, u, e = rng.normal(size=(4, rows))
    x = 0.6 * z + 0.8 * u
    y = 1 + 0.8 * x + 0.4 * z + 0.4 * w + e
    table = pd.DataFrame(
        {"y": holed(rng, y, strength * z - 1), "x": holed(rng, x, strength * w - 1.5), "z": z, "w": w}
    )
    return table, "y ~ x + z + w", 1.0, 0.8


def strong(rng, rows=300):
    """Nearly every row with a high z lacks y, so its values must be extrapolated."""
    return numeric(rng, rows, strength=2.5)


def mixed(rng, rows=300):
    """Holes in numeric, binary, ordered and categorical columns."""
    z, u, v, e = rng.normal(size=(4, rows))
    smoker = rng.random(rows) < expit(z)
    region = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    grade = np.digitize(0.6 * z + 0.8 * v, [-0.43, 0.43])
    x = 0.5 * z + 0.5 * (smoker - 0.5) + u
    y = 1 + 0.8 * x + (smoker - 0.5) + np.array([-0.2, 1, -1])[region] + 0.5 * (grade - 1) + 0.3 * z + e
    grades = pd.Categorical.from_codes(grade, ["low", "middle", "high"], ordered=True)
    columns = {
        "y": holed(rng, y, z - 1.2),
        "x": holed(rng, x, -z - 1.8),
        "smoker": holed(rng, pd.array(smoker, "boolean"), z - 1.8),
        "region": holed(rng, pd.Categorical(np.array(["north", "south", "east"])[region]), -z - 1.8),
        "grade": holed(rng, grades, z - 1.8),
        "z": z,
    }
    return pd.DataFrame(columns), "y ~ x + smoker + region + grade + z", 1.0, 0.8


def skewed(rng, rows=300):
    """A lognormal y, whose high values are most often missing."""
    x, z, e = rng.normal(size=(3, rows))
    y = np.exp(0.5 * x + 0.6 * e)
    mean = np.exp((0.5**2 + 0.6**2) / 2)
    return pd.DataFrame({"y": holed(rng, y, 1.2 * x - 1), "x": x, "z": z}), "y ~ x", mean, 0.5 * mean


def with_holes(complete):
    """A design from one that gives a complete table, a formula and the log odds of each column's holes."""

    @cache
    def truth():
        table, formula, _ = complete(np.random.default_rng(0), 2_000_000)
        return table["y"].mean(), jlink.regress(formula, table, errors="classical").params["x"]

    def design(rng, *rows):
        table, formula, log_odds = complete(rng, *rows)
        holes = {name: holed(rng, table[name], odds) for name, odds in log_odds.items()}
        return table.assign(**holes), formula, *truth()

    return design


@with_holes
def zero_heavy(rng, rows=300):
    """Half of y is 0. Both the chance of an amount and its size rise with x, as does the chance of a hole."""
    x, z, e = rng.normal(size=(3, rows))
    y = np.exp(1 + 0.2 * x + 0.5 * e) * (rng.random(rows) < expit(0.5 * x))
    return pd.DataFrame({"y": y, "x": x, "z": z}), "y ~ x", {"y": 1.2 * x - 1}


@with_holes
def counts(rng, rows=300):
    """Overdispersed counts, whose high values are most often missing."""
    x, z = rng.normal(size=(2, rows))
    y = rng.poisson(np.exp(0.7 + 0.5 * x + 0.2 * z) * rng.gamma(2, 0.5, rows))
    return pd.DataFrame({"y": y, "x": x, "z": z}), "y ~ x", {"y": 1.2 * x - 1}


@with_holes
def claims(rng, rows=500):
    """Costs summed over a random number of visits, most often none; the visits and a covariate have holes too."""
    x, smoker = rng.uniform(-1.7, 1.7, rows), rng.random(rows) < 0.3
    weight = 27 + x + 4 * rng.normal(size=rows)
    visits = rng.poisson(np.exp(-0.4 + 0.5 * x + 0.5 * smoker + 0.04 * (weight - 27)))
    y = rng.gamma(1.5 * visits, 120).round(2)
    table = pd.DataFrame({"y": y, "x": x, "smoker": smoker, "weight": weight.round(1), "visits": visits})
    holes = {"y": x + smoker - 1.2, "visits": x - 1.5, "weight": -0.5 * x - 2}
    return table, "y ~ x + smoker + weight", holes


@with_holes
def sick_days(rng, rows=500):
    """Counts with extra zeros, whose mean follows a power of a skewed covariate and differs by group."""
    x, group, z = rng.gamma(4, 0.5, rows), rng.integers(3, size=rows), rng.normal(size=rows)
    mean = (0.5 + x) ** 1.5 * np.array([0.6, 1, 1.3])[group] * np.exp(0.2 * z + 0.4 * rng.normal(size=rows))
    y = rng.poisson(mean) * (rng.random(rows) < 0.85)
    table = pd.DataFrame({"y": y, "x": x, "group": np.array(["a", "b", "c"])[group], "z": z})
    return table, "y ~ x + group", {"y": x - 2.8, "z": 0.5 * group - 2}


def covers(design, seed, **options):
    """Whether the pooled 95% intervals hold the true mean and slope."""

    table, formula, mean, slope = design(np.random.default_rng(seed))
    imputation = jlink.impute(table, seed=seed, **options)
    fit = jlink.regress(formula, imputation, errors="classical" if design in (numeric, mixed) else "auto")
    intervals = imputation.mean("y").conf_int().iloc[0], fit.conf_int().loc["x"]
    return [low <= truth <= high for truth, (low, high) in zip((mean, slope), intervals, strict=True)]


def visits(rng, rows=282):
    """Three visits that correlate at 0.8, with 22% and 28% of the later two missing, and three covariates."""
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["height", "weight", "age"])
    person = rng.normal(size=rows)
    for name, share in ("t1", 0), ("t2", 63 / 282), ("t3", 80 / 282):
        table[name] = 0.8**0.5 * person + 0.2**0.5 * rng.normal(size=rows)
        table.loc[rng.permutation(rows)[: round(share * rows)], name] = np.nan
    return table


def large(rows, columns=10, share=0.2):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    values[rng.random(values.shape) < share] = np.nan
    return pd.DataFrame(values, columns=[f"x{k}" for k in range(columns)])
