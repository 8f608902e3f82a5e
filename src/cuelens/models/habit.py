"""A learner that is guided by the outcomes, and also by what it has answered before.

The state has three numbers for each card (its weight, its habit, and whether the last trial showed it), then the last
outcome and the last response, then each pattern's habit. Outcomes and responses count as -1 or 1, and 0 if absent.
"""

import numpy as np

from cuelens.data.task import Task
from cuelens.models.associative import Cards
from cuelens.models.learner import Learner, Parameter
from cuelens.models.maths import dot, inline

_WEIGHTS, _HABITS, _SHOWN, _REST = range(4)  # each part begins at this multiple of the number of cards
_OUTCOME, _RESPONSE, _PATTERNS = range(3)  # places in the last part


def no_experience(task: Task) -> np.ndarray:
    return np.zeros(_REST * len(task.cards) + _PATTERNS + len(task.patterns))


@inline
def _average(state: np.ndarray, part: int, cards: Cards) -> float:
    total = 0.0
    for card in range(len(cards)):
        total += state[part * len(cards) + card] * cards[card]
    return total / max(dot(cards, cards), 1.0)


@inline
def _approach(state: np.ndarray, part: int, cards: Cards, signal: float, rate: float) -> None:
    """Move the average of the cards shown a share `rate` of the way to the signal."""
    step = rate * (2 * signal - 1 - _average(state, part, cards))
    for card in range(len(cards)):
        state[part * len(cards) + card] += step * cards[card]


def inclination(
    state: np.ndarray, cards: Cards, pattern: int, belief: float, habit: float, recency: float, repetition: float
) -> float:
    """The last outcome counts half as much for each card in which the last trial differed from this one."""
    rest, similarity = _REST * len(cards), 1.0
    for card in range(len(cards)):
        similarity *= 1 - 0.5 * abs(state[_SHOWN * len(cards) + card] - cards[card])
    return (
        belief * _average(state, _WEIGHTS, cards)
        + habit * (_average(state, _HABITS, cards) + state[rest + _PATTERNS + pattern])
        + recency * similarity * state[rest + _OUTCOME]
        + repetition * state[rest + _RESPONSE]
    )


def note_cards(state: np.ndarray, cards: Cards) -> None:
    for card in range(len(cards)):
        state[_SHOWN * len(cards) + card] = cards[card]
    state[_REST * len(cards) + _OUTCOME] = state[_REST * len(cards) + _RESPONSE] = 0.0


def learn_outcome(state: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    _approach(state, _WEIGHTS, cards, outcome, rate)
    state[_REST * len(cards) + _OUTCOME] = 2 * outcome - 1


def form_habits(state: np.ndarray, cards: Cards, pattern: int, response: float, rate: float) -> None:
    rest = _REST * len(cards)
    _approach(state, _HABITS, cards, response, rate)
    state[rest + _PATTERNS + pattern] += rate * (2 * response - 1 - state[rest + _PATTERNS + pattern])
    state[rest + _RESPONSE] = 2 * response - 1


HABIT = Learner(
    "habit",
    no_experience,
    inclination,
    [note_cards, learn_outcome, form_habits],
    {
        "rate": Parameter(0, 1, 0.2),
        "belief": Parameter(0, 5, 0.7),
        "habit": Parameter(0, 5, 0.7),
        "recency": Parameter(-3, 3, 0.3),
        "repetition": Parameter(-3, 3, 0),
    },
    weights=True,
    scalable=False,
)
