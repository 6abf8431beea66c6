"""Link two Parquet folders that no worker could hold, on a local cluster, and then again in memory.

python tests/benchmarks/out_of_core.py [ROWS A LIST [WORKER LIMIT]]        needs the `dask` extra, and Linux

Each step runs in a fresh process, with the compile cache filled. The scheduler is in the linking process.
"""

import hashlib
import resource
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


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def make(folder, rows):
    jlink.link(*people(3_000), id="id")  # fills the compile cache
    lists = people(int(rows), seed=11)
    for name, table in zip("ab", lists, strict=True):
        (folder / name).mkdir()
        for start in range(0, len(table), FILE_ROWS):
            table.iloc[start : start + FILE_ROWS].to_parquet(folder / name / f"{start}.parquet", index=False)
        print(f"{name}: {len(table):,} rows, {table.memory_usage(deep=True).sum() / 1e9:.2f} GB in memory")
    lists.truth.to_parquet(folder / "truth.parquet")


def report(linkage, folder):
    pairs, fit = linkage.fit.pairs, linkage.fit
    digest = hashlib.sha256(
        b"".join(part.tobytes() for part in (fit.rows, pairs.left, pairs.right, fit.probability))
    )
    score = f1(linkage, pd.read_parquet(folder / "truth.parquet"))
    print(
        f"  {fit.candidates:,} candidates, {len(pairs):,} plausible, F1 {score:.4f}, digest {digest.hexdigest()[:12]}"
    )


def on_cluster(folder, limit):
    from distributed import Client

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(
        memory_limit=limit, local_directory=folder / "dask", silence_logs="ERROR", **options
    ) as client:
        scheduler, workers = client.cluster.scheduler, client.run(lambda: psutil.Process().pid)
        spilled, done = [0], threading.Event()

        def watch():
            while not done.wait(0.5):
                spilled.append(sum(worker.memory.spilled for worker in list(scheduler.workers.values())))

        threading.Thread(target=watch, daemon=True).start()
        start, own = time.perf_counter(), time.process_time()
        linkage = jlink.link(folder / "a", folder / "b", id="id", executor=client)
        seconds, own = time.perf_counter() - start, time.process_time() - own
        done.set()
        assert client.run(lambda: psutil.Process().pid) == workers, "a worker was restarted"
        busy = sum(client.run(time.process_time).values())
        moved = sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())
        print(f"two workers of {limit}: {seconds:.0f} s, {scheduler.n_tasks:,} tasks")
        print(f"  workers: {busy:.0f} CPU seconds, {max(client.run(peak).values()):.2f} GB each at most, "
              f"{max(spilled) / 1e9:.1f} GB on disk at most, {moved / 1e9:.1f} GB sent")  # fmt: skip
        print(f"  this process and the scheduler: {own:.0f} CPU seconds, {peak():.2f} GB")
    report(linkage, folder)


def in_memory(folder):
    tables, link = [jlink.read(folder / name) for name in "ab"], jlink.link
    start = time.perf_counter()
    linkage = link(*tables, id="id")
    print(f"in memory, on threads: {time.perf_counter() - start:.1f} s, {peak():.2f} GB")
    report(linkage, folder)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (make, on_cluster, in_memory)}
    if sys.argv[1:] and sys.argv[1] in steps:
        steps[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
    else:
        rows, limit = [*sys.argv[1:], *["10000000", "1GB"][len(sys.argv) - 1 :]]
        with tempfile.TemporaryDirectory() as folder:
            for step, *words in (["make", rows], ["in_memory"], ["on_cluster", limit]):
                subprocess.run([sys.executable, __file__, step, folder, *words], check=True)
