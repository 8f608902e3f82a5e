"""One function for each figure: tables in, a Matplotlib figure out. Matplotlib loads when the first is drawn."""

from importlib import import_module
from typing import Any

_MODULES = ("summaries", "cards", "strategies", "simulations")


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and name not in (*_MODULES, "canvas"):
        for module in _MODULES:
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
