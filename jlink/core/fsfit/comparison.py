"""The standard models, with which any other of the same pairs is compared."""

from contextlib import suppress

import numpy as np

from jlink.core.errors import JlinkError
from jlink.core.fsfit.classes import LatentModel
from jlink.core.fsfit.default import DefaultModel
from jlink.core.fsfit.latent import Classes
from jlink.core.fsfit.result import PairModel
from jlink.core.fsfit.source import Source
from jlink.core.fsfit.terms import with_found_terms

STANDARD = ("default", "textbook", "log-linear", "three classes")


def standard_model(source: Source, name: str, pins: np.ndarray) -> PairModel:
    if name == "default":
        return DefaultModel(source)
    classes = Classes(source.patterns, 3 if name == "three classes" else 2, (), source.possible)
    model = LatentModel.fit(source, classes, pins)
    return with_found_terms(model) if name == "log-linear" else model


def standard_models(source: Source, pins: np.ndarray) -> list[PairModel]:
    """Those that the patterns cannot determine are left out."""
    models = []
    for name in STANDARD:
        with suppress(JlinkError):
            models.append(standard_model(source, name, pins))
    return models
