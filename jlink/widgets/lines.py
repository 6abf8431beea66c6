"""Magic lines as data, so that a widget can show the line that reproduces its state."""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class MagicLine:
    """`str()` gives the line. An option is True (a flag), one value or a list; None and False drop it."""

    name: str
    arguments: tuple[object, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)

    def with_options(self, **changes: object) -> "MagicLine":
        return replace(self, options={**self.options, **changes})

    def __str__(self) -> str:
        words = [f"%{self.name}", *map(quote, self.arguments)]
        for name, value in self.options.items():
            values = value if isinstance(value, list | tuple) else [value]
            if value is not None and value is not False and values:
                words += [
                    "--" + name.replace("_", "-"),
                    *(quote(item) for item in values if item is not True),
                ]
        return " ".join(words)


def as_words(value: object) -> object:
    """An option's value as a line gives it. A dictionary becomes field=value, or else one literal."""
    if not isinstance(value, Mapping):
        return value
    if any(isinstance(part, Mapping | list | tuple) for part in value.values()):
        return repr(dict(value))
    return [f"{field}={part}" for field, part in value.items()]


def quote(value: object) -> str:
    """One word of a line, as `jlink.magics.base.words.split` reads it back."""
    text = str(value)
    if re.fullmatch(r"""(?!--|#|-h$|\\$)[^\s"',;?]+""", text):
        return text
    return '"' + text.replace('"', '""') + '"'


# Set while a magic builds its view.
typed_line: ContextVar[MagicLine | None] = ContextVar("typed_line", default=None)
