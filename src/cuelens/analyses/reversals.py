"""What a change in the probabilities costs, and how long people keep to the old answers."""

import numpy as np
import pandas as pd

from cuelens.analyses.measures import trial_scores
from cuelens.data.study import Study
from cuelens.data.task import likelier_outcome

REVERSAL_MEASURES = ("reversal_cost", "perseverative_errors")


def measure_reversals(study: Study, block: int) -> pd.DataFrame:
    """A row for each time that a person enters a phase in which some pattern's better answer has changed.

    `reversal_cost` is the score in the last block before the change, less that in the first block after it.
    `perseverative_errors` counts the responses by the old probabilities in that first block which come two or more in
    a row, among the patterns whose better answer changed. A lone one is as likely a slip; and counting only up to
    the first new answer would give the fewest to whoever answers most erratically. A change may fall between sessions.

    Args:
        study: The data.
        block: The number of trials on each side of the change.
    """
    arrays = study.arrays
    session = arrays.session_of_row
    person = study.person_of_session[session]
    name_of = {code: name for name, code in study.phases.items()}
    best_side = {code: likelier_outcome(study.task.probabilities_in(name)) for code, name in name_of.items()}
    begins_run = (np.diff(person, prepend=-1) != 0) | (np.diff(arrays.phase, prepend=-1) != 0)
    bounds = np.append(np.flatnonzero(begins_run), len(person))
    scores = np.where(arrays.answered, trial_scores(arrays), np.nan)

    rows = []
    for previous, start, stop in zip(bounds, bounds[1:], bounds[2:]):
        old_side = best_side[arrays.phase[previous]]
        changed = old_side * best_side[arrays.phase[start]] < 0  # for each pattern
        if person[previous] != person[start] or not changed.any():
            continue
        cost = _mean(scores[max(previous, start - block) : start]) - _mean(scores[start : min(stop, start + block)])
        after = np.arange(start, min(stop, start + block))
        after = after[arrays.answered[after] & changed[arrays.pattern[after]]]
        kept_to_old = 2 * arrays.response[after] - 1 == old_side[arrays.pattern[after]]
        errors = _count_in_runs(kept_to_old) if len(after) else np.nan
        rows.append((session[start], name_of[arrays.phase[start]], cost, errors))
    table = pd.DataFrame(rows, columns=["row", "phase", *REVERSAL_MEASURES])
    return study.table(table.pop("row").to_numpy(int), **table)


def _count_in_runs(is_error: np.ndarray) -> int:
    """How many errors have another just before or just after them."""
    padded = np.pad(is_error, 1)
    return int(np.sum(is_error & (padded[:-2] | padded[2:])))


def _mean(scores: np.ndarray) -> float:
    return np.nan if np.isnan(scores).all() else float(np.nanmean(scores))
