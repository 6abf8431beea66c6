"""Set up this checkout in .venv, then open the first tutorial or run the tests.

python binder/start.py lab  [options for JupyterLab]
python binder/start.py test [options for pytest]
python binder/start.py lint
python binder/start.py lowest   (the main jobs, on the oldest versions that pyproject.toml allows)
"""

import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOWEST = sys.argv[1:2] == ["lowest"]
HOME = ROOT / (".venv-lowest" if LOWEST else ".venv")
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TUTORIAL = "notebooks/01-link.ipynb"

# Each task has an extra of the same name in pyproject.toml.
TASKS = {
    "lab": [["jupyterlab", f"--LabApp.default_url=/lab/tree/{TUTORIAL}", "--allow-root"]],  # for containers
    "test": [["pytest", "--numprocesses=2", "--dist=worksteal"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    "lowest": [["pytest", "tests/test_main_jobs.py", "tests/tables", "tests/io/test_exporting.py"]],
}


def run(*arguments: str) -> None:
    # As in an activated environment, so that a notebook's `!pip` finds this Python.
    environment = {**os.environ, "PATH": f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"}
    if LOWEST:  # the two versions of numba would overwrite each other's cache
        environment["NUMBA_CACHE_DIR"] = str(HOME / "numba")
    # A name with a dash is a script, and no module.
    launch = (
        [str(PYTHON.parent / arguments[0]), *arguments[1:]]
        if "-" in arguments[0]
        else [str(PYTHON), "-m", *arguments]
    )
    with subprocess.Popen(launch, cwd=ROOT, env=environment) as process:
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:
                continue  # the child got it too, and JupyterLab asks before it stops
    if process.returncode:
        sys.exit(process.returncode)


def floors() -> list[str]:
    import tomllib

    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return [f"{found[1]}=={found[2]}" for line in needed if (found := re.fullmatch(r"(\S+)>=([\d.]+)", line))]


def install(extra: str) -> None:
    """Once for each state of pyproject.toml, so that later starts are quick and need no network."""
    stamp = HOME / f"installed-{extra}"
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing jlink and its {extra} tools in {HOME}. This takes a few minutes, once.", flush=True)
    if not any(PYTHON.parent.glob("pip*")) or not PYTHON.exists():
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    pins = ["--no-compile", *floors()] if LOWEST else []
    run("pip", "install", "--quiet", "--disable-pip-version-check", *pins, "--editable", f".[{extra}]")
    stamp.write_text(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036  (whatever Python the user has runs this)
        sys.exit(f"jlink needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    task, *options = sys.argv[1:]
    install(task)
    for command in TASKS[task]:
        run(*command, *options)


if __name__ == "__main__":
    main()
