"""Evidence on the links from how the columns of one table go with those of the other."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from jlink.core.linkage.posterior import PossibleLinks, evenly
from jlink.core.linked.sampling import shrinkage_factor

MOST_CERTAIN = 3000  # more would cost time at every step, and add little
LEAST_VARIANCE = 0.01  # in any direction, so that columns which repeat each other do no harm


class Association:
    """The normal scores of the columns are taken as jointly normal. A missing value gives no evidence."""

    def __init__(self, candidates: PossibleLinks, first: np.ndarray, second: np.ndarray) -> None:
        """`first` and `second` hold each table's features, with a row for each pair."""
        doubtful, settled = candidates.doubtful, candidates.doubtful + candidates.certain
        certain = evenly(np.arange(doubtful, settled), MOST_CERTAIN)
        used = np.concatenate([np.arange(doubtful), certain, np.arange(settled, len(first))])
        ranks = pd.DataFrame(np.column_stack([first[used], second[used]])).rank()
        scores = ndtri((ranks / (ranks.count() + 1)).to_numpy())
        self.seen = ~np.isnan(scores)
        self.scores = np.nan_to_num(scores)
        self.doubtful, self.certain = doubtful, np.arange(doubtful, doubtful + len(certain))
        self.pairwise = candidates.pairwise[used]
        in_first = np.arange(scores.shape[1]) < first.shape[1]
        self.across = in_first[:, None] != in_first
        patterns, pattern = np.unique(self.seen[:doubtful], axis=0, return_inverse=True)
        self.masks = patterns[:, :, None] & patterns[:, None, :]
        self.groups = [np.flatnonzero(pattern == number) for number in range(len(patterns))]

    def learn(self, share: np.ndarray) -> None:
        """Look-alikes agree on their keys, and so may be alike in whatever goes with the keys."""
        weights = self.pairwise.copy()
        weights[: self.doubtful] *= 1 - share
        weights[self.certain] = 0
        self.baseline: np.ndarray | float = 0.0
        if weights.sum() > 1:
            moments = self._moments(np.arange(len(weights)), weights)
            across, pairs = moments[2][self.across], weights.sum() ** 2 / (weights @ weights)
            kept = shrinkage_factor(pairs * (across @ across) / 2, len(across) // 2)
            self.baseline = self._information(*moments, kept) if kept else 0.0

    def log_ratios(self, linked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        matches = np.append(np.flatnonzero(linked), self.certain)
        moments = self._moments(matches, rng.standard_exponential(len(matches)))  # a Bayesian bootstrap
        # With few links to many correlations, links would be chosen to fit the noise that they made.
        noise = self.across.sum() / 2 - 1
        return self._information(*moments, len(matches) / (len(matches) + noise + 1e-9)) - self.baseline

    def _moments(self, pairs: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means, standard deviations and correlations, each from the pairs that have the values."""
        scores, seen = self.scores[pairs], self.seen[pairs].astype(float)
        weighted = seen * weights[:, None]
        counts = weighted.T @ seen + 1e-9
        means = scores.T @ weighted / counts
        sds = np.sqrt(np.maximum((scores**2).T @ weighted / counts - means**2, LEAST_VARIANCE))
        products = (scores * weighted).T @ scores / counts - means * means.T
        correlation = products / sds / sds.T
        np.fill_diagonal(correlation, 1)
        return means.diagonal(), sds.diagonal(), correlation

    def _information(
        self, means: np.ndarray, sds: np.ndarray, correlation: np.ndarray, kept: float
    ) -> np.ndarray:
        """The log of each doubtful pair's density, over its density if the tables were independent."""
        sizes, directions = np.linalg.eigh(correlation * np.where(self.across, kept, 1))
        joint = directions * np.maximum(sizes, LEAST_VARIANCE) @ directions.T
        both = np.where(self.masks, np.stack([joint, joint * ~self.across])[:, None], np.eye(len(means)))
        constants = np.diff(np.linalg.slogdet(both)[1], axis=0)[0]
        forms = np.diff(np.linalg.inv(both), axis=0)[0]
        values = ((self.scores[: self.doubtful] - means) / sds).clip(-4, 4) * self.seen[: self.doubtful]
        logs = np.empty(self.doubtful)
        for group, form, constant in zip(self.groups, forms, constants, strict=True):
            chosen = values if len(group) == len(values) else values[group]
            logs[group] = (np.einsum("ij,ij->i", chosen @ form, chosen) + constant) / 2
        return logs
