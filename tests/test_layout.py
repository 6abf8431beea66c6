"""Imports run one way: magics → widgets → core."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
DISPLAY = ("IPython", "ipywidgets", "anywidget", "bqplot", "matplotlib", "jlink.widgets", "jlink.show")
BARRED = {
    "core": (*DISPLAY, "jlink.magics"),
    "datasets": (*DISPLAY, "jlink.magics"),
    "widgets": ("jlink.magics", "matplotlib.pyplot"),
}


def imports(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", BARRED)
def test_a_layer_imports_nothing_above_it(layer):
    found = [(path.name, name) for path in (ROOT / "jlink" / layer).rglob("*.py") for name in imports(path)]
    barred = tuple(f"{name}." for name in BARRED[layer])
    assert found
    assert [(file, name) for file, name in found if f"{name}.".startswith(barred)] == []
