"""How did each person learn? Design, run and analyse probabilistic category learning studies."""

import ast
from importlib import import_module

__version__ = "0.1.0"


def _read_public_names() -> dict[str, str]:
    """The module that defines each public name, from the list in `__init__.pyi`."""
    with open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as stub:  # noqa: PTH123 (pathlib is slow to import)
        statements = ast.parse(stub.read()).body
    imports = [statement for statement in statements if isinstance(statement, ast.ImportFrom)]
    return {alias.name: statement.module for statement in imports for alias in statement.names}


_MODULE_OF = _read_public_names()
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    """Load a name on first use, so that `cuelens --help` does not wait for numba and pandas."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'cuelens' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
