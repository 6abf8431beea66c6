from jlink.core.population.posterior import PRIORS
from jlink.core.population.two_lists import METHODS
from jlink.magics.base import COLUMN, TABLE, Magic, Option

magic = Magic(
    "Estimate the size of a population from overlapping lists of its members.",
    Option(
        "data",
        "a linkage, capture histories (a column of 1 and 0 for each list), or strata with n1, n2, m",
        TABLE,
        required=False,
    ),
    Option("--n1", "how many are on the first list", float),
    Option("--n2", "how many are on the second list", float),
    Option("--m", "how many are on both", float),
    Option(
        "--lists",
        "the columns or linked tables to use as lists, if not all; A+B merges two",
        COLUMN,
        many=True,
    ),
    Option("--count", "the column of counts, if it is not called count", COLUMN),
    Option("--by", "the columns that form strata", COLUMN, many=True),
    Option(
        "--covariates",
        "capture histories: columns that the chance of being listed depends on",
        COLUMN,
        many=True,
    ),
    Option("--method", "two lists: the estimator", choices=("auto", *METHODS)),
    Option(
        "--prior", "two lists: the prior for N; giving one selects the bayes method", choices=tuple(PRIORS)
    ),
    Option("--missed-link-rate", "two lists: the share of true matches that were not linked", float),
    Option("--false-link-rate", "two lists: the share of records with no partner that were linked", float),
    Option("--false-links-from", "the lists whose records can be falsely linked", choices=("both", "first")),
    Option("--dependence", "two lists: the odds ratio between them; 1 if not given", float),
    Option("--model", 'three lists or more: one model, such as Mth or "Mt + A:B", in place of all'),
    Option("--interactions", "three lists or more: interactions such as A:B", many=True),
    Option("--level", "confidence level", float),
    Option("--seed", "a linkage: of the draws of its links; 0 if not given", int),
    examples=[
        "%capture_recapture people",
        "%capture_recapture --n1 25 --n2 60 --m 5",
        "%capture_recapture --n1 900 --n2 800 --m 700 --missed-link-rate 0.05 --false-link-rate 0.02",
        "%capture_recapture histories.csv --by region",
    ],
)
