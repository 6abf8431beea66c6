"""Tab completion of options, choices, tables, paths and column names."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from IPython.core.completer import SimpleCompletion, context_matcher

import jlink
from jlink.core.errors import JlinkError
from jlink.magics import magic_named, names
from jlink.magics.base.declaring import COLUMN, FLAG, FORMULA, TABLE, VARIABLE, Magic, Option
from jlink.magics.base.values import paths_from, table_named, table_variables
from jlink.magics.base.words import WORD, Word, split
from jlink.widgets.lines import quote

MAGIC_CALL = re.compile(r"\s*(?:[\w.,\s]+=\s*)?%(\w+)\s")
LARGEST_FILE_READ = 100e6  # bytes; past this, finding the column names would stall the keyboard


def install_completer(shell: Any) -> None:
    @context_matcher(identifier="jlink")
    def matcher(context: Any) -> Any:
        line, cursor = context.line_with_cursor, context.cursor_position
        call = MAGIC_CALL.match(line[:cursor])
        if not call or call[1] not in names():
            return {"completions": []}
        begun, found = complete(magic_named(call[1]), line[call.end() : cursor], line[cursor:], shell.user_ns)
        # IPython replaces its own token, which may be longer or shorter than the word begun.
        token = context.token
        kept = token[: max(len(token) - len(begun), 0)]
        texts = [kept + text[max(len(begun) - len(token), 0) :] for text in found]
        return {"completions": [SimpleCompletion(text) for text in texts], "suppress": True}

    matchers = shell.Completer.custom_matchers
    matchers[:] = [*(old for old in matchers if getattr(old, "matcher_identifier", "") != "jlink"), matcher]


def complete(magic: Magic, before: str, after: str, namespace: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The text begun at the cursor, and what it could become."""
    opened = next((m for m in WORD.finditer(before) if m.lastgroup == "bare" and m[0][0] in "\"'"), None)
    begun = before[opened.start() + 1 :] if opened else re.split(r"[\s,=]", before)[-1]
    if not opened and begun.startswith("-"):
        return begun, [name for name in (*magic.named, "--help") if name.startswith(begun)]
    earlier = _words(before[: opened.start() if opened else len(before) - len(begun)])
    option = _option_at(magic, earlier)
    if option is None:
        return begun, [] if begun else list(magic.named)
    found = list(option.choices)
    if option.kind is TABLE:
        found += [*table_variables(namespace), *paths_from(begun)]
    elif option.kind is VARIABLE:
        found += [name for name in namespace if begun and not name.startswith("_")]
    elif option.kind in (COLUMN, FORMULA):
        later = _words(after.partition(opened[0][0])[2] if opened else after)
        found += [name for word in (*earlier, *later) for name in _columns(word.text, namespace)]
        if option.kind is FORMULA:
            begun = re.split(r"[^\w.]", begun)[-1]
    return begun, [text if opened else quote(text) for text in dict.fromkeys(found) if text.startswith(begun)]


def _words(text: str) -> list[Word]:
    with suppress(JlinkError):
        return split(text)
    return []


def _option_at(magic: Magic, earlier: list[Word]) -> Option | None:
    """The option that the next word would belong to."""
    taking, position = None, 0
    for word in earlier:
        if word.is_option:
            taking = magic.named.get(word.text)
            taking = None if taking and taking.kind is FLAG else taking
        elif taking is None:
            position += 1
        elif not taking.many:
            taking = None
    waiting = (option for index, option in enumerate(magic.positionals) if option.many or index >= position)
    return taking or next(waiting, None)


def _columns(text: str, namespace: Mapping[str, Any]) -> list[str]:
    with suppress(JlinkError, OSError):
        table = table_named(text, namespace)
        if not isinstance(table, str | os.PathLike):
            return [str(name) for name in getattr(table, "columns", ())]
        if os.path.isfile(table) and os.path.getsize(table) <= LARGEST_FILE_READ:
            return _file_columns(os.path.abspath(table), os.path.getmtime(table))
    return []


@lru_cache(maxsize=32)
def _file_columns(path: str, _modified: float) -> list[str]:
    return [str(name) for name in jlink.read(path).columns]
