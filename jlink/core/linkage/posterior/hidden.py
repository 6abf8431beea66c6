"""The matches that pass for strangers, because errors struck several of their fields at once.

The linkage model cannot learn of such errors, since it never sees them. So many mechanisms of error are tried, each
at many rates, and three kinds of evidence from outside the model weigh them:

- Disjoint fields. Pairs that the other fields suffice to link show how often some fields are wrong together.
  That sets the scale of each mechanism's rate.
- Unlinked records agree beyond chance by the matches that they hold.
- An audit says of some pairs whether they are matches.
"""

from collections.abc import Iterator

import numpy as np

from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.posterior.disjoint import ROUGH, Garbling
from jlink.core.linkage.posterior.unlinked import Excess, Unlinked

# A mechanism garbles any group of fields with one of these chances; or given groups; or those, and others by a spill.
AT_RANDOM, SPILL = (0.25, 0.5, 0.75), (0.25, 0.5)
RATES = np.geomspace(1e-3, 50, 56)  # as multiples of a mechanism's scale
# Jeffreys's prior for a count, tapered at the scale; but only by a power, so that evidence can overrule the scale.
LOG_PRIOR = np.log(RATES) / 2 - 3 * np.log1p(RATES)
WIDEST = 0.05  # a judgement: the scale where the keys are too weak to measure one
GROUPS = 16  # of pairs, each four times as likely to be a garbled match as the last
# Where like people are listed alike, look-alikes are free together. The log odds ratios tried, and their prior:
UNEVEN, UNEVEN_PRIOR = np.array([0.03, 0.1, 0.3, 1]), np.array([0.4, 0.3, 0.2, 0.1])
TIMES, TIMES_PRIOR = (0, 1, 4), (0.3, 0.5, 0.2)  # and what one group may show, as a multiple of that


def hidden_matches(fit: Fit, unlinked: Unlinked | None, audit: np.ndarray, count: int) -> np.ndarray:
    """`count` evenly spaced quantiles of their number, since a few random draws would miss its long tail.

    Two mechanisms are drawn and added. One explains whatever excess the pairs show. The other stands for what they
    cannot show, and they count only against it. `audit` is 1, -1 or 0 for each of the fit's pairs.
    """
    if (garbled := Garbling.of(fit)) is None:
        return np.zeros(count)
    groups, subsets, matches = garbled.groups, garbled.subsets, fit.probability.sum() / fit.seen_share
    chances, prior = _mechanisms(subsets)
    exactly = np.where(subsets, chances[:, None], 1 - chances[:, None]).prod(axis=2)
    rates = np.minimum(np.outer(_scales(garbled, chances), RATES), 1)
    counts = matches * rates * (exactly @ garbled.missed)[:, None]

    support = _audited(fit, groups, chances, rates, audit)
    support += garbled.support(rates[:, :, None] * exactly[:, None]) - garbled.support(0 * exactly[0])
    support = np.array([support, support])  # if like people are listed alike, and if they are not
    if unlinked is not None:
        unnoticed = matches / fit.scope.pairs.sum() / (1 + unlinked.odds)
        outside = matches * rates * (exactly @ garbled.implausible)[:, None]
        for index, ratios in enumerate(_ratios(fit, unlinked.pairs, groups, chances)):
            among, excess = _grouped(unlinked, unnoticed * ratios, rates[index])
            counts[index] = np.maximum(counts[index], outside[index] + among.sum(axis=1) / unlinked.share)
            support[:, index] += _support(among, excess) - _support(0 * among[:1], excess)
        free = fit.scope.sizes.min() - fit.probability.sum()
        support[:, counts > max(free, counts.min())] = -np.inf
    logs = np.log(prior)[:, None] + LOG_PRIOR
    uneven, even, unseen = (
        _quantiles(counts, logs + part, count) for part in (*support, np.minimum(support[0], 0))
    )
    shown = np.append(uneven, even)  # the pairs cannot tell which, so each gets half
    return np.quantile(np.add.outer(shown, unseen), (np.arange(count) + 0.5) / count)


def _quantiles(counts: np.ndarray, logs: np.ndarray, steps: int) -> np.ndarray:
    order = counts.argsort(axis=None)
    below = np.cumsum(np.exp(logs - logs.max()).take(order))
    return np.interp((np.arange(steps) + 0.5) / steps, below / below[-1], counts.take(order))


