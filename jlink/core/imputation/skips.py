"""Skip patterns: cells that are empty because the question did not apply, and that are not to be filled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import bdtr

from jlink.core.imputation.columns import Skip, Variable

MOST_ANSWERS = 6  # of a filter question; a column with more, such as a clinic, marks missing data instead
_SLIPS = 0.01  # the share of skipped rows that may have a value all the same
_CHANCE = 1e-6


def with_skips(columns: Sequence[Variable]) -> list[Variable]:
    """Each column with the answers to other columns under which it is, beyond chance, never observed."""
    targets = [column for column in columns if len(column.missing_rows)]
    filters = [(column, answers) for column in columns if (answers := _answers(column)) is not None]
    if not (targets and filters):
        return list(columns)
    observed = np.array([~np.isnan(column.values) for column in targets], np.float32)
    skips: dict[Variable, tuple[Skip, ...]] = {}
    for question, answers in filters:
        asked, seen = answers.sum(axis=0), observed @ answers
        empty = seen <= _SLIPS * asked
        if question.is_quantity:
            empty[:, 1] = False
        for place in np.flatnonzero(empty.any(axis=1) & ~empty.all(axis=1)):
            # Against the answer with the fewest values, so that a mere trend in missingness does not pass.
            rate = ((seen[place] + 0.5) / (asked + 1))[~empty[place]].min()
            closed = empty[place] & (bdtr(seen[place], asked.astype(int), rate) < _CHANCE)
            if closed.any() and targets[place] is not question:
                skip = Skip(question.name, tuple(question.levels[np.flatnonzero(closed)]))
                skips[targets[place]] = (*skips.get(targets[place], ()), skip)
    return [replace(column, skips=skips[column]) if column in skips else column for column in columns]


def _answers(column: Variable) -> np.ndarray | None:
    """Rows × answers, if the column could be a filter. For a quantity, the answers are none and some."""
    if column.kind == "numeric" and column.levels[0] == 0 and len(column.levels) > 1:
        return np.column_stack([column.values == 0, column.values > 0]).astype(np.float32)
    if not column.is_quantity and 2 <= len(column.levels) <= MOST_ANSWERS:
        return (column.values[:, None] == column.levels).astype(np.float32)
    return None


def skipped(
    column: Variable, columns: Sequence[Variable], fills: Mapping[Variable, np.ndarray]
) -> np.ndarray:
    """Which of the column's missing values do not apply, given the observed answers and these imputed ones."""
    closed = np.zeros(len(column.missing_rows), bool)
    for skip in column.skips:
        for question in (other for other in columns if other.name == skip.question):
            answers = question.filled(fills[question]) if question in fills else question.values
            closed |= np.isin(answers[column.missing_rows], skip.answers)
    return closed


def followers(question: Variable, columns: Sequence[Variable]) -> list[tuple[Variable, Skip]]:
    """The columns that some answers to this one skip."""
    return [(other, skip) for other in columns for skip in other.skips if skip.question == question.name]


def consistent_scores(question: Variable, columns: Sequence[Variable], scores: np.ndarray) -> np.ndarray:
    """Log odds of the missing answers, given that a row with a follow-up value was not skipped.

    The other rows are then less often unskipped, by as many as those rows account for.
    """
    scores = np.vstack([np.zeros(scores.shape[1]), scores])
    for follower, skip in followers(question, columns):
        closed = np.isin(question.levels, skip.answers)
        answered = ~np.isnan(follower.values[question.missing_rows])
        odds = np.exp(scores - scores.max(axis=0))
        chance = odds[~closed].sum(axis=0) / odds.sum(axis=0)
        # Only the share of rows that earlier followers have not settled is shifted.
        unsettled = chance < 1 - 1e-9
        left = 1 - (answered & unsettled).sum() / max(chance[unsettled].sum(), 1)
        scores[np.ix_(~closed, ~answered)] += np.log(max(left, 0.02))
        scores[np.ix_(closed, answered)] -= 50
    return scores[1:] - scores[0]
