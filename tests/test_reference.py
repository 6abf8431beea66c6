"""The manual is in step with the code, and its links lead somewhere."""

import inspect
import re
from functools import reduce
from pathlib import Path

import nbformat
import pytest

import jlink
from jlink import magics

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "docs" / "reference.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("notebooks/*.ipynb"))]
NAMES = [f"jlink.{name}" for name in jlink.__all__ if name != "load_ipython_extension"]
NAMES += ["jlink.datasets.people", "jlink.datasets.cohort", "jlink.datasets.table"]


def prose(page):
    if page.suffix == ".ipynb":
        return "\n".join(cell.source for cell in nbformat.read(page, 4).cells if cell.cell_type == "markdown")
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def links(text):
    """The file and the anchor of each link within the project."""
    return re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text)


def entries():
    """The reference's rows by name: what follows the name in the call, and the pages."""
    rows = re.findall(r"^\| `(%\w+|jlink[.\w]+)([^`]*)`(.*\]\(.*|.*\| \|)$", prose(REFERENCE), re.MULTILINE)
    return {name: (call, [REFERENCE.parent / file for file, _ in links(rest)]) for name, call, rest in rows}


def undocumented(names, pages):
    """Those of the names that no code span of the pages has, with dashes or with underscores."""
    spans = " ".join(span for page in pages for _, span in re.findall(r"(?s)(`+)(.+?)\1", prose(page)))
    return sorted(
        set(names) - set(re.findall(r"\w+", f"{spans} {spans.replace('--', ' ').replace('-', '_')}"))
    )


def named(name):
    return reduce(getattr, name.split(".")[1:], jlink)


def test_the_reference_lists_every_public_name_and_no_other():
    assert set(entries()) == {*NAMES, *(f"%{name}" for name in magics.names())}


@pytest.mark.parametrize("name", [name for name in NAMES if name.islower()])
def test_a_function_has_its_true_call_and_every_parameter_on_its_page(name):
    call, pages = entries()[name]
    parameters = inspect.signature(named(name)).parameters.values()
    leading = [
        str(one.replace(annotation=one.empty)).replace("'", '"')
        for one in parameters
        if one.kind is not one.KEYWORD_ONLY
    ]
    assert call == f"({', '.join(leading + ['...'] * (len(leading) < len(parameters)))})"
    assert undocumented([one.name for one in parameters if one.kind is not one.VAR_POSITIONAL], pages) == []


@pytest.mark.parametrize("name", magics.names())
def test_a_magic_has_its_function_s_options_and_each_is_on_its_page(name):
    magic = magics.magic_named(name)
    options = {option.keyword for option in magic.named.values()}
    assert undocumented(options, entries()[f"%{name}"][1]) == []
    parameters = inspect.signature(getattr(jlink, name)).parameters.values()
    by_name = {one.name for one in parameters if one.kind is one.KEYWORD_ONLY}
    assert by_name - options <= {"names"}  # %link names the tables as they were typed
    # %likelihood's data, typed out, and %link's way to Linkage.update
    assert options - {one.name for one in parameters} <= {"values", "update"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in links(prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], file
