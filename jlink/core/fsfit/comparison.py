"""Several models of the same pairs, side by side."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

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


def standard_models(own: PairModel) -> dict[str, PairModel]:
    """Those that the patterns cannot determine are left out."""
    models = []
    for name in STANDARD:
        with suppress(JlinkError):
            models.append(standard_model(own.source, name, own.pins))
    return {model.name: model for model in [*models, own]}


def comparison(models: Mapping[str, PairModel]) -> pd.DataFrame:
    rows = {}
    for name, model in models.items():
        row: dict[str, object] = {"matches": model.matches}
        if isinstance(model, LatentModel):
            parameters = model.classes.parameters - np.count_nonzero(model.pins)
            row |= {"low": model.matches_interval[0], "high": model.matches_interval[1]}
            row["parameters"] = parameters
            if not model.source.patterns.sampled:  # a weighted sample's likelihood compares nothing
                penalty = parameters * np.log(model.source.patterns.counts.sum())
                row |= {"log_likelihood": model.log_likelihood, "bic": penalty - 2 * model.log_likelihood}
        row["dependent_pairs"] = len({key[1:] for key in model.dependence.index[model.dependence["flagged"]]})
        rows[name] = row | {"adequate": model.adequate}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    return table[list(rows[max(rows, key=lambda name: len(rows[name]))])]
