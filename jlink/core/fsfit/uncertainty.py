"""Intervals for probabilities. Each is that of a plain sample which would hold as much information."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, null_space
from scipy.special import betaincinv

from jlink.core.fsfit.em import EM
from jlink.core.fsfit.latent import Classes, Point
from jlink.core.work import spans

JEFFREYS = 0.5  # pairs added to each level, so that one which no pair shows has a finite variance
CHUNK = 4000  # patterns whose scores are held at once


def interval(value: np.ndarray, size: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Jeffreys's interval for a share of `size` trials. An infinite size means that the share is fixed."""
    fixed = np.isinf(size)
    size = np.where(fixed, 1, size)
    hits, misses = value * size, np.maximum(1 - value, 0) * size
    low, high = (betaincinv(hits + 0.5, misses + 0.5, tail) for tail in (0.5 - level / 2, 0.5 + level / 2))
    low = np.where(hits < 0.5, 0, np.minimum(low, value))
    high = np.where(misses < 0.5, 1, np.maximum(high, value))
    return np.where(fixed, value, low), np.where(fixed, value, high)


def weights(value: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """From (2, levels) arrays of m and u to the weights and their limits, by Zou and Donner's method."""
    with np.errstate(divide="ignore", invalid="ignore"):
        (m, u), (least_m, least_u), (most_m, most_u) = np.log2([value, low, high])
        below = m - u - np.hypot(m - least_m, most_u - u)
        above = m - u + np.hypot(most_m - m, u - least_u)
        return np.array(
            [
                np.where(np.isnan(m - u), 0, m - u),
                np.where(np.isfinite(m - u), below, least_m - most_u),
                np.where(np.isfinite(m - u), above, most_m - least_u),
            ]
        )


class Precision(NamedTuple):
    """`sizes` and `sharpness` hold the share of matches, then each m, then each u."""

    sizes: np.ndarray  # of a plain sample that would tell as much
    sharpness: np.ndarray  # the share of the likelihood's curvature that the sampling of pairs leaves
    errors: np.ndarray  # (terms,) standard errors


def precision(em: EM, point: Point) -> Precision:
    classes, patterns = em.classes, em.classes.patterns
    point, posterior, _, _ = EM(classes, em.pins, prior=JEFFREYS).run(point, rounds=60)
    information, sampling = _prior_information(classes, point), 0.0
    for rows in spans(len(patterns.counts), CHUNK):
        scores = classes.scores(point, posterior, rows)
        information += (scores.T * patterns.counts[rows]) @ scores
        if patterns.sampled:
            sampling = sampling + (scores.T * (patterns.squares - patterns.counts)[rows]) @ scores
    information.flat[:: len(information) + 1] *= 1 + 1e-12

    centre, steps = classes.vector(point), 1e-4 * np.eye(len(information))
    reported = [[_reported(classes, classes.point(centre + s * step)) for s in (1, -1)] for step in steps]
    slopes = np.array([(up - down) / 2e-4 for up, down in reported]).T
    pinned = np.append(False, em.pins.ravel() > 0)
    held = slopes[: len(pinned)][pinned]
    free = null_space(held / np.linalg.norm(held, axis=1)[:, None]) if pinned.any() else steps
    influence = free @ np.linalg.solve(free.T @ information @ free, free.T @ slopes.T)
    plain, variance = (
        np.maximum((influence * (middle @ influence)).sum(axis=0), 1e-40)
        for middle in (information, information + sampling)
    )

    value = _reported(classes, point)[: len(pinned)]
    pairs = patterns.counts.sum()
    most = np.append(pairs, ((point.shares[0] * pairs, pairs) * np.ones((em.pins.shape[1], 1))).T)
    sizes = np.where(pinned, np.inf, np.minimum(value * (1 - value) / variance[: len(pinned)], most))
    return Precision(sizes, (plain / variance)[: len(pinned)], np.sqrt(variance[len(pinned) :]))


def term_effects(classes: Classes, point: Point) -> np.ndarray:
    return np.array([point.effects[kind, classes.products.index(fields)] for kind, fields in classes.terms])


def _reported(classes: Classes, point: Point) -> np.ndarray:
    return np.concatenate([point.shares[:1], classes.m_and_u(point).ravel(), term_effects(classes, point)])


def _prior_information(classes: Classes, point: Point) -> np.ndarray:
    """That of the added pairs, and a trace more, which settles the directions that change nothing."""
    scores = [np.eye(classes.count) - point.shares]
    scores += [np.eye(len(levels)) - classes.together * levels for levels in point.levels]
    information = block_diag(*(JEFFREYS * part.T @ part for part in scores), 0.1 * np.eye(classes.used.size))
    return information + 1e-3 * np.eye(len(information))
