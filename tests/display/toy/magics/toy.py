from jlink.core.toy import toy

from jlink.magics.base import COLUMN, FLAG, FORMULA, TABLE, VARIABLE, Magic, Option

magic = Magic(
    "Play with tables.",
    Option("tables", "variables or paths", TABLE, many=True),
    Option("--on", "columns to compare", COLUMN, many=True),
    Option("--id", "the identifier", COLUMN),
    Option("--formula", "a model", FORMULA),
    Option("--level", "confidence level", float),
    Option("--method", "how", choices=("em", "bayes")),
    Option("--prior", "a name or a function", VARIABLE, choices=("flat",)),
    Option("--dry-run", "do nothing", FLAG),
    examples=["%toy a b"],
    run=toy,
)
