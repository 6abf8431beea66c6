"""Run the tutorials without a browser. As a command, store their outputs for reading as static pages.

python tests/support/tutorials.py [NOTEBOOK ...]
"""

import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

TUTORIALS = sorted((Path(__file__).resolve().parents[2] / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def executed(path):
    """The notebook after a run in an empty folder. A cell's error is raised."""
    notebook = nbformat.read(path, 4)
    with TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=600, store_widget_state=False, record_timing=False)
        return client.execute(cwd=folder)


def is_passing(output):
    """Whether it is a progress bar or the notice of compiling, which belong to one run."""
    text = output.get("text") or output.get("data", {}).get("text/plain", "")
    return output.get("data") == {"text/plain": ""} or "%|" in text or text.startswith("jlink is compiling")


def as_static(notebook):
    """Each widget gives way to its summary and its picture, as plain outputs that any viewer shows."""
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not is_passing(output)]
            for live, snapshot in pairwise(cell.outputs):
                if live.get("data", {}).pop(WIDGET, None):
                    live.data["text/plain"] = snapshot.data["text/plain"]
                    snapshot.data = {
                        kind: data for kind, data in snapshot.data.items() if kind == "image/png"
                    }
    return notebook


if __name__ == "__main__":
    for tutorial in sys.argv[1:] or TUTORIALS:
        nbformat.write(as_static(executed(tutorial)), tutorial)
