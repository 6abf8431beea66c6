"""The view of a cohort's survival."""

from jlink.core.survival import Survival
from jlink.widgets.survival.explorer import SurvivalView


def view(result: Survival) -> SurvivalView:
    return SurvivalView(result)
