"""The tabs of the model's view. Each draws the view's result as it stands."""

from functools import partial
from typing import TYPE_CHECKING

import ipywidgets
import pandas as pd
from ipywidgets import HTML

from jlink.core.errors import JlinkError
from jlink.core.fsfit import LatentModel
from jlink.widgets import text
from jlink.widgets.base import column, row
from jlink.widgets.charts import Chart
from jlink.widgets.fsfit import charts
from jlink.widgets.typed import Slider

if TYPE_CHECKING:
    from jlink.widgets.fsfit import ModelView

WHOLE_TABLE = 24  # with more levels than this, only the chosen field's are listed


class Page:
    widget: ipywidgets.Widget

    def __init__(self, view: "ModelView") -> None:
        self.view, self.text = view, HTML()

    def refresh(self) -> None:
        raise NotImplementedError


class Weights(Page):
    def __init__(self, view: "ModelView") -> None:
        super().__init__(view)
        self.fields, self.levels = view.chart(), view.chart()
        self.widget = column(row(self.fields, self.levels), self.text)

    def refresh(self) -> None:
        model, field = self.view.result, self.view.pins.field.value
        table = model.table()
        self.fields.draw(charts.fields_chart(table))
        self.levels.draw(charts.levels_chart(table, field))
        table = table if len(table) <= WHOLE_TABLE else table.loc[field].rename_axis(field)
        columns: dict[str, object] = {}
        for name in ("m", "u", "weight"):
            columns[f"{name} ({100 * model.level:g}% interval)"] = _estimates(table, name)
        columns |= {"matches": table["matches"].round().astype(int)}
        columns |= {"non-matches": table["non_matches"].round().astype(int)}
        self.text.value = text.table(pd.DataFrame(columns), digits=3)
        if model.source.scale > 1.1:
            self.text.value += text.note("The counts are those of the sample that the model was fitted on.")
        if isinstance(model, LatentModel) and model.classes.terms:
            self.text.value += text.table(_worded(model.interactions), digits=3)


class Likelihood(Page):
    def __init__(self, view: "ModelView") -> None:
        super().__init__(view)
        self.trace, self.profile, self.matches = view.chart(), view.chart(), view.chart()
        self.widget = column(row(self.trace, self.profile, self.matches), self.text)
        self._traced: object = None

    def refresh(self) -> None:
        model, chosen = self.view.result, self.view.pins.chosen
        if self._traced is not model:
            self.trace.draw(charts.trace_chart(model))
            self.matches.draw(charts.profile_chart(model, "matches") if model.by_likelihood else Chart())
            self.matches.layout.display, self._traced = None if model.by_likelihood else "none", model
        said = (
            "At each value, every other parameter is fitted anew."
            if model.is_profiled(chosen[0])
            else "There is no exact profile, so the curve is that of an equally informative plain sample."
        )
        try:
            self.profile.draw(charts.profile_chart(model, *chosen))
        except JlinkError as error:
            self.profile.draw(Chart(title="Profile likelihood"))
            said = f"{error}."
        self.text.value = text.note(said)


class Fit(Page):
    def __init__(self, view: "ModelView") -> None:
        super().__init__(view)
        self.residuals, self.dependence, self.pattern = view.chart(on_click=self.choose), view.chart(), HTML()
        self.widget = column(row(self.residuals, self.dependence), self.pattern, self.text)

    def choose(self, place: int) -> None:
        model = self.view.result
        self.residuals.draw(charts.residuals_chart(model, place))
        shown = model.residuals.iloc[place : place + 1].drop(columns=["matches", "flagged"])
        levels = shown.index.to_frame(index=False).astype(object).fillna("missing")
        said = "; ".join(f"{field}: {level}" for field, level in levels.iloc[0].items())
        self.pattern.value = text.note(f"The ringed pattern is {said}. Click a point for another.")
        self.pattern.value += text.table(shown, index=False, digits=3)

    def refresh(self) -> None:
        model = self.view.result
        self.choose(0)
        self.dependence.draw(charts.dependence_chart(model))
        strongest = _worded(model.dependence.head(5)).rename(columns={"moves": "pairs moved"})
        self.text.value = text.note(
            "Pairs that agree on both fields, where the evidence of dependence is strongest."
        )
        self.text.value += text.table(strongest.round(2), digits=3)


