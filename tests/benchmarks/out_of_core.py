"""Link two Parquet folders on threads, and on local clusters of two workers with some limits of memory.

python tests/benchmarks/out_of_core.py [ROWS A LIST [WORKER LIMIT ...]]        needs the `dask` extra, and Linux

Each step runs in a fresh process, with the compile cache filled. The scheduler is in the linking process.
"""

import hashlib
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pandas as pd
import psutil

import jlink
from jlink.datasets import people

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.scoring import f1

FILE_ROWS = 250_000
ROWS, LIMITS = "2000000", ["4GB", "1GB"]


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def make(folder, rows):
    jlink.link(*people(3_000), id="id")  # fills the compile cache
    lists = people(int(rows), seed=11)
    for name, table in zip("ab", lists, strict=True):
        (folder / name).mkdir()
        for start in range(0, len(table), FILE_ROWS):
            table.iloc[start : start + FILE_ROWS].to_parquet(folder / name / f"{start}.parquet", index=False)
    lists.truth.to_parquet(folder / "truth.parquet")


def measure(folder, **executor):
    start, own = time.perf_counter(), time.process_time()
    linkage = jlink.link(folder / "a", folder / "b", id="id", **executor)
    return linkage, {
        "Elapsed, s": time.perf_counter() - start,
        "Your process: processor time, s": time.process_time() - own,
        "Your process: memory, GB": peak(),
    }


def finish(linkage, figures, folder):
    """Time an export, check the links, and hand the figures to the first process."""
    start = time.perf_counter()
    linkage.export(f"{folder}/linked/")
    figures["Export to a folder, s"] = time.perf_counter() - start
    shutil.rmtree(folder / "linked")
    pairs, fit = linkage.fit.pairs, linkage.fit
    arrays = fit.rows, pairs.left, pairs.right, fit.probability
    figures["F1"] = f"{f1(linkage, pd.read_parquet(folder / 'truth.parquet')):.4f}"
    figures["digest"] = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    (folder / "figures.json").write_text(json.dumps(figures))


def on_threads(folder):
    jlink.link(*people(3_000), id="id")  # loads the compiled loops
    finish(*measure(folder), folder)


def on_cluster(folder, limit):
    from distributed import Client

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(
        memory_limit=limit, local_directory=folder / "dask", silence_logs="ERROR", **options
    ) as client:
        jlink.link(*people(3_000), id="id")
        client.run(lambda: len(jlink.link(*people(3_000), id="id").links))
        scheduler, workers = client.cluster.scheduler, client.run(lambda: psutil.Process().pid)
        spilled, done = [0], threading.Event()

        def watch():
            while not done.wait(0.5):
                spilled.append(sum(worker.memory.spilled for worker in list(scheduler.workers.values())))

        threading.Thread(target=watch, daemon=True).start()
        before = sum(client.run(time.process_time).values())
        linkage, figures = measure(folder, executor=client)
        done.set()
        sent = sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())
        figures |= {
            "Workers: processor time, s": sum(client.run(time.process_time).values()) - before,
            "A worker's memory at most, GB": max(client.run(peak).values()),
            "Spilled to disk at most, GB": max(spilled) / 1e9,
            "Sent by the workers, GB": sent / 1e9,
            "Tasks": f"{scheduler.n_tasks:,}",
        }
        finish(linkage, figures, folder)
        assert client.run(lambda: psutil.Process().pid) == workers, "a worker was restarted"


def main(rows=ROWS, *limits):
    with tempfile.TemporaryDirectory() as folder:

        def figures(step, *words):
            subprocess.run([sys.executable, __file__, step, folder, *words], check=True)
            return json.loads(Path(folder, "figures.json").read_text()) if step != "make" else None

        figures("make", rows)
        columns = {"Threads": figures("on_threads")}
        columns |= {f"Two workers of {limit}": figures("on_cluster", limit) for limit in limits or LIMITS}
    digests = {column.pop("digest") for column in columns.values()}
    for column in columns.values():
        column["Elapsed, against threads"] = f"{column['Elapsed, s'] / columns['Threads']['Elapsed, s']:.1f}×"
    print(f"| {int(rows):,} rows a list |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name in list(columns.values())[-1]:
        cells = (column.get(name, "") for column in columns.values())
        print("|", " | ".join([name, *(one if isinstance(one, str) else f"{one:.1f}" for one in cells)]), "|")
    print(
        "\nThe pairs and their probabilities",
        "are the same, bit for bit." if len(digests) == 1 else "DIFFER.",
    )
    return len(digests) > 1


if __name__ == "__main__":
    steps = {step.__name__: step for step in (make, on_cluster, on_threads)}
    if sys.argv[1:] and sys.argv[1] in steps:
        steps[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
    else:
        sys.exit(main(*sys.argv[1:]))
