"""How often is a simulated follower of one strategy ascribed that strategy, or another?"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task
from cuelens.inference import windows
from cuelens.inference.simulate_trials import draw_trials, follow
from cuelens.inference.windows import AIC_MARGIN, WINDOW, Method, Stretches
from cuelens.models.strategies import CONSISTENCY, usable_strategies
from cuelens.planning import chunks

USUAL_ERRORS = 0.025  # how often a follower breaks their strategy in most of Meeter et al.'s simulations


class Condition(NamedTuple):
    """How series of trials are simulated and fitted. The defaults are Meeter et al.'s."""

    trials: int = WINDOW
    errors: float = USUAL_ERRORS
    consistency: float = CONSISTENCY  # the π that the fit assumes, which need not be 1 − errors


class Confusions(NamedTuple):
    """Counts of series, as true strategy × ascribed strategy."""

    with_margin: np.ndarray  # a strategy must beat random responding by the AIC margin
    without_margin: np.ndarray


def count_confusions(
    task: Task, conditions: Sequence[Condition], runs: int, workers: chunks.Workers
) -> list[Confusions]:
    """In each condition, simulate `runs` series that each follow a strategy drawn at random, and fit them."""
    simulations = [partial(_count_confusions, task, condition) for condition in conditions]
    longest = max(condition.trials for condition in conditions)
    totals = workers.total("simulating strategies", simulations, runs, chunks.TRIALS // longest)
    return [Confusions(*counts) for counts in totals]


def confusion_table(counts: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """Turn counts into shares of each row.

    Args:
        counts: What was true × what was ascribed.
        names: Of the rows, and so of the columns.

    Returns:
        `true`, and then a column for each name. What was never true has no row.
    """
    table = pd.DataFrame(counts, index=list(names), columns=list(names))
    table = table[table.sum(axis=1) > 0]
    return table.div(table.sum(axis=1), axis=0).reset_index(names="true")


def fit_whole_sessions(arrays: TrialArrays, method: Method) -> np.ndarray:
    """The one strategy that best fits all of each session's trials."""
    sessions = np.arange(arrays.n_sessions)
    whole = Stretches(session=sessions, start=np.ones_like(sessions), stop=arrays.last_trials)
    return windows.best_strategies(arrays, method, whole).strategy


def _count_confusions(task: Task, condition: Condition, runs: int, rng: np.random.Generator) -> np.ndarray:
    """The fields of `Confusions` as one array, so that chunks can be added."""
    strategies = usable_strategies(task)
    n_strategies = len(strategies.names)
    true = rng.integers(n_strategies, size=runs)
    unanswered = draw_trials(task, runs, condition.trials, rng)
    arrays = follow(unanswered, strategies, true.repeat(condition.trials), 1 - condition.errors, rng)

    counts = np.zeros((2, n_strategies, n_strategies), int)
    for matrix, margin in zip(counts, (AIC_MARGIN, 0.0)):
        ascribed = fit_whole_sessions(arrays, Method(strategies.answers, condition.consistency, margin=margin))
        np.add.at(matrix, (true, ascribed), 1)
    return counts
