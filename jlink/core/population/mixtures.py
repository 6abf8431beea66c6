"""Models in which people differ in how easily they are listed, and the lists are independent given that."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss, hermevander
from scipy.special import expit, logit, xlogy

from jlink.core.population.histories import Histories
from jlink.core.population.models import Model
from jlink.core.population.profile import ModelFit

NODES = 21  # of Gauss-Hermite quadrature
# Of the continuous model's terms. Beside a first of 1, a second of 0.17 skews by 1; a third of 0.04 adds 1 to kurtosis.
PRIOR_SD = np.array([2.0, 0.25, 0.05])
STARTS = 3  # of a latent class model, whose likelihood may have several maxima
FARTHEST = 1e3  # unseen for each one seen


class Mixture(NamedTuple):
    """Both a class's log odds of being listed and the log of its share are linear in the parameters."""

    odds: np.ndarray  # (classes, lists, parameters)
    shares: np.ndarray  # (classes, parameters)
    offsets: np.ndarray  # (classes,) of the log shares
    precision: np.ndarray  # (parameters,) of a normal prior
    pseudo: float  # the weight of uniform priors on the chances and the shares, taken on the logit scale
    starts: list[np.ndarray]
    shape_parameters: int = 0


def _continuous(centre: np.ndarray) -> Mixture:
    """Coull and Agresti's (1999) logit-normal model, with Hermite polynomials that free its skew and its tails."""
    nodes, weights = hermegauss(NODES)
    lists, terms = len(centre), len(PRIOR_SD)
    effect = hermevander(nodes, terms)[:, None, 1:].repeat(lists, axis=1)
    odds = np.concatenate([np.tile(np.eye(lists), (NODES, 1, 1)), effect], axis=2)
    precision = np.append(np.zeros(lists), PRIOR_SD**-2)
    starts = [np.append(centre, [sd, 0, 0]) for sd in (0.5, 1.2)]
    return Mixture(odds, np.zeros((NODES, lists + terms)), np.log(weights), precision, 0, starts, terms - 1)


def _latent_classes(centre: np.ndarray, classes: int) -> Mixture:
    """Each class has its own chance for each list, with the priors of Manrique-Vallier (2016)."""
    chances, rng = classes * len(centre), np.random.default_rng(0)
    count = chances + classes - 1
    ordered = np.append(np.add.outer(np.linspace(-1, 1, classes), centre), np.zeros(classes - 1))
    starts = [ordered + (start > 0) * rng.normal(size=count) for start in range(STARTS)]
    odds, shares = np.eye(chances, count).reshape(classes, -1, count), np.eye(classes, count, chances)
    return Mixture(odds, shares, np.zeros(classes), np.zeros(count), 1, starts)


def _two_points(centre: np.ndarray) -> Mixture:
    """Two classes whose log odds differ by the same on every list (Pledger 2000)."""
    lists = len(centre)
    odds = np.tile(np.eye(lists, lists + 2), (2, 1, 1))
    odds[:, :, lists] = [[-1], [1]]
    shares = np.outer([1, 0], np.eye(lists + 2)[-1])
    starts = [np.append(centre, [0.7, share]) for share in (-1, 1)]
    return Mixture(odds, shares, np.zeros(2), np.zeros(lists + 2), 1 / lists, starts, 1)


BUILDERS: dict[str, Callable[[np.ndarray], Mixture]] = {
    "Mth-continuous": _continuous,
    "Mth-mixture2": _two_points,
    "Mth-latent2": partial(_latent_classes, classes=2),
    "Mth-latent3": partial(_latent_classes, classes=3),
}


