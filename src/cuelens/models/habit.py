"""A learner that is guided by the outcomes, and also by what it has answered before.

Outcomes and responses count as -1 or 1, and as 0 if absent. The state holds, in this order:

- for each card, its weight; then for each, its habit; then whether the last trial showed it;
- the last outcome and the last response;
- each pattern's habit.
"""

import numpy as np

from cuelens.data.task import Task
from cuelens.models.learner import ANY_NUMBER, NON_NEGATIVE, Cards, Learner, Parameter
from cuelens.models.maths import dot, inline

# The parts with a number for each card. Each begins at this multiple of the number of cards.
_WEIGHTS = 0
_CARD_HABITS = 1
_LAST_CARDS = 2
_N_CARD_PARTS = 3
# What follows them, counted from their end, which the functions call `tail`.
_LAST_OUTCOME = 0
_LAST_RESPONSE = 1
_PATTERN_HABITS = 2


def no_experience(task: Task) -> np.ndarray:
    """A state of zeros."""
    tail = _N_CARD_PARTS * len(task.cards)
    return np.zeros(tail + _PATTERN_HABITS + len(task.patterns))


@inline
def _mean_of_shown(state: np.ndarray, part: int, cards: Cards) -> float:
    """The mean of one part of the state over the cards shown."""
    total = 0.0
    for card in range(len(cards)):
        total += state[part * len(cards) + card] * cards[card]
    return total / max(dot(cards, cards), 1.0)


@inline
def _approach(state: np.ndarray, part: int, cards: Cards, target: float, rate: float) -> None:
    """Move that mean a share `rate` of the way to the target."""
    step = rate * (target - _mean_of_shown(state, part, cards))
    for card in range(len(cards)):
        state[part * len(cards) + card] += step * cards[card]


def inclination(
    state: np.ndarray, cards: Cards, pattern: int, belief: float, habit: float, recency: float, repetition: float
) -> float:
    """The log-odds: a weighted sum of what was learned, habits, the last outcome and the last response."""
    tail = _N_CARD_PARTS * len(cards)
    # The last outcome counts half as much for each card in which its trial differed from this one.
    similarity = 1.0
    for card in range(len(cards)):
        similarity *= 1 - 0.5 * abs(state[_LAST_CARDS * len(cards) + card] - cards[card])
    return (
        belief * _mean_of_shown(state, _WEIGHTS, cards)
        + habit * (_mean_of_shown(state, _CARD_HABITS, cards) + state[tail + _PATTERN_HABITS + pattern])
        + recency * similarity * state[tail + _LAST_OUTCOME]
        + repetition * state[tail + _LAST_RESPONSE]
    )


def note_cards(state: np.ndarray, cards: Cards) -> None:
    """Remember the cards, and clear the last outcome and response, since this trial may lack them."""
    tail = _N_CARD_PARTS * len(cards)
    for card in range(len(cards)):
        state[_LAST_CARDS * len(cards) + card] = cards[card]
    state[tail + _LAST_OUTCOME] = 0.0
    state[tail + _LAST_RESPONSE] = 0.0


def learn_outcome(state: np.ndarray, cards: Cards, outcome: float, rate: float) -> None:
    """Move the weights towards the outcome, and remember it."""
    tail = _N_CARD_PARTS * len(cards)
    target = 2 * outcome - 1
    _approach(state, _WEIGHTS, cards, target, rate)
    state[tail + _LAST_OUTCOME] = target


def form_habits(state: np.ndarray, cards: Cards, pattern: int, response: float, rate: float) -> None:
    """Move the habits of the cards and of the pattern towards the response, and remember it."""
    tail = _N_CARD_PARTS * len(cards)
    target = 2 * response - 1
    _approach(state, _CARD_HABITS, cards, target, rate)
    pattern_habit = tail + _PATTERN_HABITS + pattern
    state[pattern_habit] += rate * (target - state[pattern_habit])
    state[tail + _LAST_RESPONSE] = target


HABIT = Learner(
    "habit",
    start=no_experience,
    predict=inclination,
    update=[note_cards, learn_outcome, form_habits],
    parameters={
        "rate": Parameter(0, 1, typical=0.2),
        "belief": Parameter(0, 5, typical=0.7, domain=NON_NEGATIVE),
        "habit": Parameter(0, 5, typical=0.7, domain=NON_NEGATIVE),
        "recency": Parameter(-3, 3, typical=0.3, domain=ANY_NUMBER),
        "repetition": Parameter(-3, 3, typical=0, domain=ANY_NUMBER),
    },
    weights=True,
    scalable=False,
)
