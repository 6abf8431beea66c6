"""Time jlink.read against pandas.read_csv on simulated lists.

python tests/benchmarks/reading.py [ROWS ...]

pandas is given the options that the file needs; jlink is given none.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import jlink

STYLES = {
    "plain": ({}, {}),
    "quoted": ({"quoting": 2}, {}),
    "Italian Excel": (
        {"sep": ";", "decimal": ",", "encoding": "cp1252", "date_format": "%d/%m/%Y"},
        {"sep": ";", "decimal": ",", "encoding": "cp1252", "date_format": "%d/%m/%Y"},
    ),
}


def people(rows):
    rng = np.random.default_rng(0)
    syllables = np.array(
        ["an", "ber", "co", "da", "el", "fi", "gu", "lo", "ma", "nò", "ri", "sa", "ta", "vi"]
    )

    def words(distinct):
        pool = ["".join(parts).title() for parts in rng.choice(syllables, (distinct, 4))]
        return rng.choice(pool, rows)

    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "first_name": words(2_000),
            "surname": words(30_000),
            "born": pd.to_datetime(rng.integers(-15_000, 15_000, rows), unit="D"),
            "street": pd.Series(words(10_000)) + " " + rng.integers(1, 200, rows).astype(str),
            "postcode": pd.Series(rng.integers(0, 99_999, rows)).astype(str).str.zfill(5),
            "city": words(500),
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10, 0.5, rows).round(2)),
        }
    )


def best_of_three(task, *args, **options):
    """Seconds on the clock, and of CPU."""
    times = []
    for _ in range(3):
        clock, cpu = time.perf_counter(), time.process_time()
        task(*args, **options)
        times.append((time.perf_counter() - clock, time.process_time() - cpu))
    return np.min(times, axis=0)


def first_call(call, path):
    """CPU seconds of the first call in a new process that has imported pandas."""
    code = f"import time, pandas, jlink; now = time.process_time; t = now(); {call}({str(path)!r})"
    code += "; print(now() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "people.csv"
        people(100).to_csv(path, index=False)
        ours, theirs = first_call("jlink.read", path), first_call("pandas.read_csv", path)
        print(f"first call, 100 rows, imports included: jlink {ours:.3f} s, pandas {theirs:.3f} s of CPU")
        print(
            f"{'rows':>9}  {'file':<14}{'jlink s':>9}{'(CPU)':>8}{'pandas s':>10}{'(CPU)':>8}{'speed-up':>10}"
        )
        for rows in sizes:
            frame = people(rows)
            for style, (writing, reading) in STYLES.items():
                frame.to_csv(path, index=False, **writing)
                ours = best_of_three(jlink.read, path)
                theirs = best_of_three(
                    pd.read_csv, path, dtype={"postcode": str}, parse_dates=["born"], **reading
                )
                print(
                    f"{rows:>9,}  {style:<14}{ours[0]:>9.3f}{ours[1]:>8.3f}"
                    f"{theirs[0]:>10.3f}{theirs[1]:>8.3f}{theirs[0] / ours[0]:>10.2f}"
                )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 100_000, 1_000_000])
