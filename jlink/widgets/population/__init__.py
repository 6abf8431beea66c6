"""Views of population sizes."""

from importlib import import_module

from jlink.core.population import ManyLists, PopulationSize, Stratified, TwoLists
from jlink.widgets.base import View
from jlink.widgets.population.many_lists import ManyListsView
from jlink.widgets.population.strata import StrataView
from jlink.widgets.population.two_lists import TwoListsView

VIEWS: dict[type, type[View]] = {TwoLists: TwoListsView, ManyLists: ManyListsView, Stratified: StrataView}


def view(result: PopulationSize) -> View:
    if type(result) in VIEWS:
        return VIEWS[type(result)](result)
    return import_module("jlink.widgets.population.linked").LinkedView(result)  # it loads the linkage engine
