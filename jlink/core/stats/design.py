"""From a formula and its variables to a design matrix, for the fitted rows and for new ones."""

import ast
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from jlink.core.errors import JlinkError, require_column, suggest
from jlink.core.stats.expressions import Expression, Values
from jlink.core.stats.formula import Formula, Term, term_label
from jlink.core.stats.survey import SurveyDesign
from jlink.core.stats.variables import Variables, column_names, listed, name_rows, read_variables
from jlink.core.tables import as_table

if TYPE_CHECKING:
    from formulaic import ModelSpec

MOST_COEFFICIENTS = 1000
MOST_CELLS = 500_000_000
LARGEST = 1e150  # squares must stay finite
WIDE = 50  # coefficients, beyond which a design is mostly the zeros of categories
TALL = 20_000  # rows

Part = tuple[Expression, int | None]  # a factor of a column, with the level of a category


@dataclass(frozen=True)
class Design:
    """How a formula's terms become columns. Holds no rows, so it serves any table of those variables."""

    formula: Formula
    levels: dict[Expression, pd.Index]  # of each categorical factor, the reference level first
    categories: dict[str, pd.Index]  # of each categorical covariate
    parts: list[list[Part]]  # of each column
    names: pd.Index
    terms: list[str]  # the term that each column belongs to
    spec: "ModelSpec"  # formulaic's, which remembers the knots of splines and the like

    @property
    def has_constant(self) -> bool:
        """The intercept, or a category with a column for every level."""
        return any(all(factor in self.levels for factor, _ in parts) for parts in self.parts)

    @cached_property
    def plain_effects(self) -> list[int]:
        """The coefficients that alone give an effect: their covariate is in no other term."""
        uses = Counter(name for term in self.formula.terms for name in {c for f in term for c in f.columns})
        return [
            at
            for at, parts in enumerate(self.parts)
            if len(parts) == 1
            and ("[T." in self.names[at] if parts[0][1] is not None else not parts[0][0].is_basis)
            and all(uses[name] == 1 for name in parts[0][0].columns)
        ]

    def matrix(self, variables: Variables) -> np.ndarray:
        """Shape (rows, coefficients), stored by column."""
        frame = _frame(self.formula, self.levels, variables)
        output = self.spec.output if len(frame) > TALL else "numpy"  # the others cost much for each column
        return _checked(self.spec.get_model_matrix(frame, output=output), self.terms, variables.index)

    def offset(self, variables: Variables) -> np.ndarray:
        parts = (finite_numbers(offset, variables) for offset in self.formula.offsets)
        return sum(parts, np.zeros(len(variables.index)))

    def read(self, new: Any) -> Variables:
        """The covariates of new rows: a table, or a dict of values or lists of values."""
        if isinstance(new, dict):
            try:
                arrays = np.broadcast_arrays(
                    *(np.atleast_1d(np.array(v, dtype=object)) for v in new.values())
                )
                new = pd.DataFrame(dict(zip(new, arrays, strict=True)))
            except ValueError:
                raise JlinkError("give each covariate one value, or lists of one length") from None
        table = new if isinstance(new, pd.DataFrame) else as_table(new, "the new rows")
        for name in self.formula.covariates:
            require_column(name, column_names(table), "the new rows")
        variables = read_variables(table, self.formula.covariates, self.categories)
        for name, known in self.categories.items():
            given = pd.Categorical(variables.columns[name])
            codes = np.append(_positions(given.categories, known), -1)[given.codes]
            if (unknown := (codes < 0) & (given.codes >= 0)).any():
                value = given[unknown][0]
                raise JlinkError(f"the fit has no rows with {name} = {value}; {suggest(value, known)}")
            variables.columns[name] = pd.Categorical.from_codes(codes, known)
        return variables


