"""How an answer that takes the links as true moves with the cutoff."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage import Cutoffs, Linkage
from jlink.core.stats.coefficients import Coefficients
from jlink.core.work import progress

CUTOFFS = 25


def by_cutoff(linkage: Linkage, naive_at: Callable[[Cutoffs], Any], cutoffs: object) -> pd.DataFrame:
    places, tables = _usual(linkage) if cutoffs is None else np.atleast_1d(np.asarray(cutoffs, float)), {}
    for upper in progress(places.tolist(), "Cutoffs"):
        with suppress(JlinkError):
            fit = naive_at(Cutoffs(upper, upper, linkage.cutoffs.scale))
            low, high = Coefficients._limits(fit, fit.level).T
            tables[upper] = pd.DataFrame({"estimate": fit.params, "low": low, "high": high, "n": fit.nobs})
    if not tables:
        raise JlinkError("none of these cutoffs leaves enough links for the model; try lower ones")
    return pd.concat(tables, names=["cutoff", "term"])


def _usual(linkage: Linkage) -> np.ndarray:
    if linkage.cutoffs.scale == "probability":
        return np.linspace(0.02, 0.98, CUTOFFS)
    posterior = linkage.link_posterior
    doubtful = (posterior.probability > 0.05) & (posterior.probability < 0.995)
    scores = np.append(posterior.weights[doubtful], linkage.cutoffs.upper)
    low, high = np.quantile(np.nan_to_num(scores, posinf=0, neginf=0), [0.01, 0.99])
    return np.linspace(low - 1, high + 1, CUTOFFS)
