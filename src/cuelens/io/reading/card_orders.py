"""The evidence for each order of a file's cards, from the outcomes and the frequencies of the patterns.

An order lists the file's card at each of the task's positions, from 0. Order number 0 is always the file's own.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, xlogy

from cuelens.data.task import Task, pattern_codes
from cuelens.io.reading.tally import Tally

_MOST_CARDS_PERMUTED = 6  # 720 orders; seven cards have 5,040
PROOF = np.log(1e5)  # the log-likelihood ratio that a reordering needs, beyond its share of chance
CLEAR = np.log(1000)  # the log-likelihood ratio from which the worse of two readings is not mentioned
FREQUENCY_EVIDENCE = 10.0  # the most that frequencies count either way, as a session may stray from them
_EXACT_FREQUENCIES = 1e-6  # a divergence below this is rounding error
IMPOSSIBLE = -30.0  # the log likelihood of a pattern that the deck lacks: finite, so that one slip is outweighed
_LEAST_PROBABILITY = 1e-3  # so that one slip does not rule out a deck with a certain outcome
_LEAST_FREQUENCY = 1e-3  # stands in for 0, where one phase lacks a pattern that another has
_EM_STEPS = 30  # the shares of a mixture need only be rough
_SHARE_OF_UNUSED_ORDERS = 1e-3  # in all, so that a single session can still show an order of its own
_PLANNED_SESSIONS = 3  # an order that fewer sessions seem to have may be an accident of their outcomes
_SURE = 0.9  # the posterior probability from which a session's order is taken as known


class Choice(NamedTuple):
    """For each session, the number of its order, and whether the evidence leaves that in doubt."""

    order: np.ndarray
    doubtful: np.ndarray


def candidate_orders(task: Task, tally: Tally) -> np.ndarray:
    """Orders × cards: the file's order first, and one of each set of orders that the deck cannot tell apart."""
    cards = np.arange(len(task.cards))
    if len(cards) <= _MOST_CARDS_PERMUTED:
        orders = np.array(list(permutations(cards)))
    else:
        orders = np.array([cards, cards[::-1], _order_by_marginals(task, tally)])
    tables = np.vstack([*_phase_frequencies(task), *task.phase_probabilities.round(9)])
    entries = list(map(tuple, tables.T.tolist()))  # all that the task says of each pattern
    order_of_deck: dict[frozenset[tuple[int, tuple[float, ...]]], np.ndarray] = {}
    all_codes = pattern_codes(task.patterns[:, np.argsort(orders, axis=1)]).T
    for order, codes in zip(orders, all_codes.tolist()):
        order_of_deck.setdefault(frozenset(zip(codes, entries)), order)
    return np.array(list(order_of_deck.values()))


def _phase_frequencies(task: Task) -> list[np.ndarray]:
    return [task.frequencies if phase.frequencies is None else phase.frequencies for phase in task.phases]


def _order_by_marginals(task: Task, tally: Tally) -> np.ndarray:
    """Pair the file's cards with the task's by their rank in P(second outcome | card), in the fullest phase."""
    phase = (tally.first + tally.second).sum(axis=(0, 2)).argmax()
    first = tally.first[:, phase].sum(axis=0) @ tally.patterns
    second = tally.second[:, phase].sum(axis=0) @ tally.patterns
    marginals = (second + 0.5) / (first + second + 1)  # Jeffreys' estimate, defined for a card never shown
    rank_in_task = np.argsort(np.argsort(task.as_in(task.phases[phase].name).marginals))
    return np.argsort(marginals)[rank_in_task]


def outcome_probabilities(task: Task, deck_rows: np.ndarray) -> np.ndarray:
    """P(second outcome), kept off 0 and 1, for n × patterns rows of `task.patterns`: n × phases × patterns.

    It is one half for a row of -1.
    """
    probabilities = np.where(deck_rows >= 0, task.phase_probabilities[:, deck_rows], 0.5).swapaxes(0, 1)
    return probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)


