"""Draw m, u and the prior odds given the links, as factors on their fitted values.

Each parameter belongs to a cell, such as one level of one field, and given the links it is a gamma variable
whose shape counts the links (for m) or the other pairs (for u) in that cell.
"""

from typing import Any

import numpy as np

from jlink.core.linkage.bayes.doubt import Doubt
from jlink.core.linkage.comparing import levels as lv
from jlink.core.linkage.fitting.estimate import PRIOR_MATCHES
from jlink.core.linkage.fitting.fit import Fit
from jlink.core.linkage.fitting.model import Model
from jlink.core.linkage.fitting.sample import patterns_of

PRIOR_OTHERS = 4.0  # the weight of the prior for u, in pairs: before the counts, a cell is known to a half
IMAGINED = 20_000
LOST_PATTERNS = 200


class Cells:
    """A cell is a level of a field in all the contexts that share their m, or their u."""

    def __init__(self, model: Model, part: str) -> None:
        self.model, self.rows, tables = model, [], []
        for factor in model.factors:
            table, row = np.unique(getattr(factor, part), axis=0, return_inverse=True)
            self.rows.append(sum(map(len, tables)) + row.ravel())
            tables.append(table)
        self.fitted = np.concatenate([np.zeros((0, lv.MAX_LEVELS)), *tables]).ravel()

    def of(self, levels: np.ndarray) -> Any:
        """A sparse (patterns, cells) matrix of ones. A missing value is in no cell."""
        from scipy.sparse import csr_array

        states, cells = self.model.states_of(levels), levels.astype(np.int64)
        for field, (factor, rows) in enumerate(zip(self.model.factors, self.rows, strict=True)):
            digits = lv.STATES ** np.arange(len(factor.parents))[::-1]
            cells[:, field] += lv.MAX_LEVELS * rows[states[:, list(factor.parents)] @ digits]
        present = levels != lv.MISSING
        starts = np.append(0, np.cumsum(present.sum(axis=1)))
        return csr_array((np.ones(starts[-1]), cells[present], starts), (len(levels), len(self.fitted)))


class Parameters:
    """Only the pairs that the model was fitted on teach, so that the draws are no surer than the fit."""

    def __init__(self, fit: Fit, doubt: Doubt) -> None:
        scope, everyone = fit.scope, fit.probability.sum()
        share = min(fit.patterns.counts[:, 0].sum() / max(scope.pairs.sum(), 1), 1)
        share = 1.0 if share > 0.9 or not everyone else share
        table = scope.table(fit.pairs.left)
        teaches = fit.pairs.left - scope.starts[table] < share * scope.sizes[table]
        self.teachers = np.flatnonzero(teaches[doubt.doubtful])
        self.pattern, levels = patterns_of(fit.pairs.levels[doubt.doubtful])
        self.teacher_pattern = self.pattern[self.teachers]
        certain, lost = fit.pairs.levels[doubt.certain[teaches[doubt.certain]]], _lost_levels(fit)

        self.expected = np.bincount(self.teacher_pattern, doubt.probability[self.teachers], len(levels))
        self.links = len(certain) + self.expected.sum()
        self.lost_odds = 1 / fit.seen_share - 1
        self.lost = np.full(len(lost), self.links * self.lost_odds / len(lost))
        self.free = share * scope.sizes * scope.one_to_one
        self.free = np.maximum(self.free[self.free > 0] - self.links, 0) + 1

        m, u = Cells(fit.model, "m"), Cells(fit.model, "u")
        in_m, in_u = m.of(np.concatenate([levels, lost])), u.of(levels)
        m_shapes = (
            PRIOR_MATCHES * m.fitted + m.of(certain).sum(axis=0) + np.append(self.expected, self.lost) @ in_m
        )
        others = np.maximum(fit.patterns.counts[:, 0] - fit.pattern_matches, 0) @ u.of(fit.patterns.levels)
        others = u.fitted * np.repeat(others.reshape(-1, lv.MAX_LEVELS).sum(axis=1), lv.MAX_LEVELS)
        unlinked = (np.bincount(self.teacher_pattern, minlength=len(levels)) - self.expected) @ in_u
        u_shapes = PRIOR_OTHERS + np.maximum(others, unlinked)

        used_m, used_u = np.flatnonzero(m_shapes > 0), np.unique(in_u.indices)
        self.in_m, self.in_u = in_m[:, used_m], in_u[:, used_u]
        self.by_m, self.by_u = self.in_m.T.tocsr(), self.in_u.T.tocsr()
        self.m_shapes, self.u_shapes = m_shapes[used_m], u_shapes[used_u]
        self.row = used_m // lv.MAX_LEVELS
        self.row_shapes = np.bincount(self.row, self.m_shapes)[self.row]

    def draw(
        self, linked: np.ndarray, lost: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Factors on the odds of each pattern, and on the count of each kind of lost match."""
        extra = np.bincount(self.teacher_pattern, linked[self.teachers], len(self.expected)) - self.expected
        extra_all = np.append(extra, lost - self.lost)
        m = _gamma(self.m_shapes + self.by_m @ extra_all, rng)
        m *= self.row_shapes / self.m_shapes / np.bincount(self.row, m)[self.row]
        u = _gamma(self.u_shapes - self.by_u @ extra, rng) / self.u_shapes
        matches = 1 + self.links + self.lost.sum()
        rate = rng.standard_gamma(max(matches + extra_all.sum(), 1)) / matches
        crowding = np.prod(_gamma(np.maximum(self.free - extra.sum(), 1), rng) / self.free)
        by_m = rate * np.exp(self.in_m @ np.log(m))
        return by_m[: len(extra)] / np.exp(self.in_u @ np.log(u)) / crowding, by_m[len(extra) :]


def _gamma(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_gamma(np.maximum(shapes, 1e-12)) + 1e-12


def _lost_levels(fit: Fit) -> np.ndarray:
    """The matches outside the plausible pairs are taken to be the model's weakest."""
    levels, ratios = fit.model.simulate(IMAGINED, 0)
    weakest = np.argsort(ratios, kind="stable")[: max(round(IMAGINED * (1 - fit.seen_share)), 20)]
    return levels[weakest[:: -(-len(weakest) // LOST_PATTERNS)]]
