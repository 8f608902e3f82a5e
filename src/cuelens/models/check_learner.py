"""Trying a user's learner in plain Python. Compiled code checks no indices, and a slip would pass for a result."""

from functools import lru_cache
from typing import Any

import numpy as np

from cuelens.data.task import Task
from cuelens.errors import InputError
from cuelens.models.learner import SIGNALS, Learner, arguments


@lru_cache(maxsize=64)
def rehearse(learner: Learner, task: Task, trials: int) -> None:
    predictions, states = _play(learner, task, max(trials, 12))
    for signal in SIGNALS:
        if learner.asks_for(signal) and states[:12] == _play(learner, task, 12, flipped=signal)[1]:
            raise InputError(
                f"{learner.name}: the {signal} makes no difference to the state. The {signal} is 0 or 1, and update "
                "must change the state in place, as in weights[card] += step."
            )
    if predictions[0] == 0.5 and all(0 <= each <= 1 for each in predictions):
        raise InputError(f"{learner.name}: predict seems to return a probability. Return log-odds, where 0 is a guess.")


def _play(learner: Learner, task: Task, trials: int, flipped: str = "") -> tuple[list[float], list[bytes]]:
    state, tables = learner.begin(task)
    given: dict[str, Any] = {name: 0.9 * each.centre + 0.1 * each.high for name, each in learner.ranges.items()}
    predictions, states = [], []
    for trial in range(trials):
        pattern = -(1 + trial // 2) % len(task.patterns)
        given |= {"pattern": pattern, "cards": tuple(task.patterns[pattern].astype(float)), "tables": tables}
        given |= {"features": tuple(tables[pattern])} if learner.asks_for("features") else {}
        given |= {
            signal: float((trial % period == 0) != (signal == flipped)) for signal, period in zip(SIGNALS, (2, 3))
        }
        predictions.append(_call(learner, learner.predict, state, given))
        for update in learner.updates:
            _call(learner, update, state, given)
        states.append(state.tobytes() if trial < 12 else b"")
    return predictions, states


def _call(learner: Learner, function: Any, state: np.ndarray, given: dict[str, Any]) -> float:
    try:
        with np.errstate(all="ignore"):
            returned = getattr(function, "py_func", function)(state, *(given[name] for name in arguments(function)))
            return float(returned) if function is learner.predict else 0.0
    except ArithmeticError:
        return np.nan  # as compiled code gives, which fitting reports
    except IndexError as error:
        remedy = f"reaches outside an array ({error}). Make start return a larger state."
    except (TypeError, ValueError, NameError, AttributeError) as error:
        remedy = f"fails ({error}). Note that cards is a tuple, to loop over, and that predict returns one number."
    raise InputError(f"{learner.name}: {function.__name__} {remedy}")
