"""Exact inference in a hidden Markov model over strategies, by the forward-backward algorithm.

A switch goes to any other strategy with equal probability, so a step costs one pass over the strategies, not two.
"""

from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.inference.kernels.compiling import compiled, helper
from cuelens.inference.parallel import parallel_for
from cuelens.models.maths import inline

LOG_LIKELIHOOD, NO_SWITCH, KEPT, BROKEN, FIRST = range(5)  # columns of `totals`; from FIRST on, one for each strategy
STRETCH = 10  # trials that share one pace
_STEADINESS = 10.0  # imaginary switches in each stretch, which hold its pace at 1 until a study shows otherwise


class Chain(NamedTuple):
    consistency: np.ndarray  # of each session
    switch_rate: np.ndarray
    start: np.ndarray  # sessions × strategies
    pace: np.ndarray  # of each stretch of trials: it multiplies everyone's switch rate


class Smoothed(NamedTuple):
    totals: np.ndarray  # for each session, as expected given its responses
    switched: np.ndarray  # the probability of a switch into each trial
    posterior: np.ndarray  # trials × strategies, if it was asked for


def first_guess(arrays: TrialArrays, answers: np.ndarray) -> Chain:
    sessions, stretches = arrays.n_sessions, (arrays.last_trials.max() - 1) // STRETCH + 1
    return Chain(
        np.full(sessions, 0.9),
        np.full(sessions, 0.02),
        np.full((sessions, len(answers)), 1 / len(answers)),
        np.ones(stretches),
    )


def smooth(arrays: TrialArrays, answers: np.ndarray, chain: Chain, posterior: bool = False) -> Smoothed:
    rows, rules = len(arrays.trial), agreements(answers)
    found = Smoothed(
        np.zeros((arrays.n_sessions, FIRST + len(answers))), np.empty(rows), np.empty((rows * posterior, len(answers)))
    )
    parallel_for(
        lambda first, stop: _smooth(arrays[:5], rules, tuple(chain), first, stop, *found), arrays.n_sessions, 40 * rows
    )
    return found


def estimate(arrays: TrialArrays, answers: np.ndarray, given: Chain, units: list[np.ndarray | None]) -> Chain:
    """Maximum likelihood by EM, from `given`. `units` says which sessions share each parameter, or is None to fix it.

    One imaginary observation of each kind keeps estimates off the bounds, so that nothing becomes impossible.
    """
    chain, before, (kept, switching, started) = given, -np.inf, units
    stretch, moves = (arrays.trial - 1) // STRETCH, np.diff(arrays.session_of_row, prepend=-1) == 0
    exposure = np.bincount(
        arrays.session_of_row * len(chain.pace) + stretch, moves, arrays.n_sessions * len(chain.pace)
    ).reshape(arrays.n_sessions, -1)
    for _ in range(500):
        totals, switched, _posterior = smooth(arrays, answers, chain)
        if abs(totals[:, LOG_LIKELIHOOD].sum() - before) < 1e-8 * len(arrays.trial):
            break
        before = totals[:, LOG_LIKELIHOOD].sum()
        if kept is not None:
            chances = (_pooled(totals[:, KEPT], kept) + 0.9) / (_pooled(totals[:, KEPT] + totals[:, BROKEN], kept) + 1)
            chain = chain._replace(consistency=chances.clip(0.501, None))
        if switching is not None:
            rate = (_pooled(arrays.sum_by_session(switched), switching) + 0.02) / (
                _pooled(exposure @ chain.pace, switching) + 1
            )
            pace = (np.bincount(stretch, switched) + _STEADINESS) / (rate @ exposure + _STEADINESS)
            mean = np.average(pace, weights=exposure.sum(axis=0) + 1e-9)
            chain = chain._replace(switch_rate=rate * mean, pace=pace / mean)
        if started is not None:
            counts = np.column_stack([_pooled(column, started) for column in totals[:, FIRST:].T]) + 1 / len(answers)
            chain = chain._replace(start=counts / counts.sum(axis=1, keepdims=True))
    return chain


def _pooled(values: np.ndarray, unit: np.ndarray) -> np.ndarray:
    return np.bincount(unit, values)[unit]


