"""A small cohort with ties, delayed entry and a survey's design. reference.R gives its figures in R."""

import numpy as np
import pandas as pd


def cohort(rows=400, seed=5):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=rows).round(3), "g": rng.choice(list("abc"), rows)})
    table["stratum"], table["psu"] = rng.integers(0, 3, rows), rng.integers(0, 8, rows)
    table["w"] = (1 + table.stratum + rng.random(rows)).round(2)
    eta = 0.5 * table.x + 0.4 * (table.g == "b")
    table["entry"] = rng.integers(0, 6, rows)
    table["time"] = table.entry + np.ceil(rng.exponential(12, rows) / np.exp(eta))
    table["end"] = table.entry + rng.integers(3, 25, rows)
    table["event"] = table.time.where(table.time <= table.end)
    table["count"] = rng.negative_binomial(2, 2 / (2 + 3 * np.exp(eta)))
    table["cost"] = rng.gamma(3, np.exp(eta)).round(3)
    table["holed"] = table.x.mask((table.psu == 2) & (table.stratum == 1) | (rng.random(rows) < 0.1))
    return table.assign(exit=table[["time", "end"]].min(axis=1), died=table.event.notna().astype(int))
