"""`executor=` on a real cluster of worker processes, bound to loopback."""

import numpy as np
import pandas as pd
import pytest
from support.records import records_of

import jlink
from jlink import JlinkError
from jlink.core.linkage.blocking.candidates import block
from jlink.core.linkage.blocking.keys import Keys
from jlink.core.linkage.blocking.rules import parse_rules
from jlink.core.linkage.blocking.scope import Scope
from jlink.core.linkage.review.evidence import Values
from jlink.datasets import people

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(local_directory=tmp_path_factory.mktemp("dask"), **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def parts_of(monkeypatch):
    """Make small tables fall into several parts."""

    def parts_of(rows):
        monkeypatch.setattr("jlink.core.linkage.store.distributed.cluster.MOST_ROWS", rows)
        monkeypatch.setattr("jlink.core.linkage.store.distributed.cluster.Cluster.chunk", 100_000)
        monkeypatch.setattr("jlink.core.linkage.store.distributed.cluster.Cluster.bucket", 10 * rows)

    return parts_of


@pytest.fixture
def kill_a_worker(client, tmp_path):
    from support.cluster import DiesOnce

    yield lambda task: client.register_plugin(DiesOnce(tmp_path / "died", task), name="dies")
    client.unregister_worker_plugin("dies")
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2)


def folder_of(table, folder, files=3):
    folder.mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(table)), files)):
        table.iloc[rows].to_parquet(folder / f"part.{number + 9}.parquet", index=False)
    return folder


def assert_same(linkage, expected):
    pd.testing.assert_frame_equal(linkage.pairs, expected.pairs, check_dtype=False, check_exact=True)
    pd.testing.assert_frame_equal(linkage.rules, expected.rules)
    assert linkage.left_out == expected.left_out
    assert linkage.expected_matches == expected.expected_matches


def test_tables_in_memory_give_the_pairs_of_threads_though_a_worker_dies(client, kill_a_worker):
    lists = people(8_000, seed=1)
    kill_a_worker("Comparing")
    assert_same(jlink.link(*lists, id="id", executor=client), jlink.link(*lists, id="id"))


def test_folders_give_the_pairs_of_threads_though_a_worker_dies(client, kill_a_worker, parts_of, tmp_path):
    a, b = people(30_000, seed=2)
    a = a.head(2_000)
    folders = folder_of(a, tmp_path / "a"), folder_of(b, tmp_path / "b")
    parts_of(16_000)
    kill_a_worker("entries")
    assert_same(jlink.link(*folders, id="id", executor=client), jlink.link(a, b, id="id"))


def test_blocks_are_split_as_in_memory(client, parts_of):
    tables = [table[["surname", "sex", "town", "birth_date"]] for table in people(300, lists=3, seed=7)]
    parts_of(200)
    found = []
    for executor in (client, None):
        keys = Keys(records_of([dd.from_pandas(table, npartitions=1) for table in tables], executor))
        scope, rules = (
            Scope.of(keys.records.sizes, np.array([True, False, True])),
            parse_rules(keys, "sex, town, surname"),
        )
        found.append([block(keys, some, rules, 40) for some in (scope, scope.sampled(60))])
    for spread, local in zip(*found, strict=True):
        assert np.array_equal(spread.pairs, local.pairs)
        assert spread.counts == local.counts
        assert local.counts[0] < 4 * 900  # far fewer than sex alone would make


def test_what_is_learned_of_a_column_holds_in_every_part(client, parts_of):
    a, b = (table.dropna(subset="birth_date") for table in people(700, seed=3))
    born = [pd.to_datetime(table["birth_date"], errors="coerce") for table in (a, b)]
    a = a.assign(
        year=born[0].dt.year, month=born[0].dt.month, day=born[0].dt.day, started=born[0].dt.year + 18
    ).drop(columns="birth_date")
    # Sorted, so that the first part of b has only dates that could be day first, and only one sex.
    b = b.assign(
        birth_date=born[1].dt.strftime("%m/%d/%Y"), started=born[1].dt.year + 23, day_=born[1].dt.day
    )
    b = b.assign(sex=b["sex"].map({"F": "2", "M": "1"})).sort_values("day_").drop(columns="day_")
    a, b = (
        table.assign(name=table["first_name"] + " " + table["surname"], line=np.arange(len(table)))
        .drop(columns="first_name")
        .reset_index(drop=True)
        for table in (a, b)
    )
    b.loc[:250, "town"] = None
    options = {"recode": {"town": {a["town"].mode()[0]: "elsewhere"}}, "id": "id"}
    expected = jlink.link(a, b, **options)
    notes = {field.name: " ".join(field.notes) for field in expected.fit.fields}
    assert "recoded" in notes["sex"] and "shifted" in notes["started"] and "without" in notes["name"]
    assert "line" in expected.left_out
    parts_of(250)
    linkage = jlink.link(a, dd.from_pandas(b, npartitions=4), executor=client, **options)
    assert_same(linkage, expected)


def test_one_table_is_deduplicated(client, parts_of, tmp_path):
    (table,) = people(500, lists=1, duplicates=0.3, seed=4)
    parts_of(400)
    assert_same(jlink.link(folder_of(table, tmp_path / "all"), executor=client), jlink.link(table))


