"""Small teaching tables, and simulated lists of people whose true links are known."""

from importlib.resources import files

import pandas as pd

from jlink.core.errors import require_choice
from jlink.datasets.cohort import CohortStudy, cohort
from jlink.datasets.people import People, people

__all__ = ["CREDITS", "CohortStudy", "People", "cohort", "people", "table"]

_MICHELI = "G. A. Micheli, lecture notes B.11, 2010/11"
_LISEO = "B. Liseo, lecture on record linkage, Bologna, 2012; the names are invented"
_FLORENCE = "University of Florence course notes"
CREDITS = {
    "age_income": _MICHELI,
    "airquality": "New York State Department of Conservation and US National Weather Service, 1973; "
    "from R's datasets package (GPL-2 or GPL-3)",
    "blood_fat": "Kleinbaum and Kupper, Applied Regression Analysis and Other Multivariable Methods (1978), "
    "p. 149; Spaeth (1991); J. Burkardt's collection (LGPL)",
    "ecological_9": _MICHELI,
    "ecological_unbalanced": f"{_MICHELI}, with seven rows invented for jlink",
    "linkage_a": _LISEO,
    "linkage_b": _LISEO,
    "linked_ele": "Simulated for jlink",
    "nhanes": "Schafer (1997), Table 6.14; from R's mice package (GPL-2 or later)",
    "purity": _FLORENCE,
    "purity_long": _FLORENCE,
}


def table(name: str) -> pd.DataFrame:
    """A fresh copy of a teaching table, with its source in `.attrs["credit"]`."""
    require_choice("table", name, CREDITS)
    with (files(__name__) / "tables" / f"{name}.csv").open("rb") as file:
        frame = pd.read_csv(file)
    frame.attrs["credit"] = CREDITS[name]
    return frame
