"""Meeter et al.'s strategy fits over stretches of trials, and their search for switch points.

Each moving window gets the strategy that fits it best. Consecutive windows with one strategy make a block, and where
one block gives way to another, the switch is dated to the trials on which the fits change most.
"""

from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.inference.kernels.window_fits import UNCLASSIFIED, Extremes, classify_stretches, find_extremes
from cuelens.inference.parallel import parallel_for
from cuelens.models.strategies import CONSISTENCY, RANDOM

# The paper's settings.
AIC_MARGIN = 1.0  # a strategy has one parameter more than random responding
WINDOW = 24
STEP = 12
_CLOSE = 4  # trials between two extremes that still make one switch

_NANOSECONDS_A_TRIAL = 20


class Method(NamedTuple):
    """The settings of the analysis. The defaults are the paper's.

    Attributes:
        answers: Strategies × patterns, as in `Strategies`.
        consistency: The assumed probability that a response keeps to its strategy.
        length: The number of trials in a window.
        step: The number of trials from the start of one window to that of the next.
        margin: The log-likelihood by which a strategy must beat random responding.
        shortest: The fewest windows that make a block.
    """

    answers: np.ndarray
    consistency: float = CONSISTENCY
    length: int = WINDOW
    step: int = STEP
    margin: float = AIC_MARGIN
    shortest: int = 2


class Stretches(NamedTuple):
    """Stretches of trials: for each, its session, and the numbers of its first and its last trial."""

    session: np.ndarray
    start: np.ndarray
    stop: np.ndarray


class BestStrategies(NamedTuple):
    """For each stretch, its row of `Strategies` or `UNCLASSIFIED`, and whether a later row fitted just as well."""

    strategy: np.ndarray
    tied: np.ndarray


class Blocks(NamedTuple):
    """Runs of windows with one strategy: for each, its session, its first and last trial, and that strategy."""

    session: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    strategy: np.ndarray


class Switches(NamedTuple):
    """Changes between blocks, in the order of their sessions. Each field has an entry for each switch.

    Attributes:
        session: Its session, from 0.
        trial: The first trial under the new strategy: the middle of `low` and `high`.
        low: The first trial on which it may lie.
        high: The last.
        located: False where `low` to `high` is the paper's area of insecurity.
        before: The old strategy, as a row of `Strategies`.
        after: The new strategy.
        adoption: True where no block comes before, and random responding is assumed.
    """

    session: np.ndarray
    trial: np.ndarray
    low: np.ndarray
    high: np.ndarray
    located: np.ndarray
    before: np.ndarray
    after: np.ndarray
    adoption: np.ndarray


