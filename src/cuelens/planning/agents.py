"""Simulated participants: the model that they follow, their parameters, and their responses."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task
from cuelens.errors import check_choice, check_count
from cuelens.inference.engine import Engine
from cuelens.inference.simulate_trials import follow, last_restarts, switching_path
from cuelens.models.catalogue import LEARNERS, find_learner
from cuelens.models.learner import Learner, Parameter
from cuelens.models.strategies import CONSISTENCY, RANDOM, Strategies, derive_strategies
from cuelens.models.switching import SWITCHING
from cuelens.planning.traits import Spread, Trait, Traits, check_trait, draw_values, mean_and_sd

Model = str | Learner | Mapping[int, str]  # a learner, a strategy's name, or a script


class Behaviour(NamedTuple):
    """What simulated people did."""

    arrays: TrialArrays  # the trials, with their responses
    strategy: np.ndarray | None  # on each trial, as a place in `Strategies.names`; None for a gradual learner


@dataclass(frozen=True)
class Agent:
    """A kind of simulated participant: a learner, or a follower of strategies.

    Attributes:
        task: The deck that they are tested on.
        learner: Their model. For any follower of strategies it is the switching learner.
        script: The strategy that begins on each of some trials, in order, from trial 1. Without one, a follower
            switches at random.
    """

    task: Task
    learner: Learner
    script: dict[int, str] | None = None

    @classmethod
    def of(cls, model: Model, task: Task) -> "Agent":
        """Check a user's model. Someone with a script guesses until its first strategy begins."""
        if isinstance(model, Learner) or (isinstance(model, str) and model in LEARNERS):
            return cls(task, find_learner(model))
        strategy_names = derive_strategies(task).names
        if not isinstance(model, Mapping):
            check_choice("learner or strategy", model, [*LEARNERS, *strategy_names])
            model = {1: model}
        for trial, strategy in model.items():
            check_count("The trial on which a strategy begins", trial)
            check_choice("strategy", strategy, strategy_names)
        script = {1: strategy_names[RANDOM], **model}
        return cls(task, SWITCHING, dict(sorted(script.items())))

    @property
    def name(self) -> str:
        return " then ".join(self.script.values()) if self.script else self.learner.name

    @cached_property
    def strategies(self) -> Strategies:
        return derive_strategies(self.task)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Everything in which such people can differ, in the order of the columns of `draw`."""
        if self.script:
            return {"consistency": Parameter(0.5, 1, CONSISTENCY)}
        parameters = dict(self.learner.ranges)
        if self.learner is SWITCHING:
            del parameters["scaling"]  # a follower's noise is their consistency
        return parameters

    def traits(self, spreads: Mapping[str, Spread], defaults: Mapping[str, Spread] | None = None) -> Traits:
        """Check a user's description of a group.

        Args:
            spreads: Some parameters, each as a number or as (mean, SD).
            defaults: The same, for those that `spreads` leaves out.

        Returns:
            Every parameter's trait. One that neither mapping names has its typical value.
        """
        traits = {name: Trait(float(parameter.centre)) for name, parameter in self.parameters.items()}
        for name, spread in {**(defaults or {}), **spreads}.items():
            check_choice(f"parameter of {self.name}", name, self.parameters)
            mean, sd = mean_and_sd(spread)
            traits[name] = check_trait(name, self.parameters[name], self.learner.check_value(name, mean), sd)
        return traits

    def draw(self, traits: Traits, n_people: int, rng: np.random.Generator) -> np.ndarray:
        """People × parameters: values drawn independently, with these means and SDs."""
        columns = [draw_values(traits[name], parameter, n_people, rng) for name, parameter in self.parameters.items()]
        return np.column_stack(columns)

    def act(self, arrays: TrialArrays, values: np.ndarray, rng: np.random.Generator) -> Behaviour:
        """Answer the trials.

        Args:
            arrays: The sessions to answer. Trials that are marked as missed stay so.
            values: Sessions × parameters.
            rng: The source of randomness.
        """
        if self.learner is not SWITCHING:
            return Behaviour(Engine(self.learner, self.task).simulate(arrays, values, rng), None)
        by_name = dict(zip(self.parameters, values.T))
        if self.script:
            strategy = self._scripted_strategies(self.script, arrays)
        else:
            strategy = self._random_strategies(arrays, by_name["naivety"], by_name["switch_rate"], rng)
        consistency = by_name["consistency"][arrays.session_of_row]
        return Behaviour(follow(arrays, self.strategies, strategy, consistency, rng), strategy)

    def _scripted_strategies(self, script: dict[int, str], arrays: TrialArrays) -> np.ndarray:
        """The strategy of each trial: the last in the script to have begun. It goes on where learning carries over."""
        strategies = np.array([self.strategies.names.index(name) for name in script.values()])
        earlier_trials = arrays.offsets[:-1] - arrays.offsets[last_restarts(arrays)]
        step = np.searchsorted(list(script), arrays.trial + earlier_trials.repeat(arrays.lengths), "right") - 1
        return strategies[step]

    def _random_strategies(
        self, arrays: TrialArrays, naivety: np.ndarray, switch_rate: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The strategy of each trial, from the switching learner's Markov chain with each session's parameters."""
        n_strategies = len(self.strategies.names)
        starts_by_guessing = rng.random(arrays.n_sessions) < naivety
        first = np.where(starts_by_guessing, RANDOM, rng.integers(n_strategies, size=arrays.n_sessions))
        switched = rng.random(len(arrays.trial)) < switch_rate[arrays.session_of_row]
        return switching_path(arrays, first, switched, n_strategies, rng)
