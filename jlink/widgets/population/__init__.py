"""Views of population sizes."""

from jlink.core.linked.population import LinkedLists, LinkedStrata
from jlink.core.population import ManyLists, PopulationSize, Stratified, TwoLists
from jlink.widgets.base import View
from jlink.widgets.population.linked import LinkedView
from jlink.widgets.population.many_lists import ManyListsView
from jlink.widgets.population.strata import LinkedStrataView, StrataView
from jlink.widgets.population.two_lists import TwoListsView

VIEWS: dict[type, type[View]] = {
    TwoLists: TwoListsView,
    ManyLists: ManyListsView,
    Stratified: StrataView,
    LinkedLists: LinkedView,
    LinkedStrata: LinkedStrataView,
}


def view(result: PopulationSize) -> View:
    return VIEWS[type(result)](result)
