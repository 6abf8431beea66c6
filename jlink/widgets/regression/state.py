"""A fit as the user has altered it, with its figures for all the table's complete rows."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.regression import Regression


def with_errors(fit: Regression, errors: str) -> Regression:
    """The fit with this kind of standard errors, which "auto" may not have chosen for it."""
    if fit.errors == errors:
        return fit
    return Regression(fit.design.formula, fit.sample, replace(fit.options, errors=errors))


class State:
    """A point's id is its position among the complete rows, excluded ones included."""

    def __init__(self, original: Regression, kept: np.ndarray, dropped: list[str]) -> None:
        self.original, self.kept, self.dropped = original, kept, dropped
        self.rows = original.sample.complete
        self.moved = not np.array_equal(kept, original.sample.kept)
        self.altered = self.moved or bool(dropped)
        self.fit = original.refit(self.rows.index[~kept], dropped) if self.altered else original

    @cached_property
    def before(self) -> Regression:
        """The original, with errors that can be compared with the fit's."""
        return with_errors(self.original, self.fit.errors)

    @cached_property
    def full(self) -> Regression:
        """The original model on the rows now kept."""
        if not self.dropped:
            return self.fit
        return self.original.refit(self.fit.excluded) if self.moved else self.original

    @cached_property
    def observed(self) -> np.ndarray:
        fit = self.fit
        with suppress(JlinkError):  # a row may have been excluded for having no valid response
            return fit.problem.family.response(fit.design.formula.response, self.rows).values
        return self.padded(fit.problem.response.values)

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.fit.problem.family.mean(self.fit.predictor_of_all())

    @cached_property
    def residual(self) -> np.ndarray:
        return self.observed - self.fitted

    def diagnostic(self, name: str) -> np.ndarray:
        return self.padded(self.fit.diagnostics()[name].to_numpy())

    def padded(self, values: np.ndarray) -> np.ndarray:
        """One value for each fitted row, as one for each complete row."""
        if len(values) == len(self.kept):
            return values
        padded = np.full(len(self.kept), np.nan)
        padded[self.kept] = values
        return padded

    def variable(self, name: str) -> np.ndarray | pd.Categorical:
        return self.rows.columns[name] if name in self.original.design.formula.covariates else self.observed
