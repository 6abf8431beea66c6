"""The public functions that take more than one type of data, and hand each to the topic that suits it."""

from collections.abc import Hashable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeGuard

import pandas as pd

from jlink.core import population
from jlink.core.errors import JlinkError, require_choice
from jlink.core.imputation import Imputation, impute_table, pool_regression
from jlink.core.imputation.settings import Settings
from jlink.core.population import PopulationSize
from jlink.core.population.options import refuse
from jlink.core.population.two_lists import link_errors
from jlink.core.regression import MatchedRegression, Options, fit_table
from jlink.core.regression.curves import METHODS
from jlink.core.regression.methods import FILE_METHODS, LINKAGE_METHODS
from jlink.core.stats.families import family_named
from jlink.core.stats.survey import SurveyDesign
from jlink.core.survival import Options as SurvivalOptions
from jlink.core.survival import Survival, survival_of_imputation, survival_of_table
from jlink.core.tables.names import as_names

if TYPE_CHECKING:
    from jlink.core.linkage import Linkage


def _is_linkage(data: object) -> "TypeGuard[Linkage]":
    """The engine, and `linked` with it, takes a second to import, which a plain table should not wait for."""
    if data is None or isinstance(data, pd.DataFrame | str | PathLike | Imputation):
        return False
    from jlink.core.linkage import Linkage

    return isinstance(data, Linkage)