def _mechanisms(subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row for each, with every group's chance of being garbled; and a prior that is even over the three kinds."""
    size, groups = subsets.sum(axis=1), subsets.shape[1]
    kinds = [
        np.outer(AT_RANDOM, np.ones(groups)),
        subsets[size >= min(groups, 2)],  # errors in one group alone are the linkage model's own
        np.concatenate([np.maximum(subsets[size > 0], spill) for spill in SPILL]),
    ]
    return np.concatenate(kinds), np.concatenate([np.full(len(kind), 1 / len(kind)) for kind in kinds])


def _scales(garbled: Garbling, chances: np.ndarray) -> np.ndarray:
    """How common each mechanism may be, by the rarest of the errors that it must bring.

    It is taken to be at most half as common for each further group that it always garbles.
    """
    subsets, always = garbled.subsets, chances == 1
    brings = np.where(subsets, chances[:, None], 1).prod(axis=2)
    bounding = (brings == 1) | ((subsets.sum(axis=1) == 1) & (brings > 0))
    further = always.sum(axis=1)[:, None] - always @ subsets.T
    return np.where(bounding, garbled.rate / np.maximum(brings, 1e-9) / 2.0**further, 1).min(
        axis=1, initial=WIDEST
    )


def _ratios(fit: Fit, pairs: Compared, groups: list[list[int]], chances: np.ndarray) -> Iterator[np.ndarray]:
    """The likelihood ratios under each mechanism."""
    rest = fit.model.ratios(pairs, np.setdiff1d(np.arange(len(fit.fields)), np.concatenate(groups)).tolist())
    by_group = np.array([fit.model.ratios(pairs, group) for group in groups])
    return (rest * (row + (1 - row) * by_group).prod(axis=0) for row in chances[:, :, None])


def _audited(
    fit: Fit, groups: list[list[int]], chances: np.ndarray, rates: np.ndarray, audit: np.ndarray
) -> np.ndarray:
    """For each mechanism and rate, the log-likelihood of the verdicts on non-links, over that of no hidden matches."""
    judged = np.flatnonzero((audit != 0) & (fit.probability > 0) & (fit.probability < 0.5))
    probability, match = fit.probability[judged], audit[judged] > 0
    ratios = np.array(list(_ratios(fit, fit.pairs[judged], groups, chances))) / fit.ratios[judged]
    raised = 1 + rates[:, :, None] * ratios[:, None]
    return (match * np.log(raised) - np.log1p(probability * (raised - 1))).sum(axis=2)


def _grouped(unlinked: Unlinked, odds: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, Excess]:
    """The matches in each group at each rate, if a pair's `odds` of being one are those at a rate of one."""
    odds = odds.clip(4.0**-6, 4.0 ** (GROUPS - 7))
    group = (np.log2(odds) / 2 + 6).astype(np.intp)
    pairs, total = (np.bincount(group, unlinked.weights * part, GROUPS) for part in (1, odds))
    expected = np.outer(rates, total * (np.arange(GROUPS) > 0))
    return pairs * expected / (pairs + expected + 1e-9), unlinked.excess(group, GROUPS)


def _support(implied: np.ndarray, excess: Excess) -> np.ndarray:
    """The log-likelihood of each row of matches: if like people may be listed alike, and if they are not.

    The square root of a Poisson count is about normal.
    """
    uneven = np.outer(UNEVEN, TIMES)[:, :, None, None] * excess.by_chance
    mean = excess.noise + uneven + implied + 3 / 8
    variance = (1 + (uneven**2 + (ROUGH * implied) ** 2) / mean) / 4
    gap = np.sqrt(np.maximum(excess.noise + excess.matches, 0) + 3 / 8) - np.sqrt(mean)
    by_group = np.exp(-np.minimum(gap**2 / variance, 200) / 2) / np.sqrt(variance)
    logs = np.log(np.average(by_group, axis=1, weights=TIMES_PRIOR)).sum(axis=2)
    return np.array([np.logaddexp.reduce(logs + np.log(UNEVEN_PRIOR)[:, None], axis=0), logs[0]])
