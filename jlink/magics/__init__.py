"""The magics. Each module here is one, named after its file, and imported when first used."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jlink.magics.base import Magic


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]


def magic_named(name: str) -> "Magic":
    return import_module(f"jlink.magics.{name}").magic


def load_ipython_extension(shell: Any) -> None:
    from jlink.magics.base.completion import install_completer

    for name in names():
        shell.register_magic_function(_line_magic(shell, name), "line", name)
    install_completer(shell)


def _line_magic(shell: Any, name: str) -> Any:
    from IPython.core.magic import needs_local_scope, no_var_expand

    @no_var_expand  # expansion would rewrite the braces and dollars in formulas and column names
    @needs_local_scope
    def run(line: str, local_ns: dict[str, Any] | None = None) -> Any:
        from jlink.magics.base.running import run_line

        return run_line(shell, name, line, {**shell.user_ns, **(local_ns or {})})

    run.__doc__ = f"jlink's %{name}. Run `%{name} --help` for its arguments and options."
    return run
