"""%link"""

from collections.abc import Mapping
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import jlink
from jlink.core.errors import JlinkError
from jlink.magics.base import COLUMN, FORMULA, TABLE, VARIABLE, Magic, Option
from jlink.magics.base.linking import link_options, user_variables, yes_or_no


def _link(*tables: object, update: Any = None, **options: Any) -> Any:
    """Name the tables as they were typed, and restore the decisions made on them."""
    if update is not None:
        earlier = jlink.load(update) if isinstance(update, str | Path) else update
        if not isinstance(earlier, jlink.Linkage):
            raise JlinkError("--update takes a linkage, or the path of a saved one")
        return earlier.update(*tables, **link_options(options)).resume()
    variables = user_variables()
    names = [
        Path(table).name if isinstance(table, str | Path) else _name_of(table, variables) or letter
        for table, letter in zip(tables, ascii_lowercase, strict=False)
    ]
    return jlink.link(*tables, names=names, **link_options(options)).resume()


def _name_of(table: object, variables: Mapping[str, Any]) -> str | None:
    return next((name for name, value in variables.items() if value is table), None)


magic = Magic(
    "Link tables that share no key, or find the duplicates in one; then set the cutoffs and review.",
    Option(
        "tables",
        "one or more tables, each a variable or the path of a file or Parquet folder",
        TABLE,
        many=True,
    ),
    Option("--id", "the column that identifies rows, or one for each table", COLUMN, many=True),
    Option(
        "--on",
        "the columns to compare, if jlink is not to choose; pair them as cognome=surname",
        COLUMN,
        many=True,
    ),
    Option(
        "--block", "blocking rules such as surname+dob, or a table of candidate pairs", FORMULA, many=True
    ),
    Option(
        "--unique", "yes or no: free of duplicates? One answer, or one for each table", yes_or_no, many=True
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
    Option("--roles", "what fields stand for, as in imie=given", COLUMN, many=True),
    Option("--require", 'conditions that every link must meet, such as "seen <= died"', FORMULA, many=True),
    Option("--m", "pin the chance that matches agree, as in surname=0.9", COLUMN, many=True),
    Option("--u", "pin the chance that non-matches agree, as in sex=0.5", COLUMN, many=True),
    Option("--labels", "a table of known pairs: left, right and match", TABLE),
    Option("--model", "a linkage, or the path of a saved one, whose model to use unchanged", TABLE),
    Option(
        "--update", "a linkage, or the path of a saved one, whose entity numbers and verdicts to keep", TABLE
    ),
    Option("--budget", "how many pairs blocking may make", float),
    Option("--agree", "rules: the number of fields, or of points, that makes a link", float),
    Option("--points", "rules: what each field earns, as in surname=7 dob=5", COLUMN, many=True),
    Option("--sweeps", "bayes and hierarchical: the length of each chain", int),
    Option("--chains", "bayes and hierarchical: the number of chains", int),
    Option("--executor", "a variable that holds a Dask client, whose workers share the work", VARIABLE),
    Option("--seed", "of the random samples; 0 if not given", int),
    examples=[
        "%link census.csv survey.xlsx",
        "%link a b --id rec_id --on first_name cognome=surname dob --false-rate 0.01",
        "%link register --id person",
        "%link persons.csv episodes.csv --update register.jlink",
        "%link a b --method rules --points surname=7 dob=5 sex=1 --agree 12",
    ],
    run=_link,
)
