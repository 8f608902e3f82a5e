"""Learners that keep a posterior over a grid of weights (Speekenbrink et al., Eq. 4).

The state is the posterior mean of each weight, then the posterior. The tables have a column for each point of the
grid, and a row for each card's weight there, then for each pattern's P(second outcome).
"""

import numpy as np

from cuelens import limits
from cuelens.data.task import Task
from cuelens.errors import NotEnoughData
from cuelens.models.associative import Cards, weigh_cards
from cuelens.models.learner import Learner, Parameter
from cuelens.models.maths import inline

GRID = np.linspace(-3, 3, 7)


def uniform_prior(task: Task) -> tuple[np.ndarray, np.ndarray]:
    cards = len(task.cards)
    points = len(GRID) ** cards
    if points > limits.BAYES_GRID:
        raise NotEnoughData(
            f"The Bayesian learner's grid would have {points:,} points for {cards} cards, "
            f"over the limit of {limits.BAYES_GRID:,}. Use another learner."
        )
    weights = np.reshape(np.meshgrid(*[GRID] * cards), (cards, points))
    state = np.concatenate([np.zeros(cards), np.full(points, 1 / points)])
    return state, np.vstack([weights, 1 / (1 + np.exp(-task.patterns @ weights))])


@inline
def bayes_rule(state: np.ndarray, cards: Cards, pattern: int, tables: np.ndarray, outcome: float) -> None:
    """Eq. 4, then the posterior means. A floor far below any effect keeps the arithmetic out of slow subnormals."""
    first, points = len(cards), tables.shape[1]
    chances, total = tables[first + pattern], 0.0
    for point in range(points):
        state[first + point] *= (1 - outcome) + (2 * outcome - 1) * chances[point]
        total += state[first + point]
    for point in range(points):
        state[first + point] = state[first + point] / total + 1e-200
    for card in range(first):
        mean = 0.0
        for point in range(points):
            mean += state[first + point] * tables[card, point]
        state[card] = mean


BAYES = Learner("bayes", uniform_prior, weigh_cards, bayes_rule, weights=True)


def forgetful_bayes_rule(
    state: np.ndarray, cards: Cards, pattern: int, tables: np.ndarray, outcome: float, forgetting: float
) -> None:
    """Eq. 4, after which a share of the posterior goes back to the prior, as if the weights might have changed."""
    bayes_rule(state, cards, pattern, tables, outcome)
    points = tables.shape[1]
    for card in range(len(cards)):
        state[card] *= 1 - forgetting
    for point in range(points):
        state[len(cards) + point] += forgetting * (1 / points - state[len(cards) + point])


BAYES_FORGETTING = Learner(
    "bayes_forgetting",
    uniform_prior,
    weigh_cards,
    forgetful_bayes_rule,
    {"forgetting": Parameter(0, 1, 0.05)},
    weights=True,
    grid=32,
)
