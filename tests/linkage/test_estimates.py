"""u in a context, from a weighted sample of the non-matches."""

import numpy as np
from pytest import approx

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.model.estimate import _in_context

CHANCE = 0.005
WEIGHT = 100_000  # of a sampled pair


def u_where(*, close_and_absent, sampled_close):
    """That names agree, where the first parent is close and the second is absent."""
    cells = np.zeros((lv.STATES, lv.STATES, lv.MAX_LEVELS, 3))
    overall = np.zeros(lv.MAX_LEVELS)
    overall[[lv.EXACT, lv.DIFFERENT]] = CHANCE, 1 - CHANCE
    for second, pairs in ((lv.ABSENT, 1e9), (lv.APART, 9e9)):
        cells[lv.APART, second] = np.outer(pairs * overall, [1, WEIGHT, 0])
    cells[lv.CLOSE, lv.APART] = np.outer(500_000 * overall, [1, WEIGHT, 0] if sampled_close else [1, 1, 1])
    cells[lv.CLOSE, lv.ABSENT, [lv.EXACT, lv.DIFFERENT]] = np.array(close_and_absent)[:, None]
    cells = cells.reshape(-1, lv.MAX_LEVELS, 3)
    u = _in_context(cells, overall, 0 * cells)
    assert u.sum(axis=1) == approx(1, abs=1e-4)
    return u[lv.CLOSE * lv.STATES + lv.ABSENT, lv.EXACT]


def test_a_context_that_the_sample_missed_is_not_judged_by_its_candidates_alone():
    # It should hold a tenth of 500,000 pairs, half of one sampled pair. Blocking found 150, mostly by agreement.
    assert u_where(close_and_absent=[50, 100], sampled_close=True) == approx(CHANCE + 50 / 50_000, rel=0.1)


def test_a_context_that_was_counted_in_full_is_taken_as_it_is():
    assert u_where(close_and_absent=[50, 100], sampled_close=False) == approx(1 / 3, rel=0.05)
