"""Levels of agreement between two records."""
