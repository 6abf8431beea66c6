import errno
import os
import signal
from contextlib import contextmanager

import pytest

import jlink

WAYS = [
    ("save", "x.jlink"),
    ("report", "x.html"),
    *(("export", f"x.{end}") for end in ("csv", "parquet", "xlsx")),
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
        ("mkdir", OSError(errno.EROFS, "read-only"), jlink.JlinkError, "Read-only file system"),
        ("fsync", KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_faults_leave_the_earlier_file(tmp_path, linked, monkeypatch, call, error, raised, message):
    (tmp_path / "x").write_text("earlier")
    monkeypatch.setattr(os, call, failing(error))
    with pytest.raises(raised, match=message):
        linked.save(tmp_path / "x")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("locked", ["x", "."])
def test_a_read_only_file_or_folder(tmp_path, linked, locked):
    (tmp_path / "x").write_text("earlier")
    (tmp_path / locked).chmod(0o500)
    if os.access(tmp_path / locked, os.W_OK):
        pytest.skip("permissions do not bind this user")
    with pytest.raises(jlink.JlinkError, match="Permission denied"):
        linked.save(tmp_path / "x")
    assert (tmp_path / "x").read_text() == "earlier"


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path, linked):
    (tmp_path / "x").touch(0o600)
    (tmp_path / "alias").symlink_to("x")
    linked.save(tmp_path / "alias")
    assert (tmp_path / "x").stat().st_mode & 0o777 == 0o600
    assert jlink.load(tmp_path / "x").counts == linked.counts


def test_a_linked_file_is_not_overwritten(tmp_path, people):
    people.lists[0].to_csv(tmp_path / "a.csv", index=False)
    linkage = jlink.link(tmp_path / "a.csv", people.lists[1], id="id")
    with pytest.raises(jlink.JlinkError, match="name of a table that was linked"):
        linkage.export(tmp_path / "a.csv")


def test_places_that_are_no_file(tmp_path, linked):
    with pytest.raises(jlink.JlinkError, match="is a folder"):
        linked.save(tmp_path)
    with pytest.raises(jlink.JlinkError, match="make its folder"):
        linked.save(tmp_path / "absent" / "x")
