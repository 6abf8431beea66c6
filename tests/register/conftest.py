import pytest
from support.reviewing import true_verdicts

import jlink


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def reviewed():
    """Two tables, and their linkage with six verdicts in the journal."""
    people = jlink.datasets.people(400, error=4)
    linkage = jlink.link(*people, id="id").resume()
    return *people, linkage.decide(true_verdicts(linkage.doubtful().head(6), people.truth))
