"""Fixtures for every topic. docs/architecture.md describes them."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "jlink",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("jlink")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: drives JupyterLab in Chromium (set on tests that use `lab`)")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "lab" in getattr(item, "fixturenames", ()):
            item.add_marker("browser")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "reference").is_dir():
        pytest.skip("the outside reference data (../shared) is not here")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    """`reference(name)` is a case of values.json; `reference.table(path)` reads a table that one names."""
    import pandas as pd

    cases = json.loads((shared / "reference" / "values.json").read_text("utf-8"))["cases"]

    def case(name):
        return cases[name]

    case.cases = cases
    case.table = lambda path: pd.read_csv(shared / "reference" / path)
    return case


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """IPython as a notebook runs it, with jlink loaded, in an empty folder."""
    from support.shell import open_shell

    monkeypatch.chdir(tmp_path)
    with open_shell() as opened:
        yield opened


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    """The same, as IPython runs in a terminal."""
    from support.shell import open_shell

    monkeypatch.chdir(tmp_path)
    with open_shell(terminal=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def jupyter(tmp_path_factory):
    from support.browser import find_chromium, open_jupyter

    if (chromium := find_chromium()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("browser tests need Chromium on the PATH")
    with open_jupyter(tmp_path_factory.mktemp("jupyter"), chromium) as opened:
        yield opened


@pytest.fixture
def lab(jupyter):
    """A browser page on real JupyterLab; see support/browser.py."""
    with jupyter.page() as page:
        yield page
