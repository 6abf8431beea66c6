"""The part of a linkage that changes: its cutoffs, and the verdicts that override them."""

from collections.abc import Callable
from functools import cached_property
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd

from jlink.core.errors import JlinkError
from jlink.core.linkage.deterministic import RulesFit
from jlink.core.linkage.model.fit import Fit
from jlink.core.linkage.model.known import Known
from jlink.core.linkage.posterior import LinkPosterior
from jlink.core.linkage.register.digests import Digests
from jlink.core.linkage.results.cutoffs import LINK, Counts, Cutoffs, Ranking
from jlink.core.linkage.results.errors import Errors
from jlink.core.linkage.review import verdicts as vd
from jlink.core.linkage.review.journal import FOLDER, Entry, Journal, without_pairs_of
from jlink.core.linkage.review.overrides import extended, overridden, verdicts_on
from jlink.core.linkage.store.inputs import Inputs


class Deciding:
    """`base_fit` is what the method found, and `fit` is that given the verdicts."""

    def __init__(self, inputs: Inputs, fit: Fit, labels: object = None) -> None:
        """`labels` are those that `fit` has learned from."""
        self.inputs = inputs
        self.judged: vd.Verdicts = {} if labels is None else vd.read_verdicts(labels, inputs)
        self.audited: vd.Verdicts = {}  # kept apart, since they measure the links
        self.outdated: vd.Verdicts = {}  # no longer in force, since a record has changed; review offers them first
        self.audit_design: tuple[int, float, int] | None = None  # the size, level and seed last used
        self.journal: Journal | None = None
        self.notice = ""  # about the journal
        self._undoing: list[Entry] = []
        self._cutoffs = Cutoffs()
        self._observers: list[Callable[[], None]] = []
        self._adopt(fit)
        self._require_consistent(self.judged)

    def _adopt(self, fit: Fit, learned: vd.Verdicts | None = None) -> None:
        """Take a new base, which has learned from all the verdicts or from the given ones."""
        self.base_fit, self._learned = fit, self.judged if learned is None else learned
        vars(self).pop("positions", None)
        vars(self).pop("digests", None)
        self._apply()

    def _apply(self) -> None:
        self.known = self._known(self.judged)
        self.fit = fit = overridden(self._with_outdated(), self.known, self._known(self._learned))
        self._forget_posterior()
        self._rankings: dict[str, Ranking] = {}
        self._across = fit.scope.table(fit.pairs.left) != fit.scope.table(fit.pairs.right)
        self._listed = self._across | (len(self.inputs.tables) == 1)

    def _with_outdated(self) -> Fit:
        """A corrected record may no longer be a plausible partner, and the pair is to be offered all the same."""
        if not self.outdated:
            return self.base_fit
        return extended(self.base_fit, np.sort(vd.packed(np.array(list(self.outdated)), self.positions)))

    @property
    def to_judge_again(self) -> list[vd.Pair]:
        return [pair for pair in self.outdated if pair not in self.judged]

    @cached_property
    def digests(self) -> Digests:
        """What the records are known by, when the tables change."""
        return self._digests()

    def _digests(self) -> Digests:
        return Digests(
            self.inputs, [sorted(map(str, table.columns)) for table in self.inputs.without_ids(sampled=True)]
        )

    def take_over(self, judged: vd.Verdicts, audited: vd.Verdicts, outdated: vd.Verdicts) -> None:
        """The verdicts of an earlier linkage. Those that today's tables contradict are offered again."""
        clashing = {pair: judged[pair] for pair in vd.contradictions(judged, self.base_fit, self.positions)}
        self.judged = vd.updated(judged, dict.fromkeys(clashing, vd.WITHDRAWN))
        self.audited, self.outdated = audited, {**outdated, **clashing}
        self._apply()

    @cached_property
    def link_posterior(self) -> LinkPosterior:
        """What analyses know of the links."""
        return LinkPosterior(self.fit, self.base_fit, self.known, self._known(self.audited))

    def _forget_posterior(self) -> None:
        vars(self).pop("link_posterior", None)
        vars(self).pop("_errors", None)

    @cached_property
    def _errors(self) -> Errors:
        verdicts, audit = (verdicts_on(self.fit, known) for known in (self.known, self._known(self.audited)))
        return Errors(self.fit, self.link_posterior, self._listed, verdicts, audit)

    @property
    def errors(self) -> pd.DataFrame:
        """The `false` and the `missed` links at the present cutoffs: an `estimate`, and a 90% range `low` to `high`.

        Unlike `counts`, they allow for the model being wrong, and for what decoys and an audit show.
        """
        counts = self.counts
        return self._errors.table(
            self._listed & (self.decisions == LINK), (counts.false_links, counts.missed_links)
        )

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

    def _notify(self) -> None:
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
        self._notify()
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
            self._rankings[scale] = Ranking(self.fit, scale, self._listed, verdicts_on(self.fit, self.known))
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

    def decide(self, labels: object) -> Self:
        """Take verdicts from a table or file shaped like `.verdicts`. They override the cutoffs."""
        self.judge(vd.read_verdicts(labels, self.inputs))
        return self

    def judge(self, verdicts: vd.Verdicts, audit: bool = False) -> None:
        """One step, which `undo` takes back."""
        self._catch_up()
        book = self.audited if audit else self.judged
        if changes := {pair: word for pair, word in verdicts.items() if book.get(pair, vd.WITHDRAWN) != word}:
            self._commit(Entry(changes, audit))

    def undo(self, audit: bool = False) -> list[vd.Pair]:
        """Take back the last step, and say which pairs it concerned."""
        self._catch_up()
        steps = [step for step in self._undoing if step.audit == audit]
        if steps:
            self._commit(steps[-1])
        return list(steps[-1].verdicts) if steps else []

    def _catch_up(self) -> None:
        """Take in what other kernels have written to the journal. No undo here reverses it."""
        entries = self.journal.read() if self.journal else []
        for entry in entries:
            name = "audited" if entry.audit else "judged"
            setattr(self, name, vd.updated(getattr(self, name), entry.verdicts))
            self._undoing = without_pairs_of(entry, self._undoing)
        if entries:
            clashing = vd.contradictions(self.judged, self.base_fit, self.positions)
            self.judged = vd.updated(self.judged, dict.fromkeys(clashing, vd.WITHDRAWN))
            self._apply()
            self._notify()

    def _commit(self, entry: Entry) -> None:
        if not entry.audit:
            self._require_consistent(vd.updated(self.judged, entry.verdicts))
        if self.journal:
            self.journal.write(entry)
        self._enter(entry)
        if not entry.audit:
            self._apply()
        self._notify()

    def _enter(self, entry: Entry) -> None:
        book = self.audited if entry.audit else self.judged
        if not entry.undo:
            before = {pair: book.get(pair, vd.WITHDRAWN) for pair in entry.verdicts}
            self._undoing.append(Entry(before, entry.audit, undo=True))
        elif undone := [at for at, step in enumerate(self._undoing) if step == entry]:
            del self._undoing[undone[-1]]
        self._forget_posterior()
        setattr(self, "audited" if entry.audit else "judged", vd.updated(book, entry.verdicts))

    def _require_consistent(self, verdicts: vd.Verdicts) -> None:
        if verdicts and (clashing := vd.contradictions(verdicts, self.base_fit, self.positions)):
            raise JlinkError(
                f"the verdicts contradict each other at {vd.describe(self.inputs, *clashing[0])}: that match "
                "would join records judged different, or two of a table taken to be free of duplicates; "
                "withdraw a verdict, or link with unique=False"
            )

    def resume(self, folder: str | PathLike[str] = FOLDER) -> Self:
        """Restore the verdicts that this folder holds on these very records, and write new ones there."""
        journal = Journal(self.digests, folder)
        if self.journal and self.journal.folder == journal.folder:
            return self
        entries, self.journal = journal.read(), journal
        for entry in entries:
            self._enter(entry)
        clashing = vd.contradictions(self.judged, self.base_fit, self.positions) if entries else []
        self.judged = vd.updated(self.judged, dict.fromkeys(clashing, vd.WITHDRAWN))
        written = {pair for entry in entries for pair in entry.verdicts}
        restored = len(written & self.judged.keys()) + len(written & self.audited.keys())
        self.notice = journal.notice(restored, len(clashing)) or self.notice
        self.outdated = {**self.outdated, **journal.outdated}
        if entries or journal.outdated:
            self._apply()
            self._notify()
        return self
