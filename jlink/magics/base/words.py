"""A line split into words and sorted among a magic's options.

shlex and argparse will not do: between them they mangle Windows paths, O'Brien, 'y ~ x' or -1e-3.
"""

import re
from dataclasses import dataclass

from jlink.core.errors import JlinkError, suggest
from jlink.magics.base.declaring import FLAG, Magic, Option

# A quote opens only at the start of a word. Within double quotes, "" stands for one.
WORD = re.compile(
    r"""(?P<comment>\#.*)
      | (?P<option>--[^\s=]+)=?
      | (?: "(?P<double>(?:[^"]|"")*)" | '(?P<single>.*?)' ) (?:,|(?=[\s;]|$))
      | (?P<bare>\S+)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Word:
    text: str
    quoted: bool = False

    @property
    def is_option(self) -> bool:
        return not self.quoted and (self.text.startswith("--") or self.text == "-h")


def split(line: str) -> list[Word]:
    words = []
    for match in WORD.finditer(line):
        text = match[match.lastgroup or 0]
        if match.lastgroup == "bare" and text[0] in "\"'":
            raise JlinkError(f"the quote in {text} is not closed at the end of a word")
        if match.lastgroup in ("double", "single"):
            words.append(Word(text.replace('""', '"') if match.lastgroup == "double" else text, quoted=True))
        elif match.lastgroup != "comment" and text != "\\":  # a line continued onto nothing
            words.append(Word(text))
    if words and not words[-1].quoted and words[-1].text.endswith(";"):
        words[-1:] = [Word(text)] if (text := words[-1].text.rstrip(";")) else []
    return words


def sort_words(magic: Magic, words: list[Word]) -> dict[Option, list[Word]]:
    """The words that belong to each option that was given, with positional ones first."""
    named: dict[Option, list[Word]] = {}
    loose: list[Word] = []
    taking: Option | None = None
    for word in words:
        if word.is_option:
            _require_value(taking, named)
            if (option := magic.named.get(word.text.replace("_", "-"))) is None:
                raise JlinkError(f"no option {word.text}; {suggest(word.text, [*magic.named, '--help'])}")
            if option in named and not option.many:
                raise JlinkError(f"{option.name} is given twice")
            named.setdefault(option, [])
            taking = None if option.kind is FLAG else option
        elif taking is None:
            loose.append(word)
        elif taking.many:
            named[taking] += [word] if word.quoted else [Word(part) for part in word.text.split(",") if part]
        else:
            named[taking], taking = [word], None
    _require_value(taking, named)
    given = _place(magic, loose) | named
    for option in magic.options:
        if option.needed and option not in given:
            swallowed = option.positional and any(other.many for other in named)
            hint = "put it before the options" if swallowed else option.help.rstrip(".")
            raise JlinkError(f"{option.usage.removesuffix(' ...')} is missing: {hint}")
    return given


def _require_value(option: Option | None, named: dict[Option, list[Word]]) -> None:
    if option is not None and not named[option]:
        raise JlinkError(f"{option.name} needs a value: {option.help.rstrip('.')}")


def _place(magic: Magic, words: list[Word]) -> dict[Option, list[Word]]:
    placed = {}
    for index, option in enumerate(magic.positionals):
        spare = len(words) - sum(later.needed for later in magic.positionals[index + 1 :])
        count = max(spare if option.many else min(spare, 1), option.needed)
        if words[:count]:
            placed[option], words = words[:count], words[count:]
    if words:
        raise JlinkError(
            f"did not expect {words[0].text!r}; put quotes around a formula or a name with spaces"
        )
    return placed
