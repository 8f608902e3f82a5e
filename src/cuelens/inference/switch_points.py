"""From the hidden Markov model's posterior to a list of switches.

Each change of the likeliest strategy is a candidate. It is given a 95% credible interval, and it is listed if a
switch within that interval is more likely than not.
"""

from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.inference.kernels.strategy_posteriors import StrategyTable
from cuelens.inference.kernels.switch_candidates import Candidates, find_candidates
from cuelens.inference.parallel import parallel_for
from cuelens.inference.strategy_chain import Chain

_NANOSECONDS_A_TRIAL = 100


class Placed(NamedTuple):
    """Switches, in the order of their sessions and trials. Each field has an entry for each switch.

    Attributes:
        session: Its session, from 0.
        trial: The best estimate of the first trial under the new strategy.
        low: The first trial of the 95% credible interval for `trial`.
        high: The last trial of that interval.
        before: The old strategy, as a row of `Strategies`.
        after: The new strategy.
        probability: The probability of any switch from `low` to `high`.
    """

    session: np.ndarray
    trial: np.ndarray
    low: np.ndarray
    high: np.ndarray
    before: np.ndarray
    after: np.ndarray
    probability: np.ndarray


def place_switches(arrays: TrialArrays, answers: np.ndarray, chain: Chain) -> Placed:
    """The switches that are more likely than not. A session without responses has none.

    Args:
        arrays: The trials.
        answers: Strategies × patterns, as in `Strategies`.
        chain: The model's parameters.
    """
    table = StrategyTable.of(answers)
    n_rows = len(arrays.trial)
    candidates = Candidates.for_rows(n_rows)

    def work(first: int, stop: int) -> None:
        find_candidates(arrays, table, chain, first, stop, candidates)

    parallel_for(work, arrays.n_sessions, _NANOSECONDS_A_TRIAL * n_rows)
    session_of_row = arrays.session_of_row
    has_responses = arrays.response_counts > 0
    rows = np.flatnonzero((candidates.probability > 0.5) & has_responses[session_of_row])
    return Placed(
        session=session_of_row[rows],
        trial=arrays.trial[rows].astype(np.int64),
        low=candidates.low[rows].astype(np.int64),
        high=candidates.high[rows].astype(np.int64),
        before=candidates.before[rows].astype(np.int64),
        after=candidates.after[rows].astype(np.int64),
        probability=candidates.probability[rows].clip(0, 1),
    )
