"""Simulated tables with known truth, for the tests and the benchmarks."""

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


def covers(design, seed, **options):
    """Whether the pooled 95% intervals hold the true mean and slope."""

    table, formula, mean, slope = design(np.random.default_rng(seed))
    imputation = jlink.impute(table, seed=seed, **options)
    fit = jlink.regress(formula, imputation, errors="robust" if design is skewed else "classical")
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
