"""Deterministic linkage: a rule decides the links, and the fitted model only says what errors to expect."""

from jlink.core.linkage.deterministic.scoring import RulesFit, score_by_rules

__all__ = ["RulesFit", "score_by_rules"]
