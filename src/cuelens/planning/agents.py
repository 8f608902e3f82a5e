"""Simulated participants: what they do, and how their parameters are spread."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task
from cuelens.errors import InputError, check_choice, check_count, check_number
from cuelens.inference.engine import Engine
from cuelens.inference.population import beta_shape
from cuelens.inference.simulate_trials import follow, switching_path
from cuelens.models.catalogue import LEARNERS, find_learner
from cuelens.models.learner import Learner, Parameter
from cuelens.models.strategies import CONSISTENCY, RANDOM, Strategies, derive_strategies
from cuelens.models.switching import SWITCHING

Model = str | Learner | Mapping[int, str]
Spread = float | tuple[float, float]  # everyone's value, or a mean and an SD
Traits = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Agent:
    """A learner, or a follower of strategies: `script` gives the strategy from each of some trials on."""

    task: Task
    learner: Learner
    script: dict[int, str] | None = None

    @classmethod
    def of(cls, model: Model, task: Task) -> "Agent":
        names = derive_strategies(task).names
        if isinstance(model, Learner) or (isinstance(model, str) and model in LEARNERS):
            return cls(task, find_learner(model))
        if not isinstance(model, Mapping):
            check_choice("learner or strategy", model, [*LEARNERS, *names])
        script = dict(model) if isinstance(model, Mapping) else {1: model}
        for trial, name in script.items():
            check_count("The trial on which a strategy begins", trial)
            check_choice("strategy", name, names)
        return cls(task, SWITCHING, dict(sorted(({1: names[RANDOM]} | script).items())))

    @property
    def name(self) -> str:
        return " then ".join(self.script.values()) if self.script else self.learner.name

    @cached_property
    def strategies(self) -> Strategies:
        return derive_strategies(self.task)

    @cached_property
    def ranges(self) -> dict[str, Parameter]:
        if self.script:
            return {"consistency": Parameter(0.5, 1, CONSISTENCY)}
        return {
            name: each
            for name, each in self.learner.ranges.items()
            if name != "scaling" or self.learner is not SWITCHING
        }

    def traits(self, given: Mapping[str, Any], otherwise: Mapping[str, Any] | None = None) -> Traits:
        """The mean and the SD of every parameter. One that is in neither mapping has its typical value."""
        if not isinstance(given, Mapping):
            raise InputError(f'Describe a group by its parameters, as in {{"rate": (0.2, 0.1)}}, not as {given!r}.')
        traits = {name: (float(each.centre), 0.0) for name, each in self.ranges.items()}
        for name, value in {**(otherwise or {}), **given}.items():
            check_choice(f"parameter of {self.name}", name, self.ranges)
            mean, sd = value if isinstance(value, tuple | list) and len(value) == 2 else (value, 0)
            traits[name] = mean, sd = (
                self.learner.check_value(name, mean),
                check_number(f"The SD of {name}", sd, 0, 1e9),
            )
            low, high = self.ranges[name].low, self.ranges[name].high
            if sd and sd**2 >= (mean - low) * (high - mean):
                raise InputError(
                    f"No distribution of {name} between {low:g} and {high:g} has a mean of {mean:g} and an SD of "
                    f"{sd:g}. Lower the SD."
                )
        return traits

    def draw(self, traits: Traits, people: int, rng: np.random.Generator) -> np.ndarray:
        """People × parameters, from beta distributions within the bounds that have just these means and SDs."""
        values = np.empty((people, len(traits)))
        for column, (name, (mean, sd)) in enumerate(traits.items()):
            low, high = self.ranges[name].low, self.ranges[name].high
            values[:, column] = low + (high - low) * rng.beta(*beta_shape(mean, sd, low, high), people) if sd else mean
        return values

    def act(
        self, arrays: TrialArrays, values: np.ndarray, rng: np.random.Generator
    ) -> tuple[TrialArrays, np.ndarray | None]:
        """The trials as answered and, for a follower of strategies, the strategy of each."""
        if self.learner is not SWITCHING:
            return Engine(self.learner, self.task).simulate(arrays, values, rng), None
        names, owner = self.strategies.names, arrays.session_of_row
        if self.script:
            rows = np.array([names.index(name) for name in self.script.values()])
            path = rows[np.searchsorted(list(self.script), arrays.trial, "right") - 1]
        else:
            first = np.where(rng.random(len(values)) < values[:, 2], RANDOM, rng.integers(len(names), size=len(values)))
            path = switching_path(arrays, first, rng.random(len(owner)) < values[owner, 1], len(names), rng)
        return follow(arrays, self.strategies, path, values[owner, 0], rng), path
