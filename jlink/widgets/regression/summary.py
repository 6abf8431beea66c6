"""The head of the view: the model now, beside the original."""

from jlink.core.regression import Coefficients, Curve, Regression
from jlink.core.regression.comparison import misfits
from jlink.widgets import text
from jlink.widgets.regression.state import State

NEW_BASELINE = "The exclusions changed a reference level or a basis, so some coefficients have no original."
HEADLINE = {
    "s": "s",
    "residual_variance": "residual variance",
    "r2": "R²",
    "deviance": "deviance",
    "null_deviance": "null deviance",
    "aic": "AIC",
}


def coefficients(model: Coefficients, original: Coefficients | None) -> str:
    level = f"{model.level * 100:g}%"
    table = model.table().rename(
        columns={"low": f"{level} from", "high": "to", "ratio_low": "from", "ratio_high": "up to"}
    )
    if original is not None:
        if not table.index.equals(original.params.index):
            table = table.reindex(original.params.index.union(table.index, sort=False))
        same = _comparable(original, model)
        table["original"], table["original se"] = original.params[same], original.bse[same]
        if not all(same):
            return text.table(table, rows=100) + text.note(NEW_BASELINE)
    return text.table(table, rows=100)


def _comparable(original: Coefficients, model: Coefficients) -> list[bool]:
    """Whether each original coefficient means what it did. A new reference level also moves those it interacts with."""
    before, now = original.design, model.design
    moved = {f for f, levels in before.levels.items() if f in now.levels and now.levels[f][0] != levels[0]}
    if getattr(original, "nobs", 0) != getattr(
        model, "nobs", 0
    ):  # splines and the like are fitted to the rows
        moved |= {factor for factor in now.formula.factors if factor.transform and factor not in now.levels}
    touched = {factor for term in before.formula.terms if moved & set(term) for factor in term}
    return [
        not any(factor in touched for factor, _ in parts) if parts else not moved for parts in before.parts
    ]


def headline(model: Regression | Curve, state: State) -> str:
    figures, sample = model.statistics().to_dict(), state.fit.sample
    tiles = {"rows": model.nobs, "excluded": len(sample.excluded)}
    tiles |= {label: figures[name] for name, label in HEADLINE.items() if name in figures}
    notes = (text.note(note, warning=True) for note in model.notes if note != sample.exclusions)
    return text.figures(tiles) + "".join(notes)


def changes(state: State, model: Regression | Curve) -> str:
    """The exclusions, and the altered fit against the original on equal rows."""
    fit = state.fit
    parts = [text.note(fit.sample.exclusions, warning=True)] if fit.sample.exclusions else []
    if state.moved and not isinstance(model, Curve):
        table = misfits({"original fit": state.original, "fit now": fit}, state.kept)
        measure = "Mean squared residual" if fit.family == "gaussian" else "Mean deviance"
        parts.append(text.table(table.rename_axis(measure)))
    if state.dropped:
        table = state.full.compare(fit).drop(columns="n")
        parts.append(text.table(table.rename_axis(f"On the same {fit.nobs:,} rows")))
    return "".join(f'<div style="margin-top: 6px">{part}</div>' for part in parts)
