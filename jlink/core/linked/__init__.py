"""Regression and imputation that allow for false links. docs/linked-regression.md gives the methods."""

from jlink.core.linked.entry import regress_linked
from jlink.core.linked.imputing import impute_linkage
from jlink.core.linked.result import LinkedRegression

__all__ = ["LinkedRegression", "impute_linkage", "regress_linked"]
