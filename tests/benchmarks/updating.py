"""Updates against linking anew: python tests/benchmarks/updating.py [months|speed] [SEED or ROWS]

`months` needs ../shared/bench.
"""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import jlink

STUDIES = Path(__file__).resolve().parents[3] / "shared" / "bench" / "studies"


def f1(linkage, true):
    def pairs(*keys):
        sizes = pd.DataFrame(dict(enumerate(keys))).value_counts()
        return (sizes * (sizes - 1) / 2).sum()

    return 2 * pairs(linkage.entity, true) / (pairs(linkage.entity) + pairs(true))


def months(seed=0):
    """Twelve updates of a hospital's episodes, with five true verdicts, a save and a load between each."""
    sys.path.insert(0, str(STUDIES))
    persons, episodes = __import__("hospital").episodes(seed=seed)
    true = pd.concat([persons, episodes]).set_index("id")["true"]
    persons, episodes = persons.drop(columns="true"), episodes.drop(columns="true")
    month = episodes.admitted.dt.to_period("M").rank(method="dense")
    linkage, given, unlisted, moved, refits = jlink.link(persons, episodes[month <= 1], id="id"), 0, 0, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        for last in range(2, 14):
            pairs = linkage.doubtful().head(5)
            linkage.decide(pairs.assign(match=true[pairs.left].to_numpy() == true[pairs.right].to_numpy()))
            linkage.save(path := Path(folder) / "register.jlink")
            before, given = linkage.entities.set_index("id").entity, given + len(pairs)
            linkage = jlink.load(path).update(persons, episodes[month <= last])
            changed = before.index[before != linkage.entities.set_index("id").entity[before.index]]
            unlisted += len(changed.difference(linkage.changes.query("change != 'review'").id))
            moved, refits = moved + len(changed), refits + ("again" in linkage.register.model_note)
    once = jlink.link(persons, episodes, id="id")
    plain, reviewed = f1(once, true.to_numpy()), f1(once.decide(linkage.verdicts), true.to_numpy())
    print(
        f"F1 {f1(linkage, true.to_numpy()):.4f}; at once {plain:.4f}, or {reviewed:.4f} with the verdicts. "
        f"{len(linkage.verdicts)} of {given} verdicts kept; {moved} records changed entity, {unlisted} of them "
        f"not in .changes; {refits} refits."
    )


def speed(rows=1_000_000):
    """Adding 1% to one of two lists."""
    a, b = jlink.datasets.people(rows // 2)
    old = jlink.link(a, b[: -rows // 100], id="id")
    seconds = []
    for job in (lambda: jlink.link(a, b, id="id").entity, lambda: old.update(a, b).entity):
        started = time.process_time()
        job()
        seconds.append(time.process_time() - started)
    print(f"{rows:,} rows: anew {seconds[0]:.1f} s of CPU; update {seconds[1] / seconds[0]:.2f} times that")


if __name__ == "__main__":
    for part in sys.argv[1:2] or ["months", "speed"]:
        {"months": months, "speed": speed}[part](*map(int, sys.argv[2:]))
