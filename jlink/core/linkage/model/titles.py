"""Bounds on a title's likelihood ratios. It may be the only field, and then the data hardly identify them."""

import numpy as np

from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.title import Title
from jlink.core.linkage.store.records import Records

SLACK = 2.0  # how far the data may move a title's odds from its prior


def title_bounds(
    records: Records, field: int, scope: Scope, u: np.ndarray, odds: float
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most, by level, given the title's u and the prior odds of a pair."""
    prior, state, frequencies = Title.prior_odds(), records.states[field], records.fields[field].frequencies
    competitors = scope.mean(scope.competitors)
    if scope.one_to_one:
        share = np.where(state <= lv.CLOSE, 1 / SLACK, (state == lv.FAR) * (prior > 1) / SLACK**3)
        odds, least, most = 1 / scope.sizes.max(), prior * share * records.title_alone, prior * SLACK
    elif records.title_alone:
        # More spellings of an entity raise the odds, but by less, or each new link would call for others.
        spellings = odds * competitors / max(frequencies.chance * frequencies.present, 1)
        least = most = prior * np.sqrt(spellings) / SLACK
    elif 2 * frequencies.distinct < frequencies.present and u @ (prior > 1) * competitors > 1:
        # EM starts from about one partner a record, and would never find that many alike titles are one.
        least, most = np.minimum(prior / SLACK**2, SLACK) * (prior > 1), prior
    else:  # m does not learn from titles that differ by a word, so those that stand out have a floor
        least, most = np.minimum(prior / SLACK**3, 1) * (prior > SLACK), prior
    return least / odds, np.where(prior > 0, most / odds, np.inf)
