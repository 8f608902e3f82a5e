"""How did each person learn? Design, run and analyse probabilistic category learning studies."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `cuelens --help` does not wait for numba and pandas.
_HOMES = {
    "InputError": "errors",
    "Task": "task",
    "load_task": "task",
    "Study": "study",
    "Learner": "models.learner",
    "Parameter": "models.learner",
    "logistic": "models.maths",
    "dot": "models.maths",
    "read": "readers.read",
    "score": "analyses.performance",
    "fit": "analyses.fitting",
    "compare": "analyses.comparison",
    "trace_weights": "analyses.lens",
    "classify": "analyses.strategies",
    "simulate": "planning.simulation",
    "analyze": "report.analysis",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cuelens' has no attribute {name!r}")
    return getattr(import_module(f"cuelens.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
