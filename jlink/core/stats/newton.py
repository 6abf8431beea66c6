"""Newton's method for every likelihood that depends on its coefficients through a linear predictor."""

from collections.abc import Callable

import numpy as np

SAFE = 0.5  # a step that moves no predictor further alters the weights too little to overshoot


def maximise(
    linear: Callable[[np.ndarray], np.ndarray],
    loglike: Callable[[np.ndarray], float],
    derivatives: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    start: np.ndarray,
    *,
    prior: np.ndarray | None = None,
    solve: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.linalg.solve,
    tolerance: float = 1e-6,
    least_gain: float = 1e-13,
    longest: float = 1000,
    steps: int = 100,
) -> tuple[np.ndarray, np.ndarray]:
    """The best coefficients, and their last step, which stays long if the maximum is at infinity.

    linear: from coefficients to the linear predictor, without any offset.
    loglike, derivatives: from that predictor to the log-likelihood, and to the information and the score.
    prior: the precision of a normal prior about zero.
    solve: from the information, in whatever form `derivatives` gives it, and the score to the step.
    tolerance: a step that moves no predictor this far is the last; the error left is about its square.
    least_gain: so is one that promises the deviance no more than this.
    longest: how far one step may move a predictor.
    """

    def height(at: np.ndarray, eta: np.ndarray) -> float:
        return loglike(eta) - (0 if prior is None else at @ prior @ at / 2)

    at, step, eta, reached = start, np.ones_like(start), linear(start), None
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(steps if len(start) else 0):
            information, score = derivatives(eta)
            if prior is not None:
                information, score = information + prior, score - prior @ at
            proposed = solve(information, score)
            change = linear(proposed)
            if not np.isfinite(reach := np.abs(change).max()):
                break
            step, share = proposed, longest / max(reach, longest)
            if reach < tolerance or score @ step < least_gain:
                return at + share * step, step
            before, reached = height(at, eta) if reached is None and reach > SAFE else reached, None
            while share * reach > SAFE:
                if (reached := height(at + share * step, eta + share * change)) >= before:  # type: ignore[operator]
                    break
                share, reached = share / 2, None
            at, eta = at + share * step, eta + share * change
    return at, step
