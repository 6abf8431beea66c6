"""Numbers, sentences and tables as HTML in which users' text stays text."""

import math
from collections.abc import Iterable, Mapping
from html import escape
from numbers import Integral, Real
from typing import Any

import pandas as pd


class Markup(str):
    """HTML that is already safe, and so is not escaped again."""


def number(value: Any, digits: int = 4) -> str:
    """Whole numbers in full, others to about `digits` significant digits."""
    if pd.isna(value):
        return "–"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"


def as_html(value: object, digits: int = 4) -> Markup:
    if isinstance(value, Markup):
        return value
    if isinstance(value, tuple):
        return Markup(" · ".join(as_html(part, digits) for part in value))
    if value is None or value is pd.NA or value is pd.NaT or _is_number(value):
        return Markup(number(value, digits))
    return Markup(escape(str(value)))


def note(text: object, warning: bool = False) -> Markup:
    return Markup(f'<div class="{"jl-warning" if warning else "jl-note"}">{as_html(text)}</div>')


def notes(texts: Iterable[object]) -> Markup:
    return Markup("".join(map(note, texts)))


def code(text: object) -> Markup:
    """A line to copy: one click selects all of it."""
    return Markup(f'<code class="jl-code">{as_html(text)}</code>')


def figures(values: Mapping[str, object]) -> Markup:
    """Headline figures side by side, each above its name."""
    tiles = (f"<div><b>{as_html(value)}</b>{as_html(name)}</div>" for name, value in values.items())
    return Markup(f'<div class="jl-figures">{"".join(tiles)}</div>')


def table(frame: pd.DataFrame, index: bool = True, digits: int = 4, rows: int = 50) -> Markup:
    """The first `rows` rows. A `Markup` cell needs dtype object: pandas' str dtype makes it plain text."""
    shown = frame.head(rows)
    sides = [' class="jl-number"' if pd.api.types.is_numeric_dtype(kind) else "" for kind in shown.dtypes]

    def row(label: object, values: Any, tag: str) -> str:
        cells = (f"<{tag}{side}>{as_html(v, digits)}</{tag}>" for side, v in zip(sides, values, strict=True))
        heading = as_html(label if isinstance(label, str | tuple) else str(label))
        return f"<tr>{f'<th>{heading}</th>' if index else ''}{''.join(cells)}</tr>"

    head = row(tuple(name for name in shown.index.names if name is not None), shown.columns, "th")
    body = "".join(row(label, values, "td") for label, *values in shown.itertuples(name=None))
    rest = note(f"The first {rows} of {len(frame):,} rows.") if len(frame) > rows else ""
    return Markup(
        f'<div class="jl-table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>{rest}'
    )


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
