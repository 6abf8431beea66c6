"""Updates against linking anew: python tests/benchmarks/updating.py [months|sets|speed] [SEED or ROWS [1]]

`months` and `sets` need ../shared. With the last 1, `speed` holds the values as Python objects, as pandas 2 does text.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import jlink

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.labelled import SETS, from_bench, read

SHARED = Path(__file__).resolve().parents[3] / "shared"


def f1(linkage, true):
    def pairs(*keys):
        sizes = pd.DataFrame(dict(enumerate(keys))).value_counts()
        return (sizes * (sizes - 1) / 2).sum()

    return 2 * pairs(linkage.entity, true) / (pairs(linkage.entity) + pairs(true))


def months(seed=0):
    """Twelve updates of a hospital's episodes, with five true verdicts, a save and a load between each."""
    sys.path.insert(0, str(SHARED / "bench" / "studies"))
    persons, episodes = __import__("hospital").episodes(seed=seed)
    true = pd.concat([persons, episodes]).set_index("id")["true"]
    persons, episodes = persons.drop(columns="true"), episodes.drop(columns="true")
    month = episodes.admitted.dt.to_period("M").rank(method="dense")
    linkage, given, unlisted, moved, refits = jlink.link(persons, episodes[month <= 1], id="id"), 0, 0, 0, 0
    partial = 0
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
            partial += linkage.register.staleness > 0
    once = jlink.link(persons, episodes, id="id")
    plain, reviewed = f1(once, true.to_numpy()), f1(once.decide(linkage.verdicts), true.to_numpy())
    print(
        f"F1 {f1(linkage, true.to_numpy()):.4f}; at once {plain:.4f}, or {reviewed:.4f} with the verdicts. "
        f"{len(linkage.verdicts)} of {given} verdicts kept; {moved} records changed entity, {unlisted} of them "
        f"not in .changes; {refits} refits, and {partial} updates that compared only what changed."
    )


def sets(seed=0):
    """On each labelled set, a twentieth of the last table comes late."""
    print("set              F1: anew  same model  update")
    for name in SETS:
        tables, truth = read(SHARED, SHARED / "linkage" / name)
        old = jlink.link(*tables[:-1], tables[-1].sample(frac=0.95, random_state=seed), id="rec_id")
        linkages = [jlink.link(*tables, id="rec_id", model=model) for model in (None, old)]
        linkages.append(new := old.update(*tables))
        entities = (one.entities.set_index("id")["entity"] for one in linkages)
        scores = [from_bench(SHARED, "score").pairwise_scores(one, truth)["f1"] for one in entities]
        note = "" if new.register.staleness else f"All pairs were compared. {new.register.model_note}"
        print(f"{name:20}", *(f"{score:.4f}    " for score in scores), note)


def speed(rows=1_000_000, objects=0):
    """Adding 1% to one of two lists, of a linkage that was saved and loaded. Each time is the least of three."""
    people = jlink.datasets.people(rows // 2)
    a, b = (table.astype(object) if objects else table for table in people)
    with tempfile.TemporaryDirectory() as folder:
        jlink.link(a, b[: -rows // 100], id="id").save(path := Path(folder) / "register.jlink")
        shuffled = a.sample(frac=1, random_state=0), b.sample(frac=1, random_state=0)
        jobs = {
            "anew": lambda old: jlink.link(a, b, id="id"),
            "update": lambda old: old.update(a, b),
            "update of shuffled tables": lambda old: old.update(*shuffled),
        }
        seconds, scores = {name: [] for name in jobs}, {}
        for name, job in 3 * list(jobs.items()):
            old = jlink.load(path)
            wall, cpu = time.perf_counter(), time.process_time()
            linkage = job(old)
            _ = linkage.entity
            seconds[name].append((time.perf_counter() - wall, time.process_time() - cpu))
            scores[name] = linkage.evaluate(people.truth).table().f1[0]
    for name, times in seconds.items():
        (wall, cpu), anew = np.min(times, axis=0), np.min(seconds["anew"], axis=0)
        print(
            f"{rows:,} rows, {name}: {wall:.2f} s ({wall / anew[0]:.2f} of anew), "
            f"{cpu:.2f} s of CPU ({cpu / anew[1]:.2f}); F1 {scores[name]:.4f}"
        )


if __name__ == "__main__":
    for part in sys.argv[1:2] or ["months", "sets", "speed"]:
        {"months": months, "sets": sets, "speed": speed}[part](*map(int, sys.argv[2:]))
