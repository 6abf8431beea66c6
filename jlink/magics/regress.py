"""%regress"""

from jlink.magics.base import COLUMN, FORMULA, TABLE, Magic, Option


def _share(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


magic = Magic(
    "Fit a generalised linear model, or a curve, with live diagnostics.",
    Option("formula", 'the model in quotes, such as "y ~ x + log(z) + `a b`"', FORMULA),
    Option("data", "a table, the path of a file, a linkage or an imputation", TABLE),
    Option("--family", "the kind of response: gaussian, binomial, poisson, negative-binomial or gamma"),
    Option("--errors", "the kind of standard errors: classical, robust, or HC0 to HC3"),
    Option("--cluster", "a column whose equal values mark rows that are not independent", COLUMN),
    Option("--weights", "the column of a survey's sampling weights", COLUMN),
    Option("--strata", "the column of its strata; --cluster is then its sampling units", COLUMN),
    Option("--matched", "the column of matched sets, for conditional logistic regression", COLUMN),
    Option("--exclude", "labels of rows to leave out", many=True),
    Option(
        "--curve",
        "a curve in the one covariate",
        choices=("line", "polynomial", "exponential", "logarithmic", "hyperbolic", "logistic"),
    ),
    Option(
        "--method",
        "for linked data, such as joint, lahiri-larsen, naive or mixture; for a curve, linearised or direct",
    ),
    Option("--degree", "of a polynomial curve; 2 if not given", int),
    Option("--ceiling", "the upper limit of a logistic curve; 1 if not given", float),
    Option(
        "--correct", "the share of right links in a table that someone else linked, or its column", _share
    ),
    Option("--by", "the column of blocks within which such links get mixed up", COLUMN),
    Option("--audited", "how many links were checked in each block to learn that share", int),
    Option("--seed", "of the draws of a linkage's links", int),
    Option("--level", "of the intervals", float),
    examples=[
        '%regress "income ~ age + region" people',
        '%regress "died ~ age * sex" cohort.csv --family binomial --cluster hospital',
        '%regress "income ~ age" people --curve exponential --exclude 0 8',
        '%regress "cost ~ age" linked.csv --correct 0.92 --audited 200',
    ],
)
