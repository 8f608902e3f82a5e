"""How well is one switch of strategy detected and placed? Meeter et al.'s simulation, for any deck and length."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task
from cuelens.inference import windows
from cuelens.inference.simulate_trials import draw_trials, follow, switching_path
from cuelens.inference.strategy_chain import Chain, Sharing, estimate, first_guess
from cuelens.inference.switch_points import place_switches
from cuelens.inference.windows import STEP, WINDOW, Method, Switches
from cuelens.models.strategies import RANDOM, Strategies, usable_strategies
from cuelens.planning import chunks
from cuelens.planning.strategy_recovery import fit_whole_sessions

# The paper leaves its search for switches partly open, so there are three readings of it.
WINDOWS = "windows"
_LATE_ADOPTIONS = "windows, and a late first adoption"
_ANY_TWO_WINDOWS = "windows, any two that differ"
EXACT = "exact"
_METHODS = (WINDOWS, _LATE_ADOPTIONS, _ANY_TWO_WINDOWS, EXACT)
_MEASURES = ("detected", "false_alarms", "within_2", "within_5", "insecure_but_covered", "both_strategies")
# It also counts spurious fits to a whole series, and does not say whether "random" is one.
_SINGLE_FIT = "one fit to the whole series"
NEITHER_STRATEGY = "neither strategy"
_NOR_RANDOM = "neither strategy, nor random"


class SwitchingSeries(NamedTuple):
    """Simulated sessions, of which every other one has a switch."""

    arrays: TrialArrays
    switch_trial: np.ndarray  # for each series, the first trial under the new strategy; 0 if it has no switch
    strategy: np.ndarray  # series × trials

    @property
    def has_switch(self) -> np.ndarray:
        return self.switch_trial > 0


class SwitchRecovery(NamedTuple):
    """Shares of the series that switch; but `false_alarms` is a share of those that do not."""

    methods: pd.DataFrame  # a row for each way of finding switches
    spurious: pd.DataFrame  # how often one fit to a whole series gives a strategy that was never used


def can_show_switches(strategies: Strategies, trials: int) -> bool:
    """Whether the windows could find a switch: it takes two strategies, and two windows."""
    return len(strategies.names) > 1 and trials >= WINDOW + STEP


def recover_switches(task: Task, trials: int, errors: float, runs: int, workers: chunks.Workers) -> SwitchRecovery:
    """Simulate series as `switching_series` does, and search them for switches by each method."""
    chunk_size = 2 * (chunks.TRIALS // trials)  # even, so that half of every chunk switches
    simulation = partial(_count_series, task, trials, errors)
    (counts,) = workers.total("simulating switches", [simulation], runs, chunk_size)
    n_steady = runs // 2
    n_switching = runs - n_steady

    methods = pd.DataFrame({"method": _METHODS})
    for measure in _MEASURES:
        out_of = n_steady if measure == "false_alarms" else n_switching
        methods[measure] = [counts[method, measure] / out_of for method in _METHODS]
    readings = [NEITHER_STRATEGY, _NOR_RANDOM]
    shares = [counts[_SINGLE_FIT, reading] / n_switching for reading in readings]
    return SwitchRecovery(methods, pd.DataFrame({"reading": readings, "share": shares}))


def switching_series(task: Task, trials: int, errors: float, runs: int, rng: np.random.Generator) -> SwitchingSeries:
    """Simulate followers of strategies drawn at random. Every other one switches once, in the middle half.

    Args:
        task: The deck.
        trials: The length of a series.
        errors: How often a follower breaks their strategy.
        runs: The number of series.
        rng: The source of randomness.
    """
    strategies = usable_strategies(task)
    n_strategies = len(strategies.names)
    arrays = draw_trials(task, runs, trials, rng)
    switch_trial = rng.integers(trials // 4 + 1, 3 * trials // 4 + 1, runs)
    switch_trial[1::2] = 0
    first = rng.integers(n_strategies, size=runs)
    switched = arrays.trial == switch_trial[arrays.session_of_row]
    strategy = switching_path(arrays, first, switched, n_strategies, rng)
    answered = follow(arrays, strategies, strategy, 1 - errors, rng)
    return SwitchingSeries(answered, switch_trial, strategy.reshape(runs, trials))


def fit_one_chain(arrays: TrialArrays, answers: np.ndarray) -> Chain:
    """The hidden Markov model over these strategies × patterns, with one set of parameters for all the series."""
    one_group = np.zeros(arrays.n_sessions, int)
    return estimate(arrays, answers, first_guess(arrays, answers), Sharing.within(one_group))


def _count_series(
    task: Task, trials: int, errors: float, runs: int, rng: np.random.Generator
) -> Counter[tuple[str, str]]:
    """Simulate and search one chunk. The counts of series are by method and measure."""
    series = switching_series(task, trials, errors, runs, rng)
    answers = usable_strategies(task).answers
    counts = {method: _grade(series, switches) for method, switches in _search(series.arrays, answers).items()}
    counts[_SINGLE_FIT] = _count_spurious_fits(series, answers)
    return Counter({(method, name): count for method in counts for name, count in counts[method].items()})


def _search(arrays: TrialArrays, answers: np.ndarray) -> dict[str, Switches]:
    """The switches that each method reports."""
    between_blocks = windows.find_switches(arrays, Method(answers))
    between_windows = windows.find_switches(arrays, Method(answers, shortest=1))
    return {
        WINDOWS: _only(between_blocks, ~between_blocks.adoption),
        # A first block counts as a switch too, if the first window does not yet show it.
        _LATE_ADOPTIONS: _only(between_blocks, between_blocks.low > 1),
        _ANY_TWO_WINDOWS: _only(between_windows, ~between_windows.adoption),
        EXACT: _exact_switches(arrays, answers),
    }


def _only(switches: Switches, kept: np.ndarray) -> Switches:
    return Switches(*(column[kept] for column in switches))


def _exact_switches(arrays: TrialArrays, answers: np.ndarray) -> Switches:
    """The hidden Markov model's switches in the form of the windows', so that they are graded alike."""
    placed = place_switches(arrays, answers, fit_one_chain(arrays, answers))
    return Switches(
        session=placed.session,
        trial=placed.trial,
        low=placed.low,
        high=placed.high,
        located=np.ones(len(placed.trial), bool),
        before=placed.before,
        after=placed.after,
        adoption=np.zeros(len(placed.trial), bool),
    )


def _grade(series: SwitchingSeries, reported: Switches) -> dict[str, int]:
    """For each measure, how many series have a reported switch that meets it."""
    session = reported.session
    true_trial = series.switch_trial[session]
    has_switch = series.has_switch[session]
    placed = has_switch & reported.located
    distance = np.abs(reported.trial - true_trial)
    covered = (reported.low <= true_trial) & (true_trial <= reported.high)
    right_before = reported.before == series.strategy[session, 0]
    right_after = reported.after == series.strategy[session, -1]
    meets = {
        "detected": has_switch,
        "false_alarms": ~has_switch,
        "within_2": placed & (distance <= 2),
        "within_5": placed & (distance <= 5),
        "insecure_but_covered": has_switch & ~reported.located & covered,
        "both_strategies": has_switch & right_before & right_after,
    }
    return {measure: len(np.unique(session[met])) for measure, met in meets.items()}


def _count_spurious_fits(series: SwitchingSeries, answers: np.ndarray) -> dict[str, int]:
    """How many series that switch are, as a whole, best fitted by a strategy that they never used."""
    fitted = fit_whole_sessions(series.arrays, Method(answers))
    spurious = series.has_switch & (fitted != series.strategy[:, 0]) & (fitted != series.strategy[:, -1])
    return {
        NEITHER_STRATEGY: int(spurious.sum()),
        _NOR_RANDOM: int((spurious & (fitted != RANDOM)).sum()),
    }
