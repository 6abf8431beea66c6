"""The samplers against posteriors that can be enumerated."""

from dataclasses import replace
from itertools import combinations, permutations, product
from math import factorial, lgamma

import numpy as np
import pandas as pd
import pytest

import jlink
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.estimate import Tally
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.posterior import hierarchical, sample_posterior
from jlink.core.linkage.posterior.diagnostics import effective_size, r_hat
from jlink.core.linkage.posterior.matching import Matching


def matchings(rows, columns):
    for size in range(min(rows, columns) + 1):
        for chosen, partners in product(combinations(range(rows), size), permutations(range(columns), size)):
            yield list(chosen), list(partners)


def link_probabilities(shape, weight):
    totals, everything = np.zeros(shape), 0
    for links in matchings(*shape):
        totals[links] += (mass := weight(*links))
        everything += mass
    return totals / everything


def fit_of(ratios):
    """A fit with these likelihood ratios, and no field whose m or u could vary."""
    table = pd.DataFrame({"name": ["Ann", "Bob", "Cy"], "town": ["Ely", "Rye", "Ayr"]})
    fit, (rows, columns) = jlink.link(table, table).fit, ratios.shape
    left, right = np.divmod(np.arange(ratios.size, dtype=np.int32), columns)
    none = np.zeros((ratios.size, 0), np.uint8)
    return replace(
        fit,
        fields=[],
        rows=np.arange(rows + columns),
        scope=Scope.of(np.array(ratios.shape), np.array([True, True])),
        model=replace(
            fit.model, factors=[], states=fit.model.states[:0], odds=np.ones((2, 2)), look_alikes=()
        ),
        pairs=Compared(left, rows + right, none, none.astype(np.float32)),
        ratios=ratios.ravel(),
        probability=np.zeros(ratios.size),
        seen_share=1.0,
        patterns=Tally(none[:1], none[:1], np.full((1, 3), float(ratios.size))),
        pattern_matches=np.zeros(1),
    )


def test_the_reference_posterior_of_four_records_by_three(reference):
    case = reference("bipartite_exact_4x3")
    ratios = np.array(case["inputs"]["likelihood_ratios_file1_by_file2"], float)
    fit = sample_posterior("bayes", None, fit_of(ratios), Known(), 5000, 4, 0)
    found, expected = fit.probability.reshape(4, 3), case["expected"]
    overlaps = np.bincount(fit.posterior.trace("matches").ravel().astype(int)) / 20_000
    assert found == pytest.approx(np.array(expected["link_probability"]), abs=0.015)
    assert 1 - found.sum(axis=0) == pytest.approx(expected["no_link_probability"], abs=0.015)
    assert overlaps == pytest.approx(expected["overlap_probability_0_to_3"], abs=0.015)


def test_two_sure_links_that_could_be_crossed():
    ratios = np.array([[2e9, 1e9], [1e9, 1e9]])
    fit = sample_posterior("bayes", None, fit_of(ratios), Known(), 500, 4, 0)
    assert fit.probability == pytest.approx([2 / 3, 1 / 3, 1 / 3, 2 / 3], abs=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_sweeps_on_a_sparse_graph(seed):
    rng = np.random.default_rng(seed)
    odds = rng.lognormal(1, 2, (4, 4)) * (rng.random((4, 4)) < 0.7)
    left, right = np.nonzero(odds)
    matching, linked = Matching(np.column_stack([left, 4 + right])), np.zeros(len(left))
    for _ in range(20_000):
        matching.sweep(odds[left, right], rng)
        linked += matching.linked / 20_000
    exact = link_probabilities(odds.shape, lambda rows, columns: odds[rows, columns].prod())
    assert linked == pytest.approx(exact[left, right], abs=0.025)


def test_the_hierarchical_model_against_integration(monkeypatch):
    """True values are summed out and parameters averaged over their priors; N is summed term by term."""
    monkeypatch.setattr(hierarchical, "PRIOR_HITS", (4.0, 1.0))
    first, second = [0, 0, 1], [0, 1, 2]
    rng, count = np.random.default_rng(0), 100_000
    frequency = rng.standard_gamma(
        np.exp(rng.uniform(*np.log(hierarchical.EVENNESS), (count, 1))), (count, 3)
    )
    frequency /= frequency.sum(axis=1, keepdims=True)
    accuracy = rng.beta(4, 1, (count, 1, 1))
    shows = accuracy * np.eye(3) + (1 - accuracy) / 3  # (draws, true value, shown value)
    one, two = (
        np.einsum("dt,dtx->dx", frequency, shows),
        np.einsum("dt,dtx,dty->dxy", frequency, shows, shows),
    )

    def prior(links):
        return sum(
            np.exp(2 * lgamma(size - 2) - lgamma(size + 3) - lgamma(size - 5 + links))
            for size in range(6 - links, 20_000)
        )

    priors = [prior(links) for links in range(4)]
    assert priors[3] * factorial(3) == pytest.approx(priors[0], rel=0.01)  # each overlap is as likely

    def weight(rows, columns):
        chance = one[:, np.delete(first, rows)].prod(axis=1) * one[:, np.delete(second, columns)].prod(axis=1)
        return priors[len(rows)] * np.mean(
            chance * two[:, np.take(first, rows), np.take(second, columns)].prod(1)
        )

    tables = [pd.DataFrame({"kind": pd.Categorical.from_codes(codes, [*"xyz"])}) for codes in (first, second)]
    linkage = jlink.link(*tables, on=["kind"], unique=True, method="hierarchical", sweeps=2000)
    found = linkage.pairs.pivot(index="left", columns="right", values="probability")
    assert found.to_numpy() == pytest.approx(link_probabilities((3, 3), weight), abs=0.025)


def test_diagnostics_of_chains_whose_answer_is_known():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(4, 20_000))
    slow = pd.DataFrame(noise.T).ewm(alpha=0.2).mean().to_numpy().T  # neighbours correlate by 0.8
    assert effective_size(noise) == pytest.approx(80_000, rel=0.1)
    assert effective_size(slow) == pytest.approx(80_000 * 0.2 / 1.8, rel=0.15)
    assert r_hat(slow) < 1.01 and r_hat(np.ones((4, 50))) == 1
    shifted, wider = noise + np.array([[0], [0], [0], [1]]), noise * np.array([[1], [1], [1], [4]])
    assert min(r_hat(shifted), r_hat(wider), r_hat(noise + np.linspace(0, 2, 20_000))) > 1.05
