import pytest
from linked.designs import weak

import jlink


@pytest.fixture(scope="session")
def made():
    return weak(3, rows=1500, shape="both")


@pytest.fixture(scope="session")
def linkage(made):
    """Shared, so tests leave its cutoffs and verdicts alone."""
    return jlink.link(*made, id="id")


@pytest.fixture
def small():
    return jlink.link(*weak(1, rows=400), id="id")
