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
_PROOF = np.log(1e5)  # the log-likelihood ratio that a reordering needs, beyond its share of chance
_FREQUENCY_EVIDENCE = 10.0  # the most that frequencies count either way, as a session may stray from them
_EXACT_FREQUENCIES = 1e-6  # a divergence below this is rounding error
_IMPOSSIBLE = -30.0  # the log likelihood of a pattern that the deck lacks: finite, so that one slip is outweighed
_LEAST_PROBABILITY = 1e-3  # so that one slip does not rule out a deck with a certain outcome
_EM_STEPS = 30  # the shares of a mixture need only be rough
_SHARE_OF_UNUSED_ORDERS = 1e-3  # in all, so that a single session can still show an order of its own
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
    order_of_deck: dict[frozenset[tuple[int, int, float]], np.ndarray] = {}
    for order in orders:
        codes = pattern_codes(task.patterns[:, np.argsort(order)])
        deck = zip(codes.tolist(), task.frequencies.tolist(), task.probabilities.round(9).tolist())
        order_of_deck.setdefault(frozenset(deck), order)
    return np.array(list(order_of_deck.values()))


def _order_by_marginals(task: Task, tally: Tally) -> np.ndarray:
    """Pair the file's cards with the task's by their rank in P(second outcome | card)."""
    first = tally.first.sum(axis=0) @ tally.patterns
    second = tally.second.sum(axis=0) @ tally.patterns
    marginals = (second + 0.5) / (first + second + 1)  # Jeffreys' estimate, defined for a card never shown
    rank_in_task = np.argsort(np.argsort(task.marginals))
    return np.argsort(marginals)[rank_in_task]


def outcome_probabilities(task: Task, deck_rows: np.ndarray) -> np.ndarray:
    """P(second outcome) for these rows of `task.patterns`, kept off 0 and 1. It is one half for a row of -1."""
    probabilities = np.where(deck_rows >= 0, task.probabilities[deck_rows], 0.5)
    return probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)


def order_log_likelihoods(task: Task, tally: Tally, deck_rows: np.ndarray) -> np.ndarray:
    """Sessions × orders: the log likelihood of a session's patterns and outcomes, up to a constant.

    Args:
        task: The deck.
        tally: The counts of trials.
        deck_rows: Orders × the tally's patterns: the row in `task.patterns`, or -1 where the deck has none.
    """
    shown = tally.shown.astype(float)
    at_own_frequencies = xlogy(shown, shown / shown.sum(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    at_deck_frequencies = shown @ np.log(task.frequencies[deck_rows] / task.trials).T
    divergence = at_own_frequencies - at_deck_frequencies
    dealt_exactly = np.abs(divergence) < _EXACT_FREQUENCIES
    of_frequencies = np.where(dealt_exactly, _FREQUENCY_EVIDENCE, -divergence.clip(0, _FREQUENCY_EVIDENCE))

    p_second = outcome_probabilities(task, deck_rows)
    of_outcomes = tally.first @ np.log(1 - p_second).T + tally.second @ np.log(p_second).T
    return of_frequencies + of_outcomes + _IMPOSSIBLE * shown @ (deck_rows < 0).T


def choose_orders(log_likelihoods: np.ndarray, independent: np.ndarray) -> Choice:
    """The simplest account that the evidence allows: the file's order, one other for all, or a mixture of orders.

    Args:
        log_likelihoods: Sessions × orders.
        independent: The sessions that count as separate evidence.
    """
    n_sessions, n_orders = log_likelihoods.shape
    log_ratios = log_likelihoods[independent] - log_likelihoods[independent, :1]  # against the file's order
    common = log_ratios.sum(axis=0).argmax()
    if log_ratios[:, common].sum() < _PROOF + np.log(n_orders):
        common = 0

    # A mixture must pay for each order that it uses, or else one session must be far from the common order.
    shares = _mixture_shares(log_ratios)
    gain = logsumexp(log_ratios, b=shares, axis=1).sum() - log_ratios[:, common].sum()
    n_orders_used = (np.round(shares * len(independent)) >= 1).sum()
    mixture_is_proved = gain >= _PROOF + n_orders_used * np.log(n_orders)
    largest_misfit = (log_likelihoods.max(axis=1) - log_likelihoods[:, common]).max()
    has_outlier = largest_misfit > _PROOF + np.log(n_orders * n_sessions)
    if not mixture_is_proved and not has_outlier:
        return Choice(np.full(n_sessions, common), doubtful=np.zeros(n_sessions, bool))

    log_joint = log_likelihoods + np.log(shares + _SHARE_OF_UNUSED_ORDERS / (n_orders * n_sessions))
    log_posterior_of_best = log_joint.max(axis=1) - logsumexp(log_joint, axis=1)
    return Choice(log_joint.argmax(axis=1), doubtful=log_posterior_of_best < np.log(_SURE))


def _mixture_shares(log_ratios: np.ndarray) -> np.ndarray:
    """The share of sessions in each order, by expectation-maximisation from equal shares."""
    n_sessions, n_orders = log_ratios.shape
    likelihoods = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
    shares = np.full(n_orders, 1 / n_orders)
    for _ in range(_EM_STEPS):
        marginal_likelihoods = likelihoods @ shares
        shares *= (1 / marginal_likelihoods) @ likelihoods / n_sessions  # the mean posterior of each order
    return shares
