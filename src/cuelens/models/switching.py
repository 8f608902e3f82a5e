"""The hidden Markov model over strategies, as a learner: an observer's belief about which strategy someone is using.

A person begins by guessing with probability `naivety`, and otherwise with any strategy. They keep to a strategy with
probability `consistency`. Between trials they move to any other with probability `switch_rate`. In this form the model
is fitted and compared like any learner; `find_switches` also looks back in time.

The state is the belief in each strategy, then 1 until the first trial is over. A pattern's features are the strategies'
answers to it.
"""

import numpy as np

from cuelens.data.task import Task
from cuelens.models.learner import Learner, Parameter
from cuelens.models.maths import inline, log
from cuelens.models.strategies import RANDOM, usable_strategies

Answers = tuple[float, ...]
_ALMOST = 1 - 1e-12  # no response is ever impossible


def even_beliefs(task: Task) -> tuple[np.ndarray, np.ndarray]:
    answers = usable_strategies(task).answers
    return np.append(np.full(len(answers), 1 / len(answers)), 1), answers.T


@inline
def _lean(beliefs: np.ndarray, features: Answers, consistency: float) -> float:
    """The probability of answering with the second outcome, less that of the first."""
    total = 0.0
    for strategy in range(len(features)):
        total += beliefs[strategy] * features[strategy]
    return _ALMOST * (2 * consistency - 1) * total


def expected_answer(beliefs: np.ndarray, features: Answers, consistency: float, naivety: float) -> float:
    lean = _lean(beliefs, features, consistency) * (1 - naivety * beliefs[len(features)])
    return log((1 + lean) / (1 - lean))


def begin(beliefs: np.ndarray, features: Answers, naivety: float) -> None:
    guessing = naivety * beliefs[len(features)]
    for strategy in range(len(features)):
        beliefs[strategy] *= 1 - guessing
    beliefs[RANDOM] += guessing
    beliefs[len(features)] = 0.0


def observe(beliefs: np.ndarray, features: Answers, response: float, consistency: float) -> None:
    for strategy in range(len(features)):
        beliefs[strategy] *= 1 + _ALMOST * (2 * response - 1) * (2 * consistency - 1) * features[strategy]


def drift(beliefs: np.ndarray, features: Answers, switch_rate: float) -> None:
    total, others = 0.0, max(len(features) - 1, 1)
    for strategy in range(len(features)):
        total += beliefs[strategy]
    for strategy in range(len(features)):
        share = beliefs[strategy] / total + 1e-100
        beliefs[strategy] = share * (1 - switch_rate) + (1 - share) * switch_rate / others


SWITCHING = Learner(
    "switching",
    even_beliefs,
    expected_answer,
    [begin, observe, drift],
    {"consistency": Parameter(0.5, 1, 0.9), "switch_rate": Parameter(0, 1, 0.02), "naivety": Parameter(0, 1, 0.5)},
    scalable=False,
)
