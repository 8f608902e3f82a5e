"""From the hidden Markov model's posterior to a list of switches."""

from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.inference.kernels.compiling import compiled, helper
from cuelens.inference.parallel import parallel_for
from cuelens.inference.strategy_chain import FIRST, Chain, agreements, look_ahead, look_back, rate_at

_MERGE_BELOW = 1.5  # expected switches, under which two neighbouring changes of the likeliest strategy are one
_BEGIN, _END, _BEFORE, _AFTER = range(4)


class Placed(NamedTuple):
    session: np.ndarray
    trial: np.ndarray
    low: np.ndarray
    high: np.ndarray
    before: np.ndarray
    after: np.ndarray
    probability: np.ndarray  # of a switch from `low` to `high`


def place_switches(arrays: TrialArrays, answers: np.ndarray, chain: Chain) -> Placed:
    """Those that are more likely than not."""
    rules, rows = agreements(answers), len(arrays.trial)
    probability, details = np.zeros(rows), np.empty((rows, 4), np.int32)  # each is written at the row of its trial
    parallel_for(
        lambda first, stop: _place(arrays[:5], rules, tuple(chain), first, stop, probability, details),
        arrays.n_sessions,
        100 * rows,
    )
    found = np.flatnonzero((probability > 0.5) & (arrays.response_counts > 0)[arrays.session_of_row])
    low, high, before, after = details[found].T.astype(np.int64)
    return Placed(
        arrays.session_of_row[found],
        arrays.trial[found].astype(np.int64),
        low,
        high,
        before,
        after,
        probability[found].clip(0, 1),
    )


@compiled
def _place(
    arrays: tuple, rules: tuple, chain: tuple, first: int, stop: int, probability: np.ndarray, details: np.ndarray
) -> None:
    strategies = len(rules[1])
    for session in range(first, stop):
        row, trials = arrays[0][session], arrays[1][arrays[0][session] : arrays[0][session + 1]]
        beliefs, gains = np.empty((len(trials), strategies)), np.empty((len(trials), strategies))
        switched, totals = np.empty(len(trials)), np.zeros(FIRST + strategies)
        look_ahead(arrays, rules, chain, session, beliefs, totals)
        ahead = beliefs.copy()
        look_back(arrays, rules, chain, session, beliefs, gains, switched, totals)
        for begin, end, before, after in _changes(beliefs, switched):
            mass = np.zeros(end)  # of a switch from `before` to `after`, up to each trial
            for t in range(begin, end):
                mass[t] = mass[t - 1] + ahead[t - 1, before] * rate_at(chain, session, trials[t]) * gains[t, after]
            low = high = begin
            for t in range(begin, end - 1):
                low, high = low + (mass[t] < 0.025 * mass[-1]), high + (mass[t] < 0.975 * mass[-1])
            unswitched = 0.0
            for s in range(strategies):
                staying = beliefs[low - 1, s]
                for t in range(low, high + 1):
                    staying *= (
                        ahead[t - 1, s]
                        * (1 - rate_at(chain, session, trials[t]))
                        * gains[t, s]
                        / (beliefs[t - 1, s] + 1e-300)
                    )
                unswitched += staying
            best = row + _likeliest_trial(switched, low, high)
            probability[best] = 1 - unswitched
            details[best, 0], details[best, 1], details[best, 2], details[best, 3] = (
                trials[low],
                trials[high],
                before,
                after,
            )


@helper
def _changes(beliefs: np.ndarray, switched: np.ndarray) -> np.ndarray:
    """For each change of the likeliest strategy: the rows nearer to it than to any other, and the two strategies."""
    changes, count = np.empty((len(beliefs), 4), np.int64), 0
    latest, current = 0, beliefs[0].argmax()
    for t in range(1, len(beliefs)):
        likeliest = beliefs[t].argmax()
        if likeliest != current:
            changes[count, _BEGIN], changes[count, _END] = (latest + t) // 2 + 1 if count else 1, len(beliefs)
            changes[count, _BEFORE], changes[count, _AFTER] = current, likeliest
            if count:
                changes[count - 1, _END] = changes[count, _BEGIN]
            latest, current, count = t, likeliest, count + 1
    kept = 0
    for change in range(count):
        if kept and switched[changes[kept - 1, _BEGIN] : changes[change, _END]].sum() < _MERGE_BELOW:
            changes[kept - 1, _END], changes[kept - 1, _AFTER] = changes[change, _END], changes[change, _AFTER]
            kept -= changes[kept - 1, _BEFORE] == changes[kept - 1, _AFTER]
        else:
            for column in range(4):
                changes[kept, column] = changes[change, column]
            kept += 1
    return changes[:kept]


@helper
def _likeliest_trial(switched: np.ndarray, low: int, high: int) -> int:
    """The row with the most probability of a switch within two of it. Nearer rows count a little more."""
    best, most = low, -1.0
    for t in range(low, high + 1):
        support = 0.0
        for near in range(max(t - 2, 0), min(t + 3, len(switched))):
            support += (1 - 0.1 * abs(near - t)) * switched[near]
        if support > most + 1e-12:
            best, most = t, support
    return best
