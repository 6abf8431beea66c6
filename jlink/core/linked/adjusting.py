"""The classical corrections, which adjust a fit by the probabilities of the links."""

import numpy as np
from scipy.sparse import csr_array

from jlink.core.errors import JlinkError
from jlink.core.linkage.posterior import marginals, odds_behind
from jlink.core.linked.estimate import Estimate, solve
from jlink.core.linked.paired import PairRegression
from jlink.core.linked.response import ResponseEvidence, fitted_alone
from jlink.core.linked.sampling import STRONGEST
from jlink.core.stats.families import GAUSSIAN
from jlink.core.stats.glm import Problem
from jlink.core.stats.sandwich import sandwich

RELINKINGS = 4


def lahiri_larsen(paired: PairRegression) -> Estimate:
    """Each response is regressed on its expected partner."""
    return _on_expected_partners(paired, paired.probability).in_terms_of(paired.root)


def scheuren_winkler(paired: PairRegression) -> Estimate:
    return _less_its_bias(paired, paired.probability).in_terms_of(paired.root)


def scheuren_winkler_iterated(paired: PairRegression, seed: int) -> Estimate:
    """Link again with the fit's predictions as one more key, adjust again, and so on."""
    candidates, model, rng = paired.candidates, ResponseEvidence(paired), np.random.default_rng(seed)
    share, probability = candidates.probability[: candidates.doubtful], paired.probability.copy()
    if candidates.doubtful:
        odds = odds_behind(candidates.ends, share)
        for _ in range(RELINKINGS):
            model.learn(share)
            logs = model.log_ratios(share > 0.5, rng).clip(-STRONGEST, STRONGEST)
            share = marginals(candidates.ends, odds * np.exp(logs))
        probability[: paired.doubtful] = share[model.places]
    return _less_its_bias(paired, probability).in_terms_of(paired.root)


def _records(paired: PairRegression) -> np.ndarray:
    """For each pair, its record in the table of the response."""
    if not paired.placed.is_own(paired.placed.formula.response.columns):
        raise JlinkError("this method needs a response from one table; the joint model takes any")
    return paired.candidates.rows[paired.places, paired.placed.side]


def _without_partner(paired: PairRegression) -> np.ndarray:
    """The mean response of a record that is not linked to its own partner, if it has one."""
    return paired.problem.family.mean(fitted_alone(paired.unlinked, paired.probability))


def _on_expected_partners(paired: PairRegression, probability: np.ndarray) -> Estimate:
    pairs = np.flatnonzero(probability)
    _, first, record = np.unique(_records(paired)[pairs], return_index=True, return_inverse=True)
    chances = csr_array((probability[pairs], (record, np.arange(len(pairs)))))
    problem, family = paired.problem.take(pairs), paired.problem.family
    linked, trials = chances.sum(axis=1), problem.response.weights[first]
    observed = problem.response.values[first] - (1 - linked) * _without_partner(paired)[pairs[first]]
    instruments = chances @ problem.matrix * trials[:, None]

    def equation(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        eta = problem.predictor(coefficients)
        slopes = chances @ (problem.matrix * family.slope(eta)[:, None])
        return instruments, observed - chances @ family.mean(eta), slopes

    coefficients, influence = solve(equation, paired.start)
    return _with_robust_errors(problem, coefficients, influence, equation(coefficients)[1], linked.sum())


def _less_its_bias(paired: PairRegression, probability: np.ndarray) -> Estimate:
    """The fit to the likely links, less the bias that each one's two best candidates imply."""
    records, whole = _records(paired), paired.problem
    others = paired.candidates.rows[paired.places, 1 - paired.placed.side]
    order = np.lexsort((-probability, others))
    leads = np.flatnonzero(np.diff(others[order], prepend=-1))
    leads = leads[probability[order[leads]] > 0.5]
    best, second = order[leads], order[np.minimum(leads + 1, len(order) - 1)]
    sure = probability[best]
    next_best = probability[second] * ((others[second] == others[best]) & (records[second] != records[best]))
    values, problem = whole.response.values, whole.take(best)
    bias = (sure - 1) * values[best] + next_best * values[second]
    adjusted = values[best] - bias - (1 - sure - next_best) * _without_partner(paired)[best]
    instruments = problem.matrix * problem.response.weights[:, None]

    def equation(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        eta = problem.predictor(coefficients)
        slopes = problem.matrix * problem.family.slope(eta)[:, None]
        return instruments, adjusted - problem.family.mean(eta), slopes

    coefficients, influence = solve(equation, paired.start)
    return _with_robust_errors(problem, coefficients, influence, equation(coefficients)[1], len(best))


def _with_robust_errors(
    problem: Problem, coefficients: np.ndarray, influence: np.ndarray, residuals: np.ndarray, links: float
) -> Estimate:
    df = max(links - len(coefficients), 1)
    covariance = sandwich(influence * residuals[:, None]) * links / df
    return Estimate(coefficients, covariance, df if problem.family is GAUSSIAN else np.inf)
