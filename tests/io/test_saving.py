import dataclasses
import io
import json
import uuid
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from pandas.testing import assert_frame_equal
from support.strategies import tables

import jlink
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.io import models


def reopened(linkage, folder, tables=None):
    linkage.save(folder / "kept.jlink")
    return jlink.load(folder / "kept.jlink", tables)


def assert_alike(one, other):
    """Walks the engine's classes, so that a part added to them fails here until the format covers it."""
    assert type(one) is type(other) or np.isscalar(one)
    if dataclasses.is_dataclass(one):
        for part in dataclasses.fields(one):
            assert_alike(getattr(one, part.name), getattr(other, part.name))
    elif isinstance(one, list | tuple):
        for pair in zip(one, other, strict=True):
            assert_alike(*pair)
    else:
        np.testing.assert_equal(one, other)


def assert_same(linkage, loaded):
    for name in ("pairs", "duplicates", "entities", "verdicts", "fields", "weights", "rules"):
        assert_frame_equal(getattr(loaded, name), getattr(linkage, name), check_exact=True)
    assert (loaded.cutoffs, loaded.counts) == (linkage.cutoffs, linkage.counts)
    for name in ("left_out", "audited", "passes", "refitted"):
        assert getattr(loaded, name) == getattr(linkage, name)


def edited(path, name, change):
    with zipfile.ZipFile(path) as file:
        entries = {entry: file.read(entry) for entry in file.namelist()}
    with zipfile.ZipFile(path, "w") as file:
        for entry, content in (entries | {name: change(entries[name])}).items():
            file.writestr(entry, content)
    return path


@pytest.mark.parametrize("lists", [1, 2, 3])
@pytest.mark.parametrize("method", ["em", "rules"])
def test_everything_comes_back(tmp_path, lists, method):
    people = jlink.datasets.people(100, lists, duplicates=0 if lists == 2 else 0.2)
    linkage = jlink.link(*people, id="id", method=method)
    loaded = reopened(linkage, tmp_path)
    assert_same(linkage, loaded)
    assert loaded.options == linkage.options
    usual = [
        dataclasses.replace(f, term_frequency=g.term_frequency)
        for f, g in zip(*(one.fit.model.factors for one in (linkage, loaded)), strict=True)
    ]
    model = dataclasses.replace(linkage.fit.model, factors=usual)  # levels that a field lacks are not stored
    assert_alike(dataclasses.replace(linkage.fit, model=model), loaded.fit)
    assert (loaded.fit.model.ratios(loaded.fit.pairs) == linkage.fit.model.ratios(linkage.fit.pairs)).all()


@pytest.mark.parametrize("method", ["bayes", "hierarchical"])
def test_the_posterior_comes_back(tmp_path, people, method):
    linkage = jlink.link(*people, id="id", method=method, sweeps=40, chains=2)
    loaded = reopened(linkage, tmp_path)
    assert_same(linkage, loaded)
    assert_alike(linkage.fit.posterior, loaded.fit.posterior)


@pytest.mark.parametrize("method", ["em", "rules"])
def test_verdicts_and_cutoffs_come_back(tmp_path, people, linked, method):
    links, alone = linked.links, [linked.unlinked(source)["id"] for source in (0, 1)]
    linkage = jlink.link(*people, id="id", method=method, labels=links[:2].assign(match=[True, False]))
    linkage.decide(links[1:4].assign(match=[True, False, None]))
    linkage.decide(pd.DataFrame({"left": alone[0].values[:1], "right": alone[1].values[:1], "match": True}))
    linkage.judge({(7, 160): "non-match"}, audit=True)
    linkage.set_cutoffs(4, np.inf, scale="weight")
    loaded = reopened(reopened(linkage, tmp_path), tmp_path, list(people))
    assert_same(linkage, loaded)
    for one in (linkage, loaded):
        one.decide(links[2:3].assign(match=True))
    assert_same(linkage, loaded)


