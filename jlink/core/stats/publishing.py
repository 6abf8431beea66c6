"""A table of coefficients as a journal prints it."""

import numpy as np
import pandas as pd

from jlink.core.errors import require_count

_LATEX = {ord(sign): f"\\{sign}" for sign in "&%$#_{}"} | str.maketrans(
    {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": "$<$", ">": "$>$", "−": "$-$", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def formatted(table: pd.DataFrame, ratio: str, level: float, digits: int) -> pd.DataFrame:
    """Texts: each term's estimate, or its `ratio` if the model has one, with the interval and p."""
    require_count("digits", digits, 0, 15)
    if ratio:
        table = table.drop("Intercept", errors="ignore")
    numbers = table[[ratio, "ratio_low", "ratio_high"] if ratio else ["estimate", "low", "high"]].to_numpy()
    rows = []
    for name, row, p in zip(table.index, numbers, table["p"], strict=True):
        width = row[2] - row[1]  # the limits must not round to the same figure
        places = max(digits, int(-np.floor(np.log10(width / 2)))) if 1e-15 < width < 1 else digits
        estimate, low, high = (f"{number:,.{places}f}".replace("-", "−") for number in row)
        rows.append([name, estimate, f"{low} to {high}", "<0.001" if p < 0.001 else f"{p:.3f}"])
    return pd.DataFrame(
        rows, columns=["Term", (ratio or "estimate").capitalize(), f"{level * 100:g}% CI", "p"]
    )


def latex(texts: pd.DataFrame) -> str:
    """A tabular with the rules of the booktabs package."""
    head, *rows = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
        for row in [texts.columns, *texts.to_numpy()]
    )
    return "\n".join(
        [r"\begin{tabular}{lrrr}", r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    )
