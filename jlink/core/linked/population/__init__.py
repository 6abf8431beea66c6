"""The population size from a linkage. docs/population.md gives the methods."""

from jlink.core.linked.population.result import LinkedLists

__all__ = ["LinkedLists"]
