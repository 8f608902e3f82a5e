"""Making up trials and responses, as arrays."""

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.task import Task
from cuelens.models.strategies import Strategies, likelihood_ratio


def draw_trials(task: Task, sessions: int, trials: int, rng: np.random.Generator, missed: float = 0.0) -> TrialArrays:
    """Shuffle the deck for each session, and sample the outcomes.

    Args:
        task: The deck.
        sessions: The number of sessions.
        trials: The number of trials in each.
        rng: The source of randomness.
        missed: The probability that a trial will get no response.

    Returns:
        Trials that are still to be answered. The response is `MISSING` where it will be missed, and otherwise 0.
    """
    n_rows = sessions * trials
    arrays = TrialArrays.of(
        task,
        offsets=np.arange(sessions + 1) * trials,
        trial=np.tile(np.arange(1, trials + 1, dtype=np.int32), sessions),
        pattern=task.deal(sessions, trials, rng).ravel(),
        outcome=np.empty(n_rows, np.int8),
        response=np.zeros(n_rows, np.int8),
    )
    arrays.outcome[:] = rng.random(n_rows) < arrays.probability
    if missed:
        arrays.response[rng.random(n_rows) < missed] = MISSING
    return arrays


def respond(arrays: TrialArrays, p_second: np.ndarray | float, rng: np.random.Generator) -> TrialArrays:
    """Answer each row with the second outcome with probability `p_second`. Missed trials stay missed."""
    chose_second = rng.random(len(arrays.trial)) < p_second
    return arrays._replace(response=np.where(arrays.answered, chose_second, np.int8(MISSING)))


def follow(
    arrays: TrialArrays,
    strategies: Strategies,
    path: np.ndarray,
    consistency: np.ndarray | float,
    rng: np.random.Generator,
) -> TrialArrays:
    """Answer each trial by a strategy. Missed trials stay missed.

    Args:
        arrays: The trials.
        strategies: The deck's strategies.
        path: For each row, its strategy, as a row of `strategies`.
        consistency: The probability of keeping to the strategy: one for all, or one for each row.
        rng: The source of randomness.
    """
    answers = strategies.answers[path, arrays.pattern]
    return respond(arrays, likelihood_ratio(answers, consistency) / 2, rng)


def switching_path(
    arrays: TrialArrays, first: np.ndarray, switched: np.ndarray, n_strategies: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw a strategy for each row. A switch goes to any other strategy with equal probability.

    Args:
        arrays: The trials.
        first: Each session's first strategy.
        switched: Whether there is a switch into each row. A session's first row has none, whatever this says.
        n_strategies: How many strategies there are.
        rng: The source of randomness.
    """
    # With the strategies in a circle, a switch is a move of less than a full turn. A lone strategy takes a full one.
    moves = np.zeros(len(switched), np.int64)
    moves[switched] = rng.integers(1, max(n_strategies, 2), switched.sum())
    travelled = np.cumsum(moves)
    session = arrays.session_of_row
    travelled_in_session = travelled - travelled[arrays.offsets[session]]
    return (first[session] + travelled_in_session) % n_strategies
