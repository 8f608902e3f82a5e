"""The hidden Markov model over strategies, as a learner: an observer's belief about which strategy someone is using.

A person begins by guessing with probability `naivety`, and otherwise with any strategy. They keep to a strategy with
probability `consistency`. Between trials they move to any other with probability `switch_rate`. In this form the model
is fitted and compared like any learner; `find_switches` also looks back in time.

For n strategies, the state has three parts:

    state[:n]       the belief in each strategy
    state[n]        1 until the first trial is over, and then 0
    state[n + 1:]   room for one trial's likelihoods, since allocating it on each trial would be slow

A pattern's features are the strategies' answers to it: -1 the first outcome, 1 the second, 0 a guess.
"""

import numpy as np

from cuelens.data.task import Task
from cuelens.models.hidden_markov import condition, jump_for_switch_rate, predict
from cuelens.models.learner import Learner, Parameter
from cuelens.models.maths import dot, inline, log
from cuelens.models.strategies import RANDOM, likelihood_ratio, usable_strategies

Answers = tuple[float, ...]
_ALMOST_ONE = 1 - 1e-12  # even at a consistency of 1, no response may be impossible


def even_beliefs(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """The first state, and patterns × strategies of answers."""
    answers = usable_strategies(task).answers
    n_strategies = len(answers)
    beliefs = np.full(n_strategies, 1 / n_strategies)
    return np.concatenate([beliefs, [1.0], np.zeros(n_strategies)]), answers.T


@inline
def _naive_share(state: np.ndarray, n_strategies: int, naivety: float) -> float:
    """The belief that is still to be moved to guessing. `even_beliefs` cannot move it, as it sees no parameters."""
    is_first_trial = state[n_strategies]
    return naivety * is_first_trial


def expected_answer(state: np.ndarray, features: Answers, consistency: float, naivety: float) -> float:
    """The log-odds of answering with the second outcome, averaged over the strategies by the belief in each."""
    mean_answer = dot(state, features) * (1 - _naive_share(state, len(features), naivety))
    agreement = _ALMOST_ONE * mean_answer
    return log(likelihood_ratio(agreement, consistency) / likelihood_ratio(-agreement, consistency))


def begin(state: np.ndarray, features: Answers, naivety: float) -> None:
    """On the first trial, move a share `naivety` of the belief to guessing."""
    n_strategies = len(features)
    naive = _naive_share(state, n_strategies, naivety)
    for strategy in range(n_strategies):
        state[strategy] *= 1 - naive
    state[RANDOM] += naive
    state[n_strategies] = 0.0


def observe(state: np.ndarray, features: Answers, response: float, consistency: float) -> None:
    """Condition the beliefs on a response."""
    n_strategies = len(features)
    likelihoods = state[n_strategies + 1 :]
    for strategy in range(n_strategies):
        agreement = _ALMOST_ONE * (2 * response - 1) * features[strategy]
        likelihoods[strategy] = likelihood_ratio(agreement, consistency)
    condition(state, likelihoods, states=features)


def drift(state: np.ndarray, features: Answers, switch_rate: float) -> None:
    """Predict the beliefs of the next trial, before which the person may switch."""
    n_strategies = len(features)
    jump = jump_for_switch_rate(switch_rate, n_strategies)
    for strategy in range(n_strategies):
        state[strategy] = predict(state[strategy], jump, 1 / n_strategies)


SWITCHING = Learner(
    "switching",
    even_beliefs,
    expected_answer,
    [begin, observe, drift],
    {
        "consistency": Parameter(0.5, 1, 0.9),
        "switch_rate": Parameter(0, 1, 0.02),
        "naivety": Parameter(0, 1, 0.5),
    },
    scalable=False,
)
