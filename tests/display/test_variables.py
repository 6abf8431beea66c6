"""The variable follows its widget, and the code at the widget's foot gives the same result."""

import html

import pytest

LINE = "%capture_recapture --n1 25 --n2 60 --m 5"


def overlap(shell, m, view=None):
    (view or shell.view).counts.by_name["m"].value = m


def test_the_variable_follows_and_a_copy_does_not(shell):
    shell.run(f"before = 0\nsize = {LINE}\nbefore = size")
    overlap(shell, 8)
    assert (shell.variables["size"].m, shell.variables["before"].m) == (8, 5)


def test_so_does_the_output_of_a_cell(shell):
    shell.run(LINE)
    overlap(shell, 8)
    shell.run("size = _")
    assert shell.variables["size"].m == 8
    overlap(shell, 9)
    assert shell.variables["size"].m == 9
    shell.run("7")
    assert shell.run("_") == 7


def test_a_variable_given_another_value_is_left_alone_and_the_widget_says_so(shell):
    shell.run(f"size = {LINE}")
    assert not shell.view.outdated.value
    shell.run("size = 3")
    overlap(shell, 8)
    assert shell.variables["size"] == 3 and "size now holds another" in shell.view.outdated.value


@pytest.mark.parametrize("cell", ["%capture_recapture people", "jlink.show(jlink.capture_recapture(people))"])
def test_a_widget_says_when_its_linkage_was_made_anew(shell, cell):
    shell.run("import jlink\na, b = jlink.datasets.people(200, seed=0)")
    shell.run("people = jlink.link(a, b, id='id')")
    shell.run(cell)
    assert not shell.view.outdated.value
    shell.run("people = jlink.link(a, b, id='id')")
    assert "people now holds another" in shell.view.outdated.value


def assert_reproduced(shell, figures):
    """The code that the widget shows gives what `r` holds, and that is not what it held at first."""
    held, code = shell.run(figures), shell.view.reproduction()
    assert code.startswith("r = ") and html.escape(code) in shell.view.code.value
    assert str(held) != str(shell.run(figures.replace("r.", "first.")))
    shell.run("del r")
    shell.run(code)
    assert str(shell.run(figures)) == str(held)


TABLES = """import jlink, numpy as np, pandas as pd
rng = np.random.default_rng(0)
lists = pd.DataFrame(rng.random((900, 3)) < rng.beta(2, 4, (900, 1)), columns=list("ABC")).astype(int)
lists = lists[lists.any(axis=1)]
air = jlink.datasets.table('airquality')
a, b = jlink.datasets.people(300, error=4, seed=0)
"""
LINKED = "people = jlink.link(a, b, id='id')\n"
MOVES = {
    "a model": ("r = %capture_recapture lists", "v.choice.base.value = 'Mt'", "r.estimate"),
    "fewer interactions": (
        "r = %capture_recapture lists --interactions A:B",
        "v.choice.base.value = 'M0'",
        "r.estimate",
    ),
    "a prior": (
        f"r = {LINE}",
        "v.prior.index = v.prior.index - 1 if v.prior.index else 1",
        "r.method, r.interval",
    ),
    "counts of a table": (
        "r = %capture_recapture lists --lists A B --method chapman",
        "v.counts.by_name['m'].value = 50; v.false.value = 0.01; v.level.value = 0.9",
        "r.interval",
    ),
    "many exclusions and a term": (
        'r = %regress "age ~ sex + town" a',
        "v.brush(list(range(210))); v.terms['town'].value = False",
        "r.params",
    ),
    "a curve": (
        'r = %regress "Ozone ~ Temp" air --curve polynomial --degree 3 --exclude 0',
        "c = v.pages['Curves']; c.shape.value = 'exponential'; c.direct.value = True;"
        "v.click(0); v.tab.selected_index = 2",
        "r.equation",
    ),
    "an imputation": (
        "r = %impute air --m 2",
        "v.method.value = 'reg'; v.shift.value = 0.5",
        "r.mean().params",
    ),
    "a pooled fit": (
        'filled = jlink.impute(air, m=2)\nr = %regress "Ozone ~ Wind" filled',
        "v.m.value = 3; v.shift.value = 0.5",
        "r.params",
    ),
    "samples": (
        "r = %likelihood bernoulli --values yes No yes",
        "v.add.click(); v.counts.by_name['n'].value = 9; v.level.value = 0.9",
        "r.table().to_numpy()",
    ),
    "a correction": (LINKED + 'r = %regress "income ~ age" people', "v.method.value = 'naive'", "r.params"),
}


@pytest.mark.parametrize(("cell", "move", "figures"), MOVES.values(), ids=MOVES)
def test_the_code_shown_gives_the_variable(shell, cell, move, figures):
    shell.run(f"{TABLES}{cell}\nfirst = r")
    exec(move, {"v": shell.view})
    assert not shell.view.error
    assert_reproduced(shell, figures)


def test_the_chart_of_cutoffs_shows_the_lower_one_that_a_drag_pushes(shell):
    shell.run(f"{TABLES}{LINKED}%capture_recapture people")
    shell.view.plot.on_drag("upper", 0.05)
    assert "lower cutoff 0.05" in shell.view.plot.caption.html
