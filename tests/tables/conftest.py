import pytest

import jlink


@pytest.fixture
def read_text(tmp_path):
    """Save text or bytes under a name, and read it."""

    def read(content, name="list.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return jlink.read(path, **options)

    return read
