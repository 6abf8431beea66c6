"""How the answer moves with the choice of lists, and with a dependence that the counts cannot show."""

from collections.abc import Callable, Sequence
from itertools import combinations
from numbers import Real

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.likelihood.curve import normal_quantile
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import Histories
from jlink.core.population.result import PopulationSize
from jlink.core.work import progress

MOST_MERGERS = 15

Choice = list[str | tuple[str, ...]]


def alternatives(histories: Histories) -> dict[str, Choice]:
    """By label: without each list, and with each two merged (of many pairs, those that overlap most)."""
    lists, member = histories.lists, histories.membership
    if len(lists) < 3:
        return {}
    overlap = (member.T * histories.counts) @ member
    pairs = sorted(sorted(combinations(range(len(lists)), 2), key=lambda pair: -overlap[pair])[:MOST_MERGERS])
    choices: dict[str, Choice] = {f"without {name}": [one for one in lists if one != name] for name in lists}
    for pair in ((lists[first], lists[second]) for first, second in pairs):
        choices[f"{'+'.join(pair)} merged"] = [pair, *(name for name in lists if name not in pair)]
    return choices


def sensitivity_table(
    result: PopulationSize, histories: Histories, with_lists: Callable[[Sequence], PopulationSize]
) -> pd.DataFrame:
    rows = {"all lists": (*result.answer, result.seen)}
    for label, lists in progress(alternatives(histories).items(), "Other choices of lists"):
        other = with_lists(lists)
        rows[label] = (*other.answer, other.seen)
    return pd.DataFrame.from_dict(rows, "index", float, [*Estimate._fields, "seen"]).rename_axis("lists")


def require_odds_ratio(ratio: float) -> None:
    if not isinstance(ratio, Real) or not 0.001 <= float(ratio) <= 1000:
        raise JlinkError(
            f"dependence is an odds ratio from 0.001 to 1000, and 1 for independence; got {ratio!r}"
        )


def under_dependence(independent: Estimate, seen: float, ratio: float, level: float) -> Estimate:
    """An odds ratio between two lists multiplies the unseen count, and its Poisson variance only once."""
    if ratio == 1:
        return independent
    unseen, low, high = ratio * np.maximum(np.array(independent[:3], float) - seen, 0)
    if unseen == np.inf:
        return Estimate(np.inf, seen + low, np.inf, np.inf)
    poisson = unseen * max(1 - ratio, 0)
    below, above = np.sqrt(
        np.array([unseen - low, high - unseen]) ** 2 + normal_quantile(level) ** 2 * poisson
    )
    se = np.sqrt((ratio * independent.se) ** 2 + poisson)
    return Estimate(seen + unseen, seen + max(unseen - below, 0), seen + unseen + above, se)


def dependence_note(ratio: float) -> str:
    if ratio == 1:
        return "This assumes that being on one list does not change the chance of being on the other."
    return f"This assumes that being on one list multiplies the odds of being on the other by {ratio:g}."
