"""Making a study's tidy tables from rows that are decoded, in order and lined up with their task."""

import numpy as np
import pandas as pd

from cuelens.data.arrays import TrialArrays
from cuelens.data.phases import with_phases
from cuelens.data.study import Study, session_labels
from cuelens.data.task import Task, likelier_outcome
from cuelens.data.tidy import KEYS, trial_columns
from cuelens.errors import listing
from cuelens.io.reading.alignment import Alignment
from cuelens.io.reading.cells import Column
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.people import make_participants
from cuelens.io.reading.rows import TrialRows
from cuelens.io.reading.sessions import session_keys

_ROLES_KEPT_AS_COLUMNS = ("block", "correct")  # the tidy layout has none to replace them
# How far below chance responses must lie, in standard errors, to be called inverted. Guessing hardly ever does that.
_INVERTED_STUDY = -3.5  # all sessions combined, by Stouffer's method
_INVERTED_MEDIAN = -1.0  # so that a few extreme sessions do not speak for the study
_INVERTED_SESSION = -4.0


def build_study(rows: TrialRows, alignment: Alignment, listed: pd.DataFrame, mapping: FileMapping) -> Study:
    """The study, as yet without ratings.

    Args:
        rows: The trials, decoded and in order.
        alignment: The task, and each trial's pattern in it.
        listed: What tables of participants say, indexed by id.
        mapping: The user's settings.
    """
    task = alignment.task
    arrays = TrialArrays.of(task, rows.session_offsets, rows.trial, alignment.pattern, rows.outcome, rows.response)
    other_columns = _other_columns(rows, task)
    people = make_participants(rows, listed, other_columns, mapping)
    sessions = session_keys(rows).merge(people.table[["participant", "group"]], on="participant", how="left")

    def by_trial(name: str) -> Column:
        return sessions[name].array.repeat(arrays.lengths)

    keys = {key: by_trial(key) for key in KEYS}
    columns = keys | trial_columns(task, arrays) | {"group": by_trial("group")} | other_columns
    phased = with_phases(task, pd.DataFrame(columns, copy=False), arrays)
    inversions = _note_inverted_responses(phased.arrays, session_labels(sessions))
    account = (*rows.account, *alignment.notes, *people.notes, *phased.notes, *inversions)
    # The stages have checked all that `Study` would, and with the file's own row numbers.
    return Study(task, phased.trials, people.table, account=account, _arrays=phased.arrays)


def _other_columns(rows: TrialRows, task: Task) -> dict[str, Column]:
    """The file's columns that the tidy ones do not replace. One whose name is taken gains "_in_file"."""
    tidy_names = {*KEYS, "trial", *task.card_columns, "outcome", "response", "group"}
    columns: dict[str, Column] = {}
    if "task" in rows:
        columns["task"] = rows["task"].texts()
    for layout in rows.layouts:
        replaced = {column for role, column in layout.columns.items() if role not in _ROLES_KEPT_AS_COLUMNS}
        replaced.update(layout.cards)
        for column in layout.sheet.header:
            is_repeat = column.endswith(" ")  # see `Sheet.frame`
            name = f"{column.rstrip()}_in_file" if column in tidy_names or is_repeat else column
            if column not in replaced and name not in columns:
                columns[name] = rows.typed_column(column)
    return columns


def _note_inverted_responses(arrays: TrialArrays, labels: pd.Series) -> list[str]:
    """Point out responses that go against the likelier outcome far more often than guesses would."""
    signed_response = (2 * arrays.response - 1) * arrays.answered
    agreement = likelier_outcome(arrays.probability) * signed_response  # 1, -1, or 0 where there is nothing to judge
    n_judged = arrays.sum_by_session(agreement != 0)
    z = arrays.sum_by_session(agreement) / np.sqrt(np.maximum(n_judged, 1))
    if z.sum() / np.sqrt(len(z)) < _INVERTED_STUDY and np.median(z) < _INVERTED_MEDIAN:
        return ["The responses look inverted: most people chose the less likely outcome. Check which key meant which."]
    inverted = z < _INVERTED_SESSION
    if inverted.any():
        return [f"The responses of {listing(labels[inverted])} look inverted. Check which key meant which."]
    return []
