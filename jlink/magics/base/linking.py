"""Options of `jlink.link`, as every magic that links tables reads them."""

import ast
from collections.abc import Mapping
from typing import Any

from IPython import get_ipython

from jlink.core.errors import JlinkError


def user_variables() -> dict[str, Any]:
    return {name: value for name, value in get_ipython().user_ns.items() if not name.startswith("_")}


def link_options(typed: Mapping[str, Any]) -> dict[str, Any]:
    """From lists of words to the dictionaries, tables and single values that `jlink.link` takes."""
    options, variables = dict(typed), user_variables()
    for name in ("compare", "roles", "m", "u", "points"):
        if name in options:
            options[name] = _by_field(name, options[name], variables)
    for name in ("id", "unique", "require"):
        if len(options.get(name, ())) == 1:
            options[name] = options[name][0]
    on, block = (variables.get(" ".join(options.get(name, ()))) for name in ("on", "block"))
    if len(words := options.get("on", ())) == 1 and words[0].startswith("{"):
        on = _by_field("on", words, variables)
    if isinstance(on, Mapping):
        options["on"] = on
    if {"left", "right"} <= set(getattr(block, "columns", ())):
        options["block"] = block
    return options


def _by_field(option: str, words: list[str], variables: Mapping[str, Any]) -> Mapping[str, Any]:
    """From words such as surname=0.9, or from one dictionary."""
    from jlink.core.linkage.comparators.kinds import KINDS
    from jlink.core.linkage.schema.spec import ROLES

    def value(text: str) -> Any:
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError):
            found = variables.get(text)
            return (
                found
                if isinstance(found, Mapping) or (callable(found) and text not in (*KINDS, *ROLES))
                else text
            )

    if len(words) == 1 and isinstance(whole := value(words[0]), Mapping):
        return whole
    if odd := [word for word in words if "=" not in word]:
        raise JlinkError(f"--{option} takes words such as field=value, or a dictionary, and not {odd[0]!r}")
    return {field: value(text) for field, text in (word.rsplit("=", 1) for word in words)}


def yes_or_no(text: str) -> bool:
    if text.lower() not in ("yes", "no", "true", "false"):
        raise JlinkError(f"--unique takes yes or no, not {text!r}")
    return text.lower() in ("yes", "true")
