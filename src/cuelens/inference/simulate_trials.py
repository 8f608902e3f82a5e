"""Making up trials and responses, as arrays."""

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.task import TEST, Task
from cuelens.models.strategies import Strategies, likelihood_ratio


def draw_trials(task: Task, sessions: int, trials: int, rng: np.random.Generator, missed: float = 0.0) -> TrialArrays:
    """Shuffle the deck for each session, and sample the outcomes.

    Args:
        task: The deck, without phases.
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


def draw_sessions(
    task: Task, period: np.ndarray, lengths: np.ndarray, mode: np.ndarray, rng: np.random.Generator, missed: float = 0.0
) -> TrialArrays:
    """As `draw_trials`, for people's successive sessions. Each phase is dealt from its own deck, shuffled anew.

    Args:
        task: The deck and its phases.
        period: Which of its person's sessions each session is, from 0.
        lengths: The number of trials in each period.
        mode: For each session, the mode of its phases that are not tests, or "" for the task's.
        rng: The source of randomness.
        missed: The probability that a trial will get no response.

    Returns:
        Trials that are still to be answered. A test has no outcomes, and an observed trial will have no response.
    """
    if not task.has_phases:
        arrays = draw_trials(task, len(period), int(lengths[0]), rng, missed)
        return arrays._replace(restarts=(period == 0) | (not task.carry_over))

    offsets = np.concatenate([[0], np.cumsum(lengths[period])])
    session = np.arange(len(period)).repeat(lengths[period])
    trial = np.arange(len(session)) - offsets[session] + 1
    phase_of_row = task.phase_of_trial(trial, period[session])
    pattern, outcome, response = np.empty((3, len(session)), np.int16)
    observed = np.zeros(len(session), bool)
    for index in np.unique(phase_of_row):
        phase = task.phases[index]
        rows = np.flatnonzero(phase_of_row == index)
        _, counts = np.unique(session[rows], return_counts=True)
        drawn = draw_trials(task.deck_of(phase), len(counts), counts.max(), rng, missed)
        needed = drawn.trial <= counts.repeat(counts.max())  # a phase can be longer in some periods
        pattern[rows] = drawn.pattern[needed]
        outcome[rows] = MISSING if phase.mode == TEST else drawn.outcome[needed]
        response[rows] = drawn.response[needed]
        if phase.mode != TEST:
            observed[rows] = (np.where(mode == "", phase.mode, mode) == "observe")[session[rows]]
    response[observed] = MISSING
    return TrialArrays.of(task, offsets, trial, pattern, outcome, response, period)._replace(asked=~observed)


def last_restarts(arrays: TrialArrays) -> np.ndarray:
    """For each session, the one in which its learner last started afresh."""
    return np.maximum.accumulate(np.where(arrays.restarts, np.arange(arrays.n_sessions), 0))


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
        first: Each session's first strategy. Where learning carries over, the session before sets it.
        switched: Whether there is a switch into each row. A fresh start has none, whatever this says.
        n_strategies: How many strategies there are.
        rng: The source of randomness.
    """
    # With the strategies in a circle, a switch is a move of less than a full turn. A lone strategy takes a full one.
    moves = np.zeros(len(switched), np.int64)
    moves[switched] = rng.integers(1, max(n_strategies, 2), switched.sum())
    travelled = np.cumsum(moves)
    session = last_restarts(arrays).repeat(arrays.lengths)
    travelled_in_session = travelled - travelled[arrays.offsets[session]]
    return (first[session] + travelled_in_session) % n_strategies
