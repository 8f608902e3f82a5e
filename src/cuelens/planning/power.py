"""How many people, and how many trials, does it take to detect a difference between two groups?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from cuelens import limits
from cuelens.analyses.fitting import parameter_bounds, parameter_modes
from cuelens.analyses.hierarchy import Hierarchy
from cuelens.analyses.measures import mean_scores
from cuelens.analyses.result import Result
from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task
from cuelens.errors import InputError, as_names, check_count, check_number
from cuelens.inference.engine import Engine
from cuelens.inference.maximum_likelihood import Estimation
from cuelens.inference.simulate_trials import draw_trials
from cuelens.inference.windows import Method, count_switches
from cuelens.io.task_file import load_task
from cuelens.planning import chunks
from cuelens.planning.agents import Agent, Model
from cuelens.planning.sizes import group_sizes, session_length
from cuelens.planning.switch_recovery import can_show_switches
from cuelens.planning.traits import Spread, Traits
from cuelens.stats.inference import ALPHA
from cuelens.stats.rank_tests import rank_sum
from cuelens.stats.t_tests import welch_p

Groups = Mapping[str, Mapping[str, Spread]]
_CHUNK_TRIALS = 2 * chunks.TRIALS  # a run is a whole study, so a chunk is larger than usual


class Power(Result):
    """The power of a comparison of two groups.

    Attributes:
        table: A row for each size, number of trials and test. `n` is everyone in the study, and `low` to `high`
            is the 95% interval of the simulation.
        smallest: For each test and number of trials, the row of the smallest size that reaches the target.
        populations: The mean and the SD of each parameter in each group.
        target: The power that was asked for.
        model: The name of the model that was simulated.
        runs: How many simulated studies each row rests on.
        alpha: The level of the two-sided tests.
    """

    table: pd.DataFrame
    smallest: pd.DataFrame
    populations: pd.DataFrame
    target: float
    model: str
    runs: int
    alpha: float


def power(
    model: Model | Hierarchy = "delta",
    *,
    groups: Groups | None = None,
    sizes: Sequence[int | Sequence[int]] = (10, 20, 40, 80),
    trials: int | Sequence[int] | None = None,
    task: Task | str | Path | None = None,
    runs: int = 1000,
    target: float = 0.8,
    alpha: float = ALPHA,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Power:
    """Simulate studies of two groups, and test each as `score`, `fit` and `classify` would.

    Args:
        model: As for `simulate`. Or a pilot's `fit_hierarchical`, which gives the learner, the groups and the task.
        groups: Two groups' parameters, each a number or (mean, SD). Those that it names are fitted, and the rest
            are taken as known.
        sizes: The sizes to try. Each is that of both groups, or a pair.
        trials: The length of a session, or several to try. By default, one pass through the deck.
        task: A preset's name, a task file or a task. By default, the pilot's or "weather".
        runs: How many studies to simulate for each size and length.
        target: The power to reach.
        alpha: The level of the two-sided tests.
        seed: The same seed gives the same result, on any number of workers.
        jobs: How many cores to use. By default, all.
        scheduler: The address of a Dask scheduler, to run on its cluster.
    """
    known: dict[str, float] = {}
    if isinstance(model, Hierarchy):
        groups = groups or _pilot_groups(model)
        task = task or model.design.study.task
        known = _fixed_in_pilot(model)
        model = model.population.learner
    if not isinstance(groups, Mapping) or len(groups) != 2:
        raise InputError(
            "Power needs two groups, as in "
            'groups={"patients": {"rate": (0.11, 0.16)}, "controls": {"rate": (0.23, 0.2)}}.'
        )
    agent = Agent.of(model, load_task(task or "weather"))
    workers = chunks.Workers(seed, jobs, scheduler)
    traits = {group: agent.traits(spreads, known) for group, spreads in groups.items()}
    fitted = _fitted_parameters(agent, groups)
    runs = check_count("runs", runs, 1, chunks.MOST_RUNS)
    alpha = check_number("alpha", alpha, 1e-6, 0.5)
    check_number("target", target, 0.01, 0.999)

    size_pairs = [group_sizes(size, len(groups), fewest=2) for size in as_names(sizes)]
    lengths = [session_length(agent.task, length) for length in as_names(trials)]
    plans = [
        _Plan(agent, traits, dict(zip(groups, pair)), length, fitted, alpha)
        for length in lengths
        for pair in size_pairs
    ]
    table = _power_table(plans, runs, workers)
    sufficient = table[table["power"] >= target].sort_values("n", kind="stable")
    smallest = sufficient.drop_duplicates(["trials", "test"], ignore_index=True)
    return Power(table, smallest, _population_table(traits), target, agent.name, runs, alpha)


@dataclass(frozen=True)
class _Plan:
    """One study that could be run, and its analysis.

    Attributes:
        agent: The model that everyone follows.
        traits: Each group's parameters.
        sizes: Each group's number of people.
        trials: The length of their one session.
        fitted: The parameters that are estimated for each person.
        alpha: The level of the tests.
    """

    agent: Agent
    traits: dict[str, Traits]
    sizes: dict[str, int]
    trials: int
    fitted: list[str]
    alpha: float

    @property
    def n_people(self) -> int:
        return sum(self.sizes.values())

    @property
    def tests_switches(self) -> bool:
        return can_show_switches(self.agent.strategies, self.trials)

    @property
    def tests(self) -> list[str]:
        """The measures on which the groups are compared."""
        if self.tests_switches:
            return ["score", *self.fitted, "switches"]
        return ["score", *self.fitted]

    def count_rejections(self, runs: int, rng: np.random.Generator) -> np.ndarray:
        """For each of `tests`, in how many of `runs` simulated studies the groups differ."""
        agent = self.agent
        # All the studies are simulated and fitted as one: every run's first group, and then every run's second.
        values = np.vstack([agent.draw(self.traits[group], size * runs, rng) for group, size in self.sizes.items()])
        arrays = agent.act(draw_trials(agent.task, len(values), self.trials, rng), values, rng).arrays

        p_values = [welch_p(*self._by_group(mean_scores(arrays)))]
        for estimates in self._fit(arrays):
            _, p = rank_sum(*self._by_group(estimates))
            p_values.append(p)
        if self.tests_switches:
            switches = count_switches(arrays, Method(agent.strategies.answers))
            p_values.append(welch_p(*self._by_group(switches)))
        return (np.array(p_values) < self.alpha).sum(axis=1)

    def _by_group(self, measure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Everyone's value of a measure, as runs × people for each group."""
        runs = len(measure) // self.n_people
        first_size, _ = self.sizes.values()
        first, second = np.split(measure.astype(float), [first_size * runs])
        return first.reshape(runs, -1), second.reshape(runs, -1)

    def _fit(self, arrays: TrialArrays) -> list[np.ndarray]:
        """For each fitted parameter, everyone's estimate by maximum likelihood."""
        if not self.fitted:
            return []
        learner = self.agent.learner
        traits, _ = self.traits.values()  # the groups agree on whatever is not fitted
        levels = {name: "individual" if name in self.fitted else trait.mean for name, trait in traits.items()}
        estimation = Estimation(
            Engine(learner, self.agent.task),
            arrays,
            np.zeros(arrays.n_sessions, int),
            parameter_modes(learner, levels),
            parameter_bounds(learner, None),
        )
        estimates = dict(zip(learner.ranges, estimation.solve().values.T))
        return [estimates[name] for name in self.fitted]


