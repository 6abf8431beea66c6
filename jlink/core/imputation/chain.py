"""One imputation of one incomplete table. Chains share nothing, so each may have a table of its own."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from jlink.core.imputation import donors, logistic, normal
from jlink.core.imputation.columns import Variable
from jlink.core.imputation.design import ModelMatrix, independent, rows_needed
from jlink.core.imputation.linear import BayesianRegression
from jlink.core.imputation.nonnegative import NonNegativeModel
from jlink.core.imputation.settings import Settings
from jlink.core.imputation.skips import consistent_scores, followers, skipped

STEPS_PER_ITERATION = 10  # of data augmentation
_NEWTON_LIMIT = 200  # coefficients; beyond it, a categorical column gets a discriminant model


class Event(NamedTuple):
    what: str
    column: Hashable
    predictors: tuple[Hashable, ...]


class Draw(NamedTuple):
    fills: dict[Variable, np.ndarray]
    traces: dict[Hashable, list[float]]  # the mean of the fills after each iteration
    events: list[Event]


def draw(design: ModelMatrix, settings: Settings, number: int) -> Draw:
    """Imputation `number` depends on the seed alone, not on how many others are made."""
    chain = Chain(design, settings, np.random.default_rng([settings.seed, number]))
    if design.targets:
        chain.run()
    constants = {
        c: np.full(len(c.missing_rows), c.levels[0]) for c in design.constants if len(c.missing_rows)
    }
    return Draw(chain.fills | constants, chain.traces, chain.events)


class Chain:
    def __init__(self, design: ModelMatrix, settings: Settings, rng: np.random.Generator) -> None:
        self.design, self.settings, self.rng = design, settings, rng
        self.fills: dict[Variable, np.ndarray] = {}
        self.traces: dict[Hashable, list[float]] = {c.name: [] for c in design.targets}
        self.events: list[Event] = []
        self.matrix = np.where(np.isnan(design.matrix), 0.0, design.matrix)
        self.logits: dict[Variable, np.ndarray] = {}  # each fit starts where the last one ended
        self.amounts: dict[Variable, NonNegativeModel] = {}
        self.finishing = False

    def run(self) -> None:
        design, settings = self.design, self.settings
        in_order = settings.in_order(design)
        joint = [column for column in design.targets if settings.model(column) == "mcmc"]
        predictors = {
            column: design.features_beside(
                [*(design.targets[place:] if in_order else [column]), *self._tied(column)]
            )
            for place, column in enumerate(design.targets)
            if column not in joint
        }
        if not in_order:
            self._start()
            for column in (column for column in predictors if column.skips):
                self.matrix[
                    column.missing_rows[skipped(column, design.columns, {})], design.spans[column]
                ] = 0
        self.products = self.matrix.T @ self.matrix
        for remaining in reversed(range(1 if in_order else settings.iterations)):
            self.finishing = not remaining
            if joint:
                self._augment(joint)
            for column, features in predictors.items():
                self._update(column, features)
            for column, fills in self.fills.items():
                self.traces[column.name].append(fills.sum() / len(fills))

    def _tied(self, column: Variable) -> list[Variable]:
        """Not to predict from: its follow-ups, which would fix it, and a filter with one answer that leads to it."""
        columns, closed = self.design.columns, {skip.question: len(skip.answers) for skip in column.skips}
        filters = [other for other in columns if len(other.levels) == closed.get(other.name, 0) + 1]
        return [*filters, *(follower for follower, _ in followers(column, columns))]

    def _start(self) -> None:
        """Begin at a draw from a joint normal model.

        From random values, columns that are close copies of each other and missing in the same rows
        would go on confirming each other's start, for hundreds of iterations.
        """
        patterns, prior = self.design.patterns(self.design.targets), self.design.prior
        rows = self.matrix[patterns.order, 1:]
        if self.settings.method == "mcmc":
            normal.fit(rows, patterns, prior, tolerance=1e-3, steps=50)
        normal.augment(rows, patterns, prior, min(self.settings.iterations, STEPS_PER_ITERATION), self.rng)
        self.matrix[patterns.order, 1:] = rows

    def _augment(self, columns: list[Variable]) -> None:
        design = self.design
        patterns = design.patterns(columns)
        rows = self.matrix[patterns.order, 1:]
        normal.augment(rows, patterns, design.prior, STEPS_PER_ITERATION, self.rng)
        self.matrix[patterns.order, 1:] = rows
        self.products = self.matrix.T @ self.matrix
        for column in columns:
            self.fills[column] = design.decode(
                column, self.matrix[column.missing_rows, design.spans[column].start]
            )
            if design.is_crowded:
                self._note("crowded", column)
            elif self.finishing:  # only for the report: the prior already copes with collinear columns
                self._prune(column, design.features_beside([column]), _centred(self.products)[1], design.rows)

    def _update(self, column: Variable, features: np.ndarray) -> None:
        """Redraw one column. Cross-products are kept up to date, so only the rows that lack it are multiplied."""
        recipients = self.matrix.take(column.missing_rows, axis=0)
        if self.products.trace() > 10 * self.matrix.size:  # wild imputations: a subtraction would lose digits
            products = self.matrix[column.observed_rows].T @ self.matrix[column.observed_rows]
        else:
            products = self.products - recipients.T @ recipients
        if self.settings.method == "propensity":
            fills = self._by_propensity(column, features)
        elif column.is_quantity:
            fills = self._by_regression(column, features, products, recipients)
        else:
            fills = self._by_category(column, features, products, recipients)
        if column.is_quantity:  # a row with a follow-up value has some
            for follower, _ in followers(column, self.design.columns):
                answered = ~np.isnan(follower.values[column.missing_rows])
                fills = np.where(answered, np.maximum(fills, column.levels[1]), fills)
        span = self.design.spans[column]
        recipients[:, span] = self.design.encode(column, fills)
        if column.skips:  # a constant, so that beside its filter it predicts only where it applies
            recipients[skipped(column, self.design.columns, self.fills), span] = 0
        self.matrix[column.missing_rows, span] = recipients[:, span]
        self.products[span] = products[span] + recipients[:, span].T @ recipients
        self.products[:, span] = self.products[span].T
        self.fills[column] = fills

    def _note(self, event: str, column: Variable, features: np.ndarray | None = None) -> None:
        if self.finishing:
            others = () if features is None else tuple(dict.fromkeys(self.design.labels(features)))
            self.events.append(Event(event, column.name, others))

    def _prune(
        self, column: Variable, features: np.ndarray, centred: np.ndarray, rows: int
    ) -> tuple[np.ndarray, np.ndarray]:
        kept, root = independent(centred[features][:, features], rows)
        if len(root) < len(features):
            self._note("collinear", column, features[~kept])
        return features[kept], root

    def _by_regression(
        self, column: Variable, features: np.ndarray, products: np.ndarray, recipients: np.ndarray
    ) -> np.ndarray:
        means, centred = _centred(products)
        root = None
        if len(column.observed_rows) < rows_needed(len(features)):
            self._note("crowded", column)
        else:
            features, root = self._prune(column, features, centred, len(column.observed_rows))
        regression = BayesianRegression(self.matrix, column.observed_rows, recipients, features, means, root)
        model = self.settings.model(column)
        if model in ("count", "two-part") and _can_curve(regression, column, model):
            amounts = self.amounts.setdefault(column, NonNegativeModel(column, model == "two-part", self.rng))
            features = np.append(0, features)
            shape = products[features][:, features] / len(column.observed_rows)
            return amounts.draw(
                self.matrix.take(column.observed_rows, axis=0).T[features], recipients.T[features], shape
            )
        match model:
            case "reg":
                return donors.draw_normal(regression, column, self.rng)
            case "pmm" | "two-part":
                return donors.draw_donors(regression, column, self.rng)
        return donors.draw_residuals(regression, column, self.rng)

    def _logit_predictors(
        self, column: Variable, features: np.ndarray, products: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The intercept and predictors to use, and the shape of the prior precision of their slopes."""
        rows = round(products[0, 0])
        if rows < rows_needed(len(features)):
            self._note("crowded", column)
            return np.append(0, features), np.diag(
                np.append(1.0, np.full(len(features), 4.0 * len(features)))
            )
        features = np.append(0, self._prune(column, features, _centred(products)[1], rows)[0])
        return features, products[features][:, features] / rows

    def _by_category(
        self, column: Variable, features: np.ndarray, products: np.ndarray, recipients: np.ndarray
    ) -> np.ndarray:
        features, shape = self._logit_predictors(column, features, products)
        x = self.matrix.take(column.observed_rows, axis=0).take(features, axis=1).T
        categories = len(column.levels)
        # A Bayesian bootstrap stays sound under perfect prediction, where a normal approximation does not.
        weights = self.rng.standard_exponential(len(column.observed_rows))
        if (categories - 1) * len(features) > _NEWTON_LIMIT and categories > 2:
            self._note("discriminant", column)
            coefficients = logistic.fit_discriminant(x, column.codes, weights, len(features))
        else:
            prior = logistic.penalty(categories, shape, column.kind == "ordered")
            coefficients, information = logistic.fit_logit(
                x, column.codes, weights, prior, self.logits.get(column)
            )
            self.logits[column] = coefficients
            checked = self.finishing and len(weights) >= rows_needed(len(features) - 1)
            if checked and logistic.is_separated(information, logistic.penalty(categories, shape, False)):
                self._note("separated", column)
        scores = coefficients @ recipients.T[features]
        if followers(column, self.design.columns):
            scores = consistent_scores(column, self.design.columns, scores)
        return column.levels[logistic.draw_categories(scores, self.rng)]

    def _by_propensity(self, column: Variable, features: np.ndarray) -> np.ndarray:
        features, shape = self._logit_predictors(column, features, self.products)
        x, missing = self.matrix.T[features], np.isnan(column.values)
        prior = logistic.penalty(2, shape, ordered=False)
        self.logits[column], _ = logistic.fit_logit(
            x, missing, np.ones(len(missing)), prior, self.logits.get(column)
        )
        scores = (self.logits[column][0] @ x).astype(np.float32)  # so that equal predictors tie exactly
        return column.observed[
            logistic.draw_in_strata(scores[column.observed_rows], scores[column.missing_rows], self.rng)
        ]


def _can_curve(regression: BayesianRegression, column: Variable, model: str) -> bool:
    """Not with few rows, nor where a straight line leaves next to nothing, as for a total or a copy."""
    y = column.observed
    rows = np.sum(y > column.levels[0]) if model == "two-part" else len(y)
    enough = rows >= rows_needed(len(regression.features))
    return bool(enough and np.var(y - regression.trend(y)) > 0.05 * y.var())


def _centred(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and centred cross-products, from cross-products whose first column is of ones."""
    means = products[0] / products[0, 0]
    return means, products - means * products[0, :, None]
