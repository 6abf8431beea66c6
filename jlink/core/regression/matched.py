"""Conditional logistic regression of matched sets, and McNemar's test of matched pairs."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.regression.result import Options
from jlink.core.stats.coefficients import Coefficients
from jlink.core.stats.design import build_design, formula_variables
from jlink.core.stats.expressions import column_named
from jlink.core.stats.families import BINOMIAL
from jlink.core.stats.formula import parse_formula
from jlink.core.stats.glm import least_squares
from jlink.core.stats.sample import EstimationSample
from jlink.core.stats.sandwich import totals
from jlink.core.stats.variables import column_names
from jlink.core.tables import as_table
from jlink.core.wording import counted, listed


class MatchedRegression(Coefficients):
    """Odds ratios within sets of matched rows, whose own odds are conditioned away.

    `sets` is the number of sets, and `informative` that of those with both outcomes, which alone count.
    """

    def __init__(self, text: str, data: Any, matched: str, options: Options) -> None:
        if options.family is not BINOMIAL or options.survey or options.errors not in ("auto", "classical"):
            raise JlinkError("matched sets take family='binomial', and no weights, strata, cluster or errors")
        table = as_table(data, "the table")
        formula, matched = (
            parse_formula(text, column_names(table)),
            column_named(matched, column_names(table)),
        )
        sample = EstimationSample.of(formula_variables(formula, table, (matched,)))
        variables = sample.variables
        response = BINOMIAL.response(formula.response, variables)
        if response.grouped or formula.offsets or not formula.terms:
            raise JlinkError("matched sets need a row for each person, at least one term, and no offset")
        design, self._matrix = build_design(formula, variables, constant=False)
        self._y, self._set = response.values, pd.factorize(variables.columns[matched])[0]
        sizes, cases = np.bincount(self._set), np.bincount(self._set, self._y)
        mixed = (cases > 0) & (cases < sizes)
        self.nobs, self.sets, self.informative = len(self._y), len(sizes), int(mixed.sum())
        if not self.informative:
            raise JlinkError(
                f"no set of {matched!r} holds both outcomes of {response.label}, so none compares them"
            )
        rows = mixed[self._set]
        within = (self._matrix - (totals(self._matrix, self._set) / sizes[:, None])[self._set])[rows]
        if (flat := np.abs(within).max(axis=0) <= 1e-12 * np.abs(self._matrix).max(axis=0)).any():
            raise JlinkError(
                f"{listed(design.names[flat])} is the same within each set of {matched!r}, so the matching "
                "already allows for it; drop the term"
            )
        root = least_squares(within, self._y[rows], list(design.names)).root * np.sqrt(rows.sum())
        estimates, covariance = _conditional_logit(self._y[rows], within @ root, self._set[rows])
        super().__init__(
            design,
            BINOMIAL,
            root @ estimates,
            root @ covariance @ root.T,
            np.inf,
            options.level,
            response.label,
        )
        basis = f"{counted(self.sets, 'set')} of {matched}, of which {self.informative:,} hold both outcomes."
        self.notes = [basis, *sample.notes]

    def mcnemar(self) -> pd.Series:
        """For pairs and one term of two values: the four kinds of pair, and McNemar's exact test.

        Each pair has either one row with each value of the term, or one row with each outcome.
        """
        from statsmodels.stats.contingency_tables import mcnemar

        order, x = np.argsort(self._set, kind="stable"), self._matrix[:, 0]
        order = order[np.bincount(self._set)[self._set[order]] > 1]  # a row whose partner was dropped
        if np.bincount(self._set).max() == 2 and len(self.params) == 1 and len(np.unique(x)) == 2:
            exposed, y = (x == x.max())[order].reshape(-1, 2), (self._y == 1)[order].reshape(-1, 2)
            for role, value in ((exposed, y), (y, exposed)):
                if (role.sum(axis=1) == 1).all():
                    counts = np.bincount(2 * value[role] + value[~role], minlength=4)
                    p = mcnemar(counts.reshape(2, 2), exact=True).pvalue
                    return pd.Series([*counts, p], ["neither", "against", "for", "both", "p"])
        raise JlinkError(
            "McNemar's test takes pairs and one term of two values, with one exposed row or one case in each pair"
        )

    def bands(self, *_: Any) -> dict[str, np.ndarray]:
        raise JlinkError("a conditional model leaves each set's own odds unknown, and so predicts nothing")

    @property
    def _title(self) -> str:
        return "Conditional logistic regression"

    def _footer(self) -> list[str]:
        return ["", *self.notes]


def _conditional_logit(y: np.ndarray, matrix: np.ndarray, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For columns of unit variance."""
    from statsmodels.discrete.conditional_models import ConditionalLogit

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # a failure is told below, in the user's terms
        try:
            fit = ConditionalLogit(y, matrix, groups=sets).fit(method="newton", maxiter=30)
            if np.abs(fit.params).max() < 30 and (fit.bse < 100).all():
                return fit.params, fit.cov_params()
        except (np.linalg.LinAlgError, ValueError):
            pass
    raise JlinkError(
        "perfect separation: the terms tell the outcomes apart within the sets, so the estimates are infinite. "
        "Drop a term, or merge its rare categories"
    )
