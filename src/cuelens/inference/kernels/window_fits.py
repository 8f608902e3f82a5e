"""The compiled loops of `windows`: the strategies' fits over stretches of trials.

A strategy's fit is its log-likelihood less that of random responding. It is computed from the counts of responses
that keep to it and that break it, so ties are exact.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.inference.kernels.compiling import compiled, helper
from cuelens.models.maths import inline
from cuelens.models.strategies import RANDOM, likelihood_ratio

if TYPE_CHECKING:
    from cuelens.inference.windows import BestStrategies, Method, Stretches

UNCLASSIFIED = -1  # a stretch with too few responses for any strategy to beat random
_ROUNDING = 1e-9  # a later trial must be more extreme by more than this


class Extremes(NamedTuple):
    """For each switch, the trials on which the fits change most.

    Attributes:
        old_falls: Where the old strategy's fit falls most.
        new_rises: Where the new strategy's fit rises most.
        all_change: Where the absolute changes of all the strategies' fits have the largest sum.
    """

    old_falls: np.ndarray
    new_rises: np.ndarray
    all_change: np.ndarray


class _RunningCounts(NamedTuple):
    """One session's responses up to each trial number, from 0. The counts of a stretch are a difference of two rows."""

    answered: np.ndarray  # for each trial
    kept: np.ndarray  # trials × strategies
    broken: np.ndarray  # trials × strategies


@helper
def _running_counts(arrays: TrialArrays, answers: np.ndarray, session: int) -> _RunningCounts:
    n_strategies = len(answers)
    last_trial = arrays.trial[arrays.offsets[session + 1] - 1]
    answered = np.zeros(last_trial + 1, np.int32)
    kept = np.zeros((last_trial + 1, n_strategies), np.int32)
    broken = np.zeros((last_trial + 1, n_strategies), np.int32)
    row = arrays.offsets[session]
    for trial in range(1, last_trial + 1):
        pattern = arrays.pattern[row]
        answer = 0  # -1 or 1, as in `answers`; 0 for a miss, and for a trial that the file lacks
        if arrays.trial[row] == trial:
            if arrays.response[row] != MISSING:
                answer = 2 * arrays.response[row] - 1
            row += 1
        answered[trial] = answered[trial - 1] + abs(answer)
        for strategy in range(n_strategies):
            agreement = answer * answers[strategy, pattern]
            kept[trial, strategy] = kept[trial - 1, strategy] + (agreement > 0)
            broken[trial, strategy] = broken[trial - 1, strategy] + (agreement < 0)
    return _RunningCounts(answered, kept, broken)


@inline
def _count(running: np.ndarray, strategy: int, start: int, stop: int) -> int:
    """From running counts, the count over the trials from `start` to `stop`, both included."""
    return running[stop, strategy] - running[start - 1, strategy]


@inline
def _change_in_count(running: np.ndarray, strategy: int, trial: int, reach: int) -> int:
    """The count over `reach` trials from `trial` on, less that over the `reach` trials before."""
    return _count(running, strategy, trial, trial + reach - 1) - _count(running, strategy, trial - reach, trial - 1)


@inline
def _fits_of_one_response(consistency: float) -> tuple[float, float]:
    """What a response adds to a strategy's fit if it keeps to it, and if it breaks it."""
    return np.log(likelihood_ratio(1.0, consistency)), np.log(likelihood_ratio(-1.0, consistency))


@compiled
def classify_stretches(
    arrays: TrialArrays, method: "Method", stretches: "Stretches", first: int, stop: int, best: "BestStrategies"
) -> None:
    """Fill in `best` for the stretches from `first` up to `stop`."""
    fit_if_kept, fit_if_broken = _fits_of_one_response(method.consistency)
    for index in range(first, stop):
        if index == first or stretches.session[index] != stretches.session[index - 1]:
            answered, kept, broken = _running_counts(arrays, method.answers, stretches.session[index])
        start = stretches.start[index]
        end = stretches.stop[index]
        perfect_fit = (answered[end] - answered[start - 1]) * fit_if_kept
        winner = RANDOM if perfect_fit > method.margin else UNCLASSIFIED
        best_fit = method.margin
        tied = False
        for strategy in range(RANDOM + 1, len(method.answers)):
            fit = _count(kept, strategy, start, end) * fit_if_kept
            fit += _count(broken, strategy, start, end) * fit_if_broken
            if fit > best_fit:
                winner = strategy
                best_fit = fit
                tied = False
            elif fit == best_fit and winner > RANDOM:
                tied = True
        best.strategy[index] = winner
        best.tied[index] = tied


@compiled
def find_extremes(
    arrays: TrialArrays, method: "Method", searched: "Stretches", old: np.ndarray, new: np.ndarray, extremes: Extremes
) -> None:
    """Fill in `extremes` for each switch from an `old` to a `new` strategy, within its `searched` stretch.

    The change in a fit on a trial is the fit of `method.step` trials from there on, less that of as many before it.
    Where no trial has that many on both sides, `extremes` keeps the value that it came with.
    """
    fit_if_kept, fit_if_broken = _fits_of_one_response(method.consistency)
    reach = method.step
    change = np.empty(len(method.answers))
    for index in range(len(searched.session)):
        answered, kept, broken = _running_counts(arrays, method.answers, searched.session[index])
        earliest = max(searched.start[index], reach + 1)
        latest = min(searched.stop[index], len(answered) - reach)
        largest_fall = largest_rise = largest_total = -np.inf
        for trial in range(earliest, latest + 1):
            total = 0.0
            for strategy in range(len(change)):
                change[strategy] = (
                    _change_in_count(kept, strategy, trial, reach) * fit_if_kept
                    + _change_in_count(broken, strategy, trial, reach) * fit_if_broken
                )
                total += abs(change[strategy])
            if -change[old[index]] > largest_fall + _ROUNDING:
                largest_fall = -change[old[index]]
                extremes.old_falls[index] = trial
            if change[new[index]] > largest_rise + _ROUNDING:
                largest_rise = change[new[index]]
                extremes.new_rises[index] = trial
            if total > largest_total + _ROUNDING:
                largest_total = total
                extremes.all_change[index] = trial
