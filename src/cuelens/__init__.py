"""How did each person learn? Design, run and analyse probabilistic category learning studies."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `cuelens --help` does not wait for numba and pandas.
_HOMES = {
    "InputError": "errors",
    "Task": "data.task",
    "load_task": "io.task_file",
    "Study": "data.study",
    "Learner": "models.learner",
    "Parameter": "models.learner",
    "logistic": "models.maths",
    "dot": "models.maths",
    "read": "io.reading.read",
    "draft_mapping": "io.reading.drafting",
    "export": "io.export",
    "score": "analyses.performance",
    "relate_covariates": "analyses.covariates",
    "compare_cases": "analyses.cases",
    "fit": "analyses.fitting",
    "compare": "analyses.comparison",
    "trace_weights": "analyses.lens",
    "rolling_regression": "analyses.rolling",
    "task_knowledge": "analyses.knowledge",
    "self_insight": "analyses.insight",
    "classify": "analyses.strategies",
    "compare_strategies": "analyses.strategy_groups",
    "predict_responses": "analyses.prediction",
    "classify_least_squares": "analyses.least_squares",
    "find_switches": "analyses.switches",
    "fit_hierarchical": "analyses.hierarchy",
    "cross_validate": "analyses.validation",
    "simulate": "planning.simulation",
    "demo_study": "planning.demo",
    "power": "planning.power",
    "recover": "planning.recovery",
    "monte_carlo": "papers.monte_carlo",
    "reproduce": "papers.reproduction",
    "schedule": "planning.schedule",
    "serve": "apps.experiment.server",
    "save": "report.page",
    "analyze": "report.analyze",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cuelens' has no attribute {name!r}")
    return getattr(import_module(f"cuelens.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
