"""Arithmetic on columns, as in `log(x + 1)`: read as a syntax tree and interpreted, never executed."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import logit

from jlink.core.errors import JlinkError, require_column, suggest

NAME = r"[^\W\d][\w.]*"
TOKEN = re.compile(
    rf"""(?P<quoted>`(?:[^`]|``)*`)|(?P<text>"[^"]*"|'[^']*')|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    rf"""|(?P<function>{NAME}(?=\s*\())|(?P<keyword>{NAME}(?=\s*=(?!=)))|(?P<name>{NAME})|\*\*|[<>=!]=|\S"""
)
FUNCTIONS: dict[str, Callable[[Any], Any]] = {"I": np.positive, "logit": logit} | {
    name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
}
# Formulaic computes these, since they remember the fitted rows. The arguments are ours unless the user gives them.
TRANSFORMS: dict[str, dict[str, Any]] = {
    "center": {},
    "scale": {},
    "poly": {},
    "bs": {"extrapolation": "extend"},
}
TRANSFORMS["cr"] = {"constraints": "center"}
SETTINGS = {"df", "degree", "knots", "lower_bound", "upper_bound", "include_intercept", "extrapolation"}
SETTINGS |= {"constraints", "raw", "center", "scale", "ddof"}
ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

Values: TypeAlias = np.ndarray | pd.Categorical


def quote(column: str) -> str:
    """A column's name as it is written in a formula."""
    return column if re.fullmatch(NAME, column) else "`" + column.replace("`", "``") + "`"


def column_named(name: str, columns: tuple[str, ...]) -> str:
    """The table's own spelling of a name, which may differ in letter case if only one column fits."""
    if name not in columns:
        alike = [column for column in columns if column.casefold() == name.casefold()]
        name = alike[0] if len(alike) == 1 else name
    require_column(name, columns, "the table")
    return name


def _unquote(word: str) -> str:
    return word[1:-1].replace("``", "`") if word.startswith("`") else word


@dataclass(frozen=True)
class Expression:
    """A tree whose `ast.Name` leaves hold column names, as `quote` writes them."""

    source: str
    tree: ast.expr = field(compare=False)

    @classmethod
    def of(cls, tree: ast.expr) -> "Expression":
        return cls(ast.unparse(tree), tree)

    @classmethod
    @lru_cache(maxsize=256)
    def parse(cls, text: str, columns: tuple[str, ...]) -> "Expression":
        names: list[str] = []
        code = []
        for token in TOKEN.finditer(text):
            word = token[0]
            if token.lastgroup in ("quoted", "name") and (word not in ("True", "False") or word in columns):
                names.append(column_named(_unquote(word), columns))
                word = f"_{len(names) - 1}"
            elif token.lastgroup == "function":
                word = word.removeprefix("np.").removeprefix("numpy.")
                if word not in (known := [*FUNCTIONS, *TRANSFORMS, "C", "Treatment", "offset", "cbind"]):
                    raise JlinkError(f"no function {word!r} in formulas; {suggest(word, known)}")
                word = token[0]
            code.append("**" if word == "^" else word)
        try:
            tree = ast.parse(" ".join(code), mode="eval").body
            for leaf in _leaves(tree):
                leaf.id = quote(names[int(leaf.id[1:])])
            return cls.of(tree)
        except (SyntaxError, ValueError, IndexError, RecursionError):
            raise JlinkError(f"cannot read {text.strip()!r} in the formula") from None

    @property
    def label(self) -> str:
        return _unquote(self.tree.id) if isinstance(self.tree, ast.Name) else self.source

    @cached_property
    def columns(self) -> list[str]:
        return [_unquote(leaf.id) for leaf in _leaves(self.tree)]

    @property
    def transform(self) -> str | None:
        called = ast.unparse(self.tree.func) if isinstance(self.tree, ast.Call) else None
        return called if called in TRANSFORMS else None

    @property
    def is_basis(self) -> bool:
        return self.transform in ("poly", "bs", "cr")

    @cached_property
    def argument(self) -> "Expression":
        """What a transform is applied to; of anything else, itself."""
        match self.tree:
            case ast.Call(args=[first, *_]) if self.transform:
                return Expression.of(first)
        return self

    def applied_to(self, name: str) -> str:
        """Python for the transform of a variable that holds `argument`. All else in it is a literal."""
        if not isinstance(self.tree, ast.Call) or self.argument is self:
            return name
        words = [repr(_literal(part, self)) for part in self.tree.args[1:]]
        named = TRANSFORMS[str(self.transform)] | {
            str(k.arg): _literal(k.value, self) for k in self.tree.keywords
        }
        if not set(named) <= SETTINGS:
            raise JlinkError(f"cannot compute {self.source}; {suggest(min(set(named) - SETTINGS), SETTINGS)}")
        return f"{self.transform}({', '.join([name, *words, *(f'{k}={v!r}' for k, v in named.items())])})"

    @property
    def reference(self) -> Any:
        """The level named in `C(g, ref="x")` or `C(g, Treatment("x"))`."""
        match self.tree:
            case (
                ast.Call(ast.Name("C"), [_], [ast.keyword("ref", ast.Constant(first))])
                | ast.Call(ast.Name("C"), [_, ast.Call(ast.Name("Treatment"), [ast.Constant(first)], [])], [])
                | ast.Call(
                    ast.Name("C"),
                    [
                        _,
                        ast.Call(
                            ast.Name("Treatment"),
                            [],
                            [ast.keyword("reference" | "base", ast.Constant(first))],
                        ),
                    ],
                    [],
                )
            ):
                return first
        return None

    def arguments(self, function: str, count: int = 1) -> list["Expression"]:
        """What `function` is applied to, if this is a call of it; otherwise nothing."""
        if not (isinstance(self.tree, ast.Call) and ast.unparse(self.tree.func) == function):
            return []
        if len(self.tree.args) != count:
            raise JlinkError(f"{function}() takes {count} column{'s' * (count > 1)}, unlike {self.source}")
        return [Expression.of(argument) for argument in self.tree.args]

    def evaluate(self, columns: Mapping[str, Values]) -> Values:
        with np.errstate(all="ignore"):  # the caller names the rows that have no finite value
            values = _evaluate(self.tree, columns)
        if np.ndim(values) == 0:
            raise JlinkError(f"{self.source} names no column")
        if isinstance(values, np.ndarray) and values.dtype == bool:
            return pd.Categorical.from_codes(values.astype(np.int8), [False, True])
        return values

    def numbers(self, columns: Mapping[str, Values]) -> np.ndarray:
        return _as_numbers(self.evaluate(columns), self.tree)


