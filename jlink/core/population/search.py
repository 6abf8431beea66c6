"""The search among models, and an interval that allows for not knowing the right one."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache
from itertools import combinations

import numpy as np
from threadpoolctl import ThreadpoolController

from jlink.core.errors import JlinkError
from jlink.core.likelihood.curve import drop_for
from jlink.core.population.covariates import CovariateFit
from jlink.core.population.estimators import Estimate
from jlink.core.population.histories import Histories
from jlink.core.population.loglinear import LogLinearFit
from jlink.core.population.mixtures import MixtureFit
from jlink.core.population.models import MIXTURES, Model, interaction
from jlink.core.population.profile import ModelFit
from jlink.core.work import progress

EXHAUSTIVE = 4  # with this many lists or fewer, every hierarchical model is fitted
MOST_TRIED = (
    2**10
)  # with more, a step adds the most promising interactions, as many as have so many cells in all
FEWEST_TRIED = 4
WITH_COVARIATES = 12  # the best models without covariates, which are fitted again with them
CRITERIA = ("aic", "bic")

_libraries = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager:
    """These matrices are too small to share out, and on a busy machine the threads wait for each other."""
    return _libraries().limit(limits=1, user_api="blas")


def fit_one(histories: Histories, model: Model) -> ModelFit:
    if histories.covariates is None:
        return (MixtureFit if model.base in MIXTURES else LogLinearFit)(histories, model)
    if model.base in MIXTURES:
        raise JlinkError(f"{model.base} takes no covariates; use Mth-normal")
    return CovariateFit(histories, histories.covariates, model)


def search(histories: Histories) -> list[ModelFit]:
    """The candidates of the default answer."""
    lists = len(histories.lists)
    if lists == 2:
        return [fit_one(histories, Model())]
    fits = _log_linear(histories)
    if histories.covariates is None:
        models = [Model(base) for base, least in MIXTURES.items() if lists >= least]
        return fits + [fit_one(histories, model) for model in progress(models, "Fitting mixtures")]
    best = [fits[at].model for at in np.argsort(-weights(fits))[:WITH_COVARIATES]]
    models = list(dict.fromkeys([Model(), Model("Mth-normal"), *best]))
    return [fit_one(histories, model) for model in progress(models, "Fitting covariates")]


def _log_linear(histories: Histories) -> list[ModelFit]:
    """All models, or those met while stepping downhill on each criterion."""
    lists, cells = len(histories.lists), len(histories.counts)
    pairs = set(combinations(range(lists), 2))
    fits = {model: LogLinearFit(histories, model) for model in (Model("Mt"), Model("Mth"))}

    def around(model: Model) -> list[Model]:
        # Heterogeneity of this kind is an equal interaction of all pairs, so it adds nothing to them.
        return [near for near in model.neighbours(lists) if near.base == "Mt" or not pairs <= near.terms]

    def promising(model: Model) -> list[Model]:
        near = around(model)
        if not (larger := [one for one in near if one.terms > model.terms]):
            return near
        columns = np.column_stack([interaction(min(one.terms - model.terms), cells) for one in larger])
        order = np.argsort(-fits[model].score_tests(columns))[: max(MOST_TRIED // cells, FEWEST_TRIED)]
        return [one for one in near if not one.terms > model.terms] + [larger[at] for at in order]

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
                tried = promising(best)
                yield from (near for near in tried if near not in fits)
                last, best = best, min([best, *tried], key=lambda near: getattr(fits[near], criterion))

    for model in progress(wanted(), "Fitting models"):
        fits[model] = LogLinearFit(histories, model)
    if not fits[Model("Mth")].heterogeneous:  # it is then Mt under another name
        del fits[Model("Mth")]
    return list(fits.values())


def _excess(fits: list[ModelFit]) -> np.ndarray:
    """A row for each criterion: how much worse each model is than the best.

    The shape of heterogeneity is not charged for. Shapes that fit alike give different sizes (Link 2003), and
    parsimony is no reason to trust one of them.
    """
    values = np.array([[getattr(fit, criterion) for fit in fits] for criterion in CRITERIA])
    charge = np.outer([2, np.log(fits[0].histories.seen)], [fit.shape_parameters for fit in fits])
    return np.maximum(values - values.min(axis=1, keepdims=True) - charge, 0)


def weights(fits: list[ModelFit]) -> np.ndarray:
    """The mean of the AIC and BIC weights."""
    support = np.exp(-_excess(fits) / 2)
    return (support / support.sum(axis=1, keepdims=True)).mean(axis=0)


def handicaps(fits: list[ModelFit]) -> np.ndarray:
    """How far below the best model's each profile starts, on the criterion that is kinder to it."""
    return _excess(fits).min(axis=0) / 2


def across_models(fits: list[ModelFit], level: float) -> Estimate:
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
