"""%link"""

import ast
from collections.abc import Mapping
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from IPython import get_ipython

import jlink
from jlink.core.errors import JlinkError
from jlink.magics.base import COLUMN, FORMULA, TABLE, VARIABLE, Magic, Option


def _link(*tables: object, **options: Any) -> Any:
    """Turn lists of words into what `jlink.link` takes, and restore the decisions made on these tables."""
    variables = {name: value for name, value in get_ipython().user_ns.items() if not name.startswith("_")}
    for name in ("compare", "m", "u", "points"):
        if name in options:
            options[name] = _by_field(name, options[name], variables)
    for name in ("id", "unique"):
        if len(options.get(name, ())) == 1:
            options[name] = options[name][0]
    on, block = (variables.get(" ".join(options.get(name, ()))) for name in ("on", "block"))
    if isinstance(on, Mapping):
        options["on"] = on
    if {"left", "right"} <= set(getattr(block, "columns", ())):
        options["block"] = block
    names = [
        Path(table).name if isinstance(table, str | Path) else _name_of(table, variables) or letter
        for table, letter in zip(tables, ascii_lowercase, strict=False)
    ]
    return jlink.link(*tables, names=names, **options).resume()


def _name_of(table: object, variables: Mapping[str, Any]) -> str | None:
    return next((name for name, value in variables.items() if value is table), None)


def _by_field(option: str, words: list[str], variables: Mapping[str, Any]) -> Mapping[str, Any]:
    """From words such as surname=0.9, or from one dictionary."""
    from jlink.core.linkage.encoding.kinds import KINDS

    def value(text: str) -> Any:
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError):
            found = variables.get(text)
            return found if isinstance(found, Mapping) or (callable(found) and text not in KINDS) else text

    if len(words) == 1 and isinstance(whole := value(words[0]), Mapping):
        return whole
    if odd := [word for word in words if "=" not in word]:
        raise JlinkError(f"--{option} takes words such as field=value, or a dictionary, and not {odd[0]!r}")
    return {field: value(text) for field, text in (word.rsplit("=", 1) for word in words)}


def _yes_or_no(text: str) -> bool:
    if text.lower() not in ("yes", "no", "true", "false"):
        raise JlinkError(f"--unique takes yes or no, not {text!r}")
    return text.lower() in ("yes", "true")


magic = Magic(
    "Link tables that share no key, or find the duplicates in one; then set the cutoffs and review.",
    Option("tables", "one or more tables, each a variable or the path of a file", TABLE, many=True),
    Option("--id", "the column that identifies rows, or one for each table", COLUMN, many=True),
    Option(
        "--on",
        "the columns to compare, if not all in common; pair them as cognome=surname",
        COLUMN,
        many=True,
    ),
    Option(
        "--block", "blocking rules such as surname+dob, or a table of candidate pairs", FORMULA, many=True
    ),
    Option(
        "--unique", "yes or no: free of duplicates? One answer, or one for each table", _yes_or_no, many=True
    ),
    Option(
        "--method", "how links are found; em if not given", choices=("em", "bayes", "hierarchical", "rules")
    ),
    Option("--lower", "the cutoff below which a pair is no link; 0.1 if not given", float),
    Option("--upper", "the cutoff above which a pair is a link; 0.5 if not given", float),
    Option("--scale", "what the cutoffs are in", choices=("probability", "weight")),
    Option("--false-rate", "set the upper cutoff for this share of false links", float),
    Option("--missed-rate", "set the lower cutoff for this share of missed matches", float),
    Option("--compare", "how fields are compared, as in postcode=code", COLUMN, many=True),
    Option("--recode", "a dictionary of values to replace, by field", VARIABLE),
    Option("--m", "pin the chance that matches agree, as in surname=0.9", COLUMN, many=True),
    Option("--u", "pin the chance that non-matches agree, as in sex=0.5", COLUMN, many=True),
    Option("--labels", "a table of known pairs: left, right and match", TABLE),
    Option("--model", "a linkage, or the path of a saved one, whose model to use unchanged", TABLE),
    Option("--budget", "how many pairs blocking may make", float),
    Option("--agree", "rules: the number of fields, or of points, that makes a link", float),
    Option("--points", "rules: what each field earns, as in surname=7 dob=5", COLUMN, many=True),
    Option("--sweeps", "bayes and hierarchical: the length of each chain", int),
    Option("--chains", "bayes and hierarchical: the number of chains", int),
    Option("--executor", "a variable that holds an executor to share the work", VARIABLE),
    Option("--seed", "of the random samples; 0 if not given", int),
    examples=[
        "%link census.csv survey.xlsx",
        "%link a b --id rec_id --on first_name cognome=surname dob --false-rate 0.01",
        "%link register --id person",
        "%link a b --method rules --points surname=7 dob=5 sex=1 --agree 12",
    ],
    run=_link,
)
