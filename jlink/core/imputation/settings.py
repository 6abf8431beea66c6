"""The options of an imputation, checked."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from jlink.core.errors import require_choice, require_count
from jlink.core.imputation.columns import Variable
from jlink.core.imputation.design import ModelMatrix
from jlink.core.stats.survey import SurveyDesign

METHODS = {
    "auto": "a model for each column",
    "pmm": "predictive mean matching",
    "reg": "Bayesian regression",
    "mcmc": "data augmentation",
    "propensity": "propensity scores",
    "locf": "last observation carried forward",
    "complete": "complete cases",
}
SINGLE = ("locf", "complete")  # these give one table
_CATEGORY_MODELS = {"binary": "logistic", "ordered": "ordinal", "categorical": "multinomial"}


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    m: int = 20
    iterations: int = 10
    seed: int = 0
    two_step: bool = False
    id: Hashable | None = None
    time: Hashable | None = None
    visits: tuple[Hashable, ...] = ()
    survey: SurveyDesign = field(default_factory=SurveyDesign)
    missing: tuple[object, ...] | None = None
    fill_skipped: bool = False

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_count("m", self.m, 1, 1000)
        require_count("iterations", self.iterations, 1, 10_000)
        require_count("seed", self.seed, 0, 2**63)

    @property
    def is_single(self) -> bool:
        return self.method in SINGLE

    def model(self, column: Variable) -> str:
        if self.is_single or self.method == "propensity":
            return self.method
        if len(column.levels) == 1:
            return "constant"
        if not column.is_quantity:
            return _CATEGORY_MODELS[column.kind]
        if self.method != "auto":
            return self.method
        if column.has_two_parts:
            return "two-part"
        return "pmm" if column.is_heaped else "count" if column.is_count else "residual"

    def in_order(self, design: ModelMatrix) -> bool:
        """Whether one pass is made, filling each column from those with fewer missing values."""
        return self.method != "mcmc" and (self.two_step or design.is_monotone)
