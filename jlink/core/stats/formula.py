"""From the text of a formula to its response and terms."""

import ast
import re
from dataclasses import dataclass, replace
from functools import lru_cache

from jlink.core.errors import JlinkError, require_choice
from jlink.core.stats.expressions import TOKEN, Expression, quote

Term = tuple[Expression, ...]  # a product of factors
HINT = "write it like 'y ~ x + log(z) + `a name with spaces`', with arithmetic inside I(...)"


def term_label(term: Term) -> str:
    return ":".join(factor.label for factor in term)


@dataclass(frozen=True)
class Formula:
    response: Expression
    terms: tuple[Term, ...]
    intercept: bool = True
    offsets: tuple[Expression, ...] = ()

    @property
    def factors(self) -> list[Expression]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def covariates(self) -> list[str]:
        """The columns on the right-hand side."""
        return list(dict.fromkeys(name for part in (*self.factors, *self.offsets) for name in part.columns))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.response.columns, *self.covariates]))

    @property
    def labels(self) -> list[str]:
        return [term_label(term) for term in self.terms]

    def without(self, labels: list[str]) -> "Formula":
        for label in labels:
            require_choice("term", label, self.labels)
        return replace(self, terms=tuple(term for term in self.terms if term_label(term) not in labels))

    def __str__(self) -> str:
        parts = [":".join(factor.source for factor in term) for term in self.terms]
        parts += [f"offset({offset.source})" for offset in self.offsets]
        return f"{self.response.source} ~ {' + '.join(parts) or '1'}{'' if self.intercept else ' - 1'}"


def parse_formula(text: str, columns: tuple[str, ...]) -> Formula:
    if not isinstance(text, str):
        raise JlinkError(f"the formula comes first, as text; {HINT}")
    return _parsed(text, columns)


@lru_cache(maxsize=64)
def _parsed(text: str, columns: tuple[str, ...]) -> Formula:
    """Formulaic expands the term algebra, and sees only placeholders: it would run anything else as code."""
    import formulaic

    tildes = [token.start() for token in TOKEN.finditer(text) if token[0] == "~"]
    if len(tildes) != 1 or not text[: tildes[0]].strip() or not text[tildes[0] + 1 :].strip():
        raise JlinkError(f"the formula {text!r} needs a response, one ~ and terms; {HINT}")
    _require_backticks(text, columns)
    response = Expression.parse(text[: tildes[0]], columns)
    others = [quote(column) for column in columns if column not in response.columns]
    factors: dict[Expression, str] = {}

    def placeholder(source: str) -> str:
        factor = Expression.parse(source, columns)
        if isinstance(factor.tree, ast.BinOp):  # x^2 can only mean the square
            factor = Expression.parse(f"I({source})", columns)
        return factors.setdefault(factor, f"f{len(factors)}")

    skeleton = ""
    for piece, is_factor in _pieces(text[tildes[0] + 1 :]):
        if piece == ".":
            piece = f"({' + '.join(map(placeholder, others)) or '1'})"
        skeleton += f" {placeholder(piece) if is_factor else piece}"
    unreadable = JlinkError(f"cannot read the terms of {text!r}; {HINT}")
    if not re.fullmatch(r"(\s|f\d+|[01](?!\d)|(\*\*|\^) [234](?!\d)|\*(?!\*)|[-+:/()])*", skeleton):
        raise unreadable
    try:
        products = [[factor.expr for factor in term.factors] for term in formulaic.Formula(skeleton)]
        named = {name: factor for factor, name in factors.items()}
        terms = [tuple(named[name] for name in product) for product in products if product != ["1"]]
    except Exception:  # formulaic raises several kinds, in words about the placeholders
        raise unreadable from None
    if (response,) in terms:
        raise JlinkError(f"{response.source} stands on both sides of the formula")
    offsets = {term: term[0].arguments("offset") if len(term) == 1 else [] for term in terms}
    return Formula(
        response,
        tuple(term for term in terms if not offsets[term]),
        ["1"] in products,
        tuple(offset for found in offsets.values() for offset in found),
    )


def _pieces(text: str) -> list[tuple[str, bool]]:
    """Cut the right-hand side into factors (a column or call, with any power) and what stands between."""
    tokens = list(TOKEN.finditer(text))
    pieces, start = [], 0
    while start < len(tokens):
        end, kind = start, tokens[start].lastgroup
        depth = 0
        while kind == "function" and end + 1 < len(tokens) and (depth or end == start):
            end += 1
            depth += {"(": 1, ")": -1}.get(tokens[end][0], 0)
        is_factor = kind in ("quoted", "name", "function")
        if is_factor and end + 2 < len(tokens) and tokens[end + 1][0] in ("**", "^"):
            end += 2
        pieces.append((text[tokens[start].start() : tokens[end].end()], is_factor))
        start = end + 1
    return pieces


def _require_backticks(text: str, columns: tuple[str, ...]) -> None:
    """Catch `blood fat` or `pre-test` typed bare, unless it also reads as columns joined by operators."""
    bare = TOKEN.sub(lambda token: "" if token.lastgroup in ("quoted", "text") else token[0], text)
    for column in columns:
        if column in bare and re.search(rf"(?<![\w.]){re.escape(column)}(?![\w.])", bare):
            names = {token[0] for token in TOKEN.finditer(column) if token.lastgroup == "name"}
            if not names <= set(columns):
                raise JlinkError(f"put the column name in backticks in the formula: {quote(column)}")
