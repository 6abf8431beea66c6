"""Regressions on draws of the links, pooled: drawn with the variables' help, or from the keys alone."""

import numpy as np

from jlink.core.linkage.posterior import effective_size
from jlink.core.linked.association import Association
from jlink.core.linked.estimate import Estimate, pooled
from jlink.core.linked.paired import PairRegression
from jlink.core.linked.response import ResponseEvidence
from jlink.core.linked.sampling import Evidence, link_draws
from jlink.core.regression.result import Options, Regression
from jlink.core.stats import rubin
from jlink.core.stats.families import GAUSSIAN
from jlink.core.stats.sample import EstimationSample

DRAWS, DRAWS_OF_MANY = 300, 100
MANY = 10_000  # doubtful pairs, beyond which fewer draws are made
ROBUST_FITS, WEIGHTED_FITS = 5, 25


class KeysOnly(ResponseEvidence):
    """Fits each draw, and has no say in the next."""

    def log_ratios(self, linked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return 0 * super().log_ratios(linked, rng)


def joint(paired: PairRegression, options: Options, seed: int) -> Estimate:
    evidence: list[Evidence] = []
    if paired.own.size and paired.other.size and paired.doubtful:
        # If the covariates of the two tables go together, false links blur that too, and bias the rest.
        evidence.append(
            Association(paired.candidates, paired.on_all_pairs(paired.own), paired.on_all_pairs(paired.other))
        )
    return _pooled(ResponseEvidence(paired), evidence, options, seed)


def refitted(paired: PairRegression, options: Options, seed: int) -> Estimate:
    return _pooled(KeysOnly(paired), [], options, seed)


def _pooled(model: ResponseEvidence, others: list[Evidence], options: Options, seed: int) -> Estimate:
    """Rubin's rules, with as many degrees of freedom as the chain has independent draws."""
    paired, candidates = model.paired, model.paired.candidates
    count = DRAWS if candidates.doubtful < MANY else DRAWS_OF_MANY

    def fitted(linked: np.ndarray) -> Regression:
        drawn = paired.variables.unlabelled().take(candidates.matched(linked)[paired.places])
        return Regression(paired.placed.formula, EstimationSample.of(drawn), options)

    if options.survey.weights is not None:  # the chain's own fits are unweighted
        spaced = link_draws(candidates, [model, *others], WEIGHTED_FITS, seed, count // WEIGHTED_FITS)
        return pooled(map(fitted, spaced))
    estimates, within, share, robust = [], 0 * paired.root, np.zeros(candidates.doubtful), []
    for number, linked in enumerate(link_draws(candidates, [model, *others], count, seed)):
        estimates.append(paired.root @ model.estimate)
        within += paired.root @ model.covariance @ paired.root.T / count
        share += linked / count
        if _may_need_sandwich(paired, options) and number % (count // ROBUST_FITS) == 0:
            robust.append(fitted(linked))
    df = model.df
    # One draw's false links can look like unequal variance, so for a linear fit most draws must show it.
    usual = options.family is GAUSSIAN and 2 * sum(fit.errors == "classical" for fit in robust) > len(robust)
    if robust and not usual:
        within = np.mean([fit.cov_params() for fit in robust], axis=0)
        df = min(np.median([np.min(fit.df) for fit in robust]), df)
    draws = np.array(estimates)
    sizes = np.array([effective_size(trace[None]) for trace in draws.T]).clip(3, count)
    rules = rubin.combine(draws, within.diagonal()[None], df, sizes)
    covariance = within + rubin.between_covariance(draws, sizes)
    return Estimate(rules.estimate, covariance, rules.df.clip(1), rules.riv / (1 + rules.riv), share)


def _may_need_sandwich(paired: PairRegression, options: Options) -> bool:
    """Or whatever errors the ordinary regression would choose, which but for a yes or no depends on the data."""
    asked = options.errors not in ("auto", "classical") or bool(options.survey)
    return asked or paired.problem.holds_counts or (options.family is GAUSSIAN and options.errors == "auto")