def test_later_passes_come_back_and_can_be_refitted(tmp_path, people):
    linkage = jlink.link(*people, id="id", on=["surname", "birth_date", "sex"])
    linkage.second_pass(["first_name", "street", "postcode"]).refit()
    loaded = reopened(linkage, tmp_path, list(people))
    assert_same(linkage, loaded)
    assert_same(linkage, loaded.refit())


def test_a_saved_model_links_new_records(tmp_path, linked):
    new = jlink.datasets.people(100, seed=9)
    one, other = (jlink.link(*new, id="id", model=model) for model in (linked, reopened(linked, tmp_path)))
    assert_frame_equal(one.pairs, other.pairs)


@pytest.mark.parametrize(
    "ids",
    [
        pd.RangeIndex(30),
        pd.Index(np.arange(30, dtype="uint64") + 2**63),
        pd.Index(np.arange(30) / 7),
        pd.Index([f"{n:03}" for n in range(30)], object),
        pd.Index(range(30), "Int32"),
        pd.date_range("2020", periods=30, unit="s", tz="Europe/Rome"),
        pd.period_range("2020", periods=30, freq="M"),
        pd.CategoricalIndex(range(30)),
        pd.MultiIndex.from_product([range(10), list("xyz")]),
        pd.Index(
            [1, "1", 2.5, (1, 2), b"x", Decimal("0.1"), uuid.UUID(int=1), *range(10, 33)], tupleize_cols=False
        ),
    ],
    ids=lambda ids: str(ids.dtype),
)
def test_ids_keep_their_types(tmp_path, people, ids):
    table = people.lists[0][["first_name", "surname", "street"]][:30].set_axis(ids)
    linkage = jlink.link(table, table[::-1])
    loaded = reopened(linkage, tmp_path, [table, table])
    assert_same(linkage, loaded)
    assert_frame_equal(loaded.merged(), linkage.merged())


def everything_in(path):
    with zipfile.ZipFile(path) as file:
        return " ".join(
            str(pq.read_table(io.BytesIO(file.read(name))).to_pydict())
            if name.endswith("parquet")
            else file.read(name).decode("latin-1")
            for name in file.namelist()
        )


def test_no_record_value_is_written(tmp_path, people):
    a, b = people
    true = people.true_pairs().assign(note="Confidential")
    linkage = jlink.link(
        a, b, id="id", block=true, labels=true[:2].assign(match=True),
        recode={"surname": {"Secretname": "Other"}},
        on={"surname": "surname", "street": "street", "given": lambda table: table["first_name"]},
        compare={"street": lambda x, y: float(x == y)},
    )  # fmt: skip
    loaded = reopened(linkage, tmp_path)
    linkage.report(tmp_path / "report.html")
    written, report = everything_in(tmp_path / "kept.jlink"), (tmp_path / "report.html").read_text("utf-8")
    values = {*a["surname"].dropna(), *b["street"].dropna(), "Confidential", "Secretname"}
    assert [value for value in values if len(value) > 5 and value.lower() in (written + report).lower()] == []
    assert a["id"][0] in written
    assert not any(id in report for id in a["id"])
    assert list(loaded.merged().columns) == ["id_left", "id_right", "probability"]
    assert "ids only" in repr(loaded)
    assert repr(loaded.options["recode"]) == "{'surname': <a recoding>}"
    again = {name: linkage.options[name] for name in ("on", "compare", "recode")}
    for lacking in again:
        with pytest.raises(jlink.JlinkError, match="give that option to `link` again"):
            jlink.link(a, b, id="id", model=loaded, **(again | {lacking: None}))


def test_the_tables_may_be_reordered_widened_or_read_from_files(tmp_path, people, linked):
    a, b = people
    b.to_csv(tmp_path / "b.csv", index=False)
    loaded = reopened(linked, tmp_path, [a[::-1].assign(new=1), tmp_path / "b.csv"])
    columns = ["id_left", "id_right", "surname_left", "surname_right", "age", "probability"]
    assert_frame_equal(loaded.merged("outer")[columns], linked.merged("outer")[columns])
    assert (loaded.merged()["new"] == 1).all()


