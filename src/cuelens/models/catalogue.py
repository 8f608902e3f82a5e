"""The learners that cuelens knows by name."""

import copyreg
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from cuelens.errors import check_choice
from cuelens.models.associative import DELTA, DELTA_DECREASING, LINEAR
from cuelens.models.bayesian import BAYES, BAYES_FORGETTING
from cuelens.models.configural import EXEMPLAR, PATTERNS
from cuelens.models.habit import HABIT
from cuelens.models.learner import Learner
from cuelens.models.switching import SWITCHING

_ALL = (DELTA, DELTA_DECREASING, LINEAR, BAYES, BAYES_FORGETTING, EXEMPLAR, PATTERNS, HABIT, SWITCHING)
LEARNERS = {learner.name: learner for learner in _ALL}


def find_learner(learner: str | Learner) -> Learner:
    if isinstance(learner, Learner):
        return learner
    check_choice("learner", learner, LEARNERS)
    return LEARNERS[learner]


def is_built_in(learner: Learner) -> bool:
    return LEARNERS.get(learner.name) is learner


# Kernels are compiled for a learner object, so one that is sent to a worker many times must arrive as one object.
_tokens: WeakKeyDictionary[Learner, str] = WeakKeyDictionary()
_arrived: dict[str, Learner] = {}


def _send(learner: Learner) -> Any:
    if is_built_in(learner):
        return find_learner, (learner.name,)
    return _receive, (_tokens.setdefault(learner, uuid4().hex), vars(learner))


def _receive(token: str, fields: dict[str, Any]) -> Learner:
    return _arrived.setdefault(token, Learner(**fields))


copyreg.pickle(Learner, _send)
