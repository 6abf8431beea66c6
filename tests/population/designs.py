"""Simulated populations of known size, for the coverage tests and benchmark."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from jlink import capture_recapture


def counts(rng, size, first, second):
    both, only1, only2, _ = rng.multinomial(size, np.outer([first, 1 - first], [second, 1 - second]).ravel())
    return {"n1": both + only1, "n2": both + only2, "m": both}


def two_lists(size, first, second, rng):
    return size, capture_recapture(**counts(rng, size, first, second))


def strata(number, size, rate, rng):
    rates = rate * np.linspace(0.7, 1.3, number)
    table = pd.DataFrame([counts(rng, size, rate, rate) for rate in rates])
    return number * size, capture_recapture(table)


def link_errors(size, rate, missed, false, rng):
    n1, n2, m = counts(rng, size, rate, rate).values()
    links = min(rng.binomial(m, 1 - missed) + rng.binomial(n1 + n2 - 2 * m, false), n1, n2)
    return size, capture_recapture(n1=n1, n2=n2, m=links, missed_link_rate=missed, false_link_rate=false)


def interacting(size, rates, pairs, rng):
    """`pairs` maps two lists to their log odds ratio."""
    member = np.array(list(product([0, 1], repeat=len(rates))))
    logs = member @ np.log(np.divide(rates, np.subtract(1, rates)))
    for (first, second), strength in pairs.items():
        logs += strength * member[:, first] * member[:, second]
    table = pd.DataFrame(member).assign(count=rng.multinomial(size, np.exp(logs) / np.exp(logs).sum()))
    return size, capture_recapture(table[1:])


def heterogeneous(size, rates, sd, rng):
    """Each person's log odds of being listed are shifted by a normal deviate."""
    chances = expit(np.log(np.divide(rates, np.subtract(1, rates))) + rng.normal(0, sd, (size, 1)))
    listed = rng.random(chances.shape) < chances
    return size, capture_recapture(pd.DataFrame(listed[listed.any(axis=1)]))


FOUR = [0.15, 0.2, 0.25, 0.3]
FEW_LISTS = {
    "two lists, N = 300, 5 in common": partial(two_lists, 300, 25 / 300, 0.2),
    "two lists, N = 60, 25 in common": partial(two_lists, 60, 0.57, 0.75),
    "two lists, N = 1,000, 2 in common": partial(two_lists, 1000, 0.045, 0.045),
    "two lists, N = 1,000,000": partial(two_lists, 10**6, 0.9, 0.8),
    "3 strata of 500, 45 in common each": partial(strata, 3, 500, 0.3),
    "20 strata of 200, 8 in common each": partial(strata, 20, 200, 0.2),
    "50 strata of 100, 50 in common each": partial(strata, 50, 100, 0.7),
    "5% missed and 2% false links, N = 1,000": partial(link_errors, 1000, 0.85, 0.05, 0.02),
    "20% missed and 5% false links, N = 5,000": partial(link_errors, 5000, 0.2, 0.2, 0.05),
}
MANY_LISTS = {
    "3 independent lists": partial(interacting, 2000, [0.2, 0.3, 0.4], {}),
    "3 lists, two weak interactions": partial(interacting, 2000, [0.2, 0.3, 0.4], {(0, 1): 0.3, (1, 2): 0.3}),
    "3 lists, heterogeneous people": partial(heterogeneous, 2000, [0.2, 0.3, 0.4], 0.7),
    "4 lists, three interactions": partial(interacting, 3000, FOUR, {(0, 1): 0.8, (1, 2): -0.5, (2, 3): 0.3}),
    "4 lists, heterogeneous people": partial(heterogeneous, 3000, FOUR, 0.7),
    "5 sparse lists, two interactions": partial(
        interacting, 5000, [0.01, 0.03, 0.05, 0.08, 0.1], {(0, 1): 1.5, (3, 4): -0.7}
    ),
}


def summarise(runs):
    """From (truth, result) pairs: the coverage, and the median error and width relative to the truth."""
    truth, estimate, low, high = np.array([(size, one.estimate, *one.interval) for size, one in runs]).T
    return {
        "coverage": np.mean((low <= truth) & (truth <= high)),
        "error": np.median(estimate / truth - 1),
        "width": np.median((high - low) / truth),
        "open": np.mean(high == np.inf),
    }


def listed_with(size, lists, kind, rng):
    """People differ by a `kind` of heterogeneity, and the lists by up to a factor of two in their odds."""
    log_odds = {
        "beta": lambda: logit(rng.beta(2, 6, size)),
        "normal": lambda: rng.normal(-1.5, 1, size),
        "two classes": lambda: np.where(rng.random(size) < 0.3, -0.3, -2.2),
    }[kind]()
    listed = rng.random((size, lists)) < expit(log_odds[:, None] + np.linspace(-0.35, 0.35, lists))
    return size, capture_recapture(pd.DataFrame(listed[listed.any(axis=1)]))


HETEROGENEOUS = {
    f"{lists} lists, {kind}": partial(listed_with, 5000, lists, kind)
    for lists in (4, 8, 12)
    for kind in ("beta", "normal", "two classes")
}
