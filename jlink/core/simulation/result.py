"""What the runs of a simulation add up to."""

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.simulation.running import BENCHMARK
from jlink.core.stats.coefficients import critical_value, figure


class Simulation:
    """`estimates` has a row for each run, quantity and method."""

    def __init__(self, estimates: pd.DataFrame, level: float) -> None:
        if estimates["estimate"].isna().all():
            raise JlinkError(f"no run gave an answer: {estimates['failure'].iloc[0]}")
        self.estimates, self.level, self.runs = estimates, level, estimates["seed"].nunique()
        self.term = max(estimates.get("term", [""]))  # whose slope is scored

    def table(self) -> pd.DataFrame:
        """`width` is the median interval's, over what the estimates' own spread calls for."""
        groups = self.estimates.groupby(["quantity", "method"], sort=False)
        table = pd.DataFrame({key: self._summary(rows) for key, rows in groups}).T
        return table.astype({"runs": int}).rename_axis(["quantity", "method"])

    def _summary(self, rows: pd.DataFrame) -> dict[str, float]:
        """A run that gave no interval has not covered the truth."""
        answered = rows[np.isfinite(rows["estimate"])]
        errors, truth = answered["estimate"] - answered["truth"], rows["truth"].mean()
        needed = 2 * float(critical_value(self.level, np.inf)) * errors.std()
        return {
            "truth": truth,
            "mean": answered["estimate"].mean(),
            "bias": errors.mean(),
            "bias_se": errors.sem(),
            "sd": errors.std(),
            "coverage": rows["truth"].between(rows["low"], rows["high"]).mean(),
            "width": (answered["high"] - answered["low"]).median() / needed if needed else np.nan,
            "runs": len(answered),
        }

    @property
    def reading(self) -> str:
        parts = []
        for quantity, rows in self.table()["coverage"].groupby("quantity", sort=False):
            shares = rows.droplevel(0)
            shown = dict.fromkeys(
                [*shares.index.drop(BENCHMARK)[:1], *{"naive"} & set(shares.index), BENCHMARK]
            )
            named = f"slope of {self.term}" if quantity == "slope" and self.term else quantity
            parts.append(f"the {named} in " + ", ".join(f"{shares[name]:.0%} ({name})" for name in shown))
        return f"Of {self.runs:,} runs, the {100 * self.level:g}% intervals covered {' and '.join(parts)}."

    @property
    def notes(self) -> list[str]:
        error = np.sqrt(self.level * (1 - self.level) / self.runs)
        failures = self.estimates["failure"][self.estimates["failure"] != ""]
        notes = [f"Chance alone moves a coverage by about {100 * error:.1f} points in this many runs."]
        return notes + [
            f"{len(failures):,} analyses gave no answer; the first: {text}." for text in failures[:1]
        ]

    def __repr__(self) -> str:
        return "\n".join([self.reading, "", self.table().to_string(float_format=figure), *self.notes])
