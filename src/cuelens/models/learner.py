"""What a learner is: three small functions and their parameters."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from cuelens.data.task import Task
from cuelens.errors import InputError, check_choice, check_number

STIMULUS = ("cards", "pattern", "tables", "features")
SIGNALS = ("outcome", "response")
# Columns of results, and options of the functions that take parameters as keywords.
RESERVED = {*STIMULUS, *SIGNALS, "scaling", "participant", "session", "group", "trial", "nll", "study", "learner"}
RESERVED |= {"bounds", "intervals", "task", "trials", "seed", "participants", "groups", "sessions", "missed", "ratings"}
RESERVED |= {"within", "equivalence", "as_published", "at_bound", "identified", "runs", "jobs", "scheduler", "sizes"}
RESERVED |= {"model", "models", "errors"}


@dataclass(frozen=True)
class Parameter:
    """The bounds of a parameter, and a typical value for simulations and as the centre of weak priors."""

    low: float
    high: float
    typical: float | None = None

    def __post_init__(self) -> None:
        for bound in (self.low, self.high):
            check_number("A bound", bound, -1e9, 1e9)
        if self.low >= self.high or not self.low < self.centre < self.high:
            raise InputError(f"A parameter needs low < typical < high, not {self}.")

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2 if self.typical is None else self.typical


SCALING = Parameter(0, 20, typical=1)  # Speekenbrink et al., Eq. 5: it multiplies any learner's log-odds


@dataclass(frozen=True, eq=False)
class Learner:
    """A model of trial-by-trial learning, from which likelihood, simulation and traces all derive.

    `start(task)` returns the first state as a 1-D array, or `(state, tables)`. `predict(state, ...)` returns the
    log-odds of the second outcome. `update(state, ...)` changes the state in place, and may be several functions.

    After the state, a function names the arguments that it wants: `cards`, `pattern`, `tables`, `features` (this
    pattern's row of the tables), any parameter, and, in an update, `outcome` and `response` (0 or 1). An update is
    skipped on a trial that lacks a signal that it names.
    """

    name: str
    start: Callable[[Task], Any]
    predict: Callable[..., float]
    update: Callable[..., None] | Sequence[Callable[..., None]]
    parameters: Mapping[str, Parameter | tuple[float, float]] = field(default_factory=dict)
    weights: bool = False  # whether the state begins with a weight for each card
    scalable: bool = True  # false if its own parameters already scale its log-odds, so that `scaling` stays 1
    grid: int = 128  # points that the search for the best fit lays over one parameter

    def __post_init__(self) -> None:
        for name in self.parameters:
            if name in RESERVED or not name.isidentifier():
                raise InputError(f"A parameter cannot be called {name!r}. Give it another name.")
        if set(arguments(self.predict)) & set(SIGNALS):
            raise InputError(f"{self.name}: predict comes before the outcome and the response, and cannot see them.")
        for function in (self.predict, *self.updates):
            for name in arguments(function):
                check_choice(f"argument of {function.__name__}", name, [*STIMULUS, *SIGNALS, *self.parameters])

    @property
    def updates(self) -> tuple[Callable[..., None], ...]:
        return (self.update,) if callable(self.update) else tuple(self.update)

    @property
    def ranges(self) -> dict[str, Parameter]:
        """Every parameter, with `scaling` last."""
        own = {name: p if isinstance(p, Parameter) else Parameter(*p) for name, p in self.parameters.items()}
        return own | {"scaling": SCALING}

    def asks_for(self, argument: str) -> bool:
        return any(argument in arguments(function) for function in (self.predict, *self.updates))

    def check_value(self, name: str, value: Any) -> float:
        """A rate or a scaling may go past its usual upper bound. A proportion, which ends at 1, may not."""
        low, high = self.ranges[name].low, self.ranges[name].high
        return check_number(name, value, low if low in (0, 0.5) else -1e9, high if high == 1 else 1e9)

    def begin(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """The first state and the tables, as the engine needs them."""
        started = self.start(task)
        state, tables = started if isinstance(started, tuple) else (started, np.zeros(1))
        if np.ndim(state) != 1:
            raise InputError(f"{self.name}: start must return a 1-D array, or that and an array of tables.")
        if self.asks_for("features") and (np.ndim(tables) != 2 or len(tables) != len(task.patterns)):
            raise InputError(f"{self.name}: to have features, start must return tables with a row for each pattern.")
        return np.array(state, float), np.array(tables, float, order="C")


@lru_cache(maxsize=256)
def arguments(function: Callable[..., Any]) -> list[str]:
    """The names that a learner's function asks for, after the state."""
    return list(inspect.signature(function).parameters)[1:]
