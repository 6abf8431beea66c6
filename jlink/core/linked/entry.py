"""Where `regress` sends a linkage, or a table whose links may be wrong."""

from numbers import Real

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_choice, require_seed
from jlink.core.linkage import Linkage
from jlink.core.linkage.posterior import Sides
from jlink.core.linked.being_linked import MatchStudy, formula_of_links
from jlink.core.linked.exchangeable import WEIGHTINGS
from jlink.core.linked.result import LinkedRegression
from jlink.core.linked.studies import FileStudy, LinkageStudy
from jlink.core.linked.variables import LinkedVariables, gaps, homes_of
from jlink.core.regression.methods import FILE_METHODS, LINKAGE_METHODS
from jlink.core.regression.result import Options, Regression
from jlink.core.stats.design import formula_variables
from jlink.core.stats.expressions import column_named
from jlink.core.stats.formula import parse_formula
from jlink.core.stats.sample import EstimationSample
from jlink.core.stats.variables import column_names
from jlink.core.tables import as_table


class OneTable(Regression):
    """A fit whose variables are all in one table of a linkage."""

    remarks: list[str]

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *super().notes]


def regress_linked(
    text: str,
    data: object,
    options: Options,
    method: str,
    seed: int = 0,
    correct: object = None,
    by: object = None,
    audited: object = None,
) -> LinkedRegression | Regression:
    if not isinstance(data, Linkage):
        return _of_file(text, as_table(data, "the table"), options, method, correct, by, audited)
    if any(value is not None for value in (correct, by, audited)):
        raise JlinkError("`correct`, `by` and `audited` are for a table; a linkage knows its own error rates")
    require_seed(seed)
    return _of_linkage(text, data, options, method, seed)


def _of_linkage(
    text: str, linkage: Linkage, options: Options, method: str, seed: int
) -> LinkedRegression | Regression:
    linkage.require_tables("a regression")
    require_choice("method for a linkage", method, ("auto", *LINKAGE_METHODS))
    options = options.among(tuple(homes_of(linkage.inputs)))
    if (formula := formula_of_links(text, linkage)) is not None:
        return LinkedRegression(MatchStudy(formula, linkage, options, seed), method)
    placed = LinkedVariables.of(text, linkage.inputs, options.survey)
    if len(placed.tables) == 2:
        return LinkedRegression(LinkageStudy(placed, linkage, options, seed), method)
    inputs = linkage.inputs
    stand_ins = Sides(linkage, (placed.home, placed.home), gaps(inputs, placed.tables)).stand_ins(0)
    people = stand_ins == np.arange(len(stand_ins))
    fit = OneTable(placed.formula, EstimationSample.of(placed.tables[placed.home].take(people)), options)
    fit.remarks = [
        f"All the variables are in {inputs.labels[placed.home]}, so no link is needed: each of its "
        f"{people.sum():,} people counts once, linked or not.",
        *placed.notes,
    ]
    return fit


def _of_file(
    text: str,
    table: pd.DataFrame,
    options: Options,
    method: str,
    correct: object,
    by: object,
    audited: object,
) -> LinkedRegression:
    require_choice("method for a table", method, ("auto", *FILE_METHODS))
    if correct is None and (method in WEIGHTINGS or by is not None or audited is not None):
        raise JlinkError(
            "Chambers' corrections need `correct`, the share of the links that are right; "
            "if it is unknown, give method='mixture' alone"
        )
    if options.errors != "auto" or options.survey:
        raise JlinkError(
            "the corrections for a linked file have their own errors; omit `errors`, `cluster`, `weights` and `strata`"
        )
    by = None if by is None else column_named(str(by), column_names(table))
    labels: tuple[str, ...] = () if by is None else (by,)
    if correct is not None and not isinstance(correct, Real):
        correct = column_named(str(correct), column_names(table))
        labels = tuple(dict.fromkeys([*labels, correct]))
    formula = parse_formula(text, column_names(table))
    naive = Regression(formula, EstimationSample.of(formula_variables(formula, table, labels)), options)
    return LinkedRegression(FileStudy(naive, correct, by, audited), method)