def regress(
    formula: str,
    data: Any,
    family: str = "gaussian",
    method: str = "auto",
    *,
    errors: str = "auto",
    cluster: str | None = None,
    weights: str | None = None,
    strata: str | None = None,
    matched: str | None = None,
    exclude: Any = None,
    curve: str | None = None,
    degree: int | None = None,
    ceiling: float | None = None,
    correct: float | str | None = None,
    by: str | None = None,
    audited: int | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> Any:
    """Fit a generalised linear model, or a curve in one covariate.

    formula: such as "y ~ x + log(z) + group", with `backticks` round unusual column names.
    data: a table, the path of a file, a Linkage, or an Imputation, whose fits are pooled.
    family: "gaussian", "binomial", "poisson", "negative-binomial" or "gamma".
    method: for a curve, "linearised" (the default) or "direct" least squares. For a Linkage, or a table
        that someone else linked, how to allow for false links: see docs/linked-regression.md.
    errors: "classical", "robust" or "HC0" to "HC3"; "auto" is robust if the residuals call for it.
    cluster: a column whose equal values mark rows that are not independent.
    weights, strata: the columns of a survey's sampling weights and strata; `cluster` is then its sampling units.
    matched: a column whose equal values mark matched sets, for conditional logistic regression.
    exclude: labels of rows to leave out.
    curve: "line", "polynomial" (with `degree`), "exponential", "logarithmic", "hyperbolic" or "logistic"
        (with `ceiling`, its upper limit).
    correct: for a table that someone else linked, the share of right links, or a column that holds it.
    by, audited: the column of blocks within which links get mixed up, and the links checked in each.
    level: of the intervals.
    seed: of the draws of a Linkage's links.
    """
    options = Options(family_named(family), errors, SurveyDesign(weights, strata, cluster), level)
    for name, value, shape in (("degree", degree, "polynomial"), ("ceiling", ceiling, "logistic")):
        if value is not None and curve != shape:
            raise JlinkError(f"{name} goes with curve={shape!r}")
    require_choice("method", method, (*METHODS, *LINKAGE_METHODS, *FILE_METHODS))
    audit = (correct, by, audited)
    if matched is not None:
        others = (exclude, curve, *audit)
        if (
            isinstance(data, Imputation)
            or _is_linkage(data)
            or method != "auto"
            or any(o is not None for o in others)
        ):
            raise JlinkError("matched takes one plain table, and no method, curve, exclude or correct")
        return MatchedRegression(formula, data, str(matched), options)
    if _is_linkage(data) or method not in METHODS or any(value is not None for value in audit):
        from jlink.core.linked import regress_linked

        if exclude is not None or curve is not None:
            raise JlinkError("exclude and curve take a table whose links are sure, such as linkage.merged()")
        return regress_linked(formula, data, options, method, seed, *audit)
    if method != "auto" and curve is None:
        raise JlinkError(f"method {method!r} is a way to fit a curve; name one, such as curve='exponential'")
    if isinstance(data, Imputation):
        if exclude is not None or curve is not None:
            raise JlinkError("exclude and curve take a table, not an imputation")
        return pool_regression(formula, data, options)
    fit = fit_table(formula, data, options, exclude)
    if curve is None:
        return fit
    return fit.curve(curve, 2 if degree is None else degree, method, 1.0 if ceiling is None else ceiling)


def survival(
    formula: str,
    data: Any,
    entry: Any = None,
    event: str | None = None,
    end: Any = None,
    *,
    origin: Any = None,
    weights: str | None = None,
    strata: str | None = None,
    cluster: str | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> Survival:
    """Cox regression, Kaplan-Meier curves, rates and standardised mortality ratios of a cohort.

    >>> survival("smoker + age", linkage, entry="enrolled", event="died", end="2019-12-31")

    formula: the covariates, such as "smoker + age", or "1" for none.
    data: a table, the path of a file, an Imputation, or a Linkage of a cohort to a register of events, whose
        false and missed links are then allowed for.
    entry: the column with the date or time from which a row is at risk, or one value. Times start at 0 without it.
    event: the column with the date or time of the event, empty where there was none. Or one of 1 for an event
        and 0 for none, with `end` as its time.
    end: the column with the end of follow-up, or one value. A row with no event by then is censored there.
    origin: where time starts: a column, such as birth dates for age as the time scale, or one value. By default
        dates count in years from entry, and times are taken as they are.
    weights, strata, cluster: the columns of a survey's design; `cluster` alone marks rows that are not independent.
    level: of the intervals.
    seed: of the draws of a Linkage's links.
    """
    survey = SurveyDesign(weights, strata, cluster)
    if isinstance(data, Imputation):
        survey = survey or data.settings.survey
    options = SurvivalOptions(formula, event, entry, end, origin, survey, level)
    if _is_linkage(data):
        from jlink.core.linked import survival_of_linkage

        return survival_of_linkage(data, options, seed)
    return (survival_of_imputation if isinstance(data, Imputation) else survival_of_table)(data, options)


def impute(
    table: object,
    method: str = "auto",
    m: int = 20,
    iterations: int = 10,
    seed: int = 0,
    *,
    columns: Sequence[Hashable] | None = None,
    categorical: Sequence[Hashable] | None = None,
    id: Hashable | None = None,
    time: Hashable | None = None,
    visits: Sequence[Hashable] | None = None,
    missing: Any = None,
    fill_skipped: bool = False,
    two_step: bool = False,
    weights: str | None = None,
    strata: str | None = None,
    cluster: str | None = None,
) -> Imputation:
    """Fill a table's missing values m times over, so that analyses can carry the doubt about them.

    table: a table, the path of a file, or a Linkage, whose links are then drawn anew for each imputation.
    method: "auto", "pmm", "reg", "mcmc" or "propensity"; or "locf" or "complete", which give one table.
    m: the number of completed tables.
    iterations: rounds of chained equations for each imputation.
    seed: of the random draws. Table k depends on the seed and k alone.
    columns: the only columns to impute and to predict from; by default all but identifiers and free text.
    categorical: columns whose numbers are codes for unordered categories.
    id: the column that identifies a person. It is passed through.
    time, visits: for "locf", the column that orders a person's rows, or the columns of successive visits.
    missing: the codes of a missing value, such as [-999]; by default the usual ones, where they lie apart.
    fill_skipped: also fill a column where another's answer shows that it does not apply.
    two_step: fill each column once, from those with fewer missing values, even if the pattern is not monotone.
    weights, strata, cluster: the columns of a survey's design. They inform the model, and pooled fits and
        means follow them.
    """
    chosen, visits = None if columns is None else as_names(columns), as_names(visits)
    coded = as_names(categorical)
    survey = SurveyDesign(weights, strata, cluster)
    codes = None if missing is None else tuple(as_names(missing))
    settings = Settings(
        method,
        m,
        iterations,
        seed,
        bool(two_step),
        id,
        time,
        tuple(visits),
        survey,
        codes,
        bool(fill_skipped),
    )
    if _is_linkage(table):
        from jlink.core.linked import impute_linkage

        return impute_linkage(table, settings, chosen, coded)
    return impute_table(table, settings, chosen, coded)


def capture_recapture(
    data: Any = None,
    *,
    n1: Any = None,
    n2: Any = None,
    m: Any = None,
    lists: Sequence[Any] | None = None,
    count: Any = None,
    by: Any = None,
    covariates: Any = None,
    method: str = "auto",
    prior: str | None = None,
    missed_link_rate: float | None = None,
    false_link_rate: float | None = None,
    false_links_from: str = "both",
    dependence: float | None = None,
    model: str | None = None,
    interactions: Sequence[Any] | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> PopulationSize:
    """Estimate the size of a population from overlapping lists of its members.

    >>> capture_recapture(n1=25, n2=60, m=5)
    >>> capture_recapture("histories.csv", by="region")
    >>> capture_recapture(jlink.link("census.csv", "survey.csv"))

    data: a Linkage; or a table, or the path of one. A table holds capture histories (a column of ones and zeros
        for each list, and a row for each person or a `count` column), or strata with the columns n1, n2 and m.
    n1, n2, m: in place of `data`, how many are on the first list, on the second, and on both; or one each per stratum.
    lists: the columns, or the linked tables, to use as lists. "A+B" merges two into one.
    count: the column of counts, if it is not called count.
    by: the column or columns that form strata, whose sizes are estimated apart and added.
    covariates: columns of the capture histories on which the chance of being listed may depend.
    method: for two lists, "likelihood", "exact", "chapman", "petersen" or "bayes". "auto" is "likelihood", but
        "exact" where a count is under 5, and "bayes" if a prior is given.
    prior: for N from two lists: "flat", "1/N", "1/N^2" (the default) or "1/(N(N-1))".
    missed_link_rate: for two lists that someone else linked, the chance that a true match was not linked.
    false_link_rate: and the chance that a record with no partner was linked.
    false_links_from: whose records can be falsely linked: those of "both" lists, or of the "first".
    dependence: for two lists, the odds ratio of being on one and being on the other; 1 if not given.
    model: for three lists or more, one model, such as "Mth" or "Mt + A:B", in place of the answer across many.
    interactions: further interactions for that model, such as ["A:B"].
    level: of the interval.
    seed: of the draws of a Linkage's links.

    The result has `.estimate`, `.interval`, `.seen`, `.unseen`, `.table()` and `.notes`.
    """
    errors, totals = (
        link_errors(missed_link_rate, false_link_rate, false_links_from),
        {"n1": n1, "n2": n2, "m": m},
    )
    options = population.Options(method, prior, errors, model, interactions, level, dependence)
    if _is_linkage(data):
        from jlink.core.linked.population import linked_population_size

        refuse("a linkage", **totals, count=count)
        if covariates is not None:
            raise JlinkError("covariates do not apply to a linkage; form strata with by=")
        return linked_population_size(data, options, seed, lists, by)
    return population.population_size(data, totals, options, lists, count, by, covariates)
