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


@pytest.fixture(autouse=True)
def no_passing_output(monkeypatch):
    """Progress bars depend on the machine's speed, and the notice of compiling on which test runs first."""
    from jlink.core import kernels, work

    monkeypatch.setattr(work, "PATIENCE", float("inf"))
    monkeypatch.setattr(kernels.Notice, "said", True)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "reference").is_dir():
        pytest.skip("the outside reference data (../shared) is not here")
    return SHARED


@pytest.fixture
def reference(request):
    """`reference(name)` is a case, and `reference.table(path)` reads a table that one names.

    support/reference.json holds the figures that R gives on bundled tables. Other cases need ../shared.
    """
    import pandas as pd

    from jlink import datasets

    own = json.loads((Path(__file__).parent / "support" / "reference.json").read_text("utf-8"))

    def outside(path):
        return request.getfixturevalue("shared") / "reference" / path

    def case(name):
        return (
            own[name] if name in own else json.loads(outside("values.json").read_text("utf-8"))["cases"][name]
        )

    def table(path):
        return (
            datasets.table(Path(path).stem)
            if Path(path).stem in datasets.CREDITS
            else pd.read_csv(outside(path))
        )

    case.table = table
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
