"""Learners that keep a weight for each card, and correct it by their prediction error."""

import numpy as np

from cuelens.data.task import Task
from cuelens.models.learner import NON_NEGATIVE, Cards, Learner, Parameter
from cuelens.models.maths import dot, inline, logistic

# The rates of Speekenbrink et al.'s ideal observers (their footnote 5).
FIXED_RATES = {"delta_decreasing": 5.66, "delta": 0.5}


def zero_weights(task: Task) -> np.ndarray:
    """A weight of 0 for each card."""
    return np.zeros(len(task.cards))


def weigh_cards(weights: np.ndarray, cards: Cards) -> float:
    """The log-odds are the sum of the weights of the cards shown (Speekenbrink et al., Eq. 1)."""
    return dot(weights, cards)


@inline
def _add_to_shown(weights: np.ndarray, cards: Cards, step: float) -> None:
    """Add `step` to the weight of each card shown."""
    for card in range(len(cards)):
        weights[card] += step * cards[card]


@inline
def delta_rule(weights: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    """Speekenbrink et al., Eq. 3."""
    error = outcome - logistic(dot(weights, cards))
    _add_to_shown(weights, cards, rate * error)


DELTA = Learner(
    "delta",
    start=zero_weights,
    predict=weigh_cards,
    update=delta_rule,
    # Above a constant rate of about 3 the rule turns unstable and fits noise.
    parameters={"rate": Parameter(0, 2, typical=0.2, domain=NON_NEGATIVE)},
    weights=True,
    grid=32,  # enough, since below a rate of 2 the likelihood is smooth
)


def zero_weights_and_count(task: Task) -> np.ndarray:
    """A weight for each card, and then the number of outcomes seen."""
    return np.zeros(len(task.cards) + 1)


def decreasing_delta_rule(state: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    """Eq. 3 with rate / t, where t counts the outcomes seen."""
    state[len(cards)] += 1
    outcomes_seen = state[len(cards)]
    delta_rule(state, cards, outcome, rate / outcomes_seen)


DELTA_DECREASING = Learner(
    "delta_decreasing",
    start=zero_weights_and_count,
    predict=weigh_cards,
    update=decreasing_delta_rule,
    parameters={"rate": Parameter(0, 20, typical=2, domain=NON_NEGATIVE)},
    weights=True,
    grid=256,  # its first steps are large, which makes the likelihood rough
)


def linear_output(weights: np.ndarray, cards: Cards) -> float:
    """The network's output, from -1 to 1, doubled so that a scaling of 1 matches probabilities near ½."""
    return 2 * dot(weights, cards)


def least_mean_squares(weights: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    """Gluck and Bower's (1988) rule, with targets of -1 and 1."""
    n_shown = max(dot(cards, cards), 1.0)
    stable_rate = min(rate, 2 / n_shown)  # beyond it, each step would leave a larger error than it found
    error = 2 * outcome - 1 - dot(weights, cards)
    _add_to_shown(weights, cards, stable_rate * error)


LINEAR = Learner(
    "linear",
    start=zero_weights,
    predict=linear_output,
    update=least_mean_squares,
    parameters={"rate": Parameter(0, 0.5, typical=0.05, domain=NON_NEGATIVE)},
    weights=True,
)
