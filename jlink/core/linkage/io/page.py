"""The pieces of a self-contained HTML page. Each escapes the text that it is given."""

import re
from collections.abc import Iterable, Mapping
from html import escape
from numbers import Integral, Real

import numpy as np
import pandas as pd

from jlink.charts.marks import Chart

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 56rem; margin: 2em auto; padding: 1em }
h1 { font-size: 1.6rem; overflow-wrap: anywhere } h2 { font-size: 1.15rem; margin-top: 2rem }
table { border-collapse: collapse; margin: .8rem 0 } tr { break-inside: avoid }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: left; overflow-wrap: break-word }
th { border-color: #888 } .number { text-align: right; white-space: nowrap }
.reading { font-size: 1.15rem } .caution { border-left: 4px solid #e69f00; padding-left: .7rem }
svg { width: 100%; height: auto; max-width: 44rem }
"""
POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(title: str, parts: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head>\n<body><h1>{escape(title)}</h1>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def renamed(html: str, names: Mapping[str, str]) -> str:
    """With whole words and phrases of the text replaced, and the tags as they were."""
    escaped = {escape(old): escape(new) for old, new in names.items()}
    phrases = "|".join(map(re.escape, sorted(escaped, key=len, reverse=True)))
    return re.sub(rf"<[^>]*>|(?<!\w)({phrases})(?!\w)", lambda found: escaped.get(found[0], found[0]), html)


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


def figure(chart: Chart) -> str:
    from jlink.charts.static import picture  # matplotlib is slow to load

    svg = picture([chart], "svg").decode()
    return re.sub(r"<metadata>.*</metadata>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
