"""%survival"""

from jlink.magics.base import COLUMN, FORMULA, TABLE, Magic, Option

magic = Magic(
    "Analyse the time to an event: curves, rates and Cox regression, allowing for false and missed links.",
    Option("formula", 'the covariates in quotes, such as "smoker + age", or "1" for none', FORMULA),
    Option("data", "a table, the path of a file, a linkage or an imputation", TABLE),
    Option("--event", "the column with the date or time of the event, empty where there was none", COLUMN),
    Option("--entry", "the column with the date or time from which a row is at risk, or one value", COLUMN),
    Option("--end", "the column with the end of follow-up, or one value such as 2019-12-31", COLUMN),
    Option("--origin", "where time starts, such as the column of birth dates; entry if not given", COLUMN),
    Option("--weights", "the column of a survey's sampling weights", COLUMN),
    Option("--strata", "the column of its strata", COLUMN),
    Option("--cluster", "the column of its sampling units, or of any rows that are not independent", COLUMN),
    Option("--level", "of the intervals", float),
    Option("--seed", "of the draws of a linkage's links", int),
    examples=[
        '%survival "smoker + age" linkage --entry enrolled --event died --end 2019-12-31',
        '%survival "treatment" trial.csv --event relapsed --end months',
    ],
)
