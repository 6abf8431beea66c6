import sys
from pathlib import Path

import pytest

import jlink.core
import jlink.magics
import jlink.widgets

TOY = Path(__file__).parent / "toy"


@pytest.fixture
def toy(monkeypatch):
    """A small topic, with its view and its magic, found as the real ones are."""
    for package in (jlink.core, jlink.widgets, jlink.magics):
        layer = package.__name__.removeprefix("jlink.")
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(TOY / layer)])
    yield
    for layer in ("core", "widgets", "magics"):
        sys.modules.pop(f"jlink.{layer}.toy", None)