def agreements(answers: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Patterns × responses (the last is a miss) × strategies: 1 keeps to the strategy and -1 breaks it.

    With it goes a tuple as long as the strategies, since the compiler unrolls loops over a length that is in a type.
    """
    return np.ascontiguousarray(answers.T[:, None] * np.array([-1.0, 1.0, 0.0])[:, None]), (0,) * len(answers)


@inline
def rate_at(chain: tuple, session: int, trial: int) -> float:
    return min(chain[1][session] * chain[3][(trial - 1) // STRETCH], 0.5)


@helper
def look_ahead(
    arrays: tuple, rules: tuple, chain: tuple, session: int, beliefs: np.ndarray, totals: np.ndarray
) -> None:
    """The forward pass: the belief in each strategy given the trials so far. Likelihoods are relative to guessing."""
    offsets, trials, shown, _, responses = arrays
    first, table, strategies, lean = offsets[session], rules[0], len(rules[1]), 2 * chain[0][session] - 1
    prior, unswitched, product = chain[2][session].copy(), chain[2][session].copy(), 1.0
    for t in range(len(beliefs)):
        pattern, response, evidence = shown[first + t], responses[first + t] % 3, 0.0
        rate = rate_at(chain, session, trials[first + t + 1]) if t + 1 < len(beliefs) else 0.0
        move = rate / (strategies - 1)
        for s in range(strategies):
            evidence += prior[s] * (1 + lean * table[pattern, response, s])
        for s in range(strategies):
            update = (1 + lean * table[pattern, response, s]) / evidence
            beliefs[t, s] = belief = prior[s] * update
            prior[s] = belief * (1 - rate - move) + move + 1e-200
            unswitched[s] = unswitched[s] * update * (1 - rate) + 1e-200
        product *= evidence
        if not 1e-100 < product < 1e100:
            totals[LOG_LIKELIHOOD], product = totals[LOG_LIKELIHOOD] + np.log(product), 1.0
    totals[LOG_LIKELIHOOD] += np.log(product)
    totals[NO_SWITCH] = unswitched.sum()


@helper
def look_back(
    arrays: tuple,
    rules: tuple,
    chain: tuple,
    session: int,
    beliefs: np.ndarray,
    gains: np.ndarray,
    switched: np.ndarray,
    totals: np.ndarray,
) -> None:
    """The backward pass, which turns `beliefs` into the posterior. `gains` is its ratio to the prediction of it."""
    offsets, trials, shown, _, responses = arrays
    first, table, strategies = offsets[session], rules[0], len(rules[1])
    agreeing = deciding = 0.0
    for t in range(len(beliefs) - 1, -1, -1):
        pattern, response, total, left = shown[first + t], responses[first + t] % 3, 0.0, 0.0
        for s in range(strategies):
            agreeing += beliefs[t, s] * table[pattern, response, s]
            deciding += beliefs[t, s] * abs(table[pattern, response, s])
        if t:
            rate = rate_at(chain, session, trials[first + t])
            move = rate / (strategies - 1)
            for s in range(strategies):
                gains[t, s] = beliefs[t, s] / (beliefs[t - 1, s] * (1 - rate - move) + move + 1e-200)
                total += gains[t, s]
            for s in range(strategies):
                leaving = beliefs[t - 1, s] * move * (total - gains[t, s])
                beliefs[t - 1, s] = beliefs[t - 1, s] * (1 - rate) * gains[t, s] + leaving
                left += leaving
        switched[t] = left
    totals[KEPT], totals[BROKEN] = (deciding + agreeing) / 2, (deciding - agreeing) / 2
    for s in range(strategies):
        totals[FIRST + s] = beliefs[0, s]


@compiled
def _smooth(
    arrays: tuple,
    rules: tuple,
    chain: tuple,
    first: int,
    stop: int,
    totals: np.ndarray,
    switched: np.ndarray,
    posterior: np.ndarray,
) -> None:
    for session in range(first, stop):
        begin, end = arrays[0][session], arrays[0][session + 1]
        gains = np.empty((end - begin, len(rules[1])))
        beliefs = posterior[begin:end] if len(posterior) else np.empty_like(gains)
        look_ahead(arrays, rules, chain, session, beliefs, totals[session])
        look_back(arrays, rules, chain, session, beliefs, gains, switched[begin:end], totals[session])
