"""Conditions that every link must meet, written as for `DataFrame.query`."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError, suggest
from jlink.core.linkage.comparators.kinds import KINDS, kind_of
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.values.distinct import distinct
from jlink.core.tables.numbers import parse_numbers

SIDES = ("_left", "_right")
# No call and no attribute, since a condition may come from a saved file and must not run code.
ALLOWED = (
    ast.Expression, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Name, ast.Constant, ast.List, ast.Tuple,
    ast.Load, ast.boolop, ast.unaryop, ast.cmpop, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.BitAnd, ast.BitOr,
)  # fmt: skip


@dataclass(frozen=True)
class Operand:
    side: int  # 0 for the record of the earlier table
    values: pd.Series  # of the user's tables stacked; missing in those that lack the column


@dataclass(frozen=True)
class Condition:
    text: str
    expression: str  # in the names of the operands
    operands: dict[str, Operand]

    def broken(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Of pairs of stacked rows. A missing value breaks nothing."""
        rows = left, right
        frame = pd.DataFrame(
            {name: one.values.array.take(rows[one.side]) for name, one in self.operands.items()}
        )
        try:
            holds = frame.eval(self.expression, engine="python")
        except (TypeError, ValueError, NotImplementedError) as error:
            raise JlinkError(
                f"the condition {self.text!r} cannot be worked out ({error}); mend `require`"
            ) from None
        if not isinstance(holds, pd.Series) or holds.dtype.kind != "b":
            raise JlinkError(
                f"the condition {self.text!r} is not true or false; write a comparison, as in 'a <= b'"
            )
        return ~holds.fillna(True).to_numpy(bool) & frame.notna().all(axis=1).to_numpy()


@dataclass(frozen=True)
class Requirements:
    conditions: list[Condition]
    inputs: Inputs

    @classmethod
    def of(cls, require: str | Sequence[str] | None, inputs: Inputs) -> "Requirements":
        texts = [require] if isinstance(require, str) else require or []
        if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
            raise JlinkError(
                '`require` takes a condition or a list of them, as in require="last_seen <= died"'
            )
        conditions = [_parsed(text, inputs) for text in texts]
        for condition in conditions:  # so that a mistake shows before the work starts
            condition.broken(*np.zeros((2, 1), int))
        return cls(conditions, inputs)

    def on(self, rows: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray] | None:
        """Which pairs of the records with these `rows` are barred."""
        return partial(self._barred, rows) if self.conditions else None

    def _barred(self, rows: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        one, other = np.minimum(rows[left], rows[right]), np.maximum(rows[left], rows[right])
        barred = np.any([condition.broken(one, other) for condition in self.conditions], axis=0)
        # Within a table neither record is the left one, so it is enough that one order meets the conditions.
        within = barred & (self.inputs.source(one) == self.inputs.source(other))
        barred[within] = np.any(
            [condition.broken(other[within], one[within]) for condition in self.conditions], axis=0
        )
        return barred


def _parsed(text: str, inputs: Inputs) -> Condition:
    quoted = re.findall(r"`([^`]*)`", text)
    try:
        tree = ast.parse(
            re.sub(r"`([^`]*)`", lambda found: f"_q{quoted.index(found[1])}", text).strip(), mode="eval"
        )
    except SyntaxError:
        raise JlinkError(
            f"the condition {text!r} cannot be read; put a name with spaces between backticks"
        ) from None
    operands: dict[str, Operand] = {}
    for node in ast.walk(tree):
        if not isinstance(node, ALLOWED):
            raise JlinkError(
                f"the condition {text!r} may only compare columns and values, and add, subtract, multiply or divide"
            )
        if isinstance(node, ast.Name):
            name = quoted[int(node.id[2:])] if re.fullmatch(r"_q\d+", node.id) and quoted else node.id
            node.id = f"column{len(operands)}"
            operands[node.id] = _operand(name, text, inputs)
    return Condition(text, ast.unparse(tree), operands)


def _operand(name: str, text: str, inputs: Inputs) -> Operand:
    """A column of the first table is the left record's, and one of a later table the right's."""
    tables = [{str(column): column for column in table.columns} for table in inputs.samples]
    holding = [at for at, table in enumerate(tables) if name in table]
    if len(tables) == 2 and len(holding) == 1:
        side = holding[0]
    elif holding:
        raise JlinkError(
            f"both records have the {name!r} of the condition {text!r}; write {name}_left or {name}_right"
        )
    else:
        side = int(name.endswith(SIDES[1]))
        if not any(name.removesuffix(SIDES[side]) in table for table in tables):
            known = [column for table in tables for column in table]
            raise JlinkError(f"no column {name!r} for the condition {text!r}; {suggest(name, known)}")
        name = name.removesuffix(SIDES[side])
    columns = [
        inputs.columns(at, [table[name]]).iloc[:, 0]
        if name in table
        else pd.Series([None] * inputs.sizes[at])
        for at, table in enumerate(tables)
    ]
    return Operand(side, _typed(name, columns, inputs.labels))


def _typed(name: str, columns: Sequence[pd.Series], labels: Sequence[str]) -> pd.Series:
    """Dates and numbers, however they are written; anything else as it is."""
    parts = list(map(distinct, columns))
    values: Any = np.concatenate([column.to_numpy(object) for column in columns])
    if kind_of(parts) == "date":
        coded = (comparator := KINDS["date"]()).code(parts, name, labels)
        values = pd.to_datetime(
            np.append(comparator.numbers(coded), np.nan)[np.concatenate(coded.codes)], unit="D"
        )
    elif all(
        np.isfinite(numbers := parse_numbers(part.texts)).sum() >= 0.85 * len(numbers) for part in parts
    ):
        values = np.concatenate([np.append(parse_numbers(part.texts), np.nan)[part.rows] for part in parts])
    return pd.Series(values)
