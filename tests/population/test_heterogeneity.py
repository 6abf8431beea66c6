"""People who differ in how easily they are listed: mixtures and covariates."""

import numpy as np
import pandas as pd
import pytest
from population.designs import HETEROGENEOUS, summarise
from pytest import approx
from scipy.optimize import approx_fprime
from scipy.special import expit

from jlink import JlinkError, capture_recapture
from jlink.core.population.models import MIXTURES


def expected_counts(size, shares, chances):
    lists = np.shape(chances)[1]
    member = (np.arange(1, 2**lists)[:, None] >> np.arange(lists)) & 1
    cells = np.where(member[:, None], chances, np.subtract(1, chances)).prod(axis=2) @ shares
    return pd.DataFrame(member).assign(count=np.rint(size * cells))


NODES = np.linspace(-6, 6, 241)
CENTRE = np.array([-1.5, -1, -2, -0.5, -1.2])
TRUE = {
    "Mth-continuous": (
        np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum(),
        expit(CENTRE + NODES[:, None]),
    ),
    "Mth-mixture2": ([0.3, 0.7], expit(CENTRE + np.array([[1], [-0.7]]))),
    "Mth-latent2": ([0.4, 0.6], [[0.6, 0.1, 0.5, 0.3, 0.2], [0.1, 0.4, 0.1, 0.2, 0.3]]),
    "Mth-latent3": (
        [0.3, 0.3, 0.4],
        [[0.7, 0.1, 0.6, 0.3, 0.2], [0.1, 0.7, 0.1, 0.6, 0.3], [0.1, 0.1, 0.3, 0.1, 0.6]],
    ),
}


@pytest.mark.parametrize("model", MIXTURES)
def test_each_mixture_recovers_its_own_population(model):
    result = capture_recapture(expected_counts(10**7, *TRUE[model]), model=model)
    assert result.estimate == approx(10**7, rel=0.003) and result.fits[0].deviance < 0.5
    assert result.interval[0] < 10**7 < result.interval[1]
    assert np.ptp(result.interval) == approx(3.92 * result.answer.se, rel=0.15)


@pytest.mark.parametrize("model", MIXTURES)
@pytest.mark.parametrize("unseen", [None, 300.0])
def test_the_derivatives_of_a_mixture(model, unseen):
    fit = capture_recapture(expected_counts(1000, *TRUE["Mth-latent2"]), model=model).fits[0]
    at = fit._mixture.starts[0] + 0.1
    *_, score, information = fit._derivatives(at, unseen)
    assert approx_fprime(at, lambda x: fit._derivatives(x, unseen)[0]) == approx(score, abs=0.01)
    assert approx_fprime(at, lambda x: -fit._derivatives(x, unseen)[3]) == approx(information, abs=0.01)


def test_eight_lists_with_chances_from_a_beta_distribution():
    found = summarise([HETEROGENEOUS["8 lists, beta"](np.random.default_rng(seed)) for seed in range(20)])
    assert found["coverage"] >= 0.9 and found["width"] < 0.25


def by_age(lists, seed=0, size=4000):
    rng = np.random.default_rng(seed)
    age, female = rng.uniform(20, 80, size).round(), rng.integers(2, size=size)
    listed = rng.random((size, lists)) < expit(-0.7 + (age - 50) / 18 + 0.5 * female)[:, None]
    table = pd.DataFrame(listed.astype(int), columns=list("ABCD")[:lists]).assign(age=age, female=female)
    return table[listed.any(axis=1)]


def test_a_covariate_removes_the_bias_of_two_lists():
    results = [capture_recapture(by_age(2, seed), covariates=["age", "female"]) for seed in range(20)]
    assert np.mean([result.estimate for result in results]) == approx(4000, rel=0.03)
    assert sum(low < 4000 < high for low, high in (result.interval for result in results)) >= 17
    assert capture_recapture(by_age(2), lists=["A", "B"]).interval[1] < 3600


def test_a_categorical_covariate_is_the_same_as_strata():
    table = by_age(2).assign(group=lambda t: np.where(t.age > 50, "old", "young"))
    options = {"data": table, "lists": ["A", "B"]}
    strata = capture_recapture(**options, by="group", method="petersen")
    assert capture_recapture(**options, covariates="group").answer[::3] == approx(
        strata.answer[::3], rel=1e-3
    )


def test_covariates_with_four_lists():
    result = capture_recapture(by_age(4), covariates=["age", "female"])
    assert result.interval[0] < 4000 < result.interval[1] < 4600 and "with age, female" in result.reading
    assert result.with_lists(["A+B", "C"]).estimate == approx(4000, rel=0.1)
    with pytest.raises(JlinkError, match="'age' has 1 missing"):
        capture_recapture(
            by_age(4).reset_index(drop=True).pipe(lambda t: t.assign(age=t.age.mask(t.index == 0))),
            covariates=["age", "female"],
        )


def test_a_trait_is_not_taken_for_a_list():
    table = by_age(2).drop(columns="age")
    with pytest.raises(JlinkError, match=r"nobody is on 'female' alone.*lists="):
        capture_recapture(table)
    assert len(capture_recapture(table, lists=["A", "B", "female"]).histories.lists) == 3
