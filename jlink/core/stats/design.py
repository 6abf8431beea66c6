"""From a formula and its variables to a design matrix, for the fitted rows and for new ones."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, require_column, suggest
from jlink.core.stats.expressions import Expression, Values
from jlink.core.stats.formula import Formula, Term, term_label
from jlink.core.stats.variables import Variables, column_names, listed, name_rows, read_variables
from jlink.core.tables import as_table

MOST_COEFFICIENTS = 1000
MOST_CELLS = 500_000_000
LARGEST = 1e150  # squares must stay finite


@dataclass(frozen=True)
class Design:
    """How a formula's terms become columns. Holds no rows, so it serves any table of those variables."""

    formula: Formula
    levels: dict[Expression, pd.Index]  # of each categorical factor, the reference level first
    categories: dict[str, pd.Index]  # of each categorical covariate
    parts: list[list[tuple[Expression, int | None]]]  # each column's factors, with the level of a category
    names: pd.Index
    terms: list[str]  # the term that each column belongs to
    has_constant: bool  # the intercept, or a category with a column for every level

    @property
    def plain_effects(self) -> list[int]:
        """The coefficients that alone give an effect: their covariate is in no other term."""
        uses = Counter(name for term in self.formula.terms for name in {c for f in term for c in f.columns})
        return [
            at
            for at, parts in enumerate(self.parts)
            if len(parts) == 1
            and (parts[0][1] is None or "[T." in self.names[at])
            and all(uses[name] == 1 for name in parts[0][0].columns)
        ]

    def matrix(self, variables: Variables) -> np.ndarray:
        """Shape (rows, coefficients), stored by column."""
        values = {factor: self._coded(factor, variables) for factor in self.formula.factors}
        matrix = np.empty((len(variables.index), len(self.parts)), order="F")
        for column, parts in zip(matrix.T, self.parts, strict=True):
            factors = [values[f] if level is None else values[f] == level for f, level in parts]
            with np.errstate(over="ignore"):
                column[:] = reduce(np.multiply, factors) if factors else 1
            if len(parts) > 1:
                require_finite(column, term_label(tuple(factor for factor, _ in parts)), variables.index)
        return matrix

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

    def _coded(self, factor: Expression, variables: Variables) -> np.ndarray:
        if factor not in self.levels:
            return finite_numbers(factor, variables)
        values = pd.Categorical(factor.evaluate(variables.columns))
        codes = np.append(self.levels[factor].get_indexer(values.categories), -1)[values.codes]
        if (codes < 0).any():
            raise JlinkError(
                f"the fit has no rows with {factor.label} = {listed(values[codes < 0].unique())}"
            )
        return codes


def formula_variables(formula: Formula, table: pd.DataFrame, labels: tuple[str, ...] = ()) -> Variables:
    """The formula's columns, and any that only label rows (clusters), with their missing values."""
    declared = {
        inner.label
        for factor in (formula.response, *formula.factors)
        for inner in factor.arguments("C")
        if isinstance(inner.tree, ast.Name)
    }
    extra = [name for name in labels if name not in formula.columns]
    return read_variables(table, [*formula.columns, *extra], {*declared, *extra})


def build_design(formula: Formula, variables: Variables) -> Design:
    """Find the levels in complete `variables`, and code each term so that no column repeats another."""
    levels = {}
    for factor in formula.factors:
        if isinstance(values := factor.evaluate(variables.columns), pd.Categorical):
            levels[factor] = _present(values)
            _require_levels(factor, levels[factor])
    spanned: set[frozenset[Expression]] = {frozenset()} if formula.intercept else set()
    names = ["Intercept"] if formula.intercept else []
    parts: list[list[tuple[Expression, int | None]]] = [[]] if formula.intercept else []
    terms = list(names)
    for term in formula.terms:
        for coding in _codings(term, levels, spanned):
            factors = [factor for factor in term if factor in coding or factor not in levels]
            choices: list[Any] = [
                range(coding[f], len(levels[f])) if f in coding else [None] for f in factors
            ]
            _require_room(term, len(parts) + prod(map(len, choices)), len(variables.index))
            for chosen in product(*reversed(choices)):
                parts.append(list(zip(factors, reversed(chosen), strict=True)))
                terms.append(term_label(term))
                name = ":".join(
                    f.label if level is None else f"{f.label}[{'T.' * coding[f]}{levels[f][level]}]"
                    for f, level in parts[-1]
                )
                while name in names:  # a column may be called Intercept, or a:b
                    name = f"`{name}`"
                names.append(name)
    if not parts:
        raise JlinkError(f"{formula} has no coefficient to estimate; keep the intercept or add a term")
    covariates = {name: variables.columns[name] for name in formula.covariates}
    categories = {name: _present(v) for name, v in covariates.items() if isinstance(v, pd.Categorical)}
    return Design(formula, levels, categories, parts, pd.Index(names), terms, frozenset() in spanned)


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


def _codings(
    term: Term, levels: dict[Expression, pd.Index], spanned: set[frozenset[Expression]]
) -> Iterator[dict[Expression, int]]:
    """The blocks that a term adds: for each categorical factor in a block, the first level to get a column.

    Each subset of a term's categorical factors stands for one block of contrasts. Those not yet in the model
    are added, and a block joins the one with a factor more, which then keeps its reference level.
    """
    categorical = [factor for factor in term if factor in levels]
    numeric = frozenset(term) - set(categorical)
    blocks: list[dict[Expression, int]] = []
    for size in range(len(categorical) + 1):
        for subset in combinations(categorical, size):
            if numeric.union(subset) not in spanned:
                spanned.add(numeric.union(subset))
                blocks.append(dict.fromkeys(subset, 1))
    while blocks:
        block = blocks.pop(0)
        for larger in blocks:
            added = larger.keys() - block.keys()
            if len(added) == 1 and block.items() <= larger.items() and larger[factor := added.pop()]:
                larger[factor] = 0
                break
        else:
            yield block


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
    match factor.tree:
        case ast.Call(keywords=[ast.keyword("ref", ast.Constant(first))]) if first not in (
            levels[0],
            str(levels[0]),
        ):
            raise JlinkError(f"no level {first!r} in {factor.label}; {suggest(first, levels)}")


def _require_room(term: Term, coefficients: int, rows: int) -> None:
    if coefficients > MOST_COEFFICIENTS or coefficients * rows > MOST_CELLS:
        raise JlinkError(
            f"{term_label(term)} brings the model to {coefficients:,} coefficients on {rows:,} rows; "
            f"the limits are {MOST_COEFFICIENTS:,} coefficients and {MOST_CELLS:,} cells. "
            "Merge categories or drop the term"
        )
