from functools import cache

import pytest

import jlink


@cache
def _linked(rows, lists, **options):
    people = jlink.datasets.people(rows, lists, **options)
    return people, jlink.link(*people, id="id")


@pytest.fixture
def linked(tmp_path, monkeypatch):
    """Makes simulated people and a linkage of them that no other test has touched, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def make(rows=400, lists=2, error=4, **options):
        people, made = _linked(rows, lists, error=error, **options)
        return people, jlink.Linkage(made.inputs, made.base_fit, made.left_out, made.options)

    return make
