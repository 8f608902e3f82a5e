"""Telling trials from the other rows that files hold."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cuelens.data.arrays import MISSING
from cuelens.data.task import Task
from cuelens.io.reading.cells import Cells, canonical
from cuelens.io.reading.mapping import FileMapping, as_list
from cuelens.io.reading.problems import Code
from cuelens.io.reading.rows import TrialRows
from cuelens.io.reading.vocabulary import (
    NAMES,
    OTHER_SCREENS,
    columns_named,
    is_loop_counter,
    is_practice,
    is_usual_name,
)

_LONG_SILENCE = 10  # unanswered trials at the end of a session: more than a person who is still there would miss
# A real miss repeats the cards before it only by chance, but a feedback screen always does, on every second row.
_FEWEST_ECHOES = 10
_ECHO_SHARE_OF_MISSES = 0.9
_ECHO_SHARE_OF_ROWS = 0.3


def leave_out_other_screens(rows: TrialRows, task: Task | None, mapping: FileMapping) -> TrialRows:
    """Apply the mapping's rules for rows. Unless one says which to keep, apply the software's and the usual too."""
    repeats_header = rows["response"].where(is_usual_name) & rows.card_text[0].where(is_usual_name)
    rows = rows.leave_out(repeats_header, "as they repeat the header")
    for name, values in mapping.keep.items():
        rows = _keep(rows, _column_or_role(rows, name), name, values)
    for name, values in mapping.drop.items():
        rows = _drop(rows, _column_or_role(rows, name), name, values)
    if mapping.keep:
        return rows
    for name, values in rows.sheets[0].software.drop.items():
        if (cells := rows.find_column(name)) is not None:
            rows = _drop(rows, cells, name, values)
    rows = _leave_out_practice_loops(rows)
    phase_names = {canonical(phase.name) for phase in task.phases} if task else set()
    return _leave_out_labelled_screens(rows, phase_names)


def _column_or_role(rows: TrialRows, name: str) -> Cells:
    """What a rule refers to. A role such as the session may have no column, if it comes from the files' names."""
    if (cells := rows.find_column(name)) is not None:
        return cells
    if name not in rows:
        raise rows.sheets[0].no_column(name)
    return rows[name]


def _keep(rows: TrialRows, cells: Cells, name: str, values: object) -> TrialRows:
    wanted = [canonical(value) for value in as_list(values)]
    return rows.leave_out(~cells.among(wanted), f"as {name} is not {_either(wanted)}")


def _drop(rows: TrialRows, cells: Cells, name: str, values: object) -> TrialRows:
    unwanted = [canonical(value) for value in as_list(values)]
    return rows.leave_out(cells.among(unwanted), f"as {name} is {_either(unwanted)}")


def _either(values: list[str]) -> str:
    return " or ".join(map(repr, values))


def _leave_out_practice_loops(rows: TrialRows) -> TrialRows:
    for name in rows.header:
        if is_loop_counter(name) and is_practice(name):
            rows = rows.leave_out(rows.column(name).filled(), f"as {name} counts them as practice")
    return rows


def _leave_out_labelled_screens(rows: TrialRows, phase_names: set[str]) -> TrialRows:
    """Leave out what a column such as trial_type calls practice, fixation and so on, unless it is a task's phase."""
    screen_columns = [name for names in columns_named(NAMES["screen"], rows.header) for name in names]
    for name in screen_columns:
        screens = rows.column(name).relabel(canonical)
        suspects = [
            screen
            for screen in screens.present()
            if (is_practice(screen) or OTHER_SCREENS.match(screen)) and screen not in phase_names
        ]
        if not suspects:
            continue
        # Where people answered, "feedback" is the name of a condition and not of a screen.
        answered = screens.take(rows["response"].filled()).present()
        unwanted = [screen for screen in suspects if is_practice(screen) or screen not in answered]
        rows = _drop(rows, screens, name, unwanted)
    return rows


def leave_out_never_run(rows: TrialRows) -> TrialRows:
    """In prefilled sheets, leave out the rows after a session's last answer, if they lack outcomes or are many.

    The rows must be decoded and in order.
    """
    prefilled = np.array([sheet.software.prefilled for sheet in rows.sheets])
    if not prefilled.any():
        return rows
    session = rows.session
    answered_rows = np.flatnonzero(rows.response != MISSING)
    last_answer = np.full(session[-1] + 1, -1)
    np.maximum.at(last_answer, session[answered_rows], answered_rows)
    trailing = np.arange(len(rows)) > last_answer[session]
    n_trailing = np.bincount(session, trailing)
    n_with_outcome = np.bincount(session, trailing & (rows.outcome != MISSING))
    stopped_early = (n_with_outcome == 0) | (n_trailing >= _LONG_SILENCE)

    never_run = prefilled[rows.sheet_of_row()] & trailing & stopped_early[session]
    if never_run.all():  # a list of trials that nobody has answered yet
        return rows
    rows = rows.leave_out(never_run, "as trials that were never run")
    return replace(rows, session=pd.factorize(rows.session)[0])  # whole sessions may have gone


def refuse_feedback_rows(rows: TrialRows) -> None:
    """Refuse feedback screens that show the cards again, which would pass for missed trials.

    The rows must be decoded and in order.
    """
    missed = rows.response == MISSING
    same_cards = np.append(False, rows.pattern_code[1:] == rows.pattern_code[:-1])
    echoes = missed & same_cards
    too_many = max(_FEWEST_ECHOES, _ECHO_SHARE_OF_MISSES * missed.sum(), _ECHO_SHARE_OF_ROWS * len(rows))
    if echoes.sum() >= too_many and len(np.unique(rows.pattern_code[echoes])) > 1:
        raise rows.error(
            echoes,
            Code.FEEDBACK_ROWS,
            "this row repeats the cards before it without a response, like a feedback screen. "
            "Say which rows are trials under [keep] in a mapping.",
        )
