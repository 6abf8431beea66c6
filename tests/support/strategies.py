"""Hypothesis strategies for the untidy things that users pass in."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

NAMES = ("x", "y", "z", "name", "Birth date", "età", "<b>id</b>")
WORDS = (
    "Anna",
    "anna ",
    "Rossi",
    "O'Brien",
    "Null",
    "",
    " ",
    "007",
    "1,5",
    "18/05/70",
    "王",
    "<script>",
    "=1+1",
)
ORDINARY = st.floats(-100, 100).map(lambda value: round(value, 2))

# (values, dtype)
KINDS = [
    (ORDINARY, "float64"),
    (ORDINARY | st.none(), "float64"),
    (st.integers(0, 1), "int64"),
    (st.integers(-3, 30), "int64"),
    (st.integers(-(2**62), 2**62) | st.none(), "Int64"),
    (st.floats(), "float64"),
    (st.booleans(), "bool"),
    (st.booleans() | st.none(), "boolean"),
    (st.sampled_from(WORDS) | st.none(), "str"),
    (st.text(max_size=8), "str"),
    (st.sampled_from("abc") | st.none(), "category"),
    (st.dates(pd.Timestamp("1900").date(), pd.Timestamp("2030").date()) | st.none(), "datetime64[s]"),
    (st.sampled_from(WORDS) | st.integers(0, 9) | ORDINARY | st.none(), "object"),
    (st.just(1.0), "float64"),
    (st.none(), "object"),
]


@st.composite
def tables(draw, columns=None, min_rows=0, max_rows=12):
    """Small tables of any dtypes, with holes, constants, infinities and odd indexes."""
    names = columns or draw(st.lists(st.sampled_from(NAMES), max_size=5, unique=True))
    rows = draw(st.integers(min_rows, max_rows))
    frame = pd.DataFrame(index=range(rows))
    for name in names:
        values, dtype = draw(st.sampled_from(KINDS))
        frame[name] = pd.Series(draw(st.lists(values, min_size=rows, max_size=rows)), dtype=dtype)
    labels = [
        range(rows),
        range(rows, 0, -1),
        [f"r{row}" for row in range(rows)],
        [row // 2 for row in range(rows)],
    ]
    return frame.set_axis(draw(st.sampled_from(labels)))


@st.composite
def tidy_tables(draw, columns):
    """Tables that no analysis of numbers may refuse: `y` rises with `x`, and `z` has five groups."""
    rng, rows = np.random.default_rng(draw(st.integers(0, 1000))), draw(st.integers(30, 60))
    x = rng.uniform(1, 3, rows)
    table = pd.DataFrame({"x": x, "y": 0.2 * x + rng.uniform(0.1, 0.2, rows), "z": np.arange(rows) % 5})[
        columns
    ]
    table.attrs["tidy"] = True
    return table


def magic_lines(*words):
    """Lines made of these words, mixed with stray quotes, dashes and text."""
    stray = st.sampled_from(['"', "'", "--", "-1e-3", "#", ";", ",", "=", '""', "nan", "a.b", "{x}", "$x"])
    return st.lists(st.sampled_from(words) | stray | st.text(max_size=4), max_size=7).map(" ".join)
