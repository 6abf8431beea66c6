"""Verdicts on pairs: what they do to a fit, and the journal that keeps them."""
