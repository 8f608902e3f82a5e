"""Which columns look like factors, but are not in the design?"""

import numpy as np
import pandas as pd

from cuelens.data import factors
from cuelens.data.design import Design
from cuelens.data.study import Study
from cuelens.data.tidy import KEYS

_MOST_LEVELS = 6  # of text; a column with more is taken for labels or comments
_MOST_NUMBERED_LEVELS = 3  # a column of numbers with more is taken for a measurement
_SHORTEST_RUN = 10  # trials, on average: a column that changes more often describes the trial, and not a condition
_BOOKKEEPING = ("trial", "block", "run", "phase", "outcome", "response", "correct", "true_strategy")


def other_factors(study: Study, design: Design) -> dict[str, str]:
    """For each such column, the option that would test it: "between" or "within"."""
    used = {*KEYS, *_BOOKKEEPING, *study.task.card_columns, *design.adjust}
    used |= {factor.name for factor in (*design.between, *design.within)}
    options = {}
    for name in dict.fromkeys([*study.participants, *study.trials]):
        if name in used or name.endswith("_in_file"):
            continue
        values = study.participants[name] if name in study.participants else study.trials[name]
        is_numeric = pd.api.types.is_numeric_dtype(values)
        if not 0 < values.nunique() <= (_MOST_NUMBERED_LEVELS if is_numeric else _MOST_LEVELS):
            continue
        unit = factors.varies_in(study, name)
        if unit == "people" and _sorts_people(study, design, name):
            options[name] = "between"
        elif unit == "sessions" or (unit == "trials" and not is_numeric and _comes_in_runs(values)):
            options[name] = "within"
    return options


def _sorts_people(study: Study, design: Design, name: str) -> bool:
    """Whether two of its levels have several people, and it is not just the groups under other names."""
    values = factors.person_values(study, name).set_axis(study.participants["participant"])
    groups = pd.Series(design.group_of_person, design.study.participants["participant"])
    return bool((values.value_counts() > 1).sum() > 1 and values.groupby(groups).nunique().max() > 1)


def _comes_in_runs(values: pd.Series) -> bool:
    n_changes = np.count_nonzero(np.diff(pd.factorize(values)[0]))
    return bool(n_changes < len(values) / _SHORTEST_RUN)
