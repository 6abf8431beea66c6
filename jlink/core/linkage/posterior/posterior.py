"""What a sampler leaves behind: draws of the links, and traces that show whether its chains agree."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.posterior.diagnostics import effective_size, r_hat
from jlink.core.linkage.posterior.draws import LinkDraws

MOST_R_HAT = 1.05
LEAST_EFFECTIVE = 100


@dataclass(frozen=True, repr=False)
class Posterior:
    """The chains of a Bayesian linkage: `draws` of the links, and the `traces` of some `quantities`.

    `table()` summarises them, and `converged` says whether the chains agree.
    """

    draws: LinkDraws
    quantities: tuple[str, ...]  # the number of matches comes first
    traces: np.ndarray  # (quantities, chains, sweeps), without the warm-up

    @property
    def chains(self) -> int:
        return self.traces.shape[1]

    @property
    def sweeps(self) -> int:
        return self.traces.shape[2]

    def trace(self, quantity: str) -> np.ndarray:
        """Shape (chains, sweeps)."""
        return self.traces[self.quantities.index(quantity)]

    @cached_property
    def r_hat(self) -> pd.Series:
        return pd.Series([r_hat(trace) for trace in self.traces], self.quantities)

    @cached_property
    def effective_size(self) -> pd.Series:
        return pd.Series([effective_size(trace) for trace in self.traces], self.quantities)

    @property
    def converged(self) -> bool:
        return bool(self.r_hat.max() <= MOST_R_HAT and self.effective_size.iloc[0] >= LEAST_EFFECTIVE)

    def table(self, level: float = 0.95) -> pd.DataFrame:
        values = self.traces.reshape(len(self.quantities), -1)
        low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=1)
        columns = {"mean": values.mean(axis=1), "sd": values.std(axis=1), "low": low, "high": high}
        diagnostics = {"r_hat": self.r_hat, "effective_size": self.effective_size}
        return pd.DataFrame(columns | diagnostics, pd.Index(self.quantities, name="quantity"))

    @property
    def reading(self) -> str:
        low, middle, high = np.quantile(self.draws.matches, [0.025, 0.5, 0.975])
        verdict = "have settled" if self.converged else "have not settled, so raise `sweeps`"
        return (
            f"About {middle:,.0f} matches (95% interval {low:,.0f} to {high:,.0f}). The chains {verdict}: "
            f"R-hat is at most {self.r_hat.max():.2f}, and {self.chains * self.sweeps:,} sweeps are worth "
            f"{self.effective_size.iloc[0]:,.0f} independent draws."
        )

    def __repr__(self) -> str:
        return f"{self.reading}\n{self.table().to_string(float_format='{:,.3f}'.format)}"

    def arrays(self) -> dict[str, np.ndarray]:
        """Everything, as arrays of numbers or fixed-width text that need no pickle."""
        return vars(self.draws) | {"quantities": np.array(self.quantities, str), "traces": self.traces}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Posterior":
        draws = LinkDraws(*(arrays[part.name] for part in fields(LinkDraws)))
        return cls(draws, tuple(arrays["quantities"].tolist()), arrays["traces"])


@dataclass(frozen=True)
class SampledFit(Fit):
    """A fit whose probabilities are posterior means."""

    posterior: Posterior

    @classmethod
    def of(cls, fit: Fit, posterior: Posterior) -> "SampledFit":
        return cls(**{part.name: getattr(fit, part.name) for part in fields(Fit)}, posterior=posterior)
