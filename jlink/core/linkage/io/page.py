"""The pieces of a self-contained HTML page. Each escapes the text that it is given."""

from collections.abc import Iterable, Mapping
from html import escape
from numbers import Integral, Real

import numpy as np
import pandas as pd

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 56rem; margin: 2em auto; padding: 1em }
h1 { font-size: 1.6rem; overflow-wrap: anywhere } h2 { font-size: 1.15rem; margin-top: 2rem }
table { border-collapse: collapse; margin: .8rem 0 } tr { break-inside: avoid }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: left; overflow-wrap: break-word }
th { border-color: #888 } .number { text-align: right; white-space: nowrap }
.reading { font-size: 1.15rem } .caution { border-left: 4px solid #e69f00; padding-left: .7rem }
svg { width: 100%; max-width: 44rem; font-size: 12px }
"""
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
COLOURS = {"non-link": "#8c8c8c", "review": "#e69f00", "link": "#1f83c3"}
WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 680, 250, 64, 30, 42


def page(title: str, parts: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head>\n<body><h1>{escape(title)}</h1>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str, kind: str = "text") -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def table(frame: pd.DataFrame) -> str:
    """Without its index."""
    kinds = ["number" if dtype.kind in "iuf" else "text" for dtype in frame.dtypes]

    def row(tag: str, values: Iterable[object]) -> str:
        cells = zip(kinds, map(spelt, values), strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} class="{kind}">{escape(text)}</{tag}>' for kind, text in cells)
            + "</tr>"
        )

    body = "\n".join(row("td", values) for values in frame.itertuples(index=False))
    return f"<table><thead>{row('th', frame.columns)}</thead><tbody>\n{body}</tbody></table>"


def listing(entries: Mapping[str, object], name: str, value: str) -> str:
    return table(pd.DataFrame({name: list(entries), value: list(map(spelt, entries.values()))}))


def spelt(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        number = float(value)
        return "" if np.isnan(number) else f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
    return str(value)


def histogram(weights: Mapping[str, np.ndarray], label: str) -> str:
    """A bar for each decision in each bin, on a log scale, for the doubtful pairs are few."""
    every = np.concatenate(list(weights.values()))
    low, high = np.floor(every.min()), np.floor(every.max()) + 1
    width = np.ceil((high - low) / 40)
    edges = low + width * np.arange(np.ceil((high - low) / width) + 1)
    counts = {name: np.histogram(values, edges)[0] for name, values in weights.items()}
    decades = int(np.log10(max(count.max() for count in counts.values()))) + 1
    step, base = (WIDTH - LEFT - 10) / (len(edges) - 1), HEIGHT - BOTTOM

    bar = 0.9 * step / len(counts)

    def rise(count: float) -> float:
        return (base - TOP) * (np.log10(count) + 0.3) / (decades + 0.3)

    def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
        return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'

    marks = [text((LEFT + WIDTH) / 2, HEIGHT - 4, label), text(LEFT - 6, 12, "Pairs", "end")]
    for tick in (10**power for power in range(decades + 1)):
        marks.append(f'<path d="M{LEFT} {base - rise(tick):.1f}H{WIDTH - 10}" stroke="#e4e4e4"/>')
        marks.append(text(LEFT - 6, base - rise(tick) + 4, f"{tick:,}", "end"))
    for place in range(0, len(edges) - 1, len(edges) // 12 + 1):
        marks.append(text(LEFT + step * (place + 0.5 * (width == 1)), base + 16, f"{edges[place]:g}"))
    for rank, (name, count) in enumerate(counts.items()):
        marks.append(
            f'<rect x="{LEFT + 20 + 100 * rank}" y="3" width="10" height="10" fill="{COLOURS[name]}"/>'
        )
        marks.append(text(LEFT + 35 + 100 * rank, 12, name, "start"))
        for place in np.flatnonzero(count).tolist():
            x = LEFT + step * (place + 0.05) + bar * rank
            marks.append(
                f'<rect x="{x:.1f}" y="{base - rise(count[place]):.1f}" '
                f'width="{bar:.1f}" height="{rise(count[place]):.1f}" fill="{COLOURS[name]}"/>'
            )
    title = f"<title>Pairs by {escape(label.lower())} and decision</title>"
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img">{title}{"".join(marks)}</svg>'
