"""Time to an event: Kaplan-Meier curves, rates, standardised mortality ratios and Cox regression."""

from jlink.core.survival.cohort import Options
from jlink.core.survival.entry import survival_of_imputation, survival_of_table
from jlink.core.survival.result import Survival

__all__ = ["Options", "Survival", "survival_of_imputation", "survival_of_table"]
