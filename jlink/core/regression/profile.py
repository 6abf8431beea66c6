"""Profile likelihood limits for the coefficients of a logistic or Poisson fit."""

from dataclasses import replace

import numpy as np

from jlink.core.regression.solve import Problem, Solution, climb
from jlink.core.work import in_threads

NEARLY_QUADRATIC = 0.5  # if no linear predictor moves further, one step finds a limit to four digits


def profile_limits(problem: Problem, solution: Solution, which: list[int], z: float) -> np.ndarray:
    """Shape (len(which), 2): where the deviance, with the other coefficients refitted, has risen by z²."""

    eta = problem.predictor(solution.coefficients)
    lowest = problem.family.deviance(problem.response, eta)

    def both(at: int) -> list[float]:
        direction = solution.root[at] / np.linalg.norm(solution.root[at])
        limits = []
        for side in (-z, z):
            path = side * solution.root @ direction  # to the Wald limit, as the others follow
            change = problem.matrix @ path
            if len(eta) > 1000 and np.abs(change).max() < NEARLY_QUADRATIC:
                score = solution.root.T @ problem.score(eta + change)
                refitting = score @ score - (score @ direction) ** 2
                rise = problem.family.deviance(problem.response, eta + change) - refitting - lowest
                bend = np.sqrt(max(rise, 0.7 * z**2)) / z - 1
                distance = 2 / (1 + np.sqrt(1 + 4 * bend))  # solves distance * (1 + bend * distance) = 1
            else:
                distance = _search(problem, solution.coefficients, at, path, lowest, z)
            limits.append(solution.coefficients[at] + distance * path[at])
        return limits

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
        refitted, _ = climb(held, anchor + (distance - inside) * heading)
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
