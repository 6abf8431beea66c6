"""The matches that pass for strangers, because errors struck several of their fields at once.

The model cannot learn such errors, since it never sees them. So many ways of garbling a record are tried, each at
many rates, and weighed by their prior and by whether the unlinked pairs hold the matches that they imply.
"""

import numpy as np

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.model import Model
from jlink.core.linkage.posterior.freedom import Excess, Unlinked

RATES = np.geomspace(1e-5, 0.5, 48)  # the share of matches that are garbled
GARBLED, SPREAD = 0.002, 1.7  # the median of its prior, and the standard deviation of its log
CLEAN = 0.08  # where the fields' mean error rate is below this, the median falls with it
OF_FIELDS = {1: 0.1, 2: 0.4, 3: 0.15}  # the prior that it is always the same fields, and so many
AT_RANDOM = {0.15: 0.05, 0.3: 0.1, 0.6: 0.2}  # and that it is any field, each with such a chance
STEPS = 400  # of each way's posterior
MOST_SETS = 15  # of fields, of one size
IMAGINED = 1_000
GROUPS = 16  # of pairs, each four times as likely to be a garbled match as the last
# Where like people are listed alike, look-alikes are free together. The log odds ratios tried, and their prior:
UNEVEN, UNEVEN_PRIOR = np.array([0.03, 0.1, 0.3, 1]), np.array([0.4, 0.3, 0.2, 0.1])
TIMES, TIMES_PRIOR = (0, 1, 4), (0.3, 0.5, 0.2)  # and what one group may show, as a multiple of that
ROUGH = 0.3  # how far a group's matches may stray from what a way of garbling implies


def hidden_matches(fit: Fit, unlinked: Unlinked | None, draws: int) -> np.ndarray:
    """Evenly spaced quantiles of their number, since a few random draws would miss its long tail.

    Records are garbled in two ways. One explains whatever excess the `unlinked` pairs show. The other is there
    for what they cannot show, and they count only against it. With no such pairs, both follow the prior.
    """
    if not fit.fields:
        return np.zeros(draws)
    rng = np.random.default_rng(0)
    ways, prior = _ways(len(fit.fields), rng)
    errors = np.mean([1 - factor.overall_m[lv.EXACT] for factor in fit.model.factors])
    median = GARBLED * np.clip(errors / CLEAN, 1e-3, 1)
    logs = np.log(prior)[:, None] - (np.log(RATES / median) / SPREAD) ** 2 / 2
    counts, support = _implied(fit, unlinked, ways, rng)
    first, second = (_quantiles(counts, logs + part, STEPS) for part in (support, np.minimum(support, 0)))
    return np.quantile(np.add.outer(first, second), (np.arange(draws) + 0.5) / draws)


def _quantiles(counts: np.ndarray, logs: np.ndarray, steps: int) -> np.ndarray:
    order = counts.argsort(axis=None)
    below = np.cumsum(np.exp(logs - logs.max()).take(order))
    return counts.take(order)[np.searchsorted(below / below[-1], (np.arange(steps) + 0.5) / steps)]


def _implied(
    fit: Fit, unlinked: Unlinked | None, ways: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each way and rate, the hidden matches, and the log of their likelihood over that of none."""
    model, scope, matches = fit.model, fit.scope, fit.probability.sum() / fit.seen_share
    ratios, support = _garbled_ratios(model, ways, rng), np.zeros((len(ways), len(RATES)))
    if unlinked is None:
        missed = 1 / (1 + ratios * scope.mean(model.odds))
        return np.outer(missed.mean(axis=1), matches * RATES), support
    implausible = ratios <= scope.mean(scope.least_ratio(model.odds))
    counts = np.outer(implausible.mean(axis=1), matches * RATES)
    by_field = np.array([model.ratios(unlinked.pairs, [field]) for field in range(ways.shape[1])])
    unnoticed = matches / scope.pairs.sum() / (1 + unlinked.odds)
    for index, way in enumerate(ways[:, :, None]):
        among, excess = _grouped(unlinked, unnoticed * (way + (1 - way) * by_field).prod(axis=0))
        counts[index] += among.sum(axis=1) / unlinked.share
        support[index] = _support(among, excess) - _support(0 * among[:1], excess)
    support[counts > max(scope.sizes.min() - fit.probability.sum(), counts.min())] = -np.inf
    return counts, support


def _ways(fields: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A row for each, with every field's chance of being garbled; and their priors."""
    ways, prior = [np.full(fields, chance) for chance in AT_RANDOM], list(AT_RANDOM.values())
    for size, weight in OF_FIELDS.items():
        if size < fields:
            sets = np.unique(rng.random((10 * MOST_SETS, fields)).argsort(axis=1) < size, axis=0)
            sets = rng.permutation(sets)[:MOST_SETS]
            ways += list(sets)
            prior += [weight / len(sets)] * len(sets)
    return np.array(ways, float), np.array(prior)


def _garbled_ratios(model: Model, ways: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shape (ways, matches): the model's ratios of imagined matches whose garbled fields compare as strangers'."""
    levels = model.simulate(IMAGINED, 0)[0]
    chances = [factor.overall_u / factor.overall_u.sum() for factor in model.factors]
    strangers = np.column_stack([rng.choice(lv.MAX_LEVELS, IMAGINED, p=u) for u in chances])
    garbled = (rng.random(levels.shape) < ways[:, None, :]) & (levels != lv.MISSING)
    levels = np.concatenate(np.where(garbled, strangers.astype(np.uint8), levels))
    usual = np.array([factor.term_frequency for factor in model.factors], np.float32)
    nobody = np.zeros(len(levels), np.int32)
    pairs = Compared(nobody, nobody, levels, usual[np.arange(len(usual)), levels])
    return model.ratios(pairs).reshape(len(ways), IMAGINED)


def _grouped(unlinked: Unlinked, odds: np.ndarray) -> tuple[np.ndarray, Excess]:
    """The matches in each group at each rate, if a pair's `odds` of being one are those at a rate of one."""
    odds = odds.clip(4.0**-6, 4.0 ** (GROUPS - 7))
    group = (np.log2(odds) / 2 + 6).astype(np.intp)
    pairs, total = (np.bincount(group, unlinked.weights * part, GROUPS) for part in (1, odds))
    expected = np.outer(RATES, total * (np.arange(GROUPS) > 0))
    return pairs * expected / (pairs + expected + 1e-9), unlinked.excess(group, GROUPS)


def _support(implied: np.ndarray, excess: Excess) -> np.ndarray:
    """The log-likelihood of each row of matches. The square root of a Poisson count is about normal."""
    uneven = np.outer(UNEVEN, TIMES)[:, :, None, None] * excess.by_chance
    mean = excess.noise + uneven + implied + 3 / 8
    variance = (1 + (uneven**2 + (ROUGH * implied) ** 2) / mean) / 4
    gap = np.sqrt(np.maximum(excess.noise + excess.matches, 0) + 3 / 8) - np.sqrt(mean)
    by_group = np.exp(-np.minimum(gap**2 / variance, 200) / 2) / np.sqrt(variance)
    logs = np.log(np.average(by_group, axis=1, weights=TIMES_PRIOR)).sum(axis=2)
    return np.logaddexp.reduce(logs + np.log(UNEVEN_PRIOR)[:, None], axis=0)
