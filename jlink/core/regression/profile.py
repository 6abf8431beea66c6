"""Profile likelihood limits for the coefficients of a logistic or Poisson fit."""

from dataclasses import replace

import numpy as np

from jlink.core.regression.solve import Problem, Solution, climb
from jlink.core.work import in_threads

# Limits are found in fewer steps the less any row's linear predictor moves on the way to them.
ONE_STEP = 0.5
MIRRORED = 0.05
SIDES = np.array([-1, 1])


def profile_limits(problem: Problem, solution: Solution, which: list[int], z: float) -> np.ndarray:
    """Shape (len(which), 2): where the deviance, with the other coefficients refitted, has risen by z²."""
    best, root = solution.coefficients, solution.root
    eta = problem.predictor(best)
    lowest = problem.family.deviance(problem.response, eta)

    def rise(change: np.ndarray) -> float:
        return problem.family.deviance(problem.response, eta + change) - lowest

    def refitted_rise(change: np.ndarray, direction: np.ndarray) -> float:
        score = root.T @ problem.score(eta + change)
        return rise(change) - (score @ score - (score @ direction) ** 2)

    def both(at: int) -> np.ndarray:
        direction = root[at] / np.linalg.norm(root[at])
        path = z * root @ direction  # to the upper Wald limit, as the others follow
        change = problem.matrix @ path
        longest = np.abs(change).max() if len(eta) > 200 else np.inf
        if longest > ONE_STEP:
            distances = np.array([_search(problem, solution, at, side * path, lowest, z) for side in SIDES])
        else:
            if longest < MIRRORED:
                bends = SIDES * (np.sqrt(max(rise(change), 0)) / z - 1)
            else:
                bends = (
                    np.sqrt(np.maximum([refitted_rise(side * change, direction) for side in SIDES], 0)) / z
                    - 1
                )
            distances = 2 / (1 + np.sqrt(1 + 4 * bends.clip(-0.2, 0.2)))  # solves d * (1 + bend * d) = 1
        return best[at] + SIDES * distances * path[at]

    small = problem.matrix.size * len(which) < 3_000_000
    return np.array([both(at) for at in which] if small else in_threads(both, which, "Profile intervals"))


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
    offset = problem.offset + problem.matrix[:, at] * start[at]
    others = replace(problem, matrix=np.delete(problem.matrix, at, axis=1), offset=offset)
    return np.insert(climb(others, np.delete(start, at), enough=1e-3)[0], at, start[at])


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
