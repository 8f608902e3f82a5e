"""The learners that cuelens knows by name."""

from cuelens.errors import check_choice
from cuelens.models.associative import DELTA, DELTA_DECREASING
from cuelens.models.bayesian import BAYES
from cuelens.models.learner import Learner

LEARNERS = {learner.name: learner for learner in (DELTA, DELTA_DECREASING, BAYES)}


def find_learner(learner: str | Learner) -> Learner:
    if isinstance(learner, Learner):
        return learner
    check_choice("learner", learner, LEARNERS)
    return LEARNERS[learner]
