"""The head of the view: the model now, beside the original."""

import numpy as np
import pandas as pd

from jlink.core.regression import Coefficients, Curve, Regression
from jlink.core.regression.comparison import misfits
from jlink.widgets import text
from jlink.widgets.regression.state import State

HEADLINE = {
    "n": "rows",
    "s": "s",
    "residual_variance": "residual variance",
    "r2": "R²",
    "deviance": "deviance",
    "null_deviance": "null deviance",
    "aic": "AIC",
}
MOST_LISTED = 200


def coefficients(model: Coefficients, original: Coefficients | None) -> str:
    level = f"{model.level * 100:g}%"
    table = model.table().rename(columns={"low": f"{level} low"})
    if original is not None:
        before = pd.DataFrame({"original": original.params, "its se": original.bse})
        table = table.reindex(before.index.union(table.index, sort=False)).join(before)
    return text.table(table, rows=100)


def headline(model: Regression | Curve) -> str:
    figures = model.statistics().to_dict()
    figures["n"] = int(figures["n"])
    tiles = text.figures({label: figures[name] for name, label in HEADLINE.items() if name in figures})
    return tiles + "".join(text.note(note, warning=True) for note in model.notes)


def changes(state: State) -> str:
    """How the altered fit compares with the original on equal rows, and the call that repeats it."""
    if not state.altered:
        return ""
    fit, parts = state.fit, []
    if state.moved:
        table = misfits({"original fit": state.original, "fit now": fit}, state.kept)
        measure = "mean squared residual" if fit.family == "gaussian" else "mean deviance"
        parts.append(text.table(table.rename_axis(measure.capitalize())))
    if state.dropped:
        parts.append(
            text.table(
                state.full.compare(fit).rename_axis(f"On the same {fit.nobs:,} rows").drop(columns="n")
            )
        )
    arguments = [f"drop={state.dropped!r}"] if state.dropped else []
    if state.moved and np.sum(~state.kept) <= MOST_LISTED:
        arguments.insert(0, f"exclude={fit.excluded.tolist()!r}")
    elif state.moved:
        return "".join(
            [*parts, text.note("With view = jlink.show(fit), view.fit.excluded has every excluded row.")]
        )
    return "".join(parts) + "To keep this fit: " + text.code(f"fit.refit({', '.join(arguments)})")
