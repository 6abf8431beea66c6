"""Profile likelihood limits for the coefficients of a logistic or Poisson fit."""

from dataclasses import replace

import numpy as np

from jlink.core.regression.fitted import Fitted
from jlink.core.stats.families import CHUNK
from jlink.core.stats.glm import Problem, Solution, fit_from
from jlink.core.stats.sparse import dense
from jlink.core.work import in_threads, spans

SIDES = np.array([-1, 1])
FEW_ROWS = 200  # for which a search takes no time


def profile_limits(fit: Fitted, which: list[int], z: float) -> np.ndarray:
    """Shape (len(which), 2): where the deviance, with the other coefficients refitted, has risen by z²."""
    problem, solution = fit.problem, fit.solution
    errors = np.linalg.norm(solution.root[which], axis=1)
    directions = solution.root[which] / errors[:, None]
    distances, sure = _by_series(fit, directions, z)

    def searched(k: int) -> list[float]:
        path = z * solution.root @ directions[k]  # to the upper Wald limit, as the others follow
        return [_search(problem, solution, which[k], side * path, fit.deviance, z) for side in SIDES]

    if rest := [k for k in range(len(which)) if fit.nobs <= FEW_ROWS or not sure[k]]:
        small = problem.matrix.size * len(rest) < 3_000_000
        distances[rest] = (
            list(map(searched, rest)) if small else in_threads(searched, rest, "Profile intervals")
        )
    return solution.coefficients[which, None] + SIDES * distances * z * errors[:, None]


def _by_series(fit: Fitted, directions: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
    """The limits as multiples of Wald's, from the deviance's series up to the fourth power, in one pass.

    Also says for which of them the fifth power is too small to matter.
    """
    root = fit.solution.root
    paths = z * directions @ root.T
    third, fourth, fifth = np.zeros((3, len(paths)))
    pull = np.zeros_like(paths)
    with np.errstate(all="ignore"):
        for rows in spans(fit.nobs, CHUNK // 4):
            block, weights = fit.problem.matrix[rows], fit.weights[rows]
            first, second = fit.problem.family.bends(fit.eta[rows])
            change = (block @ paths.T).T
            square = change * change
            pull += (square * (weights * first)) @ block
            cube = square * change
            third += cube @ (weights * first)
            fourth += (cube * change) @ (weights * second)
            fifth += np.abs(cube * square) @ weights
        pull = pull @ root / 2
        regained = np.sum(pull**2, axis=1) - np.sum(pull * directions, axis=1) ** 2  # by refitting the others
        cubic, quartic = np.outer(third / 3, SIDES) / z**2, (fourth / 12 - regained)[:, None] / z**2
        distances = np.ones_like(cubic)
        for _ in range(8):
            distances = (1 + cubic * distances + quartic * distances**2) ** -0.5
    return distances, (fifth / 60 < 1e-4 * z**2) & np.isfinite(distances).all(axis=1)


def _refit(problem: Problem, root: np.ndarray, at: int, start: np.ndarray) -> np.ndarray:
    """The best coefficients with one held at its start. The fit's own curvature mostly serves, at no cost."""
    coefficients, last, held = start, np.inf, root[at] / np.linalg.norm(root[at])
    with np.errstate(all="ignore"):
        while True:
            score = root.T @ problem.score(problem.predictor(coefficients))
            score -= (score @ held) * held
            if not (gain := score @ score) < last / 4:
                break
            coefficients, last = coefficients + root @ score, gain
            if gain < 1e-8:
                return coefficients
    offset = problem.offset + dense(problem.matrix[:, [at]])[:, 0] * start[at]
    others = replace(problem, matrix=problem.matrix[:, np.arange(len(start)) != at], offset=offset)
    return np.insert(fit_from(others, np.delete(start, at), tolerance=1e-3)[0], at, start[at])


def _search(
    problem: Problem, solution: Solution, at: int, path: np.ndarray, lowest: float, z: float
) -> float:
    """The limit as a multiple of `path`: Newton's method on the root of the deviance's rise, in a bracket."""
    family, response = problem.family, problem.response
    inside, outside, distance = 0.0, np.inf, 1.0
    anchor, heading = solution.coefficients, path
    for _ in range(200):
        refitted = _refit(problem, solution.root, at, anchor + (distance - inside) * heading)
        eta = problem.predictor(refitted)
        reached = np.sqrt(max(family.deviance(response, eta) - lowest, 1e-300))
        score = path[at] * problem.score(eta)[at]
        with np.errstate(all="ignore"):
            step = (reached - z) * reached / score
        if abs(step) < 1e-5 * distance and abs(reached - z) < 1e-3:
            distance += step
            break
        if reached < z:
            inside, anchor, heading = distance, refitted, (refitted - anchor) / (distance - inside)
        else:
            outside = distance
        if outside - inside < 1e-10 * distance:
            break
        reach = min(outside, 3 * distance)
        distance = distance + step if inside < distance + step < reach else (inside + reach) / 2
    return distance
