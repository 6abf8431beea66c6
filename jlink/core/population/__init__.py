"""How many people are on no list: capture-recapture from counts or capture histories."""

from jlink.core.population.entry import population_size
from jlink.core.population.many_lists import ManyLists
from jlink.core.population.options import Options
from jlink.core.population.result import PopulationSize
from jlink.core.population.strata import Stratified
from jlink.core.population.two_lists import TwoLists

__all__ = ["ManyLists", "Options", "PopulationSize", "Stratified", "TwoLists", "population_size"]
