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
            distances = np.array([_search(problem, best, at, side * path, lowest, z) for side in SIDES])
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

    small = problem.matrix.size < 1_000_000
    return np.array([both(at) for at in which] if small else in_threads(both, which, "Profile intervals"))


def _search(problem: Problem, best: np.ndarray, at: int, path: np.ndarray, lowest: float, z: float) -> float:
    """The limit as a multiple of `path`: Newton's method on the root of the deviance's rise, in a bracket."""
    family, response, column = problem.family, problem.response, problem.matrix[:, at]
    others = replace(problem, matrix=np.delete(problem.matrix, at, axis=1))
    inside, outside, distance = 0.0, np.inf, 1.0
    anchor, heading = np.delete(best, at), np.delete(path, at)
    for _ in range(200):
        held = replace(others, offset=problem.offset + column * (best[at] + distance * path[at]))
        refitted, _ = climb(held, anchor + (distance - inside) * heading, enough=1e-3)
        eta = held.predictor(refitted)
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
