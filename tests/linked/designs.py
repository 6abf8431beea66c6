"""Lists with weak keys and a known slope of y on x, with x in the first list and y in the second."""

import numpy as np
import pandas as pd
from scipy.special import expit

import jlink
from jlink.datasets import People


def weak(seed, rows=1000, shape="linear", holes=0.0, **design):
    """The keys are a first name, an initial, sex, year of birth and town. z, beside y, goes with x."""
    made = jlink.datasets.people(rows, **{"error": 3} | design, seed=seed)
    rng, size = np.random.default_rng([seed, 1]), made.population
    entities = [
        made.truth.entity[made.truth.source == source].to_numpy() for source in range(len(made.lists))
    ]
    x, noise, other = rng.normal(size=(3, size))
    if shape == "age":  # which the year of birth gives away
        born = pd.to_numeric(made.lists[1].birth_date.str[:4]).fillna(1975)
        x[entities[1]], x[entities[0]] = (1975 - born) / 16, (made.lists[0].age - 50) / 16
    z = 0.7 * x + 0.7 * other
    y = {
        "logistic": (rng.random(size) < expit(2 * x - 0.5)).astype(float),
        "skewed": 2 * x + np.exp(noise),
        "uneven": 2 * x + noise * np.exp(x / 2),
        "both": 2 * x + z + noise,
    }.get(shape, 1 + 2 * x + noise)
    tables = [
        table[["id", "first_name", "sex", "town"]].assign(
            initial=table.surname.str[0], born=table.birth_date.str[:4]
        )
        for table in made
    ]
    tables[0]["x"], tables[1]["y"], tables[1]["z"] = x[entities[0]], y[entities[1]], z[entities[1]]
    if holes:  # x is missing more often where y is high
        chances = 2 * holes * expit(y - y.mean())[entities[0]]
        tables[0]["x"] = tables[0].x.mask(rng.random(len(chances)) < chances)
        tables[1]["z"] = tables[1].z.mask(rng.random(len(tables[1])) < holes)
    return People(tuple(tables), made.truth, size, slope=2)


def confusable(seed, couples=100, right=0.8):
    """Couples of records that the keys cannot tell apart, but for a guess that is usually right."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=2 * couples)
    partner = np.arange(2 * couples) ^ np.repeat(rng.random(couples) > right, 2)
    return x, (1 + 2 * x + rng.normal(size=len(x)))[partner]
