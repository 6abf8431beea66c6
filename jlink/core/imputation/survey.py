"""Predictors that bring a survey's design into the imputation model (Reiter, Raghunathan and Kinney 2006)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jlink.core.imputation.columns import Variable
from jlink.core.imputation.design import Incomplete, independent
from jlink.core.stats.survey import SurveyDesign
from jlink.core.stats.variables import column_names

ROWS_EACH = 10  # the fewest observed rows for each such predictor


def with_design(source: Incomplete, survey: SurveyDesign) -> Incomplete:
    """The design's own columns are never imputed. They give predictors, the most needed first, as rows allow."""
    if not survey:
        return source
    survey = survey.among(column_names(source.frame))
    design = survey.read(source.frame).columns
    columns = [column for column in source.columns if str(column.name) not in design]
    passed = source.passed | {name: "survey design" for name in source.frame.columns if str(name) in design}
    simple = [c for c in columns if len(c.levels) == 2 or (c.is_quantity and len(c.levels) > 2)]
    values = {c.name: (c.values - c.observed.mean()) / c.observed.std() for c in simple}
    found = {}
    if survey.weights is not None:
        # A weighted analysis is wanted because the relations may vary with the weights.
        weights = np.nan_to_num(design[survey.weights] / np.nanmean(design[survey.weights]) - 1)
        found[survey.weights] = weights
        found |= {
            f"{survey.weights} × {name}": weights * v for name, v in values.items() if not np.isnan(v).any()
        }
    if survey.cluster is not None:
        cluster = (
            pd.DataFrame({name: design[name] for name in survey.labels})
            .groupby(list(survey.labels), dropna=False, observed=True)
            .ngroup()
        )
        found |= {
            f"{name} in the {survey.cluster}": _of_others(v, cluster.to_numpy()) for name, v in values.items()
        }
    if survey.strata is not None:
        codes, strata = pd.factorize(design[survey.strata])
        found |= {f"{survey.strata} {name}": 1.0 * (codes == k) for k, name in enumerate(strata[:500]) if k}
    room = min((len(column.observed_rows) for column in columns), default=0) // ROWS_EACH
    auxiliary = [Variable(name, "numeric", v) for name, v in found.items() if np.ptp(v) > 1e-9][:room]
    if auxiliary:
        centred = np.column_stack([(c.values - c.values.mean()) / c.values.std() for c in auxiliary])
        kept = independent(centred.T @ centred, len(centred))[0]
        auxiliary = [column for column, is_kept in zip(auxiliary, kept, strict=True) if is_kept]
    return replace(source, columns=columns, passed=passed, auxiliary=auxiliary)


def _of_others(values: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """The mean that the rest of a row's cluster shows, shrunk by one more row at the overall mean."""
    seen, known = ~np.isnan(values), np.nan_to_num(values)
    return (np.bincount(cluster, known)[cluster] - known) / (np.bincount(cluster, seen)[cluster] - seen + 1)
