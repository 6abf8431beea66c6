"""A magic as data: its arguments, its options and the function that they go to."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import Any

import jlink


class Kind(Enum):
    TABLE = "a variable that holds a table or a result, or else a path"
    COLUMN = "text, completed from the line's tables"
    FORMULA = "text with column names in it"
    VARIABLE = "one of the choices, or else a variable, or else a Python literal"
    FLAG = "takes no value, and passes True"


TABLE, COLUMN, FORMULA, VARIABLE, FLAG = Kind


@dataclass(frozen=True)
class Option:
    """`"--max-rows"` goes to the function as `max_rows=`; a name without dashes goes by position.

    `kind` is a `Kind`, or a function of the typed text such as `float`. With `many`, an option passes
    a list, and a positional argument passes each of its values.
    """

    name: str
    help: str
    kind: Kind | Callable[[str], Any] = str
    _: KW_ONLY
    many: bool = False
    choices: Sequence[str] = ()
    required: bool | None = None  # by default, positional arguments are and options are not

    @property
    def positional(self) -> bool:
        return not self.name.startswith("--")

    @property
    def needed(self) -> bool:
        return self.positional if self.required is None else self.required

    @property
    def keyword(self) -> str:
        return self.name.removeprefix("--").replace("-", "_")

    @property
    def usage(self) -> str:
        value = "COLUMN" if self.kind is COLUMN and not self.positional else self.keyword.upper()
        value += " ..." if self.many else ""
        return value if self.positional else self.name if self.kind is FLAG else f"{self.name} {value}"


class Magic:
    """Only what the user typed is passed on, so the defaults are the function's own.

    The function is `jlink.<the magic's name>` unless `run` is given.
    """

    def __init__(
        self,
        summary: str,
        *options: Option,
        examples: Sequence[str] = (),
        run: Callable[..., Any] | None = None,
    ) -> None:
        self.summary, self.options, self.examples, self.run = summary, options, examples, run
        self.positionals = [option for option in options if option.positional]
        self.named = {option.name: option for option in options if not option.positional}

    def function(self, name: str) -> Callable[..., Any]:
        return self.run or getattr(jlink, name)

    def help(self, name: str) -> str:
        parameters = inspect.signature(self.function(name)).parameters
        shown = [option for option in self.options if option.positional or option.needed]
        usage = " ".join(option.usage if option.needed else f"[{option.usage}]" for option in shown)
        lines = [f"%{name} {usage} [options]", "", textwrap.fill(self.summary, 100), ""]
        width = max((len(option.usage) for option in self.options), default=0) + 4
        for option in self.options:
            details = [", ".join(option.choices)] if option.choices else []
            default = getattr(parameters.get(option.keyword), "default", None)
            if isinstance(default, str | int | float) and option.kind is not FLAG:
                details.append(f"default: {default}")
            text = option.help + (f" ({'; '.join(details)})" if details else "")
            start = f"  {option.usage}".ljust(width)
            lines.append(textwrap.fill(text, 100, initial_indent=start, subsequent_indent=" " * width))
        if self.examples:
            lines += ["", "Examples:", *(f"  {example}" for example in self.examples)]
        return "\n".join(lines)