def formula_variables(
    formula: Formula, table: pd.DataFrame, labels: tuple[str, ...] = (), survey: SurveyDesign | None = None
) -> Variables:
    """The formula's columns, and any that only label rows or belong to the survey's design."""
    declared = {
        inner.label
        for factor in (formula.response, *formula.factors)
        if isinstance(factor.tree, ast.Call) and ast.unparse(factor.tree.func) == "C"
        for inner in map(Expression.of, factor.tree.args[:1])
        if isinstance(inner.tree, ast.Name)
    }
    extra = [name for name in labels if name not in formula.columns]
    variables = read_variables(table, [*formula.columns, *extra], {*declared, *extra})
    if survey:
        sampling = survey.read(table).columns  # a stratum that is also a covariate keeps its type there
        variables.columns.update(
            {n: v for n, v in sampling.items() if n not in formula.columns or n == survey.weights}
        )
    return variables


def build_design(
    formula: Formula, variables: Variables, constant: bool = True, sparse: bool = False
) -> tuple[Design, Any]:
    """The design that complete `variables` call for, and its matrix.

    Without `constant`, categories are coded as beside an intercept, which a baseline of the model's own replaces.
    With `sparse`, the matrix of a wide design stays so.
    Formulaic codes the terms. It would run what it is given, and so gets only numbered factors and literals.
    """
    import formulaic

    levels, factors = {}, formula.factors
    for factor in factors:
        if factor.argument is factor and isinstance(
            values := factor.evaluate(variables.columns), pd.Categorical
        ):
            levels[factor] = _present(values)
            _require_levels(factor, levels[factor])
    width = 1
    for term in formula.terms:
        width += prod(len(levels[factor]) - 1 for factor in term if factor in levels)
        _require_room(term, width, len(variables.index))
    wanted = [()] * (formula.intercept or not constant) + list(formula.terms)
    if not wanted:
        raise JlinkError(f"{formula} has no coefficient to estimate; keep the intercept or add a term")
    code = [
        ":".join(factor.applied_to(f"f{factors.index(factor)}") for factor in term) or "1" for term in wanted
    ]
    frame = _frame(formula, levels, variables)
    # A DataFrame is stored column by column, as the fit wants it. Formulaic's array would have to be transposed.
    output = "sparse" if width > WIDE else "pandas" if len(frame) > TALL else "numpy"
    try:
        with np.errstate(all="ignore"):
            found = _terms(tuple(code)).get_model_matrix(frame, context={}, na_action="ignore", output=output)
    except formulaic.errors.FactorEvaluationError as error:
        culprit = factors[int(re.findall(r"\(f(\d+)", str(error))[0])]
        raise JlinkError(f"cannot compute {culprit.label}: {error.__cause__}") from None
    names, parts, terms = [], [], []
    for term, built in zip(wanted, found.model_spec.structure, strict=True):
        for column in built.columns if term or constant else ():
            pieces = [_piece(piece, factors, levels) for piece in column.split(":")] if term else []
            name = ":".join(label for _, label in pieces) or "Intercept"
            while name in names:  # a column may be called Intercept, or a:b
                name = f"`{name}`"
            names.append(name)
            parts.append([part for part, _ in pieces])
            terms.append(term_label(term) or "Intercept")
    covariates = {name: variables.columns[name] for name in formula.covariates}
    categories = {name: _present(v) for name, v in covariates.items() if isinstance(v, pd.Categorical)}
    design = Design(formula, levels, categories, parts, pd.Index(names), terms, found.model_spec)
    is_plain = all(len(term) < 2 for term in wanted) and all(one.argument is one for one in factors)
    return design, _checked(found, terms, variables.index, sparse, is_finite=is_plain)


@lru_cache(maxsize=64)
def _terms(code: tuple[str, ...]) -> Any:
    import formulaic

    return formulaic.Formula(list(code), _ordering="none")


