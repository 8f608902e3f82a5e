"""Exact inference in a hidden Markov model over strategies, by the forward-backward algorithm.

A switch goes to any other strategy with equal probability, so a step costs one pass over the strategies, not two.
"""

from typing import NamedTuple

import numpy as np

from cuelens.engine.compiling import compiled, helper
from cuelens.engine.threads import share
from cuelens.models.maths import inline
from cuelens.study import Series

LOG_LIKELIHOOD, NO_SWITCH, SWITCHES, KEPT, BROKEN, FIRST = range(6)  # columns of `totals`; FIRST has one a strategy
_MERGE_BELOW = 1.5  # expected switches, under which two neighbouring changes of the likeliest strategy are one
_NEARBY = (0.8, 0.9, 1.0, 0.9, 0.8)  # how far a switch on each neighbouring trial supports placing it here


class Chain(NamedTuple):
    """The parameters of each session."""

    consistency: np.ndarray
    switch_rate: np.ndarray
    start: np.ndarray  # sessions × strategies


def first_guess(series: Series, answers: np.ndarray) -> Chain:
    sessions = series.sessions
    return Chain(np.full(sessions, 0.9), np.full(sessions, 0.02), np.full((sessions, len(answers)), 1 / len(answers)))


def smooth(series: Series, answers: np.ndarray, chain: Chain, posterior: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each session's expected `totals` and, if asked for, trials × strategies posterior probabilities."""
    totals = np.zeros((series.sessions, FIRST + len(answers)))
    beliefs, rules = np.empty((len(series.trial) * posterior, len(answers))), _rules(answers)
    share(
        lambda first, stop: _smooth(tuple(series), rules, tuple(chain), first, stop, totals, beliefs),
        series.sessions,
        40 * len(series.trial),
    )
    return totals, beliefs


def locate(series: Series, answers: np.ndarray, chain: Chain) -> np.ndarray:
    """For each switch that is more likely than not: its row of `series`, low, high, probability, before, after."""
    pieces, rules = {}, _rules(answers)
    share(
        lambda first, stop: pieces.update({first: _locate(tuple(series), rules, tuple(chain), first, stop)}),
        series.sessions,
        100 * len(series.trial),
    )
    return np.concatenate([pieces[first] for first in sorted(pieces)])


def estimate(series: Series, answers: np.ndarray, given: Chain, units: list[np.ndarray | None]) -> Chain:
    """Maximum likelihood by EM, from `given`. `units` says which sessions share each parameter, or is None to fix it.

    One imaginary observation of each kind keeps estimates off the bounds, so that nothing becomes impossible.
    """
    chain, before, strategies = given, -np.inf, len(answers)
    for _ in range(500):
        totals = smooth(series, answers, chain)[0]
        if abs(totals[:, LOG_LIKELIHOOD].sum() - before) < 1e-8 * len(series.trial):
            break
        before, (kept, switched, started) = totals[:, LOG_LIKELIHOOD].sum(), units
        if kept is not None:
            chances = (_pooled(totals[:, KEPT], kept) + 0.9) / (_pooled(totals[:, KEPT] + totals[:, BROKEN], kept) + 1)
            chain = chain._replace(consistency=chances.clip(0.501, None))
        if switched is not None:
            chain = chain._replace(
                switch_rate=(_pooled(totals[:, SWITCHES], switched) + 0.02)
                / (_pooled(series.lengths - 1, switched) + 1)
            )
        if started is not None:
            counts = np.column_stack([_pooled(column, started) for column in totals[:, FIRST:].T]) + 1 / strategies
            chain = chain._replace(start=counts / counts.sum(axis=1, keepdims=True))
    return chain


def _pooled(values: np.ndarray, unit: np.ndarray) -> np.ndarray:
    return np.bincount(unit, values)[unit]


def _rules(answers: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Patterns × responses (the last is a miss) × strategies: 1 keeps to the strategy and -1 breaks it.

    With it goes a tuple as long as the strategies, since the compiler unrolls loops over a length that is in a type.
    """
    return np.ascontiguousarray(answers.T[:, None] * np.array([-1.0, 1.0, 0.0])[:, None]), (0,) * len(answers)


@inline
def _rates(chain: tuple, session: int, strategies: int) -> tuple[float, float, float]:
    """How strongly a strategy leans, and the probabilities of staying and of moving to one given other strategy."""
    return 2 * chain[0][session] - 1, 1 - chain[1][session], chain[1][session] / (strategies - 1)


@helper
def _filter(series: tuple, rules: tuple, chain: tuple, session: int, beliefs: np.ndarray, totals: np.ndarray) -> None:
    """The forward pass: the belief in each strategy given the trials so far. Likelihoods are relative to guessing."""
    first, shown, responses, table, strategies = series[0][session], series[2], series[4], rules[0], len(rules[1])
    lean, stay, move = _rates(chain, session, strategies)
    prior, unswitched, product = chain[2][session].copy(), chain[2][session].copy(), 1.0
    for t in range(series[0][session + 1] - first):
        pattern, response, evidence = shown[first + t], responses[first + t] % 3, 0.0
        for s in range(strategies):
            evidence += prior[s] * (1 + lean * table[pattern, response, s])
        for s in range(strategies):
            update = (1 + lean * table[pattern, response, s]) / evidence
            beliefs[t, s] = belief = prior[s] * update
            prior[s] = belief * (stay - move) + move + 1e-200
            unswitched[s] = unswitched[s] * update * (stay if t else 1.0) + 1e-200
        product *= evidence
        if not 1e-100 < product < 1e100:
            totals[LOG_LIKELIHOOD], product = totals[LOG_LIKELIHOOD] + np.log(product), 1.0
    totals[LOG_LIKELIHOOD] += np.log(product)
    totals[NO_SWITCH] = unswitched.sum()


@helper
def _look_back(
    series: tuple, rules: tuple, chain: tuple, session: int, beliefs: np.ndarray, gains: np.ndarray, totals: np.ndarray
) -> None:
    """The backward pass, which turns `beliefs` into the posterior. `gains` is its ratio to the prediction of it."""
    first, shown, responses, table, strategies = series[0][session], series[2], series[4], rules[0], len(rules[1])
    _, stay, move = _rates(chain, session, strategies)
    switches = agreeing = deciding = 0.0
    for t in range(series[0][session + 1] - first - 1, -1, -1):
        pattern, response, total = shown[first + t], responses[first + t] % 3, 0.0
        for s in range(strategies):
            agreeing += beliefs[t, s] * table[pattern, response, s]
            deciding += beliefs[t, s] * abs(table[pattern, response, s])
        if t:
            for s in range(strategies):
                gains[t, s] = beliefs[t, s] / (beliefs[t - 1, s] * (stay - move) + move + 1e-200)
                total += gains[t, s]
            for s in range(strategies):
                leaving = beliefs[t - 1, s] * move * (total - gains[t, s])
                beliefs[t - 1, s] = beliefs[t - 1, s] * stay * gains[t, s] + leaving
                switches += leaving
    totals[SWITCHES], totals[KEPT], totals[BROKEN] = switches, (deciding + agreeing) / 2, (deciding - agreeing) / 2
    for s in range(strategies):
        totals[FIRST + s] = beliefs[0, s]


@compiled
def _smooth(
    series: tuple, rules: tuple, chain: tuple, first: int, stop: int, totals: np.ndarray, posterior: np.ndarray
) -> None:
    offsets = series[0]
    for session in range(first, stop):
        gains = np.empty((offsets[session + 1] - offsets[session], len(rules[1])))
        beliefs = posterior[offsets[session] : offsets[session + 1]] if len(posterior) else np.empty_like(gains)
        _filter(series, rules, chain, session, beliefs, totals[session])
        _look_back(series, rules, chain, session, beliefs, gains, totals[session])


@compiled
def _locate(series: tuple, rules: tuple, chain: tuple, first: int, stop: int) -> np.ndarray:
    offsets, strategies = series[0], len(rules[1])
    found, count = np.empty((offsets[stop] - offsets[first], 6)), 0
    for session in range(first, stop):
        trials, totals = offsets[session + 1] - offsets[session], np.zeros(FIRST + strategies)
        beliefs, gains = np.empty((trials, strategies)), np.empty((trials, strategies))
        _filter(series, rules, chain, session, beliefs, totals)
        filtered = beliefs.copy()
        _look_back(series, rules, chain, session, beliefs, gains, totals)
        stay = 1 - chain[1][session]
        switched = np.zeros(trials + 4)  # the probability of a switch into each trial, with two zeros at each end
        for t in range(1, trials):
            switched[t + 2] = 1.0
            for s in range(strategies):
                switched[t + 2] -= filtered[t - 1, s] * stay * gains[t, s]
        for begin, end, before, after in _changes(beliefs, switched[2:]):
            low, high = _interval(filtered, gains, begin, end, before, after)
            probability, best, most = 1.0, low, -1.0
            for s in range(strategies):
                staying = beliefs[low - 1, s]
                for t in range(low, high + 1):
                    staying *= filtered[t - 1, s] * stay * gains[t, s] / (beliefs[t - 1, s] + 1e-300)
                probability -= staying
            for t in range(low, high + 1):
                support = 0.0
                for near in range(5):
                    support += _NEARBY[near] * switched[t + near]
                if support > most + 1e-12:
                    best, most = t, support
            if probability > 0.5:
                row = offsets[session]
                for column, value in enumerate(
                    (row + best + 0.0, row + low + 0.0, row + high + 0.0, probability, before + 0.0, after + 0.0)
                ):
                    found[count, column] = value
                count += 1
    return found[:count].copy()


@helper
def _changes(beliefs: np.ndarray, switched: np.ndarray) -> np.ndarray:
    """For each change of the likeliest strategy: the trials nearer to it than to any other, and the two strategies."""
    changes, count = np.empty((len(beliefs), 4), np.int64), 0
    latest, current = 0, beliefs[0].argmax()
    for t in range(1, len(beliefs)):
        likeliest = beliefs[t].argmax()
        if likeliest != current:
            begin = (latest + t) // 2 + 1 if count else 1
            changes[count, 0], changes[count, 1], changes[count, 2], changes[count, 3] = (
                begin,
                len(beliefs),
                current,
                likeliest,
            )
            if count:
                changes[count - 1, 1] = begin
            latest, current, count = t, likeliest, count + 1
    kept = 0
    for change in range(count):
        if kept and switched[changes[kept - 1, 0] : changes[change, 1]].sum() < _MERGE_BELOW:
            changes[kept - 1, 1], changes[kept - 1, 3] = changes[change, 1], changes[change, 3]
            kept -= changes[kept - 1, 2] == changes[kept - 1, 3]
        else:
            for column in range(4):
                changes[kept, column] = changes[change, column]
            kept += 1
    return changes[:kept]


@helper
def _interval(
    filtered: np.ndarray, gains: np.ndarray, begin: int, end: int, before: int, after: int
) -> tuple[int, int]:
    """The central 95% of the probability of a switch from `before` to `after` on these trials."""
    total = so_far = 0.0
    for t in range(begin, end):
        total += filtered[t - 1, before] * gains[t, after]
    low = high = begin
    for t in range(begin, end - 1):
        so_far += filtered[t - 1, before] * gains[t, after]
        low, high = low + (so_far < 0.025 * total), high + (so_far < 0.975 * total)
    return low, high
