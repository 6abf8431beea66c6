import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from support.reviewing import true_verdicts

import jlink
from jlink import JlinkError


@pytest.fixture
def reviewed(linked):
    people, linkage = linked()
    labels = true_verdicts(linkage.resume().doubtful().head(5), people.truth)
    for at in range(5):
        linkage.decide(labels[at : at + 1])
    return people, linkage


def test_decisions_and_their_undoing_come_back(reviewed, linked):
    _, linkage = reviewed
    linkage.undo()
    audit = linkage.audit()
    audit.decide(audit.pairs.head(2).assign(match=True))
    again = linked()[1].resume()
    pd.testing.assert_frame_equal(again.pairs, linkage.pairs)
    assert again.audit().pairs.equals(audit.pairs)
    assert "Restored 6 decisions" in repr(again)
    again.undo()
    assert linked()[1].resume().verdicts.equals(linkage.verdicts[:3])


def test_a_killed_process_loses_nothing(tmp_path, linked):
    script = """
import os, jlink
linkage = jlink.link(*jlink.datasets.people(400, error=4), id="id").resume()
linkage.decide(linkage.doubtful().head(3).assign(match=False))
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert linked()[1].resume().verdicts.match.tolist() == [False] * 3


def test_the_journal_holds_ids_and_verdicts_only(reviewed):
    _, linkage = reviewed
    first = linkage.verdicts.iloc[0]
    line = json.loads(linkage.journal.path.read_text().strip().splitlines()[0])
    (pair,) = line.pop("pairs")
    assert pair[:2] + pair[3:5] + pair[6:] == [
        0,
        first.left,
        1,
        first.right,
        "match" if first.match else "non-match",
    ]
    assert re.fullmatch("[0-9a-f]{16}", pair[2] + pair[5])
    assert {name for table in line.pop("tables").values() for name in table} == {"version", "columns"}
    assert line == {"format": 2, "audit": False, "undo": False}


def test_a_journal_of_format_one_is_still_found_and_read(tmp_path):
    a = pd.DataFrame({"name": ["Ada", "Bo", None], "born": [1950.0, 1961.5, None]})
    b = pd.DataFrame({"name": ["Ada", "Cy"], "born": [1950, 1970]}, index=["x", "y"])
    line = '{"format": 1, "audit": false, "undo": false, "pairs": [[0, "1", 1, "y", "match"]]}'
    (tmp_path / "3x2-ca8b0755f11837e5036e.jsonl").write_text(line)
    linkage = jlink.link(a, b).resume(tmp_path)
    assert linkage.verdicts.values.tolist() == [[1, "y", 0, 1, True]]


def test_other_order_and_other_options_are_the_same_data(reviewed):
    (a, b), linkage = reviewed
    again = jlink.link(a[::-1], b[b.columns[::-1]], id="id", on=["surname", "birth_date", "street"]).resume()
    assert again.verdicts.equals(linkage.verdicts)


def test_linkages_loaded_without_their_tables_do_not_share_decisions(linked):
    for seed in (0, 1):
        linked(seed=seed)[1].save(f"{seed}.jlink")
    first = jlink.load("0.jlink").resume()
    first.decide(first.doubtful().head(1).assign(match=True))
    assert [len(jlink.load(f"{seed}.jlink").resume().verdicts) for seed in (0, 1)] == [1, 0]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([*range(50), *map(str, range(50))], dtype=object),
        pd.MultiIndex.from_product([range(10), list("abcdefghij")]),
        pd.date_range("2020", periods=100),
        pd.Index([0] * 100),
    ],
)
def test_any_kind_of_row_label_comes_back(tmp_path, index):
    a, b = (table.drop(columns="id").set_axis(index) for table in jlink.datasets.people(100))
    linkage = jlink.link(a, b).resume(tmp_path)
    linkage.decide(linkage.links.assign(match=True))
    assert jlink.link(a, b).resume(tmp_path).verdicts.equals(linkage.verdicts)


def test_a_line_cut_short_costs_only_itself(reviewed, linked):
    _, linkage = reviewed
    path = linkage.journal.path
    path.write_bytes(path.read_bytes()[:-9])
    again = linked()[1].resume()
    assert "Restored 4 decisions" in again.notice
    assert "1 damaged line" in again.notice
    again.decide(linkage.verdicts)
    assert linked()[1].resume().verdicts.equals(linkage.verdicts)


def test_a_newer_journal_is_refused(reviewed, linked):
    path = reviewed[1].journal.path
    path.write_text(path.read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(JlinkError, match="newer jlink"):
        linked()[1].resume()


def test_a_decision_that_cannot_be_written_is_not_made(linked, tmp_path):
    (tmp_path / "file").touch()
    linkage = linked()[1].resume("file/folder")
    with pytest.raises(JlinkError, match="could not be written"):
        linkage.decide(linkage.doubtful().head(1).assign(match=True))
    assert linkage.verdicts.empty


def test_decisions_that_other_options_rule_out_are_left_out(linked):
    people, _ = linked()
    both = pd.DataFrame({"left": "A001", "right": ["B001", "B002"], "match": True})
    jlink.link(*people, id="id", unique=False).resume().decide(both)
    again = linked()[1].resume()
    assert again.verdicts.right.tolist() == ["B001"]
    assert "Left out 1" in again.notice


def test_an_undo_leaves_another_kernels_verdicts(linked):
    one, other = linked()[1].resume(), linked()[1].resume()
    pairs = one.doubtful().head(2)
    one.decide(pairs.assign(match=False))
    other.decide(pairs[:1].assign(match=True))
    one.undo()
    assert one.verdicts.match.tolist() == linked()[1].resume().verdicts.match.tolist() == [True]
    other.decide(pairs[1:].assign(match=False))
    one.decide(pairs[1:].assign(match=None))
    one.undo()
    assert linked()[1].resume().verdicts.match.tolist() == [True, False]
