"""What the windows find in learners who never switch."""

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.inference.parallel import parallel_for
from cuelens.inference.windows import Method, count_switches

_RUNS = 80  # simulations of each session: enough to put two in each tail of a 95% range
_NANOSECONDS_A_TRIAL = 50


def gradual_switches(arrays: TrialArrays, p_second: np.ndarray, method: Method, seed: int) -> np.ndarray:
    """Answer each session's own trials many times over, and count the switches that the windows find.

    Args:
        arrays: The trials. Those that were missed stay missed.
        p_second: For each row, a gradual learner's probability of answering with the second outcome.
        method: The settings of the windows.
        seed: Every session meets the same random draws, so that its result does not depend on the others.

    Returns:
        Sessions × runs: the number of switches.
    """
    counts = np.empty((arrays.n_sessions, _RUNS))
    # Drawn trial by trial, so that a longer session elsewhere in the study does not change the earlier trials' draws.
    draws = np.random.default_rng(seed).random((arrays.last_trials.max() + 1, _RUNS)).T

    def work(first: int, stop: int) -> None:
        for session in range(first, stop):
            rows = arrays.rows_of(session)
            chose_second = draws[:, arrays.trial[rows]] < p_second[rows]  # runs × trials
            responses = np.where(arrays.answered_in(rows), chose_second, np.int8(MISSING))
            restarts = np.full(_RUNS, arrays.restarts[session])
            simulated = arrays.repeat(session, _RUNS)._replace(response=responses.ravel(), restarts=restarts)
            counts[session] = count_switches(simulated, method)

    parallel_for(work, arrays.n_sessions, _NANOSECONDS_A_TRIAL * _RUNS * len(arrays.trial))
    return counts
