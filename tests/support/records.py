"""The engine's records, with the columns taken as they stand."""

from jlink.core.linkage.options import open_tables
from jlink.core.linkage.schema.infer import Choices, infer
from jlink.core.linkage.store.arrange import Keep


def records_of(tables, executor=None, **choices):
    inputs = open_tables(tables, None, None, executor)
    fields = infer(inputs.sample, Choices(literal=True, reused=True, **choices)).fields
    return inputs.encode(fields, Keep.ALL, 0)[0]