def order_log_likelihoods(task: Task, tally: Tally, deck_rows: np.ndarray) -> np.ndarray:
    """Sessions × orders: the log likelihood of a session's patterns and outcomes, up to a constant.

    Args:
        task: The deck.
        tally: The counts of trials.
        deck_rows: Orders × the tally's patterns: the row in `task.patterns`, or -1 where the deck has none.
    """
    # Phases without patterns of their own may share one pass through the deck, so they are counted together.
    from_deck = [phase.frequencies is None for phase in task.phases]
    divergence = _divergence(tally.shown[:, from_deck].sum(axis=1), task.frequencies, deck_rows)
    for index, phase in enumerate(task.phases):
        if phase.frequencies is not None:
            divergence += _divergence(tally.shown[:, index], phase.frequencies, deck_rows)
    dealt_exactly = np.abs(divergence) < _EXACT_FREQUENCIES
    of_frequencies = np.where(dealt_exactly, FREQUENCY_EVIDENCE, -divergence.clip(0, FREQUENCY_EVIDENCE))

    p_second = outcome_probabilities(task, deck_rows).reshape(len(deck_rows), -1)
    first = tally.first.reshape(len(divergence), -1)
    second = tally.second.reshape(len(divergence), -1)
    of_outcomes = first @ np.log(1 - p_second).T + second @ np.log(p_second).T
    return of_frequencies + of_outcomes + IMPOSSIBLE * tally.shown.sum(axis=1) @ (deck_rows < 0).T


def _divergence(shown: np.ndarray, frequencies: np.ndarray, deck_rows: np.ndarray) -> np.ndarray:
    """Sessions × orders: how much likelier the patterns `shown` are at their own frequencies than at these."""
    shares = shown / np.maximum(shown.sum(axis=1, keepdims=True), 1)
    deck_shares = np.maximum(frequencies, _LEAST_FREQUENCY) / frequencies.sum()
    return xlogy(shown, shares).sum(axis=1, keepdims=True) - shown @ np.log(deck_shares[deck_rows]).T


def choose_orders(log_likelihoods: np.ndarray, independent: np.ndarray) -> Choice:
    """The simplest account that the evidence allows: the file's order, one other for all, or a mixture of orders.

    Args:
        log_likelihoods: Sessions × orders.
        independent: The sessions that count as separate evidence.
    """
    n_sessions, n_orders = log_likelihoods.shape
    log_ratios = log_likelihoods[independent] - log_likelihoods[independent, :1]  # against the file's order
    common = log_ratios.sum(axis=0).argmax()
    if log_ratios[:, common].sum() < PROOF + np.log(n_orders):
        common = 0

    # A mixture must pay for each order that it uses, or else one session must be far from the common order.
    shares = _mixture_shares(log_ratios)
    gain = logsumexp(log_ratios, b=shares, axis=1).sum() - log_ratios[:, common].sum()
    n_orders_used = (np.round(shares * len(independent)) >= 1).sum()
    mixture_is_proved = gain >= PROOF + n_orders_used * np.log(n_orders)
    largest_misfit = (log_likelihoods.max(axis=1) - log_likelihoods[:, common]).max()
    has_outlier = largest_misfit > PROOF + np.log(n_orders * n_sessions)
    if not mixture_is_proved and not has_outlier:
        return Choice(np.full(n_sessions, common), doubtful=np.zeros(n_sessions, bool))

    shares = _without_stray_orders(log_ratios, shares)
    log_joint = log_likelihoods + np.log(shares + _SHARE_OF_UNUSED_ORDERS / (n_orders * n_sessions))
    log_posterior_of_best = log_joint.max(axis=1) - logsumexp(log_joint, axis=1)
    return Choice(log_joint.argmax(axis=1), doubtful=log_posterior_of_best < np.log(_SURE))


def _without_stray_orders(log_ratios: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The shares of the orders that several sessions have, if the rarer ones do not pay for themselves."""
    n_sessions = np.round(shares * len(log_ratios))
    is_planned = n_sessions >= _PLANNED_SESSIONS
    if not is_planned.any():
        return shares
    planned_shares = shares * is_planned / shares[is_planned].sum()
    gain = (logsumexp(log_ratios, b=shares, axis=1) - logsumexp(log_ratios, b=planned_shares, axis=1)).sum()
    n_stray = ((n_sessions >= 1) & ~is_planned).sum()
    # Each must pay for which order it is, and whose.
    return planned_shares if gain < n_stray * np.log(log_ratios.size) else shares


def _mixture_shares(log_ratios: np.ndarray) -> np.ndarray:
    """The share of sessions in each order, by expectation-maximisation from equal shares."""
    n_sessions, n_orders = log_ratios.shape
    likelihoods = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
    shares = np.full(n_orders, 1 / n_orders)
    for _ in range(_EM_STEPS):
        marginal_likelihoods = likelihoods @ shares
        shares *= (1 / marginal_likelihoods) @ likelihoods / n_sessions  # the mean posterior of each order
    return shares
