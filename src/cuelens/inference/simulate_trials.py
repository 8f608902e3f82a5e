"""Making up trials and responses, as arrays."""

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.task import Task
from cuelens.models.strategies import Strategies


def draw_trials(task: Task, sessions: int, trials: int, rng: np.random.Generator, missed: float = 0.0) -> TrialArrays:
    """Shuffled decks with sampled outcomes. Responses are 0 until someone answers, or `MISSING` if to be missed."""
    patterns = task.deal(sessions, trials, rng).ravel()
    outcomes = (rng.random(len(patterns)) < task.probabilities[patterns]).astype(np.int8)
    responses = np.zeros(len(patterns), np.int8)
    if missed:
        responses[rng.random(len(patterns)) < missed] = MISSING
    numbers = np.tile(np.arange(1, trials + 1, dtype=np.int32), sessions)
    return TrialArrays.of(
        task, np.arange(sessions + 1, dtype=np.int64) * trials, numbers, patterns, outcomes, responses
    )


def respond(arrays: TrialArrays, chances: np.ndarray | float, rng: np.random.Generator) -> TrialArrays:
    """Answer each trial with the second outcome with its probability. Missed trials stay missed."""
    answers = rng.random(len(arrays.trial)) < chances
    return arrays._replace(response=np.where(arrays.answered, answers, MISSING).astype(np.int8))


def follow(
    arrays: TrialArrays,
    strategies: Strategies,
    path: np.ndarray,
    consistency: np.ndarray | float,
    rng: np.random.Generator,
) -> TrialArrays:
    """Answer each trial by its strategy in `path`."""
    return respond(arrays, 0.5 + (consistency - 0.5) * strategies.answers[path, arrays.pattern], rng)


def switching_path(
    arrays: TrialArrays, first: np.ndarray, switched: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """A strategy for each trial: each session's `first`, then any other of the `count` wherever `switched`."""
    jumps = np.zeros(len(switched), np.int64)
    jumps[switched] = rng.integers(1, max(count, 2), switched.sum())
    travelled, owner = np.cumsum(jumps), arrays.session_of_row
    return (first[owner] + travelled - travelled[arrays.offsets[owner]]) % count
