"""The examples in the README and the manual run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, shell):
    for example in examples(page):
        shell.run(example)
        assert [view.error for view in shell.views if view.error] == []
