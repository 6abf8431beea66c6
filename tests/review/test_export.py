"""What `nbconvert --execute --to html` makes of a linkage's widget."""

import nbformat
from nbclient import NotebookClient
from nbconvert import HTMLExporter

import jlink

CELLS = (
    "%load_ext jlink\nimport jlink\na, b = jlink.datasets.people(200, error=4)",
    "from jlink.core.work import progress\nimport time\nfor _ in progress(range(3), 'Wait'): time.sleep(0.6)",
    "people = %link a b --id id",
    "print(people.set_cutoffs(upper=0.99).reading)",
)


def test_the_page_has_the_last_summary_and_no_record(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    page, _ = HTMLExporter().from_notebook_node(notebook)
    snapshot = notebook.cells[2].outputs[-1].data["text/plain"]
    assert notebook.cells[3].outputs[-1].text.splitlines()[-1] in snapshot and "--upper 0.99" in snapshot
    assert (
        "Match weights" in str(notebook.metadata.widgets) and page.count("data:image/png;base64,iVBOR") >= 1
    )
    assert notebook.cells[1].outputs and "Wait:" not in page
    for table in jlink.datasets.people(200, error=4):
        values = {*table.street.dropna(), *table.birth_date.dropna().astype(str)}
        assert not [value for value in values if value in page]
