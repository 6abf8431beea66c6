"""Cox regression against lifelines, in CPU seconds: python tests/benchmarks/cox.py [ROWS]"""

import sys
import time

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

import jlink

rows, rng = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, np.random.default_rng(0)
names = list("abcde")
table = pd.DataFrame(rng.normal(size=(rows, 5)), columns=names)
days = np.ceil(rng.exponential(5000, rows) / np.exp(table.to_numpy() @ [0.5, -0.3, 0.1, 0, 0.2]))
table = table.assign(days=np.minimum(days, 3650), died=days <= 3650)
jlink.survival("a", table[:100], event="died", end="days")

started = time.process_time()
ours = jlink.survival(" + ".join(names), table, event="died", end="days")
between = time.process_time()
theirs = CoxPHFitter().fit(table, "days", "died", fit_options={"precision": 1e-9, "r_precision": 1e-15})
ended = time.process_time()
gap = max(abs(ours.params / theirs.params_ - 1).max(), abs(ours.bse / theirs.standard_errors_ - 1).max())
CoxPHFitter().fit(table, "days", "died")
print(f"jlink {between - started:.2f} s; lifelines {time.process_time() - ended:.2f} s at its defaults")
print(f"largest relative difference from lifelines, run to convergence: {gap:.1e}")
