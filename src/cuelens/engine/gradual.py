"""What the windows find in learners who never switch."""

import numpy as np

from cuelens.engine.threads import share
from cuelens.engine.windows import Method, count_switches
from cuelens.study import MISSING, Series

_RUNS = 80


def gradual_switches(series: Series, chances: np.ndarray, method: Method, seed: int) -> np.ndarray:
    """Sessions × runs: the switches counted when each trial is answered with the second outcome by its chance.

    Every session meets the same draws, so its result does not depend on the others.
    """
    counts = np.empty((series.sessions, _RUNS))
    draws = np.random.default_rng(seed).random((series.last_trials.max() + 1, _RUNS)).T

    def work(first: int, stop: int) -> None:
        for session in range(first, stop):
            own = slice(*series.offsets[session : session + 2])
            responses = np.where(series.answered_in(own), draws[:, series.trial[own]] < chances[own], np.int8(MISSING))
            counts[session] = count_switches(series.repeat(session, _RUNS)._replace(response=responses.ravel()), method)

    share(work, series.sessions, 50.0 * _RUNS * len(series.trial))
    return counts
