"""`executor=` on a real cluster of worker processes, bound to loopback."""

import pandas as pd
import pytest

import jlink
from jlink.datasets import people

distributed = pytest.importorskip("distributed")


def test_same_pairs_as_threads_even_when_a_worker_dies(tmp_path):
    from support.cluster import DiesOnce

    lists = people(8_000, seed=1)
    expected = jlink.link(*lists, id="id").pairs
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(local_directory=tmp_path, **options) as cluster,
        cluster.get_client() as client,
    ):
        pd.testing.assert_frame_equal(jlink.link(*lists, id="id", executor=client).pairs, expected)
        client.register_plugin(DiesOnce(tmp_path / "died"))
        pd.testing.assert_frame_equal(jlink.link(*lists, id="id", executor=client).pairs, expected)
    assert (tmp_path / "died").exists()
