"""The head of the view: the model now, beside the original."""

from jlink.core.regression import Coefficients, Curve, Regression
from jlink.core.regression.comparison import misfits
from jlink.core.stats.sample import MOST_LISTED
from jlink.widgets import text
from jlink.widgets.regression.state import State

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
    table = model.table().rename(columns={"low": f"{level} from", "high": "to"})
    if original is not None:
        if not table.index.equals(original.params.index):
            table = table.reindex(original.params.index.union(table.index, sort=False))
        table["original"], table["original se"] = original.params, original.bse
    return text.table(table, rows=100)


def headline(model: Regression | Curve, state: State) -> str:
    figures, sample = model.statistics().to_dict(), state.fit.sample
    tiles = {"rows": model.nobs, "excluded": len(sample.excluded)}
    tiles |= {label: figures[name] for name, label in HEADLINE.items() if name in figures}
    notes = (text.note(note, warning=True) for note in model.notes if note != sample.exclusions)
    return text.figures(tiles) + "".join(notes)


def changes(state: State, model: Regression | Curve, given: Regression | Curve) -> str:
    """The exclusions, the altered fit against the original on equal rows, and the call that repeats it."""
    fit = state.fit
    parts = [text.note(fit.sample.exclusions, warning=True)] if fit.sample.exclusions else []
    if state.moved and not isinstance(model, Curve):
        table = misfits({"original fit": state.original, "fit now": fit}, state.kept)
        measure = "Mean squared residual" if fit.family == "gaussian" else "Mean deviance"
        parts.append(text.table(table.rename_axis(measure)))
    if state.dropped:
        table = state.full.compare(fit).drop(columns="n")
        parts.append(text.table(table.rename_axis(f"On the same {fit.nobs:,} rows")))
    if len(fit.excluded) > MOST_LISTED:
        parts.append(
            text.note("With view = jlink.show(fit), view.fit is the altered fit, with all exclusions.")
        )
    elif (state.altered or model.reading != given.reading) and (call := _call(state, model, given)):
        parts.append(text.note(text.Markup(f"To keep this, from fit = %regress …: {text.code(call)}")))
    return "".join(f'<div style="margin-top: 6px">{part}</div>' for part in parts)


def _call(state: State, model: Regression | Curve, given: Regression | Curve) -> str:
    arguments = [f"exclude={[_plain(label) for label in state.fit.excluded]!r}"] if state.moved else []
    arguments += [f"drop={state.dropped!r}"] if state.dropped and not isinstance(model, Curve) else []
    call = f".refit({', '.join(arguments)})" if arguments else ""
    if isinstance(model, Curve):
        options = {"polynomial": f", degree={model.degree}", "logistic": f", ceiling={model.ceiling}"}
        direct = ", method='direct'" if model.method == "direct" else ""
        call += f".curve({model.shape!r}{options.get(model.shape, '')}{direct})"
    return call and f"fit{'.line' if isinstance(given, Curve) else ''}{call}"


def _plain(label: object) -> object:
    return label if isinstance(label, int | float) else str(label)
