"""Options that take one name or several."""

from typing import Any

import pandas as pd


def as_names(names: Any) -> list[Any]:
    return [] if names is None else list(names) if pd.api.types.is_list_like(names) else [names]
