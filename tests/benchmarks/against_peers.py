"""Other jobs beside the fastest peer's, each a ratio from one run. Needs the `bench` extra and ../shared.

python tests/benchmarks/against_peers.py [JOB ...] [ROWS]

Each tool runs once, in a fresh process, from tables in memory to entities or links.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

BENCH = Path(__file__).resolve().parents[3] / "shared" / "bench"
sys.path.insert(0, str(BENCH))
SEED = 2027


def people(rows):
    lists = __import__("make_people").two_lists(rows, SEED)
    return [lists.a.drop(columns="x"), lists.b.drop(columns="y")], lists.truth


def one_list(rows):
    tables, truth = people(rows // 2)
    return [pd.concat(tables, ignore_index=True)], truth.assign(source="a")


def whole_tables(rows):
    (tables, truth), rng, reshape = people(rows), np.random.default_rng(SEED), __import__("reshape")
    return reshape.measurements(reshape.offices(tables, None, rng), None, rng), truth


def firm_names(rows):
    trials = __import__("trials")
    tables = trials.firms.firms(round(rows / 0.6 * 1.01), SEED)
    return trials.labelled(*(table[["id", "true", "company_name"]][:rows] for table in tables))


def by_jlink():
    from jlink import link

    return lambda tables: link(*tables, id="rec_id").entities.set_index("id")["entity"]


def on_the_keys():
    link = by_jlink()
    return lambda tables: link([table.iloc[:, :8] for table in tables])


def by_splink():
    """The model of ../shared/bench/splink_people.py, for one table.

    The postcode is left out, or relatives are merged. That and the threshold were chosen with the true entities.
    """
    import splink.comparison_library as cl
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on
    from splink_people import BLOCKS, SURE, TRAINING

    def link(tables):
        settings = SettingsCreator(
            link_type="dedupe_only",
            unique_id_column_name="rec_id",
            retain_matching_columns=False,
            blocking_rules_to_generate_predictions=[block_on(*rule) for rule in BLOCKS],
            comparisons=[
                cl.NameComparison("first_name"),
                cl.NameComparison("surname"),
                cl.DateOfBirthComparison("dob", input_is_string=True),
                cl.ExactMatch("sex"),
                cl.LevenshteinAtThresholds("street", [2, 4]),
            ],
        )
        linker = Linker(DuckDBAPI().register(tables[0]), settings, log_level=None)
        train = linker.training
        train.estimate_probability_two_random_records_match([block_on(*rule) for rule in SURE], recall=0.8)
        train.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
        for rule in TRAINING:
            train.estimate_parameters_using_expectation_maximisation(
                block_on(*rule), estimate_without_term_frequencies=True
            )
        pairs = linker.inference.predict(threshold_match_probability=0.9)
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.99)
        return clusters.as_pandas_dataframe().set_index("rec_id")["cluster_id"]

    return link


def by_tf_idf():
    """Mutual best pairs with a cosine of 0.3 or more, as in ../shared/bench/text_baseline.py."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    def link(tables):
        names, first = pd.concat(tables).set_index("rec_id")["company_name"], len(tables[0])
        vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32).fit_transform(
            names
        )
        top = sp_matmul_topn(vectors[:first], vectors[first:].T, 1, threshold=0.3, n_threads=2).tocoo()
        pairs = pd.DataFrame({"left": top.row, "right": top.col + first}).iloc[np.argsort(-top.data)]
        pairs, entity = pairs.drop_duplicates("right"), np.arange(len(names))
        entity[pairs["right"]] = pairs["left"]
        return pd.Series(entity, names.index)

    return link


JOBS = {
    "duplicates": (one_list, 1_000_000, by_splink),
    "firms": (firm_names, 200_000, by_tf_idf),
    "whole": (whole_tables, 1_000_000, on_the_keys),
}


def measure(tool, folder):
    link, tables = globals()[tool](), [pd.read_parquet(path) for path in sorted(folder.glob("?.parquet"))]
    start = time.perf_counter()
    entity = link(tables)
    seconds = time.perf_counter() - start
    scores = __import__("score").pairwise_scores(entity, pd.read_parquet(folder / "truth.parquet"))
    print(json.dumps([seconds, scores["f1"]]))


def compare(job, rows=None):
    make, usual, peer = JOBS[job]
    (tables, truth), results = make(rows or usual), []
    with tempfile.TemporaryDirectory() as folder:
        for name, table in (*enumerate(tables), ("truth", truth)):
            table.to_parquet(Path(folder, f"{name}.parquet"))
        for tool in (peer, by_jlink):
            words = [sys.executable, __file__, tool.__name__, folder]
            results.append(json.loads(subprocess.check_output(words, text=True).splitlines()[-1]))
    (theirs, their_f1), (ours, our_f1) = results
    print(
        f"{job}: {peer.__name__} {theirs:.1f} s, F1 {their_f1:.4f}; jlink {ours:.1f} s, F1 {our_f1:.4f}; "
        f"{theirs / ours:.2f} times the speed",
        flush=True,
    )


if __name__ == "__main__":
    if not BENCH.is_dir():
        sys.exit("skipped: the simulators (../shared/bench) are not here")
    if len(sys.argv) == 3 and Path(sys.argv[2]).is_dir():
        measure(sys.argv[1], Path(sys.argv[2]))
    else:
        sizes = [int(word) for word in sys.argv[1:] if word.isdigit()]
        for job in [word for word in sys.argv[1:] if word in JOBS] or JOBS:
            compare(job, *sizes)