def _frame(formula: Formula, levels: dict[Expression, pd.Index], variables: Variables) -> pd.DataFrame:
    """Each factor's numbers, or the positions of its levels."""
    columns: dict[str, Values] = {}
    for number, factor in enumerate(formula.factors):
        if factor not in levels:
            columns[f"f{number}"] = finite_numbers(factor.argument, variables)
            continue
        values = pd.Categorical(factor.evaluate(variables.columns))
        codes = np.append(levels[factor].get_indexer(values.categories), -1)[values.codes]
        if (codes < 0).any():
            raise JlinkError(
                f"the fit has no rows with {factor.label} = {listed(values[codes < 0].unique())}"
            )
        columns[f"f{number}"] = pd.Categorical.from_codes(codes, range(len(levels[factor])), validate=False)
    return pd.DataFrame(columns, pd.RangeIndex(len(variables.index)), copy=False)


def _piece(text: str, factors: list[Expression], levels: dict[Expression, pd.Index]) -> tuple[Part, str]:
    """One factor of a column that formulaic calls `f0[T.2]` or `bs(f1, df=4)[3]`, and its label."""
    factor = factors[int(re.findall(r"\bf(\d+)", text)[0])]
    contrast, number = (re.findall(r"\[(T\.)?(\d+)\]$", text) or [("", "")])[0]
    if factor in levels:
        return (factor, int(number)), f"{factor.label}[{contrast}{levels[factor][int(number)]}]"
    return (factor, None), factor.label + f"[{number}]" * bool(number)


def _checked(
    found: Any, terms: list[str], index: pd.Index, sparse: bool = False, is_finite: bool = False
) -> Any:
    matrix = found.__wrapped__
    matrix = matrix.to_numpy(float) if isinstance(matrix, pd.DataFrame) else matrix
    matrix = matrix[:, 1:] if matrix.shape[1] > len(terms) else matrix  # an intercept that is not wanted
    if sparse and issparse(matrix) and matrix.nnz < prod(matrix.shape) / 10 and abs(matrix).max() < LARGEST:
        return csr_array(matrix, dtype=float)
    matrix = matrix.toarray(order="F") if issparse(matrix) else np.asfortranarray(matrix, float)
    if matrix.size and not is_finite and not (matrix.min() > -LARGEST and matrix.max() < LARGEST):
        for column, term in zip(matrix.T, terms, strict=True):
            require_finite(column, term, index)
    return matrix


def finite_numbers(expression: Expression, variables: Variables) -> np.ndarray:
    values = expression.numbers(variables.columns)
    require_finite(values, expression.label, variables.index)
    return values


def require_finite(values: np.ndarray, label: str, index: pd.Index) -> None:
    if len(values) and not (values.min() > -LARGEST and values.max() < LARGEST):
        rows = name_rows(index[~(np.abs(values) < LARGEST)])
        raise JlinkError(
            f"{label} is undefined, infinite or too large in {rows}; exclude them or change the term"
        )


def _present(values: Values) -> pd.Index:
    assert isinstance(values, pd.Categorical)
    return values.categories[np.bincount(values.codes, minlength=len(values.categories)) > 0]


def _positions(given: pd.Index, known: pd.Index) -> np.ndarray:
    """Where each value stands among the levels, whether it was typed as 2, 2.0 or "2"."""
    found = {key: at for at, level in enumerate(known) for key in (str(level), level)}
    return np.array([found.get(value, found.get(str(value), -1)) for value in given], dtype=int)


def _require_levels(factor: Expression, levels: pd.Index) -> None:
    if len(levels) < 2:
        raise JlinkError(f"{factor.label} is {listed(levels)} in every row that is fitted; drop the term")
    if (first := factor.reference) is not None and first not in (levels[0], str(levels[0])):
        raise JlinkError(f"no level {first!r} in {factor.label}; {suggest(first, levels)}")


def _require_room(term: Term, coefficients: int, rows: int) -> None:
    if coefficients > MOST_COEFFICIENTS or coefficients * rows > MOST_CELLS:
        raise JlinkError(
            f"{term_label(term)} brings the model to {coefficients:,} coefficients on {rows:,} rows; "
            f"the limits are {MOST_COEFFICIENTS:,} coefficients and {MOST_CELLS:,} cells. "
            "Merge categories or drop the term"
        )
