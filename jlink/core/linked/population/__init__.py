"""The population size from a linkage. docs/population.md gives the methods."""

from jlink.core.linked.population.result import LinkedLists
from jlink.core.linked.population.strata import LinkedStrata, linked_population_size

__all__ = ["LinkedLists", "LinkedStrata", "linked_population_size"]
