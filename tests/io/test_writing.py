import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest

import jlink
from jlink.core.linkage.io import exportable
from jlink.core.linkage.io.writing import replacing

ENDINGS = ("csv", "parquet", "xlsx", "dta", "sav")
WAYS = [
    ("save", "x.jlink"),
    ("report", "x.html"),
    *(("export", f"x.{end}") for end in ENDINGS),
]


@contextmanager
def room_for(size):
    """Writes past this size fail, as they do on a full disk."""
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize(("method", "name"), WAYS)
def test_running_out_of_room_leaves_the_earlier_file(tmp_path, linked, method, name):
    getattr(linked, method)(tmp_path / name)
    earlier = (tmp_path / name).read_bytes()
    for size in (10, len(earlier) - 200):
        with pytest.raises(jlink.JlinkError, match=r"was not written.*unchanged"), room_for(size):
            getattr(linked, method)(tmp_path / name)
        assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


@pytest.mark.parametrize(
    ("call", "error", "raised", "message"),
    [
        ("fsync", OSError(errno.ENOSPC, "full"), jlink.JlinkError, "free some space"),
        ("replace", OSError(errno.EROFS, "read-only"), jlink.JlinkError, "Read-only file system"),
        ("fsync", KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_faults_leave_the_earlier_file(tmp_path, linked, monkeypatch, call, error, raised, message):
    linked.save(tmp_path / "x")
    earlier = (tmp_path / "x").stat().st_ino
    monkeypatch.setattr(os, call, failing(error))
    with pytest.raises(raised, match=message):
        linked.save(tmp_path / "x")
    assert [path.stat().st_ino for path in tmp_path.iterdir()] == [earlier]


@pytest.mark.parametrize("locked", ["x", "."])
def test_a_read_only_file_or_folder(tmp_path, linked, locked):
    (tmp_path / "x").touch()
    (tmp_path / locked).chmod(0o500)
    if os.access(tmp_path / locked, os.W_OK):
        pytest.skip("permissions do not bind this user")
    with pytest.raises(jlink.JlinkError, match="Permission denied"):
        linked.save(tmp_path / "x")
    assert (tmp_path / "x").read_text() == ""


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path, linked):
    (tmp_path / "x").touch(0o600)
    (tmp_path / "alias").symlink_to("x")
    linked.save(tmp_path / "alias")
    assert (tmp_path / "x").stat().st_mode & 0o777 == 0o600
    assert jlink.load(tmp_path / "x").counts == linked.counts


@pytest.fixture
def sources(tmp_path, people):
    paths = [tmp_path / year / "data.csv" for year in ("2020", "2021")]
    for path, table in zip(paths, people, strict=True):
        path.parent.mkdir()
        table.to_csv(path, index=False)
    return paths


def refused(write, path, message):
    before = path.read_bytes()
    with pytest.raises(jlink.JlinkError, match=message):
        write(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("names", [None, ["first", "second"]])
def test_a_linked_file_is_not_replaced_by_any_of_its_names(tmp_path, sources, names):
    (tmp_path / "alias.csv").symlink_to(sources[0])
    os.link(sources[1], tmp_path / "same.csv")
    linkage = jlink.link(*sources, id="id", names=names)
    for path in (*sources, tmp_path / "alias.csv", tmp_path / "same.csv"):
        for write in (linkage.export, linkage.save):
            refused(write, path, "a table that was linked")


def test_a_linked_folder_neither_loses_nor_gains_a_part(tmp_path, people):
    people.lists[0].to_parquet(tmp_path / "part.parquet")
    linkage = jlink.link(tmp_path, people.lists[1], id="id")
    refused(linkage.export, tmp_path / "part.parquet", "the folder that was linked")
    with pytest.raises(jlink.JlinkError, match="the folder that was linked"):
        linkage.export(tmp_path / "new.parquet")


def test_a_file_that_pandas_read_is_not_replaced(sources):
    tables = (pd.read_csv(path).drop(columns="town").assign(wave=1) for path in sources)
    refused(jlink.link(*tables, id="id").export, sources[0], "is not an earlier export")


@pytest.mark.parametrize("how", ["left", "entity", "records"])
def test_an_export_that_was_linked_in_its_turn_is_not_replaced(tmp_path, linked, how):
    linked.export(tmp_path / "x.csv", how)
    again = jlink.link(pd.read_csv(tmp_path / "x.csv"))
    refused(again.export, tmp_path / "x.csv", "is not an earlier export")


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_export_replaces_any_earlier_one_of_the_same_tables(tmp_path, people, linked, ending):
    path = tmp_path / f"x.{ending}"
    for how in exportable(linked):
        linked.export(path, how)
    for extra in ({}, {"probability": 0.5}):
        jlink.link(people.lists[0], people.lists[1].assign(wave=2, **extra), id="id").export(path)
        assert "wave" in jlink.read(path)
        linked.export(path, "records")


@pytest.mark.parametrize(("method", "name"), [*WAYS, ("save", "analysis.ipynb"), ("report", "notes.txt")])
def test_a_file_of_another_kind_is_not_replaced(tmp_path, linked, method, name):
    (tmp_path / name).write_text('<!doctype html>{"cells": []}')
    refused(getattr(linked, method), tmp_path / name, "exists and is not")


@pytest.mark.skipif(os.name == "nt", reason="Windows has ACLs in place of modes")
def test_an_export_is_no_more_readable_than_its_inputs(tmp_path, sources, linked, monkeypatch):
    def mode(linkage, name):
        linkage.export(tmp_path / name)
        return (tmp_path / name).stat().st_mode & 0o777

    monkeypatch.setattr(
        type(tmp_path), "parents", property(lambda path: [path.parent])
    )  # pytest's are private
    linkage, usual = jlink.link(*sources, id="id"), sources[0].stat().st_mode & 0o777
    assert mode(linkage, "open.csv") == usual
    sources[1].chmod(0o640)
    assert mode(linkage, "group.csv") == mode(linkage, "open.csv") == usual & 0o660
    sources[0].parent.chmod(0o700)
    assert mode(linkage, "closed.csv") == mode(linked, "from_memory.csv") == 0o600


def test_the_next_export_removes_what_a_killed_one_left(tmp_path, linked):
    script = """
import os, jlink
from jlink.core.linkage.io.writing import replacing
with replacing("x.xlsx", "", bool) as draft:
    draft.write_text("records")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "busy", "", bool) as draft:
        assert draft.parent == tmp_path
        linked.export(tmp_path / "y.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"y.csv", "busy"}


def test_places_that_are_no_file(tmp_path, linked):
    with pytest.raises(jlink.JlinkError, match="is a folder"):
        linked.save(tmp_path)
    with pytest.raises(jlink.JlinkError, match="make its folder"):
        linked.save(tmp_path / "absent" / "x")
