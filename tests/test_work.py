import ipykernel  # noqa: F401  (imported, with no kernel running)
import pytest
from support.shell import open_shell

from jlink.core import work


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    monkeypatch.setattr(work, "PATIENCE", -1)
    monkeypatch.delenv("TQDM_DISABLE", raising=False)


def test_progress_goes_to_stderr_after_a_shell_has_closed(capsys):
    with open_shell():
        pass
    assert list(work.progress(range(3), "Waiting")) == [0, 1, 2]
    assert "Waiting" in capsys.readouterr().err


def test_progress_goes_to_stderr_in_a_terminal(terminal):
    terminal.run("from jlink.core.work import progress\nseen = list(progress(range(3), 'Waiting'))")
    assert terminal.variables["seen"] == [0, 1, 2]
    assert "Waiting" in terminal.printed and not terminal.outputs
