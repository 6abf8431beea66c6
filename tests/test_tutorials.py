"""The tutorials run and draw their widgets, and read well without a kernel."""

import re

import nbformat
import pytest
from support.browser import find_chromium
from support.tutorials import TUTORIALS, WIDGET, executed, is_passing

pytestmark = pytest.mark.parametrize("tutorial", TUTORIALS, ids=lambda path: path.stem)
SHOWS_A_WIDGET = re.compile(r"^(\w+ = )?%(?!load_ext)|^jlink\.show\(|^FalseLinks\(", re.MULTILINE)


def widget_cells(notebook):
    cells = [
        cell for cell in notebook.cells if cell.cell_type == "code" and SHOWS_A_WIDGET.search(cell.source)
    ]
    assert cells
    return cells


def outputs_of(cells):
    return [output for cell in cells for output in cell.get("outputs", ())]


def assert_pictures_and_no_complaints(notebook):
    for cell in widget_cells(notebook):
        assert any("image/png" in output.get("data", ()) for output in cell.outputs), cell.source
    outputs = outputs_of(notebook.cells)
    assert [one for one in outputs if one.output_type == "error" or one.get("name") == "stderr"] == []


def test_runs_in_jupyterlab(tutorial, lab):
    lab.page.set_viewport_size({"width": 760, "height": 1400})
    notebook = nbformat.reads(lab.open(notebook=tutorial).run().saved(), 4)
    assert_pictures_and_no_complaints(notebook)
    views = len(widget_cells(notebook))
    assert lab.page.locator(".jl-view:not(.jl-view .jl-view)").count() == views
    for view in range(views):
        assert lab.reading(view).inner_text().strip()
        lab.expect_drawn(view)
    assert lab.page.locator(".jl-error").all_inner_texts() == []
    assert lab.cut_off() == []
    assert (
        lab.page.locator(".jl-view [contenteditable=true]:visible").count() == 0
    )  # those change what is typed
    assert lab.errors == []


@pytest.mark.skipif(find_chromium() is not None, reason="the tutorials run in JupyterLab here")
def test_runs_without_a_browser(tutorial):
    assert_pictures_and_no_complaints(executed(tutorial))


def test_is_stored_as_a_static_page(tutorial):
    notebook = nbformat.read(tutorial, 4)
    assert_pictures_and_no_complaints(notebook)
    assert "widgets" not in notebook.metadata
    assert not any(is_passing(one) or WIDGET in one.get("data", ()) for one in outputs_of(notebook.cells))
