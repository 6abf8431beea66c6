"""No widget sends a megabyte as it opens, in the shapes that make each heaviest.

tests/benchmarks/features.py counts the real websocket; this counts the same messages without a browser.
"""

import json

import numpy as np
import pandas as pd
import pytest
from comm import DummyComm

ENVELOPE = 700  # bytes of header around a message on the websocket, rounded up
NAMES = [f"x{at}" for at in range(60)]
LINES = {
    "many points and terms": f'%regress "y ~ {" + ".join(NAMES)}" table',
    "many groups": "%ecological table --x x0 --y y --by group",
    "many samples": "%likelihood normal table --column y --by group --scale 1",
}


@pytest.mark.parametrize("line", LINES.values(), ids=LINES)
def test_a_widget_opens_with_under_a_megabyte(shell, monkeypatch, line):
    table = pd.DataFrame(np.random.default_rng(0).random((5000, 61)), columns=[*NAMES, "y"])
    shell.push(table=table.assign(group=table.index % 100))
    sent = []

    def count(_comm, _kind, data=None, buffers=None, **_):
        sent.append(ENVELOPE + len(json.dumps(data)) + sum(memoryview(one).nbytes for one in buffers or ()))

    monkeypatch.setattr(DummyComm, "publish_msg", count)
    shell.run(line)
    assert sent and "image/png" in shell.outputs[-1]
    assert sum(sent) + len(json.dumps(shell.outputs)) < 1_000_000
