import numpy as np

from jlink.core.errors import JlinkError


class Toy:
    reading = "A <b>toy</b> result."

    def __init__(self, tables, options):
        self.tables, self.options, self.values = tables, options, np.arange(50.0)

    def __repr__(self):
        return "Toy summary"


def toy(*tables, level=0.95, **options):
    if level > 1:
        raise JlinkError("level must be below 1")
    return Toy(tables, {"level": level, **options})
