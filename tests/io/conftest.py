import pytest

import jlink


@pytest.fixture(scope="package")
def people():
    return jlink.datasets.people(150, error=2, seed=1)


@pytest.fixture(scope="package")
def linked(people):
    """Not to be changed by a test."""
    return jlink.link(*people, id="id")


@pytest.fixture(scope="package")
def carrying(people):
    """Links a table to itself, with the given columns riding along in the first copy."""

    def link(columns):
        rows = len(next(iter(columns.values())))
        table = people.lists[0][["id", "first_name", "surname", "birth_date", "street"]][:rows]
        first = table.copy()
        for name, column in columns.items():
            first[name] = column
        return jlink.link(first, table, id="id")

    return link
