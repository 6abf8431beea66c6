"""Counts, and amounts that are often zero."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imputation.designs import holed
from scipy.special import expit

import jlink

OUTCOMES = {
    "two-part": lambda rng, x: (
        np.exp(0.4 * x + 0.3 * rng.normal(size=len(x))) * (rng.random(len(x)) < expit(x))
    ),
    "count": lambda rng, x: rng.poisson(np.exp(1 + 0.5 * x)),
    "residual": lambda rng, x: rng.poisson(np.exp(4 + 0.4 * x)),
}


@pytest.mark.parametrize("model", OUTCOMES)
def test_missing_high_values_are_filled_as_high(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    y = OUTCOMES[model](rng, x)
    imputation = jlink.impute(pd.DataFrame({"x": x, "y": holed(rng, y, 2 * x - 1)}), m=10)
    assert imputation.table()["method"]["y"] == model
    top = np.array([table["y"][x > 2] for table in imputation.datasets])
    assert top.mean() == pytest.approx(y[x > 2].mean(), rel=0.08)
    assert np.mean(top == 0) == pytest.approx(np.mean(y[x > 2] == 0), abs=0.03)


def test_a_total_is_followed_closely():
    rng = np.random.default_rng(0)
    girls, boys = rng.poisson(1, (2, 500))
    table = pd.DataFrame({"girls": girls, "boys": boys, "children": holed(rng, girls + boys, -1)})
    assert (jlink.impute(table, m=1).datasets[0]["children"] == girls + boys).mean() > 0.99


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.integers(12, 120), st.sampled_from([1, 1e-6, 1e9]), st.floats(0, 3))
@pytest.mark.filterwarnings("error")
def test_fills_are_possible_values(seed, rows, unit, strength):
    rng = np.random.default_rng(seed)
    x, group = rng.standard_t(2, rows), rng.choice(list("abc"), rows)
    visits = rng.poisson(np.exp(strength * x.clip(-2, 2))) * (group != "c")
    table = pd.DataFrame({"x": x, "group": group, "visits": visits, "cost": unit * rng.gamma(visits)})
    filled = jlink.impute(table.mask(rng.random(table.shape) < 0.2), m=1, iterations=2).datasets[0]
    assert (filled[["visits", "cost"]] >= 0).all(axis=None)
    assert (filled["visits"] % 1 == 0).all()


def test_extrapolated_counts_keep_their_overdispersion():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 20_000)
    mean = np.exp(1 + x)
    table = pd.DataFrame({"x": x, "y": holed(rng, rng.poisson(mean * rng.gamma(2, 0.5, len(x))), 8 * x - 4)})
    ratios = (jlink.impute(table, m=5).imputed("y").div(pd.Series(mean), axis=0))[x > 1.7]
    assert (ratios.std() / ratios.mean()).mean() == pytest.approx(np.sqrt(0.5 + 1 / 17), rel=0.2)
