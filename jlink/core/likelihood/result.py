"""What `likelihood` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jlink.core.errors import JlinkError, require_choice
from jlink.core.likelihood.curve import TIE, Curve, drop_for, normal_quantile
from jlink.core.likelihood.families import FROM_COUNTS, Sample
from jlink.core.likelihood.hypergeometric import SizeCurve
from jlink.core.work import progress

SURNAMES = ("bernoulli", "cauchy", "poisson")


def figure(value: float, within: float = np.inf) -> str:
    """Four digits, or more where that is needed to show differences of the size `within`."""
    if not np.isfinite(value):
        return "–" if np.isnan(value) else "∞" if value > 0 else "-∞"
    if value == 0 or (value % 1 == 0 and abs(value) < 1e15):
        return f"{value:,.0f}"
    extra = np.log10(abs(value) / within) + 3 if 0 < within < np.inf else 0
    return f"{value:,.{int(np.clip(max(extra, np.log10(abs(value)) + 1), 4, 15))}g}"


def pieces_text(pieces: list[tuple[float, float]]) -> str:
    return " and ".join(f"{figure(low, high - low)} to {figure(high, high - low)}" for low, high in pieces)


@dataclass(repr=False)
class Likelihood:
    """The likelihoods of one model, for one sample or several.

    Where a method takes `parameter` or `sample`, the default is the first; for a regression,
    the first parameter after the intercept.
    """

    model: str
    samples: dict[str, Sample]
    level: float = 0.95
    dropped: int = 0

    @property
    def parameters(self) -> list[str]:
        return list(self._sample(None).curves)

    @property
    def main_parameter(self) -> str:
        return next((name for name in self.parameters if name != "Intercept"), self.parameters[0])

    @property
    def estimate(self) -> float:
        return float(self.curve_of().estimate)

    @property
    def information(self) -> float:
        return self.curve_of().information

    @property
    def interval(self) -> tuple[float, float]:
        """From the lowest to the highest value in the likelihood interval; `intervals()` has its pieces."""
        pieces = self.curve_of().pieces(drop_for(self.level))
        return pieces[0][0], pieces[-1][1]

    def table(self, level: float | None = None, parameter: str | None = None) -> pd.DataFrame:
        """A row for each parameter of each sample: its estimate, information and both intervals."""
        level = self.level if level is None else level
        rows = []
        for keys, curve in progress(list(self._curves(parameter)), "Profiles"):
            pieces, se = curve.pieces(drop_for(level)), curve.information**-0.5
            margin = normal_quantile(level) * se
            rows.append(
                keys
                | {"estimate": curve.estimate, "se": se, "information": curve.information}
                | {"low": pieces[0][0], "high": pieces[-1][1], "pieces": len(pieces)}
                | {"wald_low": curve.estimate - margin, "wald_high": curve.estimate + margin}
                | {"loglik": curve.height}
            )
        return self._frame(rows)

    def intervals(self, level: float | None = None, relative: float | None = None) -> pd.DataFrame:
        """A row for each piece of each interval: at `level`, or where L / max L is at least `relative`."""
        if relative is not None and not 1e-10 < relative < 1:
            raise JlinkError(f"relative must be between 0 and 1, such as 0.15; got {relative}")
        drop = drop_for(self.level if level is None else level) if relative is None else -np.log(relative)
        return self._frame(
            [
                keys | {"low": low, "high": high}
                for keys, curve in self._curves()
                for low, high in curve.pieces(drop)
            ]
        )

    def turning_points(self) -> pd.DataFrame:
        """Every local maximum, ties included, and the minima between them."""
        rows = []
        for keys, curve in self._curves():
            kinds = dict.fromkeys(curve.valleys, "minimum") | dict.fromkeys(curve.peaks, "local maximum")
            for at, kind in sorted((kinds | dict.fromkeys(curve.ties, "maximum")).items()):
                height = curve.function(at)
                rows.append(
                    keys
                    | {"value": at, "kind": kind, "loglik": height, "relative": np.exp(height - curve.height)}
                    | {"information": curve.information_at(at)}
                )
        return self._frame(rows)

    def curve(
        self, parameter: str | None = None, at: ArrayLike | None = None, sample: Any = None
    ) -> pd.DataFrame:
        """The (profile) likelihood on each scale, and the quadratic approximation to `log_relative`."""
        curve = self.curve_of(parameter, sample)
        values = curve.grid if at is None else np.atleast_1d(np.asarray(at, dtype=float))
        loglik = np.array([curve.function(value) for value in progress(values, "Profile")])
        with np.errstate(over="ignore", invalid="ignore"):
            columns = {
                "likelihood": np.exp(loglik),
                "loglik": loglik,
                "relative": np.exp(loglik - curve.height),
                "log_relative": loglik - curve.height,
                "quadratic": -curve.information * (values - curve.estimate) ** 2 / 2,
            }
        return pd.DataFrame(columns, pd.Index(values, name=parameter or self.main_parameter))

    def contour(self, x: str, y: str, level: float | None = None, sample: Any = None) -> pd.DataFrame:
        """Points on the edge of the joint likelihood region of two parameters, numbered by line."""
        for name in (x, y):
            require_choice("parameter", name, self.parameters)
        landscape = self._sample(sample).landscape
        if landscape is None or x == y:
            raise JlinkError(
                f"a contour needs two different parameters; there are: {', '.join(self.parameters)}"
            )
        lines = landscape.contour(self.parameters.index(x), self.parameters.index(y), level or self.level)
        numbers = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        return pd.DataFrame(np.vstack([np.empty((0, 2)), *lines]), pd.Index(numbers, name="line"), [x, y])

    def with_counts(self, label: str, **counts: Any) -> "Likelihood":
        """A copy in which this sample, new or old, has these totals."""
        return replace(self, samples=self.samples | {label: FROM_COUNTS[self.model][0](**counts)})

    def curve_of(self, parameter: str | None = None, sample: Any = None) -> Curve:
        require_choice("parameter", parameter or self.main_parameter, self.parameters)
        return self._sample(sample).curves[parameter or self.main_parameter]

    def reading_of(self, parameter: str, level: float) -> str:
        findings = {
            label: _finding(sample.curves[parameter], level) for label, sample in self.samples.items()
        }
        model = self.model.capitalize() if self.model.startswith(SURNAMES) else self.model
        opening = f"The {model} likelihood of {parameter}"
        if len(findings) == 1:
            return f"{opening} {next(iter(findings.values()))}."
        shown = [f"for sample {label} it {finding}" for label, finding in list(findings.items())[:3]]
        more = f"; the table has {len(findings) - 3} more" if len(findings) > 3 else ""
        return f"{opening}: {'; '.join(shown)}{more}."

    @property
    def reading(self) -> str:
        return self.reading_of(self.main_parameter, self.level)

    @property
    def notes(self) -> list[str]:
        notes = [f"{self.dropped:,} missing values were left out."] if self.dropped else []
        notes += dict.fromkeys(sample.caution for sample in self.samples.values() if sample.caution)
        if any(np.isnan(curve.information) for _, curve in self._curves()):
            notes.append(
                "A maximum at an edge or a corner has no observed information, and so no Wald interval."
            )
        return notes

    def __repr__(self) -> str:
        landscape = self._sample(None).landscape
        brief = landscape is not None and landscape.costly
        table = self.table(parameter=self.main_parameter if brief else None)
        more = ["The other parameters take time to profile; see .table()."] if brief else []
        return "\n".join([self.reading, table.to_string(float_format="{:.6g}".format), *more, *self.notes])

    def _sample(self, label: Any) -> Sample:
        label = next(iter(self.samples)) if label is None else str(label)
        require_choice("sample", label, self.samples)
        return self.samples[label]

    def _curves(self, parameter: str | None = None) -> Iterator[tuple[dict[str, Any], Curve]]:
        for label in self.samples:
            for name in self.parameters if parameter is None else [parameter]:
                yield {"sample": label, "parameter": name}, self.curve_of(name, label)

    def _frame(self, rows: list[dict[str, Any]]) -> pd.DataFrame:
        frame = pd.DataFrame(rows).set_index(["sample", "parameter"])
        return frame if len(self.samples) > 1 else frame.droplevel("sample")


def _finding(curve: Curve, level: float) -> str:
    pieces = curve.pieces(drop_for(level))
    percent = f"{100 * level:g}"
    article = "an" if percent[0] == "8" or percent.split(".")[0] in ("11", "18") else "a"
    interval = f"{article} {percent}% likelihood interval of {pieces_text(pieces)}"
    if isinstance(curve, SizeCurve) and curve.estimate == np.inf:
        return f"rises for ever, as the samples do not overlap, with {interval}"
    if (
        np.isnan(curve.information)
        and len(curve.ties) == 1
        and len(top := curve.pieces(TIE)) == 1
        and np.ptp(top) > 0.01 * np.ptp(pieces)
    ):
        return f"is equally great from {pieces_text(top)}, with {interval}"
    best = " and ".join(figure(at, pieces[-1][1] - pieces[0][0]) for at in curve.ties[:4])
    tie = " (a tie)" if len(curve.ties) > 1 else ""
    others = f" (the highest of {len(curve.peaks)} peaks)" if len(curve.peaks) > len(curve.ties) else ""
    return f"is greatest at {best}{tie or others}, with {interval}"