class MixtureFit(ModelFit):
    """The priors act as penalties. Without them, a class that is never listed could be of any size."""

    precision = 1e-4

    def __init__(self, histories: Histories, model: Model) -> None:
        super().__init__(histories, model)
        seen, cells = histories.seen, np.append(0, np.flatnonzero(histories.counts))
        self._member, self._counts = histories.membership[cells].astype(float), histories.counts[cells]
        centre = logit((histories.sizes + 0.5) / (1.5 * seen + 1))
        self._mixture = BUILDERS[model.base](centre)
        self.shape_parameters = self._mixture.shape_parameters
        _, best = max((self._maximise(start, None) for start in self._mixture.starts), key=lambda one: one[0])

        logs, scores, _, information = self._derivatives(best, None)[1:]
        log_seen = np.log(-np.expm1(logs[0]))
        counts, unseen = self._counts[1:], seen * np.exp(logs[0] - log_seen)
        deviance = 2 * (xlogy(counts, counts / seen).sum() - counts @ (logs[1:] - log_seen))
        self._score(histories.counts[1:], deviance, len(best) + 1)
        slope = scores[0] / np.exp(log_seen)
        variance = unseen + unseen**2 * (1 / seen + abs(slope @ np.linalg.pinv(information) @ slope))
        self.exists = bool(unseen < FARTHEST * seen)
        self.estimate, self.se = (seen + unseen, np.sqrt(variance)) if self.exists else (np.inf, np.inf)
        self._solutions = {float(np.log1p(unseen)): best}

    @property
    def _farthest(self) -> float:
        return float(np.log1p(FARTHEST * self.histories.seen))

    def _height(self, unseen: float) -> float:
        at = float(np.log1p(unseen))
        nearest = min(self._solutions, key=lambda known: abs(known - at))
        height, self._solutions[at] = self._maximise(self._solutions[nearest], unseen)
        size = self.histories.seen + unseen
        exact = xlogy(unseen, unseen / size) - self.histories.seen * np.log(size)
        return self._saturated(unseen) + height - float(exact)

    def _maximise(self, parameters: np.ndarray, unseen: float | None) -> tuple[float, np.ndarray]:
        """Newton's method, with the curvature taken as positive, since this likelihood is not concave."""
        height, _, _, score, information = self._derivatives(parameters, unseen)
        for _ in range(100):
            curvature, axes = np.linalg.eigh(information)
            step = axes @ (score @ axes / (np.abs(curvature) + 1e-9))
            if score @ step < 1e-7 + 1e-13 * abs(height):
                break
            step /= max((np.abs(step) * np.sqrt(1 + 4 * self._mixture.precision)).max(), 1)
            for _ in range(20):
                if (tried := self._derivatives(parameters + step, unseen))[0] >= height:
                    break
                step /= 3
            else:
                break
            parameters, (height, _, _, score, information) = parameters + step, tried
        return height, parameters

    def _derivatives(
        self, parameters: np.ndarray, unseen: float | None
    ) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The penalised log-likelihood, each cell's log probability and score, the score and the information.

        With `unseen` None, the likelihood is conditional on being seen. The information is by Louis's formula.
        """
        mixture, member, seen = self._mixture, self._member, self.histories.seen
        log_odds, log_shares = mixture.odds @ parameters, mixture.offsets + mixture.shares @ parameters
        log_shares -= np.logaddexp.reduce(log_shares)
        chances, shares, log_missed = expit(log_odds), np.exp(log_shares), -np.logaddexp(0, log_odds)
        joint = member @ log_odds.T + log_missed.sum(axis=1) + log_shares
        top = joint.max(axis=1)
        posterior = np.exp(joint - top[:, None])
        logs = top + np.log(total := posterior.sum(axis=1))
        posterior /= total[:, None]
        logs[0] = min(logs[0], -1e-12)

        counts, any_list = self._counts.copy(), -np.expm1(logs[0])
        counts[0] = seen * (1 - any_list) / any_list if unseen is None else unseen
        height = counts[1:] @ logs[1:] + (-seen * np.log(any_list) if unseen is None else unseen * logs[0])
        height += mixture.pseudo * ((log_odds + 2 * log_missed).sum() + log_shares.sum())
        height -= mixture.precision @ parameters**2 / 2

        # In each class, a cell's score is its (history, 1) times that class's `linear`.
        centred = mixture.shares - shares @ mixture.shares
        constant = centred - np.einsum("cl,clp->cp", chances, mixture.odds)
        linear = np.concatenate([mixture.odds, constant[:, None]], axis=1)
        cells, weighted = np.column_stack([member, np.ones(len(member))]), counts[:, None] * posterior
        flat = linear.reshape(-1, len(parameters))
        by_class = (posterior[:, :, None] * cells[:, None]).reshape(len(cells), -1)
        scores = by_class @ flat
        moments = (by_class.T @ (counts[:, None] * cells)).reshape(len(shares), cells.shape[1], -1)
        people = weighted.sum(axis=0) + 2 * mixture.pseudo
        odds = mixture.odds.reshape(-1, len(parameters))
        information = (odds.T * (people[:, None] * chances * (1 - chances)).ravel()) @ odds
        information += (counts.sum() + mixture.pseudo * len(shares)) * (centred.T * shares) @ centred
        information += (scores.T * counts) @ scores - flat.T @ (moments @ linear).reshape(flat.shape)
        information += np.diag(mixture.precision)
        if unseen is None:
            information -= counts[0] / any_list * np.outer(scores[0], scores[0])
        score = counts @ scores - mixture.precision * parameters
        score += mixture.pseudo * ((1 - 2 * chances).ravel() @ odds + centred.sum(axis=0))
        return float(height), logs, scores, score, information
