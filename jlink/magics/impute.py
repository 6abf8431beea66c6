"""%impute"""

from jlink.magics.base import COLUMN, FLAG, TABLE, Magic, Option

magic = Magic(
    "Fill a table's missing values several times over, so that analyses carry the doubt about them.",
    Option("table", "a table, the path of a file, or a linkage", TABLE),
    Option(
        "--method",
        "how to fill; auto picks a model for each column",
        choices=("auto", "pmm", "reg", "mcmc", "propensity", "locf", "complete"),
    ),
    Option("--m", "the number of completed tables", int),
    Option("--iterations", "rounds of chained equations for each of them", int),
    Option("--seed", "of the random draws", int),
    Option("--columns", "the only columns to impute and to predict from", COLUMN, many=True),
    Option("--categorical", "columns whose numbers are codes for unordered categories", COLUMN, many=True),
    Option("--id", "the column that identifies a person; it is passed through", COLUMN),
    Option("--time", "for locf in a long table, the column that orders a person's rows", COLUMN),
    Option("--visits", "for locf in a wide table, the columns of successive visits", COLUMN, many=True),
    Option("--missing", "the codes of a missing value, in place of the usual ones such as -999", many=True),
    Option("--fill-skipped", "also fill a column where another's answer shows that it does not apply", FLAG),
    Option(
        "--two-step",
        "fill each column once, from those with fewer missing values, whatever the pattern",
        FLAG,
    ),
    Option("--weights", "the column of a survey's sampling weights", COLUMN),
    Option("--strata", "the column of its strata", COLUMN),
    Option("--cluster", "the column of its sampling units", COLUMN),
    examples=[
        "filled = %impute survey.csv",
        "%impute survey --method pmm --m 40 --columns age income region",
        "%impute trial --method locf --id patient --time week",
    ],
)
