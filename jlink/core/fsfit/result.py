"""What every model of the comparison patterns can tell."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, xlogy

from jlink.core.errors import JlinkError, require_choice
from jlink.core.fsfit import checks, uncertainty, verdict
from jlink.core.fsfit.calibration import Calibration, Scored
from jlink.core.fsfit.source import Source
from jlink.core.linkage import Linkage
from jlink.core.linkage.options import Pin
from jlink.core.linkage.results.summaries import rule_table

CURVE_POINTS = 21


class PairModel(ABC):
    """A fitted model of matches and non-matches, from `jlink.fsfit`.

    `.table()` has m, u and the weights with their intervals, and `.verdict` says what the checks found in `.residuals`
    and `.dependence`. `.error_rates()` and `.calibration()` give the errors, and `.compare()` other models.
    """

    by_likelihood: ClassVar[bool]
    name: str
    matches: float
    matches_interval: tuple[float, float] | None = None
    trace: pd.Series
    even: float  # the weight at which a pair with no competitor is as likely a match as not
    pins: np.ndarray  # (2, levels) for m and u; 0 where free
    values: np.ndarray  # (2, levels) m and u

    def __init__(self, source: Source) -> None:
        self.source, self.level = source, source.level

    @cached_property
    @abstractmethod
    def explanation(self) -> checks.Explanation: ...

    @cached_property
    @abstractmethod
    def sizes(self) -> np.ndarray:
        """(2, levels): the pairs of known status that would tell as much about each m and u."""

    @cached_property
    @abstractmethod
    def scored(self) -> tuple[Scored, float]:
        """The weights that cutoffs divide, and the number of all non-matches."""

    @cached_property
    @abstractmethod
    def candidate_links(self) -> Scored:
        """The source's assigned pairs, as this model weighs them."""

    @abstractmethod
    def with_pins(self, pins: np.ndarray) -> "PairModel":
        """Quickly, for a slider, and with these pins alone."""

    def pinned(self, m: Pin = None, u: Pin = None) -> "PairModel":
        """This model with these pins and no others. The default model leaves its other parameters as fitted."""
        return self.with_pins(self.source.pins(m, u))

    @abstractmethod
    def cautions(self) -> list[str]: ...

    def limits(self) -> list[str]:
        """What its checks cannot show."""
        return []

    @property
    def linkage(self) -> Linkage | None:
        return self.source.linkage

    @property
    def rules(self) -> pd.DataFrame:
        return rule_table(self.source.fit)

    @cached_property
    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        return uncertainty.interval(self.values, self.sizes, self.level)

    def table(self) -> pd.DataFrame:
        patterns, (low, high) = self.source.patterns, self._limits
        parts = {name: (self.values[row], low[row], high[row]) for row, name in enumerate("mu")}
        parts["weight"] = tuple(uncertainty.weights(self.values, low, high))
        columns = {
            name + end: values
            for name, three in parts.items()
            for end, values in zip(("", "_low", "_high"), three, strict=True)
        }
        pairs = self.explanation.posterior * patterns.counts
        columns |= {
            "matches": patterns.level_totals(pairs[0]),
            "non_matches": patterns.level_totals(pairs[1:].sum(axis=0)),
        }
        return pd.DataFrame(columns, patterns.index)

    @cached_property
    def pattern_weights(self) -> np.ndarray:
        posterior, logs = self.explanation[:2]
        return checks.weights(logs, posterior @ self.source.patterns.counts)

    @property
    def patterns(self) -> pd.DataFrame:
        numbers = {"pairs": self.source.patterns.counts, "weight": self.pattern_weights}
        numbers["probability"] = self.explanation.posterior[0]
        return self._labelled(pd.DataFrame(numbers).sort_values("weight", ascending=False))

    @cached_property
    def residuals(self) -> pd.DataFrame:
        found = checks.residuals(self.source.patterns, self.explanation)
        return self._labelled(found.sort_values("residual", key=np.abs, ascending=False))

    def _labelled(self, numbers: pd.DataFrame) -> pd.DataFrame:
        return numbers.set_axis(self.source.patterns.labels.take(numbers.index).remove_unused_levels())

    @property
    def class_names(self) -> list[str]:
        count = len(self.explanation.posterior)
        return [
            "matches",
            *(["non-matches"] if count == 2 else [f"non-matches {k}" for k in range(1, count)]),
        ]

    @cached_property
    def dependence(self) -> pd.DataFrame:
        found, fields = checks.dependence(self.source.patterns, self.explanation), self.source.patterns.fields
        names = [
            np.array(labels, object)[found.pop(column)]
            for labels, column in ((self.class_names, "kind"), (fields, "first"), (fields, "second"))
        ]
        return found.set_axis(pd.MultiIndex.from_arrays(names, names=["among", "first", "second"]))

    @cached_property
    def findings(self) -> verdict.Findings:
        return verdict.judge(self)

    @property
    def adequate(self) -> bool:
        return not self.findings.problems

    @property
    def verdict(self) -> str:
        return " ".join([*self.findings.problems, *self.findings.remarks])

    def profile(self, parameter: str, field: str = "", level: str = "equal") -> pd.Series:
        """The likelihood of values of one m or u, or of the number of matches, relative to the best."""
        require_choice("parameter", parameter, ("m", "u", "matches"))
        if parameter == "matches":
            return _relative(*self._matches_profile(), parameter)
        place = "mu".index(parameter), self.source.patterns.place_of(field, level)
        if self.pins[place]:
            raise JlinkError(
                f"{parameter} of {field!r}, {level}, is pinned; release it to see its likelihood"
            )
        grid = self._grid(self.values[place], self.sizes[place])
        return _relative(grid, self._heights(place, grid), parameter)

    def _matches_profile(self) -> tuple[np.ndarray, np.ndarray]:
        raise JlinkError(f"the {self.name} has no likelihood for the number of matches; use another `method`")

    def _grid(self, value: float, size: float) -> np.ndarray:
        low, high = uncertainty.interval(np.array(value), np.array(size), 0.9995)
        halves = (
            np.linspace(low, value, CURVE_POINTS // 2 + 1),
            np.linspace(value, high, CURVE_POINTS // 2 + 1),
        )
        return np.unique(np.clip(np.concatenate(halves), 1e-3 * high, 1 - 1e-3 * (1 - low)))

    def is_profiled(self, parameter: str) -> bool:
        """Whether `profile` refits the other parameters, rather than approximating the curve."""
        return False

    def _heights(self, place: tuple[int, int], grid: np.ndarray) -> np.ndarray:
        value = self.values[place]
        return self.sizes[place] * (xlogy(value, grid) + xlogy(1 - value, 1 - grid))

    @property
    def supported(self) -> float:
        """The relative likelihood that bounds an interval of this result's level."""
        return float(np.exp(-(ndtri(0.5 + self.level / 2) ** 2) / 2))

    @property
    def best_guess(self) -> tuple[float, float, float]:
        """If the pairs likelier than not are linked: the links, the false ones and the matches missed."""
        true, false = self.scored[0].matches, self.scored[0].others
        true, false = true[true > false].sum(), false[true > false].sum()
        return float(true + false), float(false), float(max(self.matches - true, 0))

    def _cutoffs(self, cutoffs: ArrayLike | None) -> np.ndarray:
        if cutoffs is None:
            return np.round(self.even, 1) + np.arange(-10, 15.1, 0.25)
        numbers = pd.to_numeric(pd.Series(np.ravel(np.array(cutoffs, object))), errors="coerce")
        if numbers.empty or numbers.isna().any():
            raise JlinkError(f"`cutoffs` is {cutoffs!r}; give one weight or several")
        return numbers.to_numpy(float)

    def error_rates(self, cutoffs: ArrayLike | None = None) -> pd.DataFrame:
        """If the pairs above a weight are linked and the rest are not."""
        cutoffs, (scored, others) = self._cutoffs(cutoffs), self.scored
        true, false = scored.above(cutoffs)
        missed = np.maximum(self.matches - true, 0)
        columns = {"mu": false / (others + 1e-300), "lambda": missed / (self.matches + 1e-300)}
        columns |= {"links": true + false, "false_links": false, "missed_links": missed}
        return pd.DataFrame(columns, pd.Index(cutoffs, name="cutoff"))

    @cached_property
    def mixture(self) -> Calibration:
        true = self.source.fit.probability[self.source.assigned]
        links = Scored(self.candidate_links.weights, true, 1 - true)
        return Calibration(links, self.source.training, self.source.seed)

    def calibration(self, cutoffs: ArrayLike | None = None) -> pd.DataFrame:
        """The share of false links among the candidate links above a weight."""
        cutoffs = self._cutoffs(cutoffs)
        rate, low, high = self.mixture.false_rates(cutoffs, self.level)
        true, false = self.candidate_links.above(cutoffs)
        columns = {"links": true + false, "false_rate": rate, "low": low, "high": high}
        columns["model_rate"] = false / (true + false + 1e-300)
        return pd.DataFrame(columns, pd.Index(cutoffs, name="cutoff"))[true + false > 0]

    @cached_property
    def models(self) -> dict[str, "PairModel"]:
        """This model and the standard ones for the same pairs, by name."""
        return {model.name: model for model in [*self.source.standard_models(self.source, self.pins), self]}

    def figures(self) -> dict[str, object]:
        """The start of this model's row in `compare`."""
        return {"matches": self.matches}

    def compare(self) -> pd.DataFrame:
        """A row for each of the `models`."""
        rows = {}
        for name, model in self.models.items():
            dependent = {key[1:] for key in model.dependence.index[model.dependence["flagged"]]}
            rows[name] = model.figures() | {"dependent_pairs": len(dependent), "adequate": model.adequate}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
        return table[max(map(list, rows.values()), key=len)]

    @property
    def reading(self) -> str:
        found = f"The {self.name} finds about {self.matches:,.0f} matches"
        if self.matches_interval:
            found += " ({:g}% interval {:,.0f} to {:,.0f})".format(100 * self.level, *self.matches_interval)
        return found + (", and passes its checks." if self.adequate else ", but there is reason to doubt it.")

    def __repr__(self) -> str:
        table = self.table()[["m", "u", "weight", "weight_low", "weight_high"]]
        if len(table) > 30:
            table = table[table.index.get_level_values("level").isin(["equal", "different"])]
        return "\n".join([self.reading, table.to_string(float_format="{:.3g}".format), self.verdict])


def _relative(grid: np.ndarray, heights: np.ndarray, name: str) -> pd.Series:
    return pd.Series(np.exp(heights - heights.max()), pd.Index(grid, name=name), name="relative likelihood")
