"""Latent classes of pairs, each with a log-linear model of its patterns. Class 0 holds the matches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jlink.core.fsfit.patterns import Patterns, alike

TINY = 1e-300


class Term(NamedTuple):
    """An interaction: in one class, agreement on all these fields is more or less likely than by chance."""

    kind: int
    fields: tuple[int, ...]


class Point(NamedTuple):
    """Values of the parameters."""

    shares: np.ndarray  # (classes,)
    levels: np.ndarray  # (classes, levels) probabilities within each level's group
    effects: np.ndarray  # (classes, features) on the log scale


class Classes:
    """The form of a model. The agreements of the `tied` fields, those in terms, have a joint table of cells.

    The levels of any other field are one group; those of a tied field are two, agreeing and not.
    """

    def __init__(
        self, patterns: Patterns, count: int, terms: Sequence[Term] = (), possible: np.ndarray | None = None
    ) -> None:
        """`possible` marks the patterns that may be matches; by default all may."""
        self.patterns, self.count, self.terms, self.possible = patterns, count, tuple(terms), possible
        self.tied = sorted({field for term in terms for field in term.fields})
        self.products = [(field,) for field in self.tied] + sorted({term.fields for term in terms})
        bits = {field: 1 << place for place, field in enumerate(self.tied)}
        cells = np.arange(1 << len(self.tied))[:, None]
        wanted = np.array([sum(bits[field] for field in fields) for fields in self.products], int)
        self.features = (cells & wanted == wanted).astype(float)  # (cells, features)
        used = [[len(f) == 1 or Term(kind, f) in terms for f in self.products] for kind in range(count)]
        self.used = np.array(used, bool).reshape(count, -1)

        # A state is what a pattern shows of the tied fields. Missing values leave it several cells.
        present, agree = patterns.present[:, self.tied], patterns.agree[:, self.tied]
        self.state = alike(present.astype(int) + agree)
        first, values = np.unique(self.state, return_index=True)[1], wanted[: len(self.tied)]
        self._seen, self._agreed = present[first] @ values, agree[first] @ values
        self.allows = self._cells(self._seen)  # (states, cells)
        self.allowed_by = self.allows.T

        self.is_tied = np.isin(patterns.field_of, self.tied)
        self.tie = np.searchsorted(self.tied, patterns.field_of) * self.is_tied
        group = alike(np.column_stack([patterns.field_of, self.is_tied & patterns.is_agreement]))
        self.together = (group[:, None] == group).astype(float)  # (levels, levels)

    def _cells(self, seen: np.ndarray) -> sparse.csr_array:
        cells = np.arange(len(self.features), dtype=np.int16)
        seen, agreed = seen.astype(np.int16)[:, None], self._agreed.astype(np.int16)[:, None]
        return sparse.csr_array((cells ^ agreed) & seen == 0).astype(float)

    def with_terms(self, terms: Sequence[Term]) -> "Classes":
        return Classes(self.patterns, self.count, terms, self.possible)

    @property
    def parameters(self) -> int:
        free_levels = len(self.patterns.field_of) - len(self.patterns.fields)
        return self.count * (free_levels + 1) - 1 + len(self.terms)

    def joint(self, effects: np.ndarray) -> np.ndarray:
        """(classes, cells) probabilities."""
        return softmax(effects @ self.features.T)

    def margins(self, point: Point) -> np.ndarray:
        """(classes, levels): the probability of each level within its field."""
        if not self.tied:
            return point.levels
        joint = self.joint(point.effects)
        agree, differ = ((joint @ side)[:, self.tie] for side in (self.features, 1 - self.features))
        return point.levels * np.where(self.is_tied, np.where(self.patterns.is_agreement, agree, differ), 1)

    def m_and_u(self, point: Point) -> np.ndarray:
        margins, others = self.margins(point), point.shares[1:]
        return np.array([margins[0], others @ margins[1:] / others.sum()])

    def log_densities(self, point: Point) -> np.ndarray:
        """(classes, patterns), given which fields are missing."""
        densities = np.array([self.patterns.shows @ row for row in np.log(point.levels + TINY)])
        if self.tied:
            densities += np.log(self.allows @ self.joint(point.effects).T + TINY).T.take(self.state, axis=1)
        return densities

    def expect(self, point: Point) -> tuple[np.ndarray, float]:
        """The probability of each class for each pattern, (classes, patterns), and the log-likelihood."""
        logs = self.log_densities(point) + np.log(point.shares)[:, None]
        if self.possible is not None:
            logs[0] -= 600.0 * ~self.possible
        top = logs.max(axis=0)
        parts = np.exp(logs - top)
        total = parts.sum(axis=0)
        return parts / total, float(self.patterns.counts @ (top + np.log(total)))

    def chances(self, point: Point) -> np.ndarray:
        """(classes, patterns, fields): of agreement on each field, given the pattern's other fields."""
        patterns, joint = self.patterns, self.joint(point.effects)
        agreeing = self.margins(point) * patterns.is_agreement
        overall = np.array([np.bincount(patterns.field_of, row) for row in agreeing])
        chances = np.repeat(overall[:, None, :], len(patterns.counts), axis=1)
        for place, field in enumerate(self.tied):
            allows = self._cells(self._seen & ~(1 << place))
            chance = allows @ (joint * self.features[:, place]).T / (allows @ joint.T + TINY)
            chances[:, :, field] = chance[self.state].T
        return chances

    def scores(self, point: Point, posterior: np.ndarray, rows: slice) -> np.ndarray:
        """(rows, parameters): the slope of some patterns' log-likelihood along each place of `vector`."""
        shows, posterior = self.patterns.shows[rows].toarray(), posterior[:, rows]
        grouped, joint = shows @ self.together, self.joint(point.effects)
        levels, effects = [], []
        for kind, share in enumerate(posterior[:, :, None]):
            levels.append(share * (shows - grouped * point.levels[kind]))
            weighted = joint[kind][:, None] * self.features
            given = self.allows @ weighted / (self.allows @ joint[kind] + TINY)[:, None]
            effects.append(share * ((given - weighted.sum(axis=0)) * self.used[kind])[self.state[rows]])
        return np.hstack([posterior.T - point.shares, *levels, *effects])

    def vector(self, point: Point) -> np.ndarray:
        logs = np.log(point.shares), np.log(point.levels + TINY).ravel()
        return np.concatenate([*logs, point.effects.ravel()])

    def point(self, vector: np.ndarray) -> Point:
        shares, levels, effects = np.split(vector, [self.count, len(vector) - self.used.size])
        levels = np.exp(levels).reshape(self.count, -1)
        effects = effects.reshape(self.used.shape) * self.used
        return Point(softmax(shares), levels / (levels @ self.together), effects)


def softmax(logs: np.ndarray) -> np.ndarray:
    parts = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return parts / parts.sum(axis=-1, keepdims=True)
