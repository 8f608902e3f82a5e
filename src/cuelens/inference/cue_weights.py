"""The lens model's card weights: how they correlate by chance, and their regression on a moving window."""

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.task import Task
from cuelens.inference.engine import Engine
from cuelens.inference.kernels.correlations import count_correlations_reaching
from cuelens.inference.kernels.ridge_logistic import rolling_ridge_logistic
from cuelens.inference.parallel import parallel_for
from cuelens.models.associative import DELTA

# Rough costs, which tell `parallel_for` whether threads are worth starting.
_NANOSECONDS_PER_FLIP = 30.0
_NANOSECONDS_PER_WINDOW = 2000.0


def chance_correlations(
    task: Task, arrays: TrialArrays, rate: float, ideal: np.ndarray, r: np.ndarray, flippers: int, seed: int
) -> np.ndarray:
    """Count the coin-flippers whose utilization follows the ideal weights as closely as each session's does.

    Both weights drift, so their correlation is often large by chance, and only simulation gives its null distribution.
    The flippers see a session's own cards and miss the trials that it missed. Every session meets the same flips, so
    its result does not depend on the others.

    Args:
        task: The deck.
        arrays: The sessions.
        rate: Of the delta rule that turns responses into utilization weights.
        ideal: Trials × cards: the ideal weights.
        r: Sessions × cards: the correlation of each session's utilization with them.
        flippers: How many to simulate.
        seed: Of the flips.

    Returns:
        Sessions × cards: how many flippers have a correlation at least as far from zero as `r`.
    """
    engine = Engine(DELTA, task)
    parameters = np.array([rate, 1.0])  # the scaling does not affect the weights
    # Drawn trial by trial, so that a longer session in the study does not change the flips of the earlier trials.
    uniforms = np.random.default_rng(seed).random((arrays.lengths.max(), flippers))
    flips = (uniforms < 0.5).astype(np.int8).T
    counts = np.empty(r.shape, np.int64)

    def work(first: int, stop: int) -> None:
        for session in range(first, stop):
            rows = arrays.rows_of(session)
            answered = arrays.answered_in(rows)
            responses = np.where(answered, flips[:, : len(answered)], np.int8(MISSING))
            # Utilization is what the delta rule learns when it is taught the responses in place of the outcomes.
            taught_responses = arrays.repeat(session, flippers)._replace(outcome=responses.ravel())
            _, weights = engine.trace(taught_responses, parameters)
            utilization = weights.reshape(flippers, len(answered), len(task.cards))
            counts[session] = count_correlations_reaching(utilization, np.ascontiguousarray(ideal[rows]), r[session])

    parallel_for(work, arrays.n_sessions, _NANOSECONDS_PER_FLIP * flippers * len(arrays.trial))
    return counts


def rolling_weights(task: Task, arrays: TrialArrays, window: int, penalty: float) -> np.ndarray:
    """Ridge logistic regressions of the outcome on the cards, with no intercept, in a moving window.

    Args:
        task: The deck.
        arrays: The sessions. To regress the responses, put them in place of the outcomes.
        window: How many trials each regression spans, missing ones included. It never spans two sessions.
        penalty: Above zero. `penalty` × w² / 2 is added to the negative log-likelihood for each weight w.

    Returns:
        Trials × cards: the weights of the window that ends at each trial.
    """
    patterns = task.patterns.astype(float)
    weights = np.empty((len(arrays.trial), len(task.cards)))

    def work(first: int, stop: int) -> None:
        rolling_ridge_logistic(arrays, first, stop, patterns, window, float(penalty), weights)

    parallel_for(work, arrays.n_sessions, _NANOSECONDS_PER_WINDOW * len(weights))
    return weights
