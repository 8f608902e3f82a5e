"""Learners that keep a weight for each card."""

import numpy as np

from cuelens.data.task import Task
from cuelens.models.learner import Learner, Parameter
from cuelens.models.maths import dot, inline, logistic

Cards = tuple[float, ...]


def blank_weights(task: Task) -> np.ndarray:
    return np.zeros(len(task.cards))


def weigh_cards(weights: np.ndarray, cards: Cards) -> float:
    """Speekenbrink et al., Eq. 1."""
    return dot(weights, cards)


@inline
def nudge(weights: np.ndarray, cards: Cards, step: float) -> None:
    for card in range(len(cards)):
        weights[card] += step * cards[card]


@inline
def delta_rule(weights: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    """Speekenbrink et al., Eq. 3."""
    nudge(weights, cards, rate * (outcome - logistic(dot(weights, cards))))


def weights_and_count(task: Task) -> np.ndarray:
    return np.zeros(len(task.cards) + 1)


def decreasing_delta_rule(state: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    """Eq. 3 with rate / t, where t counts the outcomes seen."""
    state[len(cards)] += 1
    delta_rule(state, cards, outcome, rate / state[len(cards)])


FIXED_RATES = {"delta_decreasing": 5.66, "delta": 0.5}  # the published constants (footnote 5)

# Above a constant rate of about 3 the rule turns unstable and fits noise. Below 2 its likelihood is smooth.
DELTA = Learner("delta", blank_weights, weigh_cards, delta_rule, {"rate": Parameter(0, 2, 0.2)}, weights=True, grid=32)
DELTA_DECREASING = Learner(
    "delta_decreasing",
    weights_and_count,
    weigh_cards,
    decreasing_delta_rule,
    {"rate": Parameter(0, 20, 2)},
    weights=True,
    grid=256,
)


def linear_output(weights: np.ndarray, cards: Cards) -> float:
    """The network's output runs from -1 to 1. Doubled, it makes a scaling of 1 match probabilities near one half."""
    return 2 * dot(weights, cards)


def least_mean_squares(weights: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    """Gluck and Bower's (1988) rule, with targets of -1 and 1. The cap keeps it stable with over four cards shown."""
    step = min(rate, 2 / max(dot(cards, cards), 1.0))
    nudge(weights, cards, step * (2 * outcome - 1 - dot(weights, cards)))


LINEAR = Learner(
    "linear", blank_weights, linear_output, least_mean_squares, {"rate": Parameter(0, 0.5, 0.05)}, weights=True
)
