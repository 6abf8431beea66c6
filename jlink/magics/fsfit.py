"""%fsfit"""

from functools import wraps
from typing import Any

from jlink.core.fsfit import METHODS, WITHIN, fsfit
from jlink.magics.base import COLUMN, FORMULA, TABLE, Magic, Option
from jlink.magics.base.linking import link_options, yes_or_no


@wraps(fsfit)
def _fsfit(*data: object, **options: Any) -> Any:
    return fsfit(*data, **link_options(options))


magic = Magic(
    "Show the model behind a linkage, check its fit, and compare it with others.",
    Option("data", "a Linkage, tables to link, or a table of comparison patterns", TABLE, many=True),
    Option("--method", "the model", choices=METHODS),
    Option("--interactions", "loglinear: terms such as street:town; found if not given", FORMULA, many=True),
    Option("--within", "loglinear: the classes that have the interactions", choices=WITHIN),
    Option("--classes", "loglinear: the number of latent classes, 2 to 4", int),
    Option("--m", "pin the chance that matches agree, as in surname=0.9", COLUMN, many=True),
    Option("--u", "pin the chance that non-matches agree, as in sex=0.5", COLUMN, many=True),
    Option("--count", "patterns: the column of counts, if it is not called count", COLUMN),
    Option("--training", "judged links for Belin and Rubin's method: a table with weight and match", TABLE),
    Option("--level", "confidence level", float),
    Option("--seed", "of the starting values and the random samples", int),
    Option("--id", "tables: the column that identifies rows", COLUMN, many=True),
    Option("--on", "tables: the columns to compare, if not all in common", COLUMN, many=True),
    Option("--block", "tables: blocking rules such as surname+dob", FORMULA, many=True),
    Option("--unique", "tables: yes or no, free of duplicates?", yes_or_no, many=True),
    examples=[
        "%fsfit people",
        "%fsfit census.csv survey.xlsx --id person --method textbook",
        "%fsfit patterns.csv --interactions street:town --u sex=0.5",
    ],
    run=_fsfit,
)
