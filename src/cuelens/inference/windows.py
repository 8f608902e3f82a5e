"""Meeter et al.'s strategy fits over stretches of trials, and their search for switch points.

A strategy's fit is its log-likelihood less that of random responding. It is computed from the counts of responses
that keep to it and that break it, so ties are exact.
"""

from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.inference.kernels.compiling import compiled, helper
from cuelens.inference.parallel import parallel_for
from cuelens.models.strategies import CONSISTENCY, RANDOM

UNCLASSIFIED = -1  # a stretch with too few responses for any strategy to beat random
AIC_MARGIN = 1.0
WINDOW, STEP = 24, 12
_CLOSE = 4  # trials between two extremes that still make one switch


class Stretches(NamedTuple):
    session: np.ndarray
    start: np.ndarray  # trial numbers, both included
    stop: np.ndarray


class Method(NamedTuple):
    answers: np.ndarray  # of `Strategies`
    consistency: float = CONSISTENCY
    length: int = WINDOW
    step: int = STEP
    margin: float = AIC_MARGIN  # by which a strategy must beat random responding
    shortest: int = 2  # windows in a block


def moving_windows(arrays: TrialArrays, method: Method) -> Stretches:
    """Every full window of every session."""
    counts = np.maximum((arrays.last_trials - method.length) // method.step + 1, 0).astype(np.int64)
    session = np.repeat(np.arange(arrays.n_sessions), counts)
    start = 1 + method.step * (np.arange(len(session)) - (np.cumsum(counts) - counts)[session])
    return Stretches(session, start, start + method.length - 1)


def best_strategies(arrays: TrialArrays, method: Method, stretches: Stretches) -> tuple[np.ndarray, np.ndarray]:
    """The strategy of each stretch, and whether a later one tied with it. Stretches must be in session order."""
    best, tied = np.empty(len(stretches.session), np.int64), np.empty(len(stretches.session), bool)
    table = np.column_stack(stretches).astype(np.int64)

    def work(first: int, stop: int) -> None:
        part = slice(first, stop)
        _classify(arrays[:5], method.answers, method.consistency, method.margin, table[part], best[part], tied[part])

    parallel_for(work, len(best), 20 * len(arrays.trial))
    return best, tied


def runs(session: np.ndarray, strategy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last row of each run of one strategy within one session."""
    firsts = np.flatnonzero(np.diff(session, prepend=-1) | np.diff(strategy, prepend=-2))
    return firsts, np.append(firsts[1:], len(strategy))[: len(firsts)] - 1


def strategy_blocks(method: Method, windows: Stretches, strategy: np.ndarray) -> tuple[Stretches, np.ndarray]:
    """Runs of two or more windows with one strategy, random included, and that strategy."""
    firsts, lasts = runs(windows.session, strategy)
    kept = (lasts - firsts + 1 >= method.shortest) & (strategy[firsts] != UNCLASSIFIED)
    firsts, lasts = firsts[kept], lasts[kept]
    return Stretches(windows.session[firsts], windows.start[firsts], windows.stop[lasts]), strategy[firsts]


def block_changes(blocks: Stretches, strategy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The blocks that begin with a switch, and the strategy before each. Everyone starts at random."""
    before = np.where(np.diff(blocks.session, prepend=-1) != 0, RANDOM, np.roll(strategy, 1))
    changed = np.flatnonzero(before != strategy)
    return changed, before[changed]


def _find_blocks(arrays: TrialArrays, method: Method) -> tuple[Stretches, np.ndarray]:
    windows = moving_windows(arrays, method)
    return strategy_blocks(method, windows, best_strategies(arrays, method, windows)[0])


def count_switches(arrays: TrialArrays, method: Method) -> np.ndarray:
    blocks, strategy = _find_blocks(arrays, method)
    return np.bincount(blocks.session[block_changes(blocks, strategy)[0]], minlength=arrays.n_sessions)


class Switches(NamedTuple):
    session: np.ndarray
    trial: np.ndarray  # the first under the new strategy; in an area of insecurity, its middle
    low: np.ndarray
    high: np.ndarray
    located: np.ndarray  # false for an area of insecurity
    before: np.ndarray
    after: np.ndarray
    adoption: np.ndarray  # true where no block comes before, and random responding is assumed


def find_switches(arrays: TrialArrays, method: Method) -> Switches:
    return locate_switches(arrays, method, *_find_blocks(arrays, method))


def locate_switches(arrays: TrialArrays, method: Method, blocks: Stretches, strategy: np.ndarray) -> Switches:
    """Search from the start of the old block's last window to the end of the new block's first."""
    answers, consistency, length, step = method[:4]
    changed, before = block_changes(blocks, strategy)
    session, after, start = blocks.session[changed], strategy[changed], blocks.start[changed]
    follows_a_block = (changed > 0) & (blocks.session[changed - 1] == session)
    began = np.minimum.reduceat(np.where(arrays.answered, arrays.trial, 2**30), arrays.offsets[:-1])[session]
    origin = np.where(began > step, began, 1)  # as after paired associates, when answers begin late
    earliest = np.where(follows_a_block, blocks.stop[changed - 1] - length + 1, origin)
    extremes = np.empty((len(changed), 3), np.int64)
    searches = np.column_stack([session, earliest, start + length - 1, before, after]).astype(np.int64)
    _find_extremes(arrays[:5], answers, consistency, step, searches, extremes)

    # Random's fit never changes, so it has no extreme: the strategy on the other side and the total decide.
    extremes[:, 0] = np.where(before == RANDOM, extremes[:, 1], extremes[:, 0])
    extremes[:, 1] = np.where(after == RANDOM, extremes[:, 0], extremes[:, 1])
    first, middle, last = np.sort(extremes, axis=1).T
    early_pair = middle - first <= last - middle
    three = (before != RANDOM) & (after != RANDOM)
    low, high = np.where(three & ~early_pair, middle, first), np.where(three & early_pair, middle, last)
    located = high - low <= _CLOSE
    low, high = np.where(located, low, first), np.where(located, high, last)
    from_the_start = ~follows_a_block & (start <= origin)  # the paper dates these to the middle of the first step
    low, high = np.where(from_the_start, origin, low), np.where(from_the_start, origin + step - 1, high)
    return Switches(session, (low + high) // 2, low, high, located | from_the_start, before, after, ~follows_a_block)


@helper
def _running_counts(arrays: tuple, answers: np.ndarray, session: int) -> np.ndarray:
    """For each trial number from 0: how many responses so far kept to each strategy, broke it, and were given."""
    offsets, trials, shown, _, responses = arrays
    count = len(answers)
    counts = np.zeros((trials[offsets[session + 1] - 1] + 1, 2 * count + 1), np.int32)
    for t in range(offsets[session], offsets[session + 1]):
        if responses[t] != MISSING:
            for strategy in range(count):
                agreement = answers[strategy, shown[t]] * (2 * responses[t] - 1)
                counts[trials[t], strategy], counts[trials[t], count + strategy] = agreement > 0, agreement < 0
            counts[trials[t], 2 * count] = 1
    for trial in range(1, len(counts)):
        for column in range(counts.shape[1]):
            counts[trial, column] += counts[trial - 1, column]
    return counts


@compiled
def _classify(
    arrays: tuple,
    answers: np.ndarray,
    consistency: float,
    margin: float,
    stretches: np.ndarray,
    best: np.ndarray,
    tied: np.ndarray,
) -> None:
    reward, penalty, count = np.log(2 * consistency), np.log(2 - 2 * consistency), len(answers)
    counts = np.zeros((1, 1), np.int32)
    for row in range(len(stretches)):
        if row == 0 or stretches[row, 0] != stretches[row - 1, 0]:
            counts = _running_counts(arrays, answers, stretches[row, 0])
        before, last = stretches[row, 1] - 1, stretches[row, 2]
        decidable = (counts[last, -1] - counts[before, -1]) * reward > margin
        best[row], tied[row], best_fit = RANDOM if decidable else UNCLASSIFIED, False, margin
        for strategy in range(RANDOM + 1, count):
            kept = counts[last, strategy] - counts[before, strategy]
            fit = kept * reward + (counts[last, count + strategy] - counts[before, count + strategy]) * penalty
            if fit > best_fit:
                best[row], tied[row], best_fit = strategy, False, fit
            elif fit == best_fit and best[row] > RANDOM:
                tied[row] = True


@compiled
def _find_extremes(
    arrays: tuple, answers: np.ndarray, consistency: float, reach: int, searches: np.ndarray, extremes: np.ndarray
) -> None:
    """Where the old strategy's fit falls most, the new one's rises most, and all fits together change most."""
    reward, penalty, count = np.log(2 * consistency), np.log(2 - 2 * consistency), len(answers)
    changes, largest = np.empty(count), np.empty(3)
    for row in range(len(searches)):
        session, earliest, latest, old, new = searches[row]
        counts = _running_counts(arrays, answers, session)
        largest[:], extremes[row] = -np.inf, earliest
        for trial in range(max(earliest, reach + 1), min(latest, len(counts) - reach) + 1):
            before, now, after, total = trial - 1 - reach, trial - 1, trial - 1 + reach, 0.0
            for strategy in range(count):
                other = count + strategy
                kept = counts[after, strategy] - 2 * counts[now, strategy] + counts[before, strategy]
                broken = counts[after, other] - 2 * counts[now, other] + counts[before, other]
                changes[strategy] = kept * reward + broken * penalty
                total += abs(changes[strategy])
            for kind, size in enumerate((-changes[old], changes[new], total)):
                if size > largest[kind] + 1e-9:
                    largest[kind], extremes[row, kind] = size, trial
