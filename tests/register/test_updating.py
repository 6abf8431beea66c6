import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from playwright.sync_api import expect

import jlink
from jlink import JlinkError
from jlink.core.linkage.register.numbering import lasting_numbers


def numbers(linkage):
    return linkage.entities.set_index(["source", "id"]).entity


def test_a_merge_keeps_the_older_number_and_a_split_leaves_it_with_the_larger_part():
    cluster, earlier = np.array([0, 0, 1, 2, 2, 3, 0]), np.array([7, 3, 5, 5, 5, -1, -1])
    assert lasting_numbers(cluster, earlier, 10).tolist() == [3, 3, 10, 5, 5, 11, 3]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 5)), min_size=1, max_size=20))
def test_numbers_keep_clusters_apart_and_come_from_their_own_records(rows):
    cluster, earlier = np.array(rows).T
    cluster = pd.factorize(cluster)[0]
    entity = lasting_numbers(cluster, earlier, 6)
    assert (pd.factorize(entity)[0] == cluster).all()
    assert all(number >= 6 or number in earlier[entity == number] for number in entity)
    assert (lasting_numbers(cluster, entity, 99) == entity).all()


def test_months_of_updates_with_a_save_between():
    people = jlink.datasets.people(600, error=3, duplicates=0.2)
    a, b = people
    rng, linkage = np.random.default_rng(0), jlink.link(a, b[:400], id="id")
    used, retired, logged = set(linkage.entity), set(), 0
    for month, rows in enumerate((450, 520, 600), 1):
        linkage.save("register.jlink")
        before, a = numbers(linkage), a.drop(rng.choice(a.index, 5, replace=False))
        linkage = jlink.load("register.jlink").update(a.sample(frac=1, random_state=month), b[:rows])
        after, changes = (
            numbers(linkage),
            linkage.changes.query("change != 'review'").set_index(["source", "id"]),
        )
        both = pd.concat({"earlier_entity": before, "entity": after}, axis=1).astype("Int64")
        moved = both[(both.entity != both.earlier_entity).fillna(True)]
        assert_frame_equal(changes[list(moved)].sort_index(), moved.sort_index(), check_index_type=False)
        assert len(moved.dropna()) < 0.03 * len(before) and (changes.change == "gone").sum() == 5
        retired |= used - set(before)
        assert not retired & set(after)
        used, logged = used | set(after), logged + len(linkage.changes)
    assert len(linkage.history) == logged and "The model was kept" in repr(linkage)
    linkage.save("register.jlink")
    loaded = jlink.load("register.jlink")
    assert_frame_equal(loaded.history, linkage.history)
    assert loaded.entities.equals(linkage.entities)
    assert linkage.histories.index.tolist() == linkage.merged("entity").index.tolist() == sorted(set(after))
    assert jlink.capture_recapture(linkage, by="sex").estimate > 0


def test_the_same_tables_change_nothing(reviewed):
    a, b, old = reviewed
    new = old.set_cutoffs(0.2, 0.7).update(a, b)
    assert new.changes.empty and new.entities.equals(old.entities) and new.cutoffs == old.cutoffs


def test_a_verdict_after_an_update_moves_only_its_own_records(reviewed):
    a, b, _ = reviewed
    linkage = jlink.link(a, b[:300], id="id").update(a, b)
    before = numbers(linkage)
    linkage.decide(linkage.links.head(1).assign(match=False))
    assert (numbers(linkage) != before).sum() == 1 and numbers(linkage).max() == before.max() + 1


def test_the_model_is_fitted_again_when_it_no_longer_fits():
    a, b = jlink.datasets.people(900, error=1)
    old = jlink.link(a, b[:600], id="id")
    later = b[600:].assign(first_name=b.first_name.str[0])
    assert "compare otherwise on first_name" in repr(old.update(a, pd.concat([b[:600], later])))
    assert "over twice the matches" in repr(jlink.link(a, b[:200], id="id").update(a, b))
    assert "fitted again" in repr(old.update(a.drop(columns="street"), b))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "rules"},
        {"method": "bayes", "sweeps": 20},
        {"m": {"surname": 0.8}},
        {"on": {"initial": lambda t: t.surname.str[0], "born": "birth_date", "street": "street"}},
    ],
)
def test_the_options_carry_over(options):
    a, b = jlink.datasets.people(200)
    old = jlink.link(a, b[:180], id="id", **options)
    new = old.update(a, b)
    assert new.options.items() >= old.options.items() and len(new.links) > len(old.links)


def test_ids_dealt_out_anew_are_not_trusted(reviewed):
    a, b, old = reviewed
    new = old.update(a.assign(id=np.roll(a.id, 1)), b)
    assert (new.entity == old.entity).all() and len(new.verdicts) == 6


def test_what_an_update_refuses(reviewed):
    a, b, old = reviewed
    with pytest.raises(JlinkError, match="give all of a, b"):
        old.update(b)
    jlink.link(a, b, id="id", recode={"sex": {"M": "male"}}).save("recoded.jlink")
    with pytest.raises(JlinkError, match="`recode`; give that option again"):
        jlink.load("recoded.jlink").update(a, b)
    with pytest.raises(JlinkError, match="none of the earlier records of b"):
        old.update(a, jlink.datasets.people(20, seed=9).lists[1].assign(id=lambda t: "N" + t.id))


@pytest.mark.parametrize("entry", [2, 40])
def test_a_kill_during_a_save_leaves_the_earlier_register(reviewed, entry):
    a, b, old = reviewed
    old.update(a, b[:390]).save("register.jlink")
    before = Path("register.jlink").read_bytes()
    script = f"""
import itertools, os, zipfile, jlink
new = jlink.load("register.jlink").update(*jlink.datasets.people(400, error=4))
write, count = zipfile.ZipFile.writestr, itertools.count(1)
zipfile.ZipFile.writestr = lambda *given: os._exit(9) if next(count) == {entry} else write(*given)
new.save("register.jlink")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert Path("register.jlink").read_bytes() == before


def test_the_magic_and_its_tabs(shell):
    shell.run("import jlink\na, b = jlink.datasets.people(300, duplicates=0.2)\nfirst = b[:-50]")
    shell.run("%link a first --id id").save("register.jlink")
    shell.run("a = a[3:]")
    new, view = shell.run("%link a b --update register.jlink"), shell.view
    assert (
        "50 new records" in view.pages["Changes"].reading.value
        and "gone" in view.pages["Changes"].table.value
    )
    view.tab.selected_index = view.tab.titles.index("Clusters")
    assert not view.error and new.register.update == 1


def test_the_changes_in_the_browser(lab):
    setup = "%load_ext jlink\nimport jlink\na, b = jlink.datasets.people(300, error=4)"
    lab.open(setup, "old = jlink.link(a, b[:250], id='id')\na = a[3:]\n%link a b --update old").run()
    expect(lab.view()).to_contain_text("Update 1: 50 new records")
    expect(lab.view().get_by_role("cell", name="gone")).to_have_count(3)
    assert not lab.errors
