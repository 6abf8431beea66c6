"""The user's choices, and the estimator that they select for each number of lists."""

from dataclasses import dataclass
from typing import Any

from jlink.core.errors import JlinkError
from jlink.core.likelihood.curve import drop_for
from jlink.core.population.histories import Histories
from jlink.core.population.link_errors import LinkErrors
from jlink.core.population.many_lists import ManyLists
from jlink.core.population.posterior import DEFAULT_PRIOR
from jlink.core.population.two_lists import TwoLists


def refuse(subject: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise JlinkError(f"{name} does not apply to {subject}; leave it out")


@dataclass(frozen=True)
class Options:
    """As `capture_recapture` describes them."""

    method: str = "auto"
    prior: str | None = None
    errors: LinkErrors | None = None
    model: str | None = None
    interactions: Any = None
    level: float = 0.95
    dependence: float | None = None

    def __post_init__(self) -> None:
        drop_for(self.level)
        if self.errors and self.method not in ("auto", "bayes"):
            raise JlinkError(f"method {self.method!r} cannot allow for link errors; leave the method out")

    def refuse_errors(self, subject: str) -> None:
        if errors := self.errors:
            rates = {name: getattr(errors, name) or None for name in ("missed_link_rate", "false_link_rate")}
            refuse(subject, **rates)

    def two_lists(self, **counts: Any) -> TwoLists:
        return TwoLists(**counts, **self._of_two_lists())

    def _of_two_lists(self) -> dict[str, Any]:
        subject = "two lists, whose dependence the counts cannot show"
        refuse(subject, model=self.model, interactions=self.interactions)
        return {
            "method": "bayes" if self.method == "auto" and self.prior else self.method,
            "prior": self.prior or DEFAULT_PRIOR,
            "errors": self.errors,
            "level": self.level,
            "dependence": 1 if self.dependence is None else self.dependence,
        }

    def estimate(self, histories: Histories) -> TwoLists | ManyLists:
        if len(histories.lists) == 2 and histories.covariates is None:
            return TwoLists.of(histories, **self._of_two_lists())
        subject = "three lists or more" if len(histories.lists) > 2 else "a model with covariates"
        if self.dependence is not None:
            raise JlinkError(
                f"dependence does not apply to {subject}; it is between two lists, chosen with lists="
            )
        refuse(subject, method=None if self.method == "auto" else self.method, prior=self.prior)
        self.refuse_errors(subject)
        result = ManyLists(histories, level=self.level)
        if self.model or self.interactions:
            return result.with_model(self.model or "Mt", self.interactions or ())
        return result
