"""Against values computed in R."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from jlink import capture_recapture
from jlink.core.population.posterior import posterior

PRIORS = {"flat": "flat", "one_over_N": "1/N", "one_over_N2": "1/N^2", "one_over_N_Nminus1": "1/(N(N-1))"}
CAPTURES = ["hare", "hiv_rome", "allegheny", "kosovo", "uk_slavery_5", "uk_slavery_6"]


@pytest.mark.parametrize("name", ["badger", "two_sample_unique_mle"])
def test_two_lists(reference, name):
    result, expected = capture_recapture(**reference(name)["inputs"]), reference(name)["expected"]
    exact, chapman, petersen = (result.table().loc[method] for method in ("exact", "chapman", "petersen"))
    found = {
        "smallest_possible_N": result.seen,
        "max_likelihood": result.curve().likelihood.max(),
        "lr_ci95_integers": result.interval,
        "exact_equal_tail_ci95": [exact.low, exact.high],
        "lincoln_petersen": petersen.estimate,
        "lincoln_petersen_variance": petersen.se**2,
        "chapman": chapman.estimate,
        "chapman_se": chapman.se,
        "chapman_lognormal_ci95": [chapman.low, chapman.high],
    }
    for key, value in found.items():
        assert value == approx(expected[key], rel=1e-8), key
    assert result.estimate == expected["mle"][-1]


@pytest.mark.parametrize("prior", PRIORS)
def test_census_posteriors(reference, prior):
    sizes = np.arange(40, 400)
    for case in reference("census_34_45")["expected"][prior]:
        belief = posterior(34, 45, case["T"], PRIORS[prior])
        found = [belief.mean, belief.sd, belief.cdf(60)]
        assert found == approx([case["mean"], case["sd"], case["prob_N_le_60"]], rel=1e-8, abs=1e-9)
        result = capture_recapture(n1=34, n2=45, m=case["T"], prior=PRIORS[prior])
        assert (result.estimate, *result.interval) == (case["median"], case["q025"], case["q975"])
        chances = belief.cdf(sizes) - belief.cdf(sizes - 1)
        assert list(sizes[chances > chances.max() * (1 - 1e-9)]) == case["mode"]


def test_link_errors(reference):
    expected = reference("dual_system_link_error")["expected"]
    for source, key in {"first": "one_way", "both": "two_way"}.items():
        result = capture_recapture(
            n1=900, n2=800, m=700, missed_link_rate=0.05, false_link_rate=0.02, false_links_from=source
        )
        assert {"overlap": result.overlap, "N": result.estimate} == approx(expected[key], rel=1e-8)
        assert result.table().estimate["petersen"] == approx(expected["uncorrected"], rel=1e-8)


def our_name(name, formula, lists):
    if formula is None:
        return name.removesuffix("_Chao").replace("_", "-")
    if "^" in formula:
        return " + ".join(["Mt", *map(":".join, combinations(lists, int(formula[-1])))])
    return "Mt + " + formula.lstrip("~. +").replace(" * ", ":")


@pytest.mark.parametrize("name", CAPTURES)
def test_log_linear_models(reference, name):
    case = reference(f"capture_{name}")
    table = reference.table(case["inputs"]["data"])
    for model, expected in case["expected"]["models"].items():
        result = capture_recapture(table, model=our_name(model, expected.get("formula"), table.columns[:-1]))
        row = result.table().iloc[0]
        assert result.seen == case["expected"]["n_observed"]
        assert result.estimate == approx(expected["N"], rel=1e-6), model
        for key in ("se", "deviance", "df", "aic", "bic"):
            assert row[key] == approx(expected[key], rel=1e-6, abs=1e-9), (model, key)
        profile, tolerance = expected.get("exact_profile"), 1e-6
        if profile is None:
            profile, tolerance = expected["rcapture_profile"], 1e-3
        assert [result.fits[0].peak, *result.interval] == approx(list(profile.values()), rel=tolerance), model


@pytest.mark.parametrize("name", ["hiv_rome", "allegheny", "kosovo"])
def test_the_search_finds_the_best_hierarchical_models(reference, name):
    case = reference(f"capture_{name}")
    expected = case["expected"]["hierarchical_search_rtol_1e_5"]
    result = capture_recapture(reference.table(case["inputs"]["data"]))
    fits = [fit for fit in result.fits if fit.model.base == "Mt"]
    assert len(fits) == expected["models_fitted"]
    for criterion in ("aic", "bic"):
        best = sorted((getattr(fit, criterion), fit.estimate) for fit in fits)[:3]
        theirs = [(model["criterion"], model["N"]) for model in expected[f"best_{criterion}"]]
        assert np.array(best) == approx(np.array(theirs), rel=1e-5)
    if name == "kosovo":
        assert result.interval[0] < 10_357 and result.interval[1] > 18_393


def test_an_interaction_of_lists_that_never_overlap(reference):
    case = reference("capture_sparse_pair")
    result = capture_recapture(reference.table(case["inputs"]["data"]), interactions=["LA:GP"])
    found = [result.estimate, result.table().deviance.iloc[0]]
    assert found == approx([case["expected"]["N"], case["expected"]["deviance"]], rel=1e-6)
