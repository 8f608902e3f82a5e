"""Loops for the lens model: what chance gives, and regressions on a moving window."""

import numpy as np

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.task import Task
from cuelens.inference.engine import Engine
from cuelens.inference.kernels.compiling import compiled, helper
from cuelens.inference.parallel import parallel_for
from cuelens.models.associative import DELTA
from cuelens.models.maths import logistic


def chance_correlations(
    task: Task, arrays: TrialArrays, rate: float, ideal: np.ndarray, r: np.ndarray, flippers: int, seed: int
) -> np.ndarray:
    """Sessions × cards: how many coin-flippers, on a session's own trials, reach its |r(u, w)|.

    Every session meets the same flips, so its result does not depend on the others.
    """
    engine, beaten = Engine(DELTA, task), np.zeros(r.shape, np.int64)
    flips = (np.random.default_rng(seed).random((arrays.lengths.max(), flippers)) < 0.5).astype(np.int8).T

    def work(first: int, stop: int) -> None:
        for session in range(first, stop):
            own = slice(*arrays.offsets[session : session + 2])
            copies = arrays.repeat(session, flippers)
            signal = np.where(arrays.answered_in(own), flips[:, : own.stop - own.start], np.int8(MISSING))
            used = engine.trace(copies._replace(outcome=signal.ravel()), np.array([rate, 1.0]))[1]
            _count_beaten(
                used.reshape(flippers, -1, r.shape[1]), np.ascontiguousarray(ideal[own]), r[session], beaten[session]
            )

    parallel_for(work, arrays.n_sessions, 30.0 * flippers * len(arrays.trial))
    return beaten


@compiled
def _count_beaten(used: np.ndarray, ideal: np.ndarray, r: np.ndarray, beaten: np.ndarray) -> None:
    trials = len(ideal)
    for card in range(len(r)):
        centred = ideal[:, card] - ideal[:, card].mean()
        needed = r[card] ** 2 * (centred * centred).sum() * (1 - 1e-9)
        for flipper in range(len(used)):
            total = squares = products = 0.0
            for t in range(trials):
                weight = used[flipper, t, card]
                total, squares, products = total + weight, squares + weight * weight, products + weight * centred[t]
            beaten[card] += products * products >= needed * (squares - total * total / trials)


def rolling_weights(task: Task, arrays: TrialArrays, window: int, penalty: float) -> np.ndarray:
    """Trials × cards: the ridge logistic regression of `series.outcome` on the window that ends at each trial."""
    weights, patterns = np.empty((len(arrays.trial), len(task.cards))), task.patterns.astype(float)

    def work(first: int, stop: int) -> None:
        _roll(arrays[:5], first, stop, patterns, window, float(penalty), weights)

    parallel_for(work, arrays.n_sessions, 2000.0 * len(weights))
    return weights


@compiled
def _roll(
    arrays: tuple, first: int, stop: int, patterns: np.ndarray, window: int, penalty: float, out: np.ndarray
) -> None:
    offsets, trials, shown, signal, _ = arrays
    system = np.empty((patterns.shape[1], patterns.shape[1] + 1))
    for session in range(first, stop):
        counts, weights, oldest = np.zeros((len(patterns), 2)), np.zeros(patterns.shape[1]), offsets[session]
        for t in range(offsets[session], offsets[session + 1]):
            counts[shown[t], signal[t]] += signal[t] != MISSING
            while trials[oldest] <= trials[t] - window:
                counts[shown[oldest], signal[oldest]] -= signal[oldest] != MISSING
                oldest += 1
            for _ in range(200):  # from the last window's weights, so two or three steps are usual
                if _newton_step(patterns, counts, penalty, weights, system) < 1e-4:
                    break
            for card in range(len(weights)):
                out[t, card] = weights[card]


@helper
def _newton_step(
    patterns: np.ndarray, counts: np.ndarray, penalty: float, weights: np.ndarray, system: np.ndarray
) -> float:
    """One step, shortened where it is long. `system` is room for the Hessian and, in its last column, the gradient."""
    cards = len(weights)
    system[:] = 0.0
    for card in range(cards):
        system[card, card], system[card, cards] = penalty, -penalty * weights[card]
    for pattern in range(len(patterns)):
        seen, log_odds = counts[pattern, 0] + counts[pattern, 1], 0.0
        if seen > 0:
            for card in range(cards):
                log_odds += weights[card] * patterns[pattern, card]
            chance = logistic(log_odds)
            for card in range(cards):
                if patterns[pattern, card]:
                    system[card, cards] += counts[pattern, 1] - seen * chance
                    for other in range(cards):
                        system[card, other] += patterns[pattern, other] * seen * chance * (1 - chance)
    for pivot in range(cards):  # Gauss-Jordan, which needs no pivoting on a positive definite matrix
        for row in range(cards):
            factor = (row != pivot) * system[row, pivot] / system[pivot, pivot]
            for column in range(pivot, cards + 1):
                system[row, column] -= factor * system[pivot, column]
    length = 0.0
    for card in range(cards):
        length += abs(system[card, cards] / system[card, card])
    for card in range(cards):
        weights[card] += system[card, cards] / system[card, card] / max(length, 1.0)
    return length
