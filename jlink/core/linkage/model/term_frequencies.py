"""The term frequency at which a level has just its own weight. A rarer value gains, and a commoner one loses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jlink.core.kernels import tight_kernel
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.compare import Compared
from jlink.core.linkage.model.sample import Sample

PRIOR_PAIRS = 5.0


class TermFrequencies(NamedTuple):
    everything: np.ndarray  # the `_sums` of the pairs that the sample stands for
    counted: np.ndarray  # (fields,) whether they are frequencies; a title's are a finer score

    @classmethod
    def of(cls, sample: Sample, kinds: Sequence[str]) -> "TermFrequencies":
        return cls(_sums(sample.pairs, sample.stands_for), np.array(kinds) != "title")

    def usual(self, pairs: Compared, trusted: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """Shape (fields, levels), from the sample's plausible pairs.

        If the adjustment were right, the mean among matches would be the harmonic mean among non-matches. Where
        it is more, rare values that are alike by chance would pass for matches, so the two meet halfway.
        """
        count, total, _ = (
            _sums(pairs, trusted + 1e-3) + 1e-9
        )  # a level that no match has shown has a mean too
        others, _, inverse = np.maximum(self.everything - _sums(pairs, probability), 0)
        mean = total / count
        harmonic = (others + PRIOR_PAIRS) / (inverse + PRIOR_PAIRS / mean)
        return np.where(self.counted[:, None], np.sqrt(mean * np.minimum(mean, harmonic)), mean)


def _sums(pairs: Compared, weights: np.ndarray) -> np.ndarray:
    """Shape (3, fields, levels): of one, of the term frequency and of its inverse."""
    sums = np.zeros((pairs.levels.shape[1], lv.MAX_LEVELS, 3))
    _add_up(pairs.levels, pairs.term_frequency, weights, sums)
    return sums.transpose(2, 0, 1)


@tight_kernel
def _add_up(levels: np.ndarray, frequency: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for pair in range(len(levels)):
        for field in range(levels.shape[1]):
            sums[field, levels[pair, field], 0] += weights[pair]
            sums[field, levels[pair, field], 1] += weights[pair] * frequency[pair, field]
            sums[field, levels[pair, field], 2] += weights[pair] / frequency[pair, field]
