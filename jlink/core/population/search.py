"""The search among log-linear models, and an interval that allows for not knowing the right one."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from jlink.core.likelihood.curve import drop_for
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import Histories
from jlink.core.population.loglinear import Fit
from jlink.core.population.models import Model
from jlink.core.work import progress

EXHAUSTIVE = 4  # with this many lists or fewer, every hierarchical model is fitted
CRITERIA = ("aic", "bic")


def search(histories: Histories) -> list[Fit]:
    """The candidates: all models, or those met while stepping downhill on each criterion."""
    lists = len(histories.lists)
    pairs = set(combinations(range(lists), 2))
    fits = {model: Fit(histories, model) for model in (Model("Mt"), Model("Mth"))}

    def around(model: Model) -> list[Model]:
        # Heterogeneity of this kind is an equal interaction of all pairs, so it adds nothing to them.
        return [near for near in model.neighbours(lists) if near.base == "Mt" or not pairs <= near.terms]

    def wanted() -> Iterator[Model]:
        if lists <= EXHAUSTIVE:
            queue = [Model()]
            for model in queue:
                queue += (new := [near for near in around(model) if near not in fits])
                yield from new
            return
        for criterion in CRITERIA:
            best, last = Model(), None
            while best != last:
                yield from (near for near in around(best) if near not in fits)
                last, best = best, min([best, *around(best)], key=lambda near: getattr(fits[near], criterion))

    for model in progress(wanted(), "Fitting models"):
        fits[model] = Fit(histories, model)
    if not fits[Model("Mth")].heterogeneous:  # it is then Mt under another name
        del fits[Model("Mth")]
    return list(fits.values())


def _excess(fits: list[Fit]) -> np.ndarray:
    """A row for each criterion: how much worse each model is than the best."""
    values = np.array([[getattr(fit, criterion) for fit in fits] for criterion in CRITERIA])
    return values - values.min(axis=1, keepdims=True)


def weights(fits: list[Fit]) -> np.ndarray:
    """The mean of the AIC and BIC weights."""
    support = np.exp(-_excess(fits) / 2)
    return (support / support.sum(axis=1, keepdims=True)).mean(axis=0)


def handicaps(fits: list[Fit]) -> np.ndarray:
    """How far below the best model's each profile starts, on the criterion that is kinder to it."""
    return _excess(fits).min(axis=0) / 2


def across_models(fits: list[Fit], level: float) -> Estimate:
    """Every size that some model supports, once that model has paid its handicap."""
    low, high = np.inf, -np.inf
    rooms = drop_for(level) - handicaps(fits)
    contenders = sorted(
        (position for position, room in enumerate(rooms) if room > 0), key=lambda at: -rooms[at]
    )
    for position in progress(contenders, "Profiles"):
        fit, room = fits[position], rooms[position]
        # Most models add nothing, which three points on the profile can show without a search.
        floor = fit.profile(fit.estimate) - room if fit.exists and low < fit.estimate < high else -np.inf
        if low > fit.histories.seen and (floor == -np.inf or fit.profile(low) > floor):
            low = min(low, fit.limit(room, upper=False))
        if high < np.inf and (floor == -np.inf or fit.profile(high) > floor):
            high = max(high, fit.limit(room, upper=True))
    usable = [fit for fit in fits if fit.exists]
    if high == np.inf and weights(fits) @ [fit.estimate == np.inf for fit in fits] > 0.5:
        return Estimate(np.inf, low, high, np.inf)
    if not usable:
        return Estimate(low, low, high, np.inf)
    shares = weights(usable)
    sizes, errors = np.array([(fit.estimate, fit.se) for fit in usable]).T
    size = float(np.clip(np.exp(shares @ np.log(sizes)), low, high))
    return Estimate(size, low, high, float(shares @ np.hypot(errors, sizes - size)))
