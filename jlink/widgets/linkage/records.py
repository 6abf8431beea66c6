"""Records as HTML, with their differences marked, and the chart of a pair's evidence."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from html import escape

import numpy as np

from jlink.charts.palette import BLUE, GREY, ORANGE
from jlink.core.linkage.review.evidence import Contribution, Values
from jlink.core.linkage.verdicts.verdicts import Pair
from jlink.widgets.charts import Axis, Bars, Chart, Mark, Rule
from jlink.widgets.text import Markup

ONE_LINE = 36  # characters
LONGEST = 200  # characters of a value
MISSING = '<span class="jl-note">–</span>'


def marked(one: str, other: str) -> tuple[str, str]:
    """Each with the stretches that the other lacks in <mark>. Case is no difference, and nor is a gap."""
    one, other = (text if len(text) <= LONGEST else text[:LONGEST] + "…" for text in (one, other))
    if not one or not other or one.lower() == other.lower():
        return escape(one) or MISSING, escape(other) or MISSING
    left, right = ([letter.lower() for letter in text] for text in (one, other))
    blocks = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
    if 2 * sum(block.size for block in blocks) < min(len(one), len(other)) + 1:
        blocks = blocks[-1:]  # the few letters that unrelated words share would only distract
    return _mark(one, [(b.a, b.size) for b in blocks]), _mark(other, [(b.b, b.size) for b in blocks])


def _mark(text: str, shared: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, size in shared:
        parts += [
            f"<mark>{escape(text[done:start])}</mark>" * (start > done),
            escape(text[start : start + size]),
        ]
        done = start + size
    return "".join(parts)


def chance(probability: float) -> str:
    """Never 0 or 1 for what is merely near."""
    if 0 < probability < 0.001 or 0.999 < probability < 1:
        return "&lt;0.001" if probability < 0.5 else "&gt;0.999"
    return f"{probability:.3f}"


def cells(texts: Iterable[str], tag: str = "td") -> str:
    return "".join(f"<{tag}>{_wrapped(text)}</{tag}>" for text in texts)


def _wrapped(html: str) -> str:
    """A long value breaks over lines, and on a narrow page so does one of several words."""
    plain = re.sub("<[^>]*>", "", html)
    kind = "long" if len(plain) > ONE_LINE else "words" if " " in plain else ""
    return f'<span class="jl-{kind}">{html}</span>' if kind else html


def name_of(values: Values, row: int) -> str:
    table, id = values.name(row)
    return f'<span class="jl-note">{escape(table)}</span>\N{NO-BREAK SPACE}{escape(id[:LONGEST])}'


def grid(head: Iterable[str], bodies: Iterable[str]) -> Markup:
    """From cells that are HTML already. Each body is some rows that belong together."""
    body = "".join(f"<tbody>{rows}</tbody>" for rows in bodies)
    table = f"<table><thead><tr>{cells(head, 'th')}</tr></thead>{body}</table>"
    return Markup(f'<div class="jl-table jl-records">{table}</div>')


def heading(title: str) -> str:
    return f'<div class="jl-heading">{title}</div>'


def field_names(values: Values) -> list[str]:
    return [escape(column.name) for column in values.compared]


def stacked(values: Values, pair: Pair, scores: Sequence[str]) -> str:
    """Two rows, one above the other, after the pair's scores."""
    texts = list(map(marked, *(values.of(row, values.compared) for row in pair)))
    first, second = (
        cells([name_of(values, row), *(text[side] for text in texts)]) for side, row in enumerate(pair)
    )
    spanning = "".join(f'<td rowspan="2">{score}</td>' for score in scores)
    return f"<tr>{spanning}{first}</tr><tr>{second}</tr>"


def beside(values: Values, row: int, model: int, before: Sequence[str]) -> str:
    """One row, marked where it differs from the `model` row."""
    texts = map(marked, values.of(row, values.compared), values.of(model, values.compared))
    return f"<tr>{cells([*before, name_of(values, row), *(own for own, _ in texts)])}</tr>"


def members(values: Values, clusters: list[list[int]], model: int) -> str:
    """Every member, with a box to tick: a split or a join is a verdict on them all."""
    values.inputs.fetch([row for cluster in clusters for row in cluster])

    def member(row: int) -> str:
        return beside(
            values,
            row,
            model,
            [f'<input type="checkbox" value="{row}" aria-label="{escape(values.name(row)[1])}">'],
        )

    table = grid(
        ["", "record", *field_names(values)], ("".join(map(member, cluster)) for cluster in clusters)
    )
    sizes = " and ".join(f"{len(cluster):,}" for cluster in clusters)
    title = f"{'Clusters' if len(clusters) > 1 else 'A cluster'} of {sizes}"
    return f'{heading(title)}<div class="jl-members">{table}</div>'


def waterfall(steps: Sequence[tuple[str, float]], axis: str, zero: str = "") -> Chart:
    """`zero` names the line from which the first step, the prior, starts."""
    bits = np.array([step for _, step in steps])
    ends, colours = np.cumsum(bits), [BLUE if step > 0 else ORANGE for step in bits]
    bars = Bars(
        np.arange(len(ends)),
        ends,
        base=ends - bits,
        horizontal=True,
        colour=[GREY, *colours[1:]] if zero else colours,
    )
    y = Axis(categories=[f"{name[:22]} {step:+z.1f}" for name, step in steps])
    marks: list[Mark] = [bars, Rule(x=0, label=zero)]
    return Chart(marks, x=axis, y=y, title="Evidence", height=70 + 22 * len(ends))


def side_by_side(values: Values, pair: Pair, found: dict[str, Contribution] | None = None) -> Markup:
    """A column for each record, and one for how each field compares if that is given."""
    bodies = []
    values.fetch([pair])
    for columns in (values.compared, values.others):
        rows = []
        for column, one, other in zip(columns, *(values.of(row, columns) for row in pair), strict=True):
            compared = columns is values.compared
            level = escape(found[column.name].level) if found and compared and column.name in found else ""
            remark = [f'<span class="jl-note">{level if compared else "not compared"}</span>']
            rows.append(f"<tr><th>{escape(column.name)}</th>{cells([*marked(one, other), *remark])}</tr>")
        bodies.append("".join(rows))
    table = grid(["", *(name_of(values, row) for row in pair), ""], bodies)
    return Markup(f'<div class="jl-card">{table}</div>')
