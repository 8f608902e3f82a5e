"""Does a measure rank people in the same way when it is taken again?"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.design import Design
from cuelens.stats.reliability import consistency

COLUMNS = ["measure", "phase", "method", "reliability", "low", "high", "n"]


def reliability(design: Design, measure: Callable[[TrialArrays], Mapping[str, np.ndarray]]) -> pd.DataFrame:
    """The test-retest reliability between people's first two sessions or, with one session each, the split-half.

    Args:
        design: The study and its groups. Differences between groups do not count as reliability.
        measure: Computes some measures for each session of any trials. For the split-half it is given the odd
            responses, and then the even ones, with the others missed.
    """
    arrays = design.study.arrays
    groups = design.grouping.codes
    retested = np.bincount(design.study.person_of_session) > 1
    if retested.mean() >= 0.5 or retested.sum() >= 10:
        method = "test-retest, ICC(3,1)"
        measures = measure(arrays)
        occasions = [
            {name: np.where(design.period == period, values, np.nan) for name, values in measures.items()}
            for period in (0, 1)
        ]
        # People who had the conditions in another order differ in both sessions for that reason alone.
        first_condition = design.conditions.codes[design.period == 0]
        groups = (
            pd.DataFrame({"group": groups, "order": first_condition}).groupby(["group", "order"]).ngroup().to_numpy()
        )
    else:
        method = "split-half of odd and even trials"
        halves = [np.where(arrays.trial % 2 == parity, arrays.response, np.int8(MISSING)) for parity in (1, 0)]
        occasions = [dict(measure(arrays._replace(response=responses))) for responses in halves]

    rows = []
    for name in occasions[0]:
        people = np.column_stack([design.by_person(occasion[name]) for occasion in occasions])
        estimate, n = consistency(people, groups, of_mean=method.startswith("split"))
        rows.append((name, design.phase, method, *estimate, n))
    return pd.DataFrame(rows, columns=COLUMNS)
