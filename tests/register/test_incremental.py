"""An update that compares only what changed, against one that compares everything under the same model."""

import numpy as np
import pandas as pd
import pytest

import jlink
from jlink.core.linkage.relinking import incremental
from jlink.core.linkage.store.records import Records


def links(linkage):
    return set(zip(linkage.links.left, linkage.links.right, strict=True))


def changed(table, rng):
    """With some rows withdrawn, two put right that had each other's ids, and all reordered."""
    table = table.drop(rng.choice(table.index, 10, replace=False)).sample(frac=1, random_state=0)
    names = table.columns.drop("id")
    table.loc[table.index[:2], names] = table.loc[table.index[1::-1], names].to_numpy()
    return table


@pytest.mark.parametrize(
    ("size", "made", "options"),
    [
        (6_000, {}, {}),
        (1_000, {}, {"block": "surname, birth_date"}),
        (600, {"duplicates": 0.3}, {}),
        (600, {"lists": 3}, {}),
    ],
)
def test_it_finds_what_comparing_everything_finds(size, made, options):
    *others, last = jlink.datasets.people(size, **made)
    others = [table[: len(table) - 60 * at] for at, table in enumerate(others, 1)][::-1]
    jlink.link(*others, last[:-35], id="id", **options).save("old.jlink")
    old, tables = jlink.load("old.jlink"), [changed(one, np.random.default_rng(0)) for one in (*others, last)]
    new, whole = old.update(*tables), jlink.link(*tables, id="id", model=old, **options)
    assert new.register.staleness > 0 and len(links(new) - links(old)) > 15
    assert len(links(new) ^ links(whole)) <= 0.005 * len(links(whole))
    both = new.pairs.merge(whole.pairs, on=["left", "right"])
    assert (both.probability_x - both.probability_y).abs().mean() < 0.01


def test_a_single_table_and_its_clusters():
    table = pd.concat(jlink.datasets.people(700, lists=3)).sample(frac=1, random_state=0)
    old, table = jlink.link(table[:-100], id="id"), table[20:]
    new, whole = old.update(table), jlink.link(table, id="id", model=old)
    assert new.register.staleness > 0 and len(links(new) ^ links(whole)) <= 0.005 * len(links(whole))


def test_higher_and_lower_keep_their_meaning_when_the_smaller_table_becomes_the_larger():
    a, b = jlink.datasets.people(800)
    a, b = a[:780], b.assign(birth_date=pd.to_datetime(b.birth_date, errors="coerce") + pd.Timedelta(days=20))
    old = jlink.link(a, b[:760], id="id")
    new = old.update(a, b)
    assert new.register.staleness > 0 and (new.fit.sources != old.fit.sources).all()
    assert np.allclose(new.fit.model.ratios(new.fit.pairs), new.fit.ratios, rtol=1e-4)
    assert len(links(new) ^ links(jlink.link(a, b, id="id", model=old))) <= 3


def test_old_pairs_are_not_compared_again(monkeypatch):
    a, b = jlink.datasets.people(1_000)
    old, compared, compare = jlink.link(a, b[:-20], id="id"), [], Records.compare

    def spy(records, left, right):
        compared.extend(np.maximum(records.rows[left], records.rows[right]))
        return compare(records, left, right)

    monkeypatch.setattr(incremental, "CHECKED", 10)
    monkeypatch.setattr(Records, "compare", spy)
    old.update(a, b)
    assert (np.array(compared) < len(a) + len(b) - 20).sum() <= 10 < len(compared)


def test_everything_is_compared_once_a_quarter_has_changed():
    a, b = jlink.datasets.people(600)
    linkage, staleness = jlink.link(a, b[:400], id="id"), []
    for rows in (440, 480, 520, 560):
        linkage.update(a, b[:rows]).save("register.jlink")
        linkage = jlink.load("register.jlink")
        staleness.append(linkage.register.staleness > 0)
    assert staleness == [True, True, False, True]


def test_new_duplicates_in_a_table_that_had_none_are_found():
    a, b = jlink.datasets.people(1_000)
    old = jlink.link(a, b, id="id")
    new = old.update(a, pd.concat([b, b[:80].assign(id=lambda table: "N" + table.id)]))
    assert old.unique == [True, True] and new.unique == [True, False]


def test_a_changed_option_or_requirement_reaches_the_old_pairs():
    a, b = jlink.datasets.people(300)
    old = jlink.link(a.assign(seen=0), b.assign(died=1), id="id", require="seen <= died")
    assert len(old.links) and not len(old.update(a.assign(seen=2), b.assign(died=1)).links)
    assert jlink.link(a, b, id="id").update(a, b, block="surname").rules.index.tolist() == ["surname"]


def test_a_text_is_still_compared_without_the_words_of_other_fields():
    a, b = (
        table.assign(name=table.first_name + " " + table.town + " " + table.surname).drop(columns="town")
        for table in jlink.datasets.people(400)
    )
    old = jlink.link(a, b[:-20], id="id")
    assert "without the words" in old.fields.notes["name"] and old.fields.kind["name"] == "name"
    assert "without the words" in jlink.link(a, b, id="id", model=old).fields.notes["name"]
    assert old.update(a, b).register.staleness > 0


def test_text_held_as_python_objects_is_the_same_text():
    a, b = jlink.datasets.people(300)
    old, objects = jlink.link(a, b[:-10], id="id"), [table.astype(object) for table in (a, b)]
    new = old.update(*objects)
    assert new.register.corrected == 0 and new.pairs.equals(old.update(a, b).pairs)
    assert all((table.dtypes == object).all() for table in (*objects, *new.inputs.tables))  # noqa: E721
