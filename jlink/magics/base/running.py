"""Parse a line, call the core, show the widget."""

from collections.abc import Mapping
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from jlink.core.errors import JlinkError
from jlink.magics import magic_named
from jlink.magics.base.declaring import FLAG
from jlink.magics.base.values import value_of
from jlink.magics.base.words import sort_words, split
from jlink.widgets import home_of, show
from jlink.widgets.cells import cells_of, in_notebook
from jlink.widgets.lines import MagicLine, typed_line


def run_line(shell: Any, name: str, line: str, namespace: Mapping[str, Any]) -> Any:
    try:
        return _run(shell, name, line, namespace)
    except JlinkError as error:
        raise UsageError(str(error)) from None  # IPython prints these without a traceback


def _run(shell: Any, name: str, line: str, namespace: Mapping[str, Any]) -> Any:
    magic, words = magic_named(name), split(line)
    if not words or any(word.is_option and word.text in ("--help", "-h") for word in words):
        print(magic.help(name))
        return None
    arguments: list[Any] = []
    keywords: dict[str, Any] = {}
    typed_arguments: list[str] = []
    typed_options: dict[str, object] = {}
    for option, given in sort_words(magic, words).items():
        values, texts = [value_of(option, word, namespace) for word in given], [word.text for word in given]
        if option.positional:
            arguments += values
            typed_arguments += texts
        else:
            keywords[option.keyword] = True if option.kind is FLAG else values if option.many else values[0]
            typed_options[option.keyword] = texts or True
    result = magic.function(name)(*arguments, **keywords)
    _present(shell, result, MagicLine(name, tuple(typed_arguments), typed_options))
    return result


def _present(shell: Any, result: Any, line: MagicLine) -> None:
    if not in_notebook():
        cells_of(shell).print_last(result)
        return
    token = typed_line.set(line)
    try:
        display(show(result) if home_of(result) else result)
    finally:
        typed_line.reset(token)
    cells_of(shell).mute(result)