def _literal(node: ast.expr, within: Expression) -> Any:
    """A number, a list of numbers or a plain word."""
    with suppress(ValueError):
        value = ast.literal_eval(node)
        numbers = value if isinstance(value, list | tuple) else [value]
        if all(isinstance(n, int | float) for n in numbers) or (isinstance(value, str) and value.isalpha()):
            return value
    raise JlinkError(f"{within.source} takes one column, and then only numbers, such as df=4")


def _leaves(tree: ast.AST) -> list[ast.Name]:
    if isinstance(tree, ast.Name):
        return [tree]
    skipped = tree.func if isinstance(tree, ast.Call) else None
    return [leaf for child in ast.iter_child_nodes(tree) if child is not skipped for leaf in _leaves(child)]


def _as_numbers(values: Any, node: ast.expr) -> Any:
    is_text = isinstance(values, pd.Categorical) and values.categories.dtype.kind not in "biuf"
    if is_text or isinstance(values, str):
        raise JlinkError(f"{Expression.of(node).source} holds text, where the formula needs numbers")
    return np.asarray(values, dtype=float)


def _evaluate(node: ast.expr, columns: Mapping[str, Values]) -> Any:
    def numbers(part: ast.expr) -> Any:
        return _as_numbers(_evaluate(part, columns), part)

    match node:
        case ast.Name(column):
            return columns[_unquote(column)]
        case ast.Constant(str(text)):
            return text
        case ast.Constant(int() | float() as number):
            return float(str(number))
        case ast.UnaryOp(sign, operand) if type(sign) in ARITHMETIC:
            return ARITHMETIC[type(sign)](numbers(operand))
        case ast.BinOp(left, sign, right) if type(sign) in ARITHMETIC:
            return ARITHMETIC[type(sign)](numbers(left), numbers(right))
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [ast.Constant(str(text))]):
            values = _evaluate(left, columns)
            if not isinstance(values, pd.Categorical):
                raise JlinkError(f"{Expression.of(left).source} holds numbers; compare it without quotes")
            levels = [str(level) for level in values.categories]
            return COMPARISONS[type(sign)](values.codes, levels.index(text) if text in levels else -2)
        case ast.Compare(left, [sign], [right]) if type(sign) in COMPARISONS:
            sides = numbers(left), numbers(right)
            if np.isnan(sides[0] - sides[1]).any():
                return sides[0] - sides[1]  # an undefined side must not pass for False
            return COMPARISONS[type(sign)](*sides)
        case ast.Call(ast.Name("I"), [argument], []):
            return _evaluate(argument, columns)
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np" | "numpy"), name), [argument], []) if (
            name in FUNCTIONS
        ):
            return FUNCTIONS[name](numbers(argument))
        case ast.Call(ast.Name("C"), [argument], []):
            values = _evaluate(argument, columns)
            if np.ndim(values) == 0:
                raise JlinkError(f"{Expression.of(node).source} names no column")
            return pd.Categorical(values)
        case ast.Call(ast.Name("C") as call, [argument, *_]) if (
            first := Expression.of(node).reference
        ) is not None:
            values = _evaluate(ast.Call(call, [argument], []), columns)
            order = sorted(values.categories, key=lambda level: level != first and str(level) != first)
            return values.reorder_categories(order)
        case ast.Call(ast.Name(name)) if name in TRANSFORMS:
            raise JlinkError(f"{name}() makes a term, and cannot stand in the response or inside a function")
    raise JlinkError(f"formulas cannot compute {Expression.of(node).source}")