class Errors(Page):
    def __init__(self, view: "ModelView") -> None:
        super().__init__(view)
        self.cutoffs = {name: Slider(0, f"{name.title()} cutoff", 0, 1, 0.1) for name in ("lower", "upper")}
        self.rates, self.calibrated = (view.chart(on_drag=self._drag) for _ in range(2))
        self.mixture, self.note = view.chart(), HTML()
        self.second = row(self.calibrated, self.mixture)
        self.widget = column(row(*self.cutoffs.values()), self.text, self.rates, self.second, self.note)
        for name, slider in self.cutoffs.items():
            view.watch(slider, partial(self._slide, name))

    def _slide(self, name: str) -> None:
        self._move(name, self.cutoffs[name].value)

    def _drag(self, name: str, x: float) -> None:
        self._move(name, round(x, 1))

    def _move(self, name: str, x: float) -> None:
        """One cutoff pushes the other before it."""
        lower, upper = self.cutoffs.values()
        with self.view.quietly():
            lower.value, upper.value = (
                (x, max(x, upper.value)) if name == "lower" else (min(x, lower.value), x)
            )
        self._follow()

    def refresh(self) -> None:
        model = self.view.result
        self._rates, even = model.error_rates(), round(model.even, 1)
        with self.view.quietly():
            for slider, start in zip(self.cutoffs.values(), (round(even - 3.2, 1), even), strict=True):
                slider.span(*self._rates.index[[0, -1]])
                slider.value = start
        try:
            self._calibration, said = (
                model.calibration(),
                (
                    "μ and λ count every pair by its weight, even if a better pair has its record. The "
                    "false-match rate counts each record's best link, and where the mixture fits the "
                    "weights badly, its interval is wide."
                ),
            )
            self.mixture.draw(charts.mixture_chart(model))
        except JlinkError as error:
            self._calibration, said = None, f"No calibrated false-match rate: {error}."
        self.second.layout.display = "none" if self._calibration is None else None
        self.note.value = text.note(said)
        self._follow()

    def _follow(self) -> None:
        model = self.view.result
        lower, upper = (slider.value for slider in self.cutoffs.values())
        low, high = (rates for _, rates in model.error_rates([lower, upper]).iterrows())
        figures = {
            "μ, at the upper cutoff": f"{high['mu']:.2g}",
            "λ, at the lower": f"{low['lambda']:.2g}",
            "pairs above": round(high["links"]),
            "pairs between": round(low["links"] - high["links"]),
        }
        self.rates.draw(charts.errors_chart(self._rates, lower, upper))
        if self._calibration is not None:
            self.calibrated.draw(charts.calibration_chart(self._calibration, upper))
            for _, rate in model.calibration(upper).iterrows():
                figures["false links, Belin and Rubin"] = "{false_rate:.2%} ({low:.2%} to {high:.2%})".format(
                    **rate
                )
        self.text.value = text.figures(figures)


class Blocking(Page):
    def __init__(self, view: "ModelView") -> None:
        super().__init__(view)
        self.rules, self.chosen = view.chart(on_click=self.choose), HTML()
        self.widget = row(column(self.text), column(self.rules, self.chosen))

    def choose(self, place: int) -> None:
        rules = self.view.result.rules
        self.rules.draw(charts.rules_chart(rules, place))
        self.chosen.value = text.note(f"Ringed: {rules.index[place]}. Click a point for another.")

    def refresh(self) -> None:
        fit, rules = self.view.result.source.fit, self.view.result.rules
        self.choose(0)
        figures = {"pairs compared": fit.candidates, "of the matches reached": f"{fit.blocking_recall:.2%}"}
        shown = rules.assign(recall=rules["recall"].map("{:.1%}".format)).reset_index()
        self.text.value = text.figures(figures) + text.table(shown, index=False)


class Compare(Page):
    def __init__(self, view: "ModelView") -> None:
        super().__init__(view)
        self.widget = self.text

    def refresh(self) -> None:
        model = self.view.result
        table = model.compare()
        whole = {name: "Int64" for name in table.columns if name != "adequate"}
        table = table.round().astype(whole).assign(adequate=table["adequate"].map({True: "yes", False: "no"}))
        verdicts = (text.note(f"{name.capitalize()}: {one.verdict}") for name, one in model.models.items())
        self.text.value = text.table(_worded(table).rename(columns={"bic": "BIC"})) + "".join(verdicts)


def _estimates(table: pd.DataFrame, name: str) -> pd.Series:
    def cell(*values: float) -> text.Markup:
        value, low, high = (text.number(round(one, 2) if name == "weight" else one, 3) for one in values)
        return text.Markup(
            f'{value} <span class="jl-note" style="white-space: nowrap">({low} to {high})</span>'
        )

    cells = map(cell, table[name], table[f"{name}_low"], table[f"{name}_high"])
    return pd.Series(list(cells), table.index, object)


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("_", " "))
