"""Standard errors that do not trust the model's variance: robust and clustered."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.regression.diagnostics import orthonormal, slack

if TYPE_CHECKING:
    from jlink.core.regression.result import Regression

ERRORS = ("auto", "classical", "robust", "HC0", "HC1", "HC2", "HC3")


def sandwich_root(fit: "Regression") -> tuple[np.ndarray, int]:
    """A root of the covariance (root @ root.T), and the number of clusters, which is 0 without them."""
    cluster, clusters = fit.options.cluster, 0
    residuals = fit.pearson
    if cluster is None:
        # A row that fixes a coefficient alone has no residual to go by, and takes the pooled one.
        residuals = residuals / slack(fit) ** {"HC2": 0.5, "HC3": 1}.get(fit.errors, 0)
        residuals[np.isnan(slack(fit))] = np.sqrt(fit.dispersion)
    scores = orthonormal(fit) * residuals[:, None]
    factor = fit.nobs / fit.df_resid
    if cluster is not None:
        codes, labels = pd.factorize(fit.sample.variables.columns[cluster])
        if (clusters := len(labels)) < 2:
            raise JlinkError(
                f"column {cluster!r} puts all rows in one cluster; clustered errors need several"
            )
        scores = np.column_stack([np.bincount(codes, column) for column in scores.T])
        factor = clusters / (clusters - 1) * (fit.nobs - 1) / fit.df_resid
    meat = scores.T @ scores * (factor if fit.errors == "HC1" else 1)
    sizes, directions = np.linalg.eigh(meat)
    root = fit.solution.root @ directions * np.sqrt(np.maximum(sizes, 0))
    classical = np.sum(fit.solution.root**2, axis=1) * fit.dispersion
    if cluster is not None and (np.sum(root**2, axis=1) < 1e-12 * classical).any():
        raise JlinkError(
            f"the terms fit every cluster of {cluster!r} exactly, which leaves nothing to estimate clustered "
            "errors from; drop the terms that tell the clusters apart, or cluster by something else"
        )
    return root, clusters
