"""Regression and imputation that allow for false links. docs/linked-regression.md gives the methods."""

from jlink.core.linked.entry import regress_linked
from jlink.core.linked.imputing import impute_linkage
from jlink.core.linked.result import LinkedRegression
from jlink.core.linked.survival import LinkedSurvival, survival_of_linkage

__all__ = ["LinkedRegression", "LinkedSurvival", "impute_linkage", "regress_linked", "survival_of_linkage"]
