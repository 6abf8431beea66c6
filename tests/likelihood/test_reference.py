"""Against values computed in R."""

import numpy as np
import pytest
from pytest import approx

import jlink


def test_bernoulli(reference):
    expected = reference("bernoulli")["expected"]
    for case in expected["samples"]:
        result = jlink.likelihood(
            "bernoulli", [1] * case["successes"] + [0] * (case["n"] - case["successes"])
        )
        row, curve = result.table().loc["p"], result.curve(at=case["grid"])
        pairs = {
            "mle": result.estimate,
            "max_loglik_without_binomial_coefficient": row.loglik,
            "observed_information": result.information,
            "se": row.se,
            "relative_loglik": list(curve.log_relative),
            "relative_likelihood": list(curve.relative),
            "quadratic_approximation": list(curve.quadratic),
            "lr_ci95": result.interval,
            "interval_relative_likelihood_0_15": list(result.intervals(relative=0.15).iloc[0]),
            "wald_ci95": [row.wald_low, row.wald_high],
        }
        for name, value in pairs.items():
            assert value == approx(case[name], rel=1e-8, abs=0), name
    none = jlink.likelihood("binomial", successes=0, n=10)
    assert none.interval == approx(expected["zero_of_10_lr_ci95"], rel=1e-8)


def cauchy_by_hand(theta, y):
    return -np.log(np.pi * (1 + (np.array(y) - theta) ** 2))


@pytest.mark.parametrize("model", ["cauchy", cauchy_by_hand])
def test_cauchy(reference, model):
    case = reference("cauchy")
    result, points = jlink.likelihood(model, case["inputs"]["y"]), case["expected"]["stationary_points"]
    found = result.turning_points()
    assert list(found.kind) == ["local maximum", "minimum", "maximum", "minimum", "local maximum"]
    names = {"value": "theta", "loglik": "loglik", "relative": "relative_likelihood"}
    for ours, theirs in (names | {"information": "observed_information"}).items():
        assert list(found[ours]) == approx([point[theirs] for point in points], rel=1e-8), ours
    assert result.estimate == approx(case["expected"]["mle"], rel=1e-8)
    assert result.intervals().to_numpy() == approx(np.array(case["expected"]["lr_set95"]), rel=1e-8)


@pytest.mark.parametrize("name", ["badger", "two_sample_unique_mle"])
def test_hypergeometric(reference, name):
    result, expected = (
        jlink.likelihood("hypergeometric", **reference(name)["inputs"]),
        reference(name)["expected"],
    )
    assert list(result.turning_points().value) == expected["mle"]
    assert list(result.interval) == expected["lr_ci95_integers"]
    assert list(result.intervals(relative=0.15).iloc[0]) == expected["interval_relative_likelihood_0_15"]
    assert np.exp(result.table().loglik["N"]) == approx(expected["max_likelihood"], rel=1e-8)
    if name == "badger":
        assert list(result.curve(at=expected["grid"]).likelihood) == approx(
            expected["likelihood"], rel=1e-8, abs=0
        )


@pytest.mark.parametrize("by_hand", [False, True])
def test_logistic_regression(reference, by_hand):
    case = reference("purity_logistic")
    purity, expected = reference.table(case["inputs"]["data"]), case["expected"]
    x, y = purity.purity.to_numpy(), purity.standard.to_numpy()

    def loglik(a, b):
        return y * (a + b * x) - np.logaddexp(0, a + b * x)

    table = jlink.likelihood(
        loglik if by_hand else jlink.regress("standard ~ purity", purity, family="binomial")
    ).table()
    for ours, theirs in {
        "estimate": "coef",
        "se": "se",
        "low": "profile_ci95_low",
        "high": "profile_ci95_high",
    }.items():
        assert list(table[ours]) == approx(list(expected[theirs].values()), rel=1e-7), ours
    assert table[["wald_low", "wald_high"]].to_numpy() == approx(np.array(expected["wald_ci95"]), rel=1e-7)
    assert table.loglik.iloc[0] == approx(expected["loglik"], rel=1e-7)