def moving_windows(arrays: TrialArrays, method: Method) -> Stretches:
    """Every full window of every session, in order."""
    n_windows = np.maximum((arrays.last_trials - method.length) // method.step + 1, 0).astype(np.int64)
    session = np.repeat(np.arange(arrays.n_sessions), n_windows)
    first_of_session = np.cumsum(n_windows) - n_windows
    number_in_session = np.arange(len(session)) - first_of_session[session]
    start = 1 + method.step * number_in_session
    return Stretches(session, start, start + method.length - 1)


def best_strategies(arrays: TrialArrays, method: Method, stretches: Stretches) -> BestStrategies:
    """The likeliest strategy of each stretch, or random if none beats that by the margin. A tie goes to the earlier.

    Args:
        arrays: The trials.
        method: The strategies, their consistency and the margin.
        stretches: Trials that lie within their sessions. It is fastest with each session's stretches together.
    """
    stretches = _for_kernel(stretches)
    n_stretches = len(stretches.session)
    best = BestStrategies(strategy=np.empty(n_stretches, np.int64), tied=np.empty(n_stretches, bool))

    def work(first: int, stop: int) -> None:
        classify_stretches(arrays, method, stretches, first, stop, best)

    parallel_for(work, n_stretches, _NANOSECONDS_A_TRIAL * len(arrays.trial))
    return best


def runs(session: np.ndarray, strategy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last row of each run of one strategy within one session."""
    differs_from_next = (np.diff(session) != 0) | (np.diff(strategy) != 0)
    begins = np.ones(len(session), bool)
    begins[1:] = differs_from_next
    ends = np.ones(len(session), bool)
    ends[:-1] = differs_from_next
    return np.flatnonzero(begins), np.flatnonzero(ends)


def strategy_blocks(method: Method, windows: Stretches, strategy: np.ndarray) -> Blocks:
    """The runs of at least `method.shortest` windows with one strategy, which may be random.

    Args:
        method: The settings.
        windows: From `moving_windows`.
        strategy: The best strategy of each window.
    """
    first, last = runs(windows.session, strategy)
    is_block = (last - first + 1 >= method.shortest) & (strategy[first] != UNCLASSIFIED)
    first = first[is_block]
    last = last[is_block]
    return Blocks(windows.session[first], windows.start[first], windows.stop[last], strategy[first])


def count_switches(arrays: TrialArrays, method: Method) -> np.ndarray:
    """The number of switches in each session, without dating them. A novice's adoption of a strategy is one."""
    blocks = _find_blocks(arrays, method)
    switched = blocks.strategy != _strategy_before(arrays, blocks)
    return np.bincount(blocks.session[switched], minlength=arrays.n_sessions)


def find_switches(arrays: TrialArrays, method: Method) -> Switches:
    """The whole analysis, from the trials to dated switches."""
    return locate_switches(arrays, method, _find_blocks(arrays, method))


def locate_switches(arrays: TrialArrays, method: Method, blocks: Blocks) -> Switches:
    """Date each switch, between the start of the old block's last window and the end of the new block's first.

    Args:
        arrays: The trials.
        method: The settings.
        blocks: From `strategy_blocks`.
    """
    strategy_before = _strategy_before(arrays, blocks)
    new_block = np.flatnonzero(blocks.strategy != strategy_before)
    session = blocks.session[new_block]
    before = strategy_before[new_block]
    after = blocks.strategy[new_block]
    adoption = _is_first_of_session(blocks)[new_block]

    origin = _start_of_responding(arrays, method)[session]
    earliest = np.where(adoption, origin, blocks.stop[new_block - 1] - method.length + 1)
    latest = blocks.start[new_block] + method.length - 1
    searched = _for_kernel(Stretches(session, earliest, latest))
    extremes = Extremes(searched.start.copy(), searched.start.copy(), searched.start.copy())
    find_extremes(arrays, method, searched, before, after, extremes)
    low, high, located = _span_of_extremes(extremes, before, after)

    # The paper dates a strategy that the first window already shows to the middle of the first step.
    from_the_start = adoption & (blocks.start[new_block] <= origin)
    low = np.where(from_the_start, origin, low)
    high = np.where(from_the_start, origin + method.step - 1, high)
    return Switches(
        session=session,
        trial=(low + high) // 2,
        low=low,
        high=high,
        located=located | from_the_start,
        before=before,
        after=after,
        adoption=adoption,
    )


def _find_blocks(arrays: TrialArrays, method: Method) -> Blocks:
    windows = moving_windows(arrays, method)
    return strategy_blocks(method, windows, best_strategies(arrays, method, windows).strategy)


def _is_first_of_session(blocks: Blocks) -> np.ndarray:
    return np.diff(blocks.session, prepend=-1) != 0


def _strategy_before(arrays: TrialArrays, blocks: Blocks) -> np.ndarray:
    """The strategy that each block follows. A novice starts at random; anyone else brings their first one with them."""
    at_start = np.where(arrays.restarts[blocks.session], RANDOM, blocks.strategy)
    return np.where(_is_first_of_session(blocks), at_start, np.roll(blocks.strategy, 1))


def _start_of_responding(arrays: TrialArrays, method: Method) -> np.ndarray:
    """For each session, trial 1; or its first response, if that is over a step late, as after paired associates."""
    never = np.iinfo(arrays.trial.dtype).max
    first_answered = np.minimum.reduceat(np.where(arrays.answered, arrays.trial, never), arrays.offsets[:-1])
    return np.where(first_answered > method.step, first_answered, 1)


def _span_of_extremes(
    extremes: Extremes, before: np.ndarray, after: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`low`, `high` and `located`: the nearest two extremes if they are close, and otherwise the span of them all."""
    # Random's fit never changes, so it has no extreme. Repeating the other strategy's leaves two distinct ones.
    old_falls = np.where(before == RANDOM, extremes.new_rises, extremes.old_falls)
    new_rises = np.where(after == RANDOM, extremes.old_falls, extremes.new_rises)
    trials = np.sort(np.column_stack([old_falls, new_rises, extremes.all_change]), axis=1)
    first = trials[:, 0]
    middle = trials[:, 1]
    last = trials[:, 2]

    has_three = (before != RANDOM) & (after != RANDOM)
    early_pair_is_nearest = middle - first <= last - middle
    pair_low = np.where(has_three & ~early_pair_is_nearest, middle, first)
    pair_high = np.where(has_three & early_pair_is_nearest, middle, last)
    located = pair_high - pair_low <= _CLOSE
    return np.where(located, pair_low, first), np.where(located, pair_high, last), located


def _for_kernel(stretches: Stretches) -> Stretches:
    """The same stretches in one type of array, since each other type would compile the kernels again."""
    return Stretches._make(np.array(field, np.int64) for field in stretches)
