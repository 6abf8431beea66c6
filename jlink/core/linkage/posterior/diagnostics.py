"""Whether chains have mixed: rank-normalised split R-hat and bulk effective size (Vehtari et al. 2021)."""

import numpy as np
import pandas as pd


def r_hat(trace: np.ndarray) -> float:
    """Of a (chains, sweeps) trace: the worse of the figures for its location and its spread."""
    variances = [_variances(_scores(values)) for values in (trace, np.abs(trace - np.median(trace)))]
    return max(float(np.sqrt((total + 1e-12) / (within + 1e-12))) for within, total in variances)


def effective_size(trace: np.ndarray) -> float:
    scores = _scores(trace)
    within, total = _variances(scores)
    if total < 1e-12:
        return float(trace.size)
    length = scores.shape[1]
    spectrum = np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * length)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length].mean(axis=0) / (length - 1)
    correlation = 1 - (within - covariance) / total
    # Sums of neighbouring lags are positive and falling; where they stop being so, only noise is left.
    sums = np.minimum.accumulate(correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1))
    return float(scores.size / max(2 * sums[sums > 0].sum() - 1, 1))


def _scores(trace: np.ndarray) -> np.ndarray:
    """The normal scores of the ranks, with each chain cut in two so that a drift shows."""
    from scipy.special import ndtri

    halves = trace[:, : trace.shape[1] // 2 * 2].reshape(2 * len(trace), -1)
    ranks = pd.Series(halves.ravel()).rank().to_numpy().reshape(halves.shape)
    return ndtri((ranks - 3 / 8) / (halves.size + 1 / 4))


def _variances(scores: np.ndarray) -> tuple[float, float]:
    """Within a chain, and overall."""
    within = scores.var(axis=1, ddof=1).mean()
    return within, within * (1 - 1 / scores.shape[1]) + scores.mean(axis=1).var(ddof=1)