def test_the_result_is_used_without_bringing_a_table_here(client, shell, tmp_path):
    a, b = people(400, seed=5)
    folders = folder_of(a, tmp_path / "a"), folder_of(b, tmp_path / "b")
    shell.push(client=client)
    linkage, expected = shell.run("%link a b --id id --executor client"), jlink.link(a, b, id="id")
    shell.view.tab.selected_index = shell.view.tab.titles.index("Review")
    doubtful = linkage.doubtful().iloc[0]
    assert not shell.view.error
    values, own = shell.view.values, Values(expected)
    for row in (0, 399, 400, 733):
        assert values.of(row, values.compared + values.others) == own.of(row, own.compared + own.others)
    for one in (linkage, expected):
        one.decide(pd.DataFrame({"left": [doubtful["left"]], "right": [doubtful["right"]], "match": [False]}))
    assert len(jlink.link(a, b, id="id").resume().verdicts) == 1  # the journal is that of the same tables
    assert jlink.capture_recapture(linkage).interval == jlink.capture_recapture(expected).interval
    fits = [jlink.regress("income ~ age", one).params for one in (linkage, expected)]
    pd.testing.assert_series_equal(*fits)
    linkage.save("saved.jlink")
    assert not linkage.inputs.tables.here
    pd.testing.assert_frame_equal(linkage.merged("outer"), expected.merged("outer"))
    pd.testing.assert_frame_equal(jlink.load("saved.jlink", folders).merged(), expected.merged())

    a.sample(frac=1, random_state=0).head(134).to_parquet(folders[0] / "part.9.parquet", index=False)
    with pytest.raises(JlinkError, match="the rows of a have changed"):
        jlink.regress("income ~ age", linkage)


@pytest.mark.parametrize("id", ["id", None])
def test_the_workers_merge_and_export(client, tmp_path, monkeypatch, id):
    a, b = people(240, duplicates=0.1 * (id is None), seed=8)
    a, b = a.assign(long=2**60 + np.arange(len(a))), b.assign(note=b["town"].where(b.index < 5))
    folders = folder_of(a, tmp_path / "a", 2), folder_of(b, tmp_path / "b", 2)
    options = {"id": id, "on": ["first_name", "surname", "birth_date", "street"]}
    a, b = (table.set_axis(pd.RangeIndex(len(table))) for table in (a, b))
    linkage, expected = jlink.link(*folders, executor=client, **options), jlink.link(a, b, **options)
    monkeypatch.setattr("jlink.core.linkage.store.distributed.inputs.FEWEST_ROWS", 1)

    def assert_same_rows(*tables):
        found, wanted = (table.sort_values(list(table.columns), ignore_index=True) for table in tables)
        pd.testing.assert_frame_equal(found, wanted, check_dtype=False, check_exact=True)

    for how in ("inner", "left", "right", "outer", "entity", "records", "unlinked"):
        linkage.export(f"{tmp_path / how}/", how)
        expected.export(tmp_path / f"{how}.parquet", how)
        assert how == "unlinked" or len(list((tmp_path / how).iterdir())) > 1
        paths = tmp_path / how, tmp_path / f"{how}.parquet"
        assert_same_rows(*(pd.read_parquet(path, dtype_backend="numpy_nullable") for path in paths))
    for how in ("outer", "entity"):
        assert_same_rows(linkage.merged(how, lazy=True).compute(scheduler=client), expected.merged(how))
    assert not linkage.inputs.tables.here
    with pytest.raises(JlinkError, match="would become part of the folder that was linked"):
        linkage.export(f"{folders[0]}/linked/")
    with pytest.raises(JlinkError, match="these are in memory"):
        expected.merged(lazy=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "rules"}, "'rules' needs the tables in memory"),
        ({"compare": {"surname": lambda one, other: 1}}, "'surname' is compared by a function"),
        ({"on": {"rank": lambda table: table["surname"].rank()}}, "'rank' depends on other rows of a"),
        ({"id": "sex"}, "id column 'sex' of a"),
        ({"id": "key"}, "no column 'key' in a"),
    ],
)
def test_what_cannot_be_done_in_parts_is_refused(client, options, message):
    tables = [dd.from_pandas(table, npartitions=2) for table in people(50)]
    with pytest.raises(JlinkError, match=message):
        jlink.link(*tables, executor=client, **options)


def test_a_study_of_imputation_methods_is_shared_out(client):
    filled = jlink.impute(jlink.datasets.table("airquality"), m=2)
    options = {"methods": ["pmm", "complete"], "m": 3, "replicates": 3, "iterations": 1}
    tasks = client.cluster.scheduler.n_tasks
    study = filled.compare(executor=client, **options)
    assert client.cluster.scheduler.n_tasks >= tasks + 3
    pd.testing.assert_frame_equal(study.runs, filled.compare(**options).runs)
    with pytest.raises(JlinkError, match="Client"):
        filled.compare(executor="dask")


def test_without_an_executor_parts_are_read_whole(tmp_path):
    a, b = people(300, seed=6)
    linkage = jlink.link(
        folder_of(a, tmp_path / "a"), dd.from_pandas(b, npartitions=3), method="rules", id="id"
    )
    assert_same(linkage, jlink.link(a, b, method="rules", id="id"))
