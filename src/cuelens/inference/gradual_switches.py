"""What the windows find in learners who never switch."""

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.inference.parallel import parallel_for
from cuelens.inference.windows import Method, count_switches

_RUNS = 80


def gradual_switches(arrays: TrialArrays, chances: np.ndarray, method: Method, seed: int) -> np.ndarray:
    """Sessions × runs: the switches counted when each trial is answered with the second outcome by its chance.

    Every session meets the same draws, so its result does not depend on the others.
    """
    counts = np.empty((arrays.n_sessions, _RUNS))
    draws = np.random.default_rng(seed).random((arrays.last_trials.max() + 1, _RUNS)).T

    def work(first: int, stop: int) -> None:
        for session in range(first, stop):
            own = slice(*arrays.offsets[session : session + 2])
            responses = np.where(arrays.answered_in(own), draws[:, arrays.trial[own]] < chances[own], np.int8(MISSING))
            counts[session] = count_switches(arrays.repeat(session, _RUNS)._replace(response=responses.ravel()), method)

    parallel_for(work, arrays.n_sessions, 50.0 * _RUNS * len(arrays.trial))
    return counts
