"""Making up trials and responses, as arrays."""

import numpy as np

from cuelens.models.strategies import Strategies
from cuelens.study import MISSING, Series
from cuelens.task import Task


def deal_series(task: Task, sessions: int, trials: int, rng: np.random.Generator, missed: float = 0.0) -> Series:
    """Shuffled decks with sampled outcomes. Responses are 0 until someone answers, or `MISSING` if to be missed."""
    patterns = task.deal(sessions, trials, rng).ravel()
    outcomes = (rng.random(len(patterns)) < task.probabilities[patterns]).astype(np.int8)
    responses = np.zeros(len(patterns), np.int8)
    if missed:
        responses[rng.random(len(patterns)) < missed] = MISSING
    numbers = np.tile(np.arange(1, trials + 1, dtype=np.int32), sessions)
    return Series(np.arange(sessions + 1, dtype=np.int64) * trials, numbers, patterns, outcomes, responses)


def respond(series: Series, chances: np.ndarray | float, rng: np.random.Generator) -> Series:
    """Answer each trial with the second outcome with its probability. Missed trials stay missed."""
    answers = rng.random(len(series.trial)) < chances
    return series._replace(response=np.where(series.answered, answers, MISSING).astype(np.int8))


def follow(
    series: Series, strategies: Strategies, path: np.ndarray, consistency: np.ndarray | float, rng: np.random.Generator
) -> Series:
    """Answer each trial by its strategy in `path`."""
    return respond(series, 0.5 + (consistency - 0.5) * strategies.answers[path, series.pattern], rng)


def switching_path(
    series: Series, first: np.ndarray, switched: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """A strategy for each trial: each session's `first`, then any other of the `count` wherever `switched`."""
    jumps = np.zeros(len(switched), np.int64)
    jumps[switched] = rng.integers(1, max(count, 2), switched.sum())
    travelled, owner = np.cumsum(jumps), series.owner
    return (first[owner] + travelled - travelled[series.offsets[owner]]) % count
