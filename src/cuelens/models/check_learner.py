"""Trying a user's learner in plain Python.

Compiled code checks no indices, so there a slip would pass for a result.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task
from cuelens.errors import InputError
from cuelens.models.driver import Driver, Step
from cuelens.models.learner import SIGNALS, Learner, Predict, Update

_SHORT_SESSION = 13  # trials: two rounds of the made-up outcomes and responses, and one to see their effect
_OFF_CENTRE = 0.1  # of the way to the upper bound, since a typical value of 0 can switch a term off


@lru_cache(maxsize=64)
def check_learner(learner: Learner, task: Task, n_trials: int) -> None:
    """Raise an `InputError` that names the slip, if the learner makes one of the usual ones.

    Args:
        learner: The user's learner.
        task: The deck.
        n_trials: The most trials that it will go through without a restart.
    """
    session = _made_up_session(task, max(n_trials, _SHORT_SESSION))
    log_odds = [step.log_odds for step in _steps(learner, task, session)]
    for signal in SIGNALS:
        if learner.asks_for(signal) and not _learns_from(learner, task, signal):
            raise InputError(
                f"{learner.name}: the {signal} makes no difference to the state. The {signal} is 0 or 1, and update "
                "must change the state in place, as in weights[card] += step."
            )
    if log_odds[0] == 0.5 and all(0 <= value <= 1 for value in log_odds):
        raise InputError(f"{learner.name}: predict seems to return a probability. Return log-odds, where 0 is a guess.")


class _ExplainingDriver(Driver):
    """A driver that turns an exception in a learner's function into advice."""

    def call(self, function: Predict | Update, state: np.ndarray, known: dict[str, Any]) -> float | None:
        try:
            with np.errstate(all="ignore"):
                returned = super().call(function, state, known)
            return float(returned) if function is self.learner.predict else None
        except ArithmeticError:
            return np.nan  # as compiled code gives, which fitting reports
        except IndexError as error:
            advice = f"reaches outside an array ({error}). Make start return a larger state."
        except (TypeError, ValueError, NameError, AttributeError) as error:
            advice = f"fails ({error}). Note that cards is a tuple, to loop over, and that predict returns one number."
        raise InputError(f"{self.learner.name}: {function.__name__} {advice}")


def _steps(learner: Learner, task: Task, session: TrialArrays) -> Iterator[Step]:
    """The learner's way through a session, at ordinary parameter values."""
    values = [
        parameter.centre + _OFF_CENTRE * (parameter.high - parameter.centre) for parameter in learner.ranges.values()
    ]
    return _ExplainingDriver(learner, task).steps(session, 0, np.array(values))


def _made_up_session(task: Task, n_trials: int) -> TrialArrays:
    """Each pattern twice running, with outcomes and responses in all four combinations."""
    row = np.arange(n_trials)
    last_pattern = len(task.patterns) - 1  # shown first, as the likeliest to overrun a state
    pattern = (last_pattern - row // 2) % len(task.patterns)
    offsets = np.array([0, n_trials])
    return TrialArrays.of(task, offsets, row + 1, pattern, outcome=row % 2 == 0, response=row % 3 == 0)


def _learns_from(learner: Learner, task: Task, signal: str) -> bool:
    """Whether the state ever differs when every outcome, or every response, is the opposite."""
    session = _made_up_session(task, _SHORT_SESSION)
    opposite = session._replace(**{signal: 1 - getattr(session, signal)})
    pairs = zip(_steps(learner, task, session), _steps(learner, task, opposite))
    return any(not np.array_equal(step.state, other.state, equal_nan=True) for step, other in pairs)
