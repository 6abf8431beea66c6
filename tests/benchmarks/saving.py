"""Speed of rules, the profile, saving, loading and exporting, with pandas as the peer for the last.

Run `python tests/benchmarks/saving.py [rows]`.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import jlink

POINTS = {
    "surname": {"equal": 4, "similar": 2},
    "first_name": {"equal": 3, "initial": 1},
    "birth_date": {"equal": 5, "within 3": 2},
    "postcode": 3,
    "sex": {"different": -2},
}


def timed(label, work, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    try:
        return work(*arguments, **options)
    finally:
        print(
            f"{label:<36}{time.perf_counter() - wall:8.2f} s{time.process_time() - cpu:8.2f} s CPU",
            flush=True,
        )


def main(rows, folder):
    jlink.link(*jlink.datasets.people(300), id="id", method="rules", points=POINTS).save(folder / "warm")
    a, b = jlink.datasets.people(rows)
    timed("profile", jlink.profile, a, b, id="id")
    linkage = timed("link", jlink.link, a, b, id="id")
    for label, rule in {
        "5 of 7": {"agree": 5},
        "points": {"points": POINTS, "agree": 10},
        "default": {},
    }.items():
        ruled = timed(f"link by rules, {label}", jlink.link, a, b, id="id", method="rules", **rule)
        print(f"    {len(ruled.fit.pairs):,} pairs held. {ruled.reading}")
    with suppress(jlink.JlinkError):
        timed("refusing 1 of 7", jlink.link, a, b, id="id", method="rules", agree=1)

    timed("save", linkage.save, folder / "kept")
    print(f"    {(folder / 'kept').stat().st_size / 1e6:.1f} MB for {len(linkage.fit.pairs):,} pairs")
    timed("load", jlink.load, folder / "kept")
    timed("load with the tables", jlink.load, folder / "kept", [a, b])
    timed("report", linkage.report, folder / "report.html")
    for suffix, writer in {"csv": "to_csv", "parquet": "to_parquet", "xlsx": "to_excel"}.items():
        if suffix != "xlsx" or rows <= 100_000:
            path = folder / f"out.{suffix}"
            timed(f"export to {suffix}", linkage.export, path)
            timed(f"    merged().{writer}", lambda w=writer, p=path: getattr(linkage.merged(), w)(p))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000, Path(folder))
