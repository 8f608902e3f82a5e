"""Does a measure rank people in the same way when it is taken again?"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.design import Design
from cuelens.data.matching import MOST_OF_A_GROUP
from cuelens.stats.reliability import consistency

COLUMNS = ["measure", "phase", "method", "reliability", "low", "high", "n"]
_ENOUGH_RETESTED = 10  # people, for a retest of only some of a large study to be worth reporting


def reliability(design: Design, measure: Callable[[TrialArrays], Mapping[str, np.ndarray]]) -> pd.DataFrame:
    """The test-retest reliability between people's first two sessions or, with one session each, the split-half.

    Args:
        design: The study and its groups. Differences between groups do not count as reliability.
        measure: Computes some measures for each session of any trials. For the split-half it is given the odd
            responses, and then the even ones, with the others missed.
    """
    arrays = design.study.arrays
    visit = design.timeline.visit
    retested = np.bincount(design.study.person_of_session, visit) > 0
    is_retest = retested.mean() >= MOST_OF_A_GROUP or retested.sum() >= _ENOUGH_RETESTED
    if "phase" in {factor.name for factor in design.within} - set(design.timeline.changing):
        is_retest = False  # the second session is another task
    if is_retest:
        method = "test-retest, ICC(3,1)"
        if design.within_named and design.conditions.name != "session" and not design.timeline.changing:
            method += f", with {design.conditions.name} changed between the sessions"
        measures = measure(arrays)
        occasions = [
            {name: np.where(visit == number, values, np.nan) for name, values in measures.items()} for number in (0, 1)
        ]
        groups = _groups_by_order(design)
    else:
        method = "split-half of odd and even trials"
        halves = [np.where(is_half, arrays.response, np.int8(MISSING)) for is_half in _halves(design)]
        occasions = [dict(measure(arrays._replace(response=responses))) for responses in halves]
        groups = design.grouping.codes

    rows = []
    for name in occasions[0]:
        people = np.column_stack([design.by_person(occasion[name]) for occasion in occasions])
        estimate, n = consistency(people, groups, of_mean=not is_retest)
        rows.append((name, design.phase, method, *estimate, n))
    return pd.DataFrame(rows, columns=COLUMNS)


def _halves(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The odd and the even trials. Interleaved conditions may alternate, so each is counted on its own."""
    arrays = design.study.arrays
    number = np.arange(len(arrays.trial)) if design.timeline.interleaved else arrays.trial
    return number % 2 == 1, number % 2 == 0


def _groups_by_order(design: Design) -> np.ndarray:
    """People who had the conditions in another order differ in both sessions for that reason alone."""
    person = design.study.person_of_session
    in_first_period = np.where(design.period == 0, design.conditions.codes, np.nan)
    first_condition = pd.Series(in_first_period).groupby(person).min()
    return first_condition.groupby([design.grouping.codes, first_condition]).ngroup().to_numpy()