def test_other_tables_are_refused(tmp_path, people, linked):
    a, b = people
    for other, message in [
        ([a], "1 tables were given"),
        ([b, a], "no column 'age'"),
        ([a[1:], b], "given for a does not hold"),
        ([a, b.assign(surname=b["surname"].values[::-1])], "given for b does not hold"),
        ([a.assign(id=a["id"] + "x"), b], "no row with id"),
    ]:
        with pytest.raises(jlink.JlinkError, match=message):
            reopened(linked, tmp_path, other)


def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path, linked):
    path = tmp_path / "kept.jlink"
    linked.save(path)
    whole = path.read_bytes()
    for content in (b"", b"id,name\n1,x\n", whole[: len(whole) // 2], whole[:-30]):
        path.write_bytes(content)
        with pytest.raises(jlink.JlinkError, match="damaged, or was not written by"):
            jlink.load(path)
    refused = 0
    for place in np.random.default_rng(0).integers(len(whole), size=30):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        try:
            assert_frame_equal(jlink.load(path).pairs, linked.pairs)
        except jlink.JlinkError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize("column", ["right", "level_0", "probability"])
def test_numbers_out_of_range_are_refused(tmp_path, linked, column):
    def spoil(content):
        return pd.read_parquet(io.BytesIO(content)).assign(**{column: lambda t: t[column] + 200}).to_parquet()

    linked.save(tmp_path / "kept.jlink")
    with pytest.raises(jlink.JlinkError, match="damaged"):
        jlink.load(edited(tmp_path / "kept.jlink", "pairs.parquet", spoil))


def test_a_newer_or_absent_file(tmp_path, linked):
    linked.save(tmp_path / "kept.jlink")
    with pytest.raises(jlink.JlinkError, match=r"has format 3.*upgrade"):
        jlink.load(edited(tmp_path / "kept.jlink", "jlink.json", lambda _: json.dumps({"format": 3})))
    with pytest.raises(jlink.JlinkError, match="no file 'other'"):
        jlink.load(tmp_path / "other")


def test_a_file_outlives_the_numbers_and_names_of_levels(tmp_path, linked, monkeypatch):
    linked.save(tmp_path / "kept.jlink")
    edited(tmp_path / "kept.jlink", "fields.json", lambda text: text.replace(b"one typo", b"retired"))
    monkeypatch.setattr("jlink.core.linkage.comparators.name.TYPOS", 20)
    monkeypatch.setattr(models, "STATES", models.STATES | {"close": lv.FAR, "far": lv.CLOSE})
    loaded = jlink.load(tmp_path / "kept.jlink")
    assert (loaded.fit.pairs.levels == 20).sum() > (linked.fit.pairs.levels == 20).sum()
    assert_frame_equal(loaded.weights, linked.weights.rename({"one typo": "retired"}))
    assert (loaded.fit.model.ratios(loaded.fit.pairs) == linked.fit.model.ratios(linked.fit.pairs)).all()


@settings(max_examples=20)
@given(tables())
def test_arbitrary_tables(tmp_path, table):
    try:
        linkage = jlink.link(table, table[::-1])
    except jlink.JlinkError:
        return
    assert_same(linkage, reopened(linkage, tmp_path, [table, table[::-1]]))
    linkage.report(tmp_path / "report.html")
    for name, how in (("x.csv", "unlinked"), ("x.parquet", "entity"), ("x.xlsx", "outer")):
        linkage.export(tmp_path / name, how)


def test_work_on_the_records_asks_for_the_tables(tmp_path, people, linked):
    loaded = reopened(linked, tmp_path)
    for task in (
        loaded.refit,
        lambda: loaded.second_pass(["town"]),
        lambda: jlink.fsfit(loaded, u={"sex": 0.5}),
        lambda: jlink.regress("income ~ age", loaded),
        lambda: jlink.impute(loaded),
    ):
        with pytest.raises(jlink.JlinkError, match=r"give the tables to `jlink\.load`"):
            task()
    assert jlink.fsfit(loaded).matches == pytest.approx(jlink.fsfit(linked).matches)
    assert len(reopened(linked, tmp_path, people.lists).refit().links) == len(linked.links)
