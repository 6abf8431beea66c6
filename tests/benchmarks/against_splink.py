"""jlink with no configuration against hand-tuned Splink, on the lists of ../shared/bench.

python tests/benchmarks/against_splink.py [ROWS ...]        needs the `bench` extra

Each runs in a fresh process, with jlink's compile cache filled. Both clocks run from tables in memory, with
the library imported, to a table of links. The best of three runs counts, for both.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.labelled import from_bench

SHARED = Path(__file__).resolve().parents[3] / "shared"
SEED = 2027


def link_folder(folder):
    from jlink import link

    score = from_bench(SHARED, "score")
    a, b = score.read_table(folder, "a").drop(columns="x"), score.read_table(folder, "b").drop(columns="y")
    start = time.perf_counter()
    linkage = link(a, b, id="rec_id")
    links = linkage.links
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    scores = score.pairwise_scores(
        linkage.entities.set_index("id")["entity"], score.read_table(folder, "truth")
    )
    print(json.dumps({"seconds": seconds, "peak_gb": peak / 1e6, "links": len(links), **scores}))


def run(*words):
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, check=True
    ).stdout


def best_of_three(*words):
    return min(
        (json.loads(run(*words).splitlines()[-1]) for _ in range(3)), key=lambda result: result["seconds"]
    )


def main(sizes):
    print("rows a list  tool    seconds  peak GB  F1")
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            run(SHARED / "bench" / "make_people.py", folder, "--rows", rows, "--seed", SEED)
            splink = best_of_three(SHARED / "bench" / "splink_people.py", folder)
            ours = best_of_three(__file__, folder)
        for tool, result in (("Splink", splink), ("jlink", ours)):
            print(
                f"{rows:<12,} {tool:7} {result['seconds']:<8.2f} {result['peak_gb']:<8.2f} {result['f1']:.4f}"
            )
        speed, memory = splink["seconds"] / ours["seconds"], ours["peak_gb"] / splink["peak_gb"]
        print(f"{'':12} {speed:.1f} times the speed, {memory:.2f} of the memory", flush=True)


if __name__ == "__main__":
    if not SHARED.is_dir():
        sys.exit("skipped: the baseline (../shared/bench) is not here")
    if len(sys.argv) == 2 and Path(sys.argv[1]).is_dir():
        link_folder(Path(sys.argv[1]))
    else:
        main([int(word) for word in sys.argv[1:]] or [10_000, 100_000, 1_000_000])
