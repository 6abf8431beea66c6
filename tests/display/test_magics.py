import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.error import UsageError
from support.strategies import magic_lines

import jlink.magics
from jlink.magics.base.words import Word, split
from jlink.widgets.lines import quote

WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture
def notebook(toy, shell):
    shell.push(a=pd.DataFrame({"surname": ["Rossi"], "Birth date": [1]}), census=pd.DataFrame({"age": [3]}))
    Path("census.csv").write_text("street,town\nRoma,Bari\n")
    return shell


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"C:\data\a.csv O'Brien df$age \d{4}", [r"C:\data\a.csv", "O'Brien", "df$age", r"\d{4}"]),
        ("""'y ~ Q("a b")' "y ~ Q('a b')" """, ['y ~ Q("a b")', "y ~ Q('a b')"]),
        ('--on="a b" --cut -1e-3 --range=-3,5', ["--on", "a b", "--cut", "-1e-3", "--range", "-3,5"]),
        ('a#1 "#2" b; # the rest', ["a#1", "#2", "b"]),
        ("a C:\\data\\ \\", ["a", "C:\\data\\"]),
        ('"a b","c d";', ["a b", "c d"]),
    ],
)
def test_lines_split_as_people_type_them(line, words):
    assert [word.text for word in split(line)] == words


@given(st.lists(st.text() | st.text("\"'-#;,= ah", max_size=4), max_size=4))
def test_quoted_words_read_back(texts):
    words = split(" ".join(map(quote, texts)))
    assert [word.text for word in words] == texts
    assert not any(map(Word.is_option.fget, words))


def test_options_reach_the_function(notebook):
    line = '%toy a census.csv --on x,y "u, v" --level -1e-3 --dry-run --prior [1,2] --id {a} # note'
    result = notebook.run(line)
    assert result.tables[0] is notebook.variables["a"] and result.tables[1] == "census.csv"
    assert result.options == {
        "on": ["x", "y", "u, v"],
        "level": -1e-3,
        "dry_run": True,
        "prior": [1, 2],
        "id": "{a}",
    }


def test_tables_may_be_local_or_items(notebook):
    result = notebook.run("def f(lists):\n    r = %toy lists[0]\n    return r\nf([a])")
    assert result.tables[0] is notebook.variables["a"]


@pytest.mark.parametrize("cell", ["%toy a", "r = %toy a"])
def test_the_widget_is_shown_once_and_the_result_returned(notebook, cell):
    result = notebook.run(cell) or notebook.variables["r"]
    assert notebook.view.result is result
    assert [set(output) for output in notebook.outputs] == [
        {WIDGET, "text/plain"},
        {"image/png", "text/html", "text/plain"},
    ]
    assert "Toy summary" not in notebook.printed
    notebook.push(again=result)
    notebook.run("again")
    assert "Toy summary" in notebook.printed


@pytest.mark.parametrize("cell", ["%toy a", "r = %toy a", "r = %toy a\njlink.show(r);"])
def test_a_terminal_prints_the_summary_once(toy, terminal, cell):
    terminal.push(a=pd.DataFrame(), jlink=jlink)
    terminal.run(cell)
    assert terminal.printed.count("Toy summary") == 1
    assert terminal.outputs == []


def test_the_view_quotes_its_line_back(notebook):
    notebook.run("%toy a census.csv --on 'Birth date',x --dry-run --level=0.9")
    line = str(notebook.view.line.with_options(level=0.5, dry_run=None, id='say "x"'))
    assert line == '%toy a census.csv --on "Birth date" x --level 0.5 --id "say ""x"""'
    assert notebook.run(line).options == {"on": ["Birth date", "x"], "level": 0.5, "id": 'say "x"'}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cenus", "no variable or file 'cenus'; did you mean 'census'?"),
        ("census.cvs", "did you mean 'census.csv'?"),
        ("a --levle 1", "no option --levle; did you mean '--level'?"),
        ("a --level high", "--level needs a number, not 'high'"),
        ("a --level", "--level needs a value"),
        ("a --level 2", "level must be below 1"),
        ("a --id x --id y", "--id is given twice"),
        ("a --method bays", "did you mean 'bayes'?"),
        ("a --prior flta", "did you mean 'flat'?"),
        ("--on x a", "TABLES is missing: put it before the options"),
        ('a --id "x', "is not closed"),
    ],
)
def test_a_mistake_is_one_line(notebook, line, message):
    with pytest.raises(UsageError):
        notebook.run(f"%toy {line}")
    assert message in notebook.printed
    assert len(notebook.printed.splitlines()) == 1


def test_any_line_gives_a_result_or_a_usage_error(toy, terminal):
    terminal.push(a=pd.DataFrame())

    @given(magic_lines("a", "a", "--on", "--level", "--prior", "--dry-run", "0.5", "a[0]"))
    def check(line):
        try:
            result = terminal.ipython.run_line_magic("toy", line)
        except UsageError as error:
            assert str(error)
        else:
            assert result is None or result.tables

    check()


def test_help_gives_the_functions_defaults(notebook):
    assert notebook.run("%toy --help") is None
    assert "%toy TABLES ... [options]" in notebook.printed
    assert "confidence level (default: 0.95)" in notebook.printed


@pytest.mark.parametrize("name", jlink.magics.names())
def test_every_magic_has_help(shell, name):
    shell.run(f"%{name} --help")
    assert shell.printed.startswith(f"%{name} ")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("%toy cen", ["census", "census.csv"]),
        ("r = %toy a --le", ["--level"]),
        ("%toy a --method b", ["bayes"]),
        ("%toy a --on ", ['"Birth date"', "surname"]),
        ("%toy a census.csv --on surname,t", ["town"]),
        ('%toy a --id "Birth d', ["date"]),
        ('%toy --formula "y ~ log(ag|)" census', ["age"]),
        ("%toy a --level 0.5 --dry-run --i", ["--id"]),
    ],
)
def test_completion(notebook, line, offered):
    assert sorted(notebook.complete(line)) == offered


def test_loading_the_extension_imports_nothing_heavy():
    script = (
        "import sys; from IPython import InteractiveShell;"
        "InteractiveShell.instance().run_line_magic('load_ext', 'jlink');"
        "print({'pandas', 'numpy', 'bqplot', 'ipywidgets', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
