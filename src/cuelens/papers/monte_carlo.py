"""How well do the windows recover strategies and switches? Meeter et al.'s Experiment 1, for any deck."""

from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from cuelens.analyses.result import Result
from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task, likelier_outcome
from cuelens.errors import check_count
from cuelens.inference import windows
from cuelens.inference.simulate_trials import draw_trials, respond
from cuelens.inference.windows import WINDOW, Method
from cuelens.io.task_file import load_task
from cuelens.models.strategies import CLUSTERS, RANDOM, usable_strategies
from cuelens.planning import chunks
from cuelens.planning.strategy_recovery import USUAL_ERRORS, Condition, confusion_table, count_confusions
from cuelens.planning.switch_recovery import SwitchRecovery, recover_switches

# The paper's conditions.
_ERRORS = (0.0, 0.025, 0.05, 0.1)
_CONSISTENCIES = (0.9, 0.95, 0.975, 0.995)
LONG_WINDOW = 40
_SERIES_TRIALS = 96
# Footnote 9's gradual learners: how they answer in the end, and the first and last trial on which they may get there.
_GOALS = ("matching", "maximising")
_ARRIVALS = {"trial 96": (96, 96), "trial 50 to 150": (50, 150)}
_WITHOUT_PHASES = "The paper's series have feedback throughout, so the task's deck is used without its phases."


class MonteCarlo(Result):
    """The paper's simulations on one deck. Each table is computed when it is first asked for.

    Attributes:
        task: The deck.
        runs: The number of series in each simulation.
        workers: Where the simulations run, and their seed.
    """

    task: Task
    runs: int
    workers: chunks.Workers

    @cached_property
    def identification(self) -> pd.DataFrame:
        """Figure 4: the share of series whose strategy is identified exactly, with the AIC margin and without it."""
        conditions = [Condition(WINDOW, errors, consistency) for errors in _ERRORS for consistency in _CONSISTENCIES]
        conditions.append(Condition(trials=LONG_WINDOW))
        confusions = count_confusions(self.task, conditions, self.runs, self.workers)
        return pd.DataFrame(conditions).assign(
            identified=[np.trace(counts.with_margin) / self.runs for counts in confusions],
            identified_without_margin=[np.trace(counts.without_margin) / self.runs for counts in confusions],
        )

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """Table 2: for each true cluster, the share of 24-trial series ascribed to each."""
        (confusions,) = count_confusions(self.task, [Condition()], self.runs, self.workers)
        membership = np.equal.outer(usable_strategies(self.task).clusters, CLUSTERS)  # strategies × clusters

        def by_cluster(counts: np.ndarray) -> pd.DataFrame:
            return confusion_table(membership.T @ counts @ membership, CLUSTERS)

        tables = [
            by_cluster(confusions.with_margin).assign(aic_margin=True),
            by_cluster(confusions.without_margin).assign(aic_margin=False),
        ]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def switches(self) -> pd.DataFrame:
        """How well each reading of the paper's search, and exact inference, finds one switch in 96 trials."""
        return self._switch_recovery.methods

    @cached_property
    def spurious(self) -> pd.DataFrame:
        """How often one fit to all 96 trials of someone who switched gives a strategy that they never used."""
        return self._switch_recovery.spurious

    @cached_property
    def gradual(self) -> pd.DataFrame:
        """Footnote 9: what the windows find in 96 trials of learners whose answers drift steadily from guessing."""
        kinds = list(product(_GOALS, _ARRIVALS))
        simulations = [partial(_count_illusions, self.task, goal, arrival) for goal, arrival in kinds]
        chunk_size = chunks.TRIALS // _SERIES_TRIALS
        counts = self.workers.total("simulating gradual learners", simulations, self.runs, chunk_size)
        shares = pd.DataFrame(counts) / self.runs
        return pd.DataFrame(kinds, columns=["goal", "reached_at"]).join(shares)

    def share_identified(self, condition: Condition) -> float:
        """The value of `identified` in one of the conditions of `identification`."""
        return self.identification.set_index(list(Condition._fields)).at[condition, "identified"]

    @cached_property
    def _switch_recovery(self) -> SwitchRecovery:
        return recover_switches(self.task, _SERIES_TRIALS, USUAL_ERRORS, self.runs, self.workers)


def monte_carlo(
    task: Task | str | Path = "weather",
    *,
    runs: int = 20_000,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> MonteCarlo:
    """Repeat the simulations of Meeter et al. (2006).

    Args:
        task: A preset's name, a task file or a task.
        runs: The number of series in each simulation.
        seed: The same seed gives the same result, on any number of workers.
        jobs: How many cores to use. By default, all.
        scheduler: The address of a Dask scheduler, to run on its cluster.
    """
    task = load_task(task)
    notes = (_WITHOUT_PHASES,) if task.has_phases else ()
    usable_strategies(task)  # a deck without strategies is refused now, and not when a table is asked for
    runs = check_count("runs", runs, 10, chunks.MOST_RUNS)
    return MonteCarlo(task.as_in(None), runs, chunks.Workers(seed, jobs, scheduler), notes=notes)


def _gradual_learners(task: Task, goal: str, arrival: str, runs: int, rng: np.random.Generator) -> TrialArrays:
    """Series in which the probability of each answer moves in a straight line from ½ to its goal, and stays there."""
    arrays = draw_trials(task, runs, _SERIES_TRIALS, rng)
    earliest, latest = _ARRIVALS[arrival]
    arrival_trial = rng.integers(earliest, latest + 1, runs)
    progress = np.minimum(arrays.trial / arrival_trial[arrays.session_of_row], 1)
    final_lean = arrays.probability - 0.5 if goal == "matching" else likelier_outcome(arrays.probability) / 2
    return respond(arrays, 0.5 + final_lean * progress, rng)


def _count_illusions(task: Task, goal: str, arrival: str, runs: int, rng: np.random.Generator) -> pd.Series:
    """How many gradual learners seem to have a strategy in a window, in a block, and to revert to a worse one."""
    arrays = _gradual_learners(task, goal, arrival, runs, rng)
    strategies = usable_strategies(task)
    method = Method(strategies.answers)
    stretches = windows.moving_windows(arrays, method)
    strategy = windows.best_strategies(arrays, method, stretches).strategy
    switches = windows.find_switches(arrays, method)
    reverted = strategies.expected_scores[switches.after] < strategies.expected_scores[switches.before]
    sessions = {
        "any_strategy": stretches.session[strategy != RANDOM],
        "any_block": switches.session,
        "any_reversion": switches.session[reverted],
    }
    return pd.Series({name: len(np.unique(session)) for name, session in sessions.items()})
