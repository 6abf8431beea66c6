"""Kernels are compiled once, and run where the package's folder cannot be written to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jlink

HASH_TWO_TEXTS = """
import pyarrow
from jlink.core.linkage.values.texts import Texts
print(len(set(Texts.of(pyarrow.array(["a", "b", "a"])).hashes())), "hashes")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets the user's cache folder as Linux does")
@pytest.mark.parametrize("has_cache", [True, False])
def test_a_package_folder_that_takes_no_cache(tmp_path, has_cache):
    package = shutil.copytree(
        Path(jlink.__file__).parent, tmp_path / "jlink", ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in the place of a folder stops even an administrator, whom permissions do not.
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    if not has_cache:
        (tmp_path / "cache").touch()
    variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    said = subprocess.check_output(
        [sys.executable, "-c", HASH_TWO_TEXTS], cwd=tmp_path, env=variables, text=True
    )
    assert "2 hashes" in said
    assert ("is done once" if has_cache else "in every new process") in said
    assert any(tmp_path.rglob("*.nbi")) == has_cache


def test_a_kernel_is_compiled_once(tmp_path):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", HASH_TWO_TEXTS], env=variables, text=True)
        for _ in range(2)
    )
    assert "compiling" in first
    assert second.split() == ["2", "hashes"]
