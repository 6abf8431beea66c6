"""Kaplan-Meier curves and rates of one group in one table, each with its variance."""

import numpy as np

from jlink.core.stats.sandwich import Units, sandwich, totals
from jlink.core.survival.cohort import FollowUp
from jlink.core.survival.risk import RiskSets
from jlink.core.work import spans


def kaplan_meier(follow_up: FollowUp, group: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Rows of survival, its variance and the number at risk, at these times.

    The variance is Greenwood's or, for a sampling design, that of the curve's linearisation.
    """
    entry, exit, died, weights = (
        v[group] for v in (follow_up.entry, follow_up.exit, follow_up.died, follow_up.weights)
    )
    at_risk = np.searchsorted(np.sort(entry), times, "left") - np.searchsorted(np.sort(exit), times, "left")
    at_risk = np.where(
        times == entry.min(initial=np.inf), np.sum(entry == entry.min(initial=np.inf)), at_risk
    )
    if not died.any():
        return np.array([np.ones(len(times)), np.zeros(len(times)), at_risk])
    risk = RiskSets(entry, exit, died)
    exposed, events = risk.at_risk(weights), risk.by_time(weights[risk.deaths])
    left = np.where(exposed - events > 1e-9 * exposed, exposed - events, 0)
    inverse = np.divide(1, left, np.zeros(len(left)), where=left > 0)
    passed = np.searchsorted(risk.times, times, "right")
    survival = np.append(1, np.cumprod(left / exposed))[passed]
    greenwood = np.append(0, np.cumsum(events / exposed * inverse))
    if (units := follow_up.units) is None:
        return np.array([survival, survival**2 * greenwood[passed], at_risk])
    units, jump, variance = Units(units.of_row[group], units.stratum), died * inverse[risk.past - 1], []
    for part in spans(len(times), 10):
        first, past = (np.minimum(ends[:, None], passed[part]) for ends in (risk.first, risk.past))
        influence = jump[:, None] * (past == risk.past[:, None]) - greenwood[past] + greenwood[first]
        variance.append(sandwich(influence * weights[:, None], units).diagonal())
    return np.array([survival, survival**2 * np.concatenate(variance), at_risk])


def ratios(follow_up: FollowUp, codes: np.ndarray, groups: int, exposure: np.ndarray) -> np.ndarray:
    """For each group, rows of its events, their `exposure`, the ratio and its variance. Code -1 is no group."""
    codes, weights = np.where(codes < 0, groups, codes), follow_up.weights
    events, exposed = (totals(weights * part, codes, groups + 1) for part in (follow_up.died, exposure))
    with np.errstate(all="ignore"):
        ratio, variance = events / exposed, events / exposed**2
        if (units := follow_up.units) is not None:
            influence = np.nan_to_num(weights * (follow_up.died - ratio[codes] * exposure) / exposed[codes])
            variance = np.array(
                [sandwich((influence * (codes == k))[:, None], units)[0, 0] for k in range(groups + 1)]
            )
    return np.array([events, exposed, ratio, variance])[:, :groups]