def _pilot_groups(pilot: Hierarchy) -> Groups:
    """The mean and the SD of each free parameter in each of a pilot's populations."""
    return {
        str(group): {row.parameter: (row.mean, row.sd) for row in rows.itertuples()}
        for group, rows in pilot.groups.groupby("group")
    }


def _fixed_in_pilot(pilot: Hierarchy) -> dict[str, float]:
    """The parameters that a pilot's fit held fixed, with their values."""
    modes = dict(zip(pilot.population.learner.ranges, pilot.population.modes))
    if modes["scaling"] == 1:
        del modes["scaling"]  # that is its default, and a follower of strategies has no scaling
    return {name: mode for name, mode in modes.items() if not isinstance(mode, str)}


def _fitted_parameters(agent: Agent, groups: Groups) -> list[str]:
    """Those that either group names or, if they name none, all of the learner's own. A script has none to fit."""
    if agent.script:
        return []
    named = [name for name in agent.parameters if any(name in spreads for spreads in groups.values())]
    return named or list(agent.learner.parameters)


def _power_table(plans: list[_Plan], runs: int, workers: chunks.Workers) -> pd.DataFrame:
    """Simulate each plan `runs` times. There is a row for each of its tests."""
    if not plans:
        raise InputError("Give at least one size and one number of trials.")
    most_trials = max(plan.n_people * plan.trials for plan in plans)
    check_count("The number of trials in one study", most_trials, 1, limits.STUDY_TRIALS)
    simulations = [plan.count_rejections for plan in plans]
    totals = workers.total("simulating studies", simulations, runs, _CHUNK_TRIALS // most_trials)

    tables = []
    for plan, rejections in zip(plans, totals):
        low, high = _jeffreys_interval(rejections, runs)
        columns = {
            "n": plan.n_people,
            "test": plan.tests,
            "power": rejections / runs,
            "low": low,
            "high": high,
            "trials": plan.trials,
            **{f"n_{group}": size for group, size in plan.sizes.items()},
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _jeffreys_interval(successes: np.ndarray, runs: int) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of each proportion. At 0 and at 1 it is extended to hold the proportion itself."""
    low, high = proportion_confint(successes, runs, method="jeffreys")
    return np.where(successes == 0, 0.0, low), np.where(successes == runs, 1.0, high)


def _population_table(group_traits: dict[str, Traits]) -> pd.DataFrame:
    rows = [
        {"group": group, "parameter": name, "mean": trait.mean, "sd": trait.sd}
        for group, traits in group_traits.items()
        for name, trait in traits.items()
    ]
    return pd.DataFrame(rows)
