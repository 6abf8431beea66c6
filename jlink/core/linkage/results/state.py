"""The state of a linkage: its fit, cutoffs and verdicts, and the decisions and entities that follow from them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.deterministic import RulesFit
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.posterior import LinkPosterior
from jlink.core.linkage.register.digests import Digests, IdsOnly
from jlink.core.linkage.register.numbering import Register
from jlink.core.linkage.results.cutoffs import LINK, Counts, Cutoffs, Ranking
from jlink.core.linkage.results.entities import entities_of
from jlink.core.linkage.results.errors import Errors
from jlink.core.linkage.reuse import pairing_of
from jlink.core.linkage.schema.columns import named_fields
from jlink.core.linkage.store.inputs import Inputs
from jlink.core.linkage.verdicts import verdicts as vd
from jlink.core.linkage.verdicts.journal import Entry, Journal
from jlink.core.linkage.verdicts.overrides import extended, overridden, verdicts_on

State = TypeVar("State", bound="LinkageState")


class LinkageState:
    """What review, saving and updating are functions of. It knows of none of them.

    `base_fit` is what the method found, and `fit` is that given the verdicts.
    """

    def __init__(
        self, inputs: Inputs, fit: Fit, left_out: Mapping[str, str], options: Mapping[str, Any]
    ) -> None:
        """The `labels` among the options are those that `fit` has learned from."""
        self.inputs = inputs
        self.left_out = dict(left_out)  # the columns that were not compared, each with the reason
        self.options = dict(options)  # those given to `link`, but for cutoffs and labels
        self.passes: list[dict[str, Any]] = []  # the options of each later pass
        self.refitted = False
        self.register: Register | None = None  # from the first update on
        self.made_with: dict[str, str] | None = None  # the software's versions, if it came from a file
        labels = self.options.pop("labels", None)
        self.judged: vd.Verdicts = {} if labels is None else vd.read_verdicts(labels, inputs)
        self.audited: vd.Verdicts = {}  # kept apart, since they measure the links
        self.outdated: vd.Verdicts = {}  # no longer in force, since a record has changed; review offers them first
        self.audit_design: tuple[int, float, int] | None = None  # the size, level and seed last used
        self.journal: Journal | None = None
        self.notice = ""  # about the journal
        self.undoing: list[Entry] = []  # the steps that would take back those made
        self._cutoffs = Cutoffs()
        self._observers: list[Callable[[], None]] = []
        self._entity_of: tuple[object, np.ndarray] = None, np.zeros(0, np.int64)
        self.adopt(fit)
        self.require_consistent(self.judged)

    def adopt(self, fit: Fit, learned: vd.Verdicts | None = None) -> None:
        """Take a new base, which has learned from all the verdicts or from the given ones."""
        self.base_fit, self.learned = fit, self.judged if learned is None else learned
        vars(self).pop("positions", None)
        vars(self).pop("digests", None)
        self.apply()

    def apply(self) -> None:
        """Bring `fit` into line with the verdicts."""
        self.known = self._known(self.judged)
        self.fit = fit = overridden(self._with_outdated(), self.known, self._known(self.learned))
        self.forget_posterior()
        self._rankings: dict[str, Ranking] = {}
        self._last_errors: tuple[object, pd.DataFrame] = (None, pd.DataFrame())
        self.across = fit.scope.table(fit.pairs.left) != fit.scope.table(fit.pairs.right)
        self.listed = self.across | (len(self.inputs.tables) == 1)

    def _with_outdated(self) -> Fit:
        """A corrected record may no longer be a plausible partner, and the pair is to be offered all the same."""
        if not self.outdated:
            return self.base_fit
        return extended(self.base_fit, np.sort(vd.packed(np.array(list(self.outdated)), self.positions)))

    @property
    def to_judge_again(self) -> list[vd.Pair]:
        return [pair for pair in self.outdated if pair not in self.judged]

    def require_consistent(self, verdicts: vd.Verdicts) -> None:
        if verdicts and (clashing := vd.contradictions(verdicts, self.base_fit, self.positions)):
            raise JlinkError(
                f"the verdicts contradict each other at {vd.describe(self.inputs, *clashing[0])}: that match "
                "would join records judged different, or two of a table taken to be free of duplicates; "
                "withdraw a verdict, or link with unique=False"
            )

    def require_tables(self, task: str) -> None:
        """Refuse a task that needs the records' values, if the linkage was loaded without them."""
        if isinstance(self.inputs, IdsOnly):
            raise JlinkError(
                f"{task} needs the records, and this linkage was loaded with their ids only; "
                "give the tables to `jlink.load`, as in jlink.load(path, [a, b])"
            )

    @cached_property
    def digests(self) -> Digests:
        """What the records are known by when the tables change: the compared columns or, where code or another
        machine decides which those are, all."""
        if isinstance(self.inputs, IdsOnly):
            return self.inputs.record_digests()
        on = self.options.get("on")
        columns = [sorted(map(str, table.columns)) for table in self.inputs.without_ids(sampled=True)]
        by_code = isinstance(on, Mapping) and any(map(callable, on.values()))
        if self.inputs.in_memory and not (self.passes or by_code):
            for source, every in enumerate(columns):
                compared = {str(name) for name in self.compared_columns(source) if name is not None}
                columns[source] = sorted(compared) if compared and compared <= set(every) else every
        return Digests(self.inputs, columns)

    def compared_columns(self, source: int) -> set[Any]:
        """The columns of one table that the linkage weighed."""
        specs = named_fields(self.inputs.without_ids(sampled=True), self.inputs.labels, self.pairing)
        return {column for spec in specs for column in spec.columns[source]}

    @property
    def pairing(self) -> dict[str, Any]:
        """The fields that were compared, as `on` would name them: for each, a column or several of each table."""
        return pairing_of(self.fit.fields, self.options.get("on"), self.inputs.samples)

    @property
    def unique(self) -> list[bool]:
        """Whether each table was taken to be free of duplicates."""
        return self.fit.scope.unique[np.argsort(self.fit.sources)].tolist()

    @cached_property
    def link_posterior(self) -> LinkPosterior:
        """What analyses know of the links."""
        return LinkPosterior(self.fit, self.base_fit, self.known, self._known(self.audited))

    def forget_posterior(self) -> None:
        vars(self).pop("link_posterior", None)
        vars(self).pop("_errors", None)

    @cached_property
    def _errors(self) -> Errors:
        verdicts, audit = (verdicts_on(self.fit, known) for known in (self.known, self._known(self.audited)))
        return Errors(self.fit, self.link_posterior, self.listed, verdicts, audit)

    @property
    def errors(self) -> pd.DataFrame:
        """The `false` and the `missed` links at the present cutoffs: an `estimate`, and a 90% range `low` to `high`.

        Unlike `counts`, they allow for the model being wrong, and for what decoys and an audit show.
        """
        state = self._errors, self.ranking(), self._cutoffs
        if self._last_errors[0] != state:  # a widget asks more than once for each move of a cutoff
            self._last_errors = state, self._errors.table(self.listed & (self.decisions == LINK))
        return self._last_errors[1].copy()

    def _known(self, verdicts: vd.Verdicts) -> Known:
        return vd.known_of(verdicts, self.positions) if verdicts else Known()

    @cached_property
    def positions(self) -> np.ndarray:
        """The engine's number for each of the user's stacked rows."""
        positions = np.empty(len(self.base_fit.rows), np.int64)
        positions[self.base_fit.rows] = np.arange(len(positions))
        return positions

    def observe(self, changed: Callable[[], None]) -> Callable[[], None]:
        """Call `changed` whenever the decisions may have; returns the function that stops this."""
        self._observers.append(changed)
        return lambda: self._observers.remove(changed)

    def notify(self) -> None:
        for changed in list(self._observers):
            changed()

    @property
    def cutoffs(self) -> Cutoffs:
        return self._cutoffs

    def set_cutoffs(
        self,
        lower: float | None = None,
        upper: float | None = None,
        *,
        scale: str | None = None,
        false_rate: float | None = None,
        missed_rate: float | None = None,
    ) -> Self:
        """Set cutoffs directly, or from a target: `false_rate` sets the upper, `missed_rate` the lower.

        Pairs above `upper` are links, and those from `lower` up to it go to review; one cutoff pushes the
        other before it. `scale` is "probability" or "weight". The rates are expected shares: of the links
        that are false, and of the matches that are made non-links.
        """
        scale = scale or self._cutoffs.scale
        if (lower is not None and missed_rate is not None) or (upper is not None and false_rate is not None):
            raise JlinkError("a cutoff was given both directly and as an error rate; give one of the two")
        current = self._cutoffs if scale == self._cutoffs.scale else self._default_cutoffs(scale)
        if false_rate is not None:
            upper = self.ranking(scale).for_false_rate(false_rate)
            if isinstance(self.fit, RulesFit) and scale == "weight":
                upper = max(upper, self.fit.least_cutoff)
        if missed_rate is not None:
            highest = current.upper if upper is None else Cutoffs(upper, upper, scale).upper
            lower = min(self.ranking(scale).for_missed_rate(missed_rate), highest)
        if upper is None:
            upper = current.upper if lower is None else max(current.upper, Cutoffs(lower, lower, scale).lower)
        if lower is None:
            lower = min(current.lower, Cutoffs(upper, upper, scale).upper)
        cutoffs = Cutoffs(lower, upper, scale)
        if isinstance(self.fit, RulesFit) and scale == "weight":
            self.fit.require_held(upper)
        self._cutoffs = cutoffs
        self.notify()
        return self

    @property
    def even_weight(self) -> float:
        """The weight at which a pair with no competitor is as likely as not."""
        return -float(np.log2(self.fit.scope.mean(self.fit.model.odds)))

    def _default_cutoffs(self, scale: str) -> Cutoffs:
        """As weights, those at which a pair with no competitor has the default probabilities."""
        if scale == "probability":
            return Cutoffs()
        if isinstance(self.fit, RulesFit):
            return Cutoffs(self.fit.threshold, self.fit.threshold, scale)
        return Cutoffs(round(self.even_weight - 3.2, 1), round(self.even_weight, 1), scale)

    def ranking(self, scale: str | None = None) -> Ranking:
        scale = scale or self._cutoffs.scale
        if scale not in self._rankings:
            self._rankings[scale] = Ranking(self.fit, scale, self.listed, verdicts_on(self.fit, self.known))
        return self._rankings[scale]

    @property
    def decisions(self) -> np.ndarray:
        """NON_LINK, REVIEW or LINK for each pair of `fit`."""
        return self.ranking().decisions(self._cutoffs)

    @property
    def counts(self) -> Counts:
        return self.ranking().counts(self._cutoffs)

    @property
    def verdicts(self) -> pd.DataFrame:
        """The pairs that were judged. `match` is a nullable boolean, missing where the judge was unsure."""
        return vd.verdict_table(self.judged, self.inputs)

    @property
    def expected_matches(self) -> float:
        """The estimated number of true pairs, those that blocking missed included."""
        return self.ranking().expected_matches

    def rows(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The records of some pairs of `fit`, as rows of the user's tables stacked, the earlier first."""
        one, other = self.fit.rows[self.fit.pairs.left[chosen]], self.fit.rows[self.fit.pairs.right[chosen]]
        return np.minimum(one, other), np.maximum(one, other)

    @property
    def entity(self) -> np.ndarray:
        """A number for each of the stacked rows."""
        if self._entity_of[0] != (state := (self.ranking(), self.cutoffs, self.register)):
            cluster = self.entity_at(self.cutoffs)
            self._entity_of = state, self.register.numbers(cluster) if self.register else cluster
        return self._entity_of[1]

    def accepted(self, cutoffs: Cutoffs) -> np.ndarray:
        """Whether each pair of `fit` would be a link at these cutoffs."""
        return self.ranking(cutoffs.scale).decisions(cutoffs) == LINK

    def entity_at(self, cutoffs: Cutoffs) -> np.ndarray:
        return entities_of(self.fit, self.accepted(cutoffs), self.known)

    @property
    def alone(self) -> np.ndarray:
        """Whether each of the stacked rows is in no link."""
        alone = np.ones(self.inputs.starts[-1], bool)
        alone[np.concatenate(self.rows(self.listed & (self.decisions == LINK)))] = False
        return alone
