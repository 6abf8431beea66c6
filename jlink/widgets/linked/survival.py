"""Survival on a linkage: the naive answer moves with the cutoff, beside the corrected one."""

from contextlib import suppress
from functools import partial

import ipywidgets
import numpy as np
import pandas as pd

from jlink.charts import palette
from jlink.core.errors import JlinkError
from jlink.core.linked import LinkedSurvival
from jlink.widgets.charts import Axis, Line, Mark
from jlink.widgets.linked.explorer import PAUSE, of_term
from jlink.widgets.live import LiveChart
from jlink.widgets.sensitivity import against_cutoff, move_cutoff
from jlink.widgets.survival.explorer import SurvivalView, by_group, steps

LIVE_ROWS = 20_000  # with more, the naive fit waits for a drag to pause
MANY_ROWS = 100_000  # with more, the curve has fewer cutoffs, for each is a refit


class LinkedSurvivalView(SurvivalView):
    result: LinkedSurvival

    def __init__(self, result: LinkedSurvival) -> None:
        self.linkage, self._curve_of = result.linkage, object()
        self.term = ipywidgets.Dropdown(options=list(result.params.index), description="Term")
        self.term.value = result.term if len(result.params) else None
        super().__init__(result.updated())
        self.watch(self.term, self.refresh)
        self.on_close(self.linkage.observe(self.guard(self._changed)))

    def _controls(self) -> list[ipywidgets.Widget]:
        return [self.by, self.term] if len(self.result.params) else [self.by]

    def _changed(self) -> None:
        """Verdicts call for new draws, which must not hold up the reviewer; nor must a long refit a drag."""
        if self.result.is_outdated:
            self.later(self._follow, PAUSE)
        elif self.result.nobs > LIVE_ROWS:
            self.later(self._follow)
        else:
            self._follow()

    def _follow(self) -> None:
        self.result = self.result.updated()
        self.refresh()

    def _beside_curves(self) -> list[LiveChart]:
        if not len(self.result.params):
            return []
        self.sensitivity = self.chart(on_drag=partial(move_cutoff, self.linkage))
        return [self.sensitivity]

    def _compared(self, marks: list[Mark], rates: pd.DataFrame) -> tuple[list[Mark], pd.DataFrame]:
        with suppress(JlinkError):  # a cutoff may leave no link
            naive = self.result.naive
            for number, (_, curve) in enumerate(by_group(naive, self.by.value)):
                time, (survival,) = steps(curve, ["survival"])
                label = "" if number else "naive (dashed)"
                marks.append(
                    Line(time, survival, colour=palette.series(number), dashed=True, width=1.5, label=label)
                )
            rates = rates.join(naive.rates(self.by.value)[["events", "rate"]].add_prefix("naive "))
        return marks, rates

    def _draw_curves(self) -> None:
        super()._draw_curves()
        result, term, now, naive = self.result, self.term.value, self.linkage.cutoffs, np.nan
        if term is None:
            return
        limits = ["estimate", "low", "high"]
        if (state := (result.sides, now.scale)) != self._curve_of:
            self._curve_of, self._curve = state, pd.DataFrame(columns=limits, dtype=float)
            with suppress(JlinkError):
                few = result.nobs > MANY_ROWS and now.scale == "probability"
                self._curve = np.exp(result.by_cutoff([0.02, 0.2, 0.5, 0.8, 0.98] if few else None)[limits])
        with suppress(JlinkError):
            naive = np.exp(result.naive.params[term])
        corrected = {"corrected": list(np.exp(result.table().loc[term, limits]))}
        y = Axis(f"Hazard ratio of {term}")
        self.sensitivity.draw(against_cutoff(of_term(self._curve, term), now, naive, corrected, y))
