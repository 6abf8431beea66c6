import pandas as pd

from jlink.core.tables.frames import TEXT


def with_text(values):
    """A Series or DataFrame as pandas 3 would type it, whichever pandas runs."""
    if isinstance(values, pd.DataFrame):
        return pd.DataFrame({name: with_text(column) for name, column in values.items()})
    return values.astype(TEXT) if pd.api.types.infer_dtype(values) == "string" else values
