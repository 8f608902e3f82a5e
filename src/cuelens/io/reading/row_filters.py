"""Telling trials from the other rows that files hold."""

import re
from typing import Any

import numpy as np

from cuelens.data.arrays import MISSING
from cuelens.io.reading.cells import BLANKS, key
from cuelens.io.reading.columns import find_column, no_column
from cuelens.io.reading.mapping import FileMapping, as_list
from cuelens.io.reading.rows import Rows
from cuelens.io.reading.vocabulary import NAMES, PRACTICE, columns_named, is_usual

_SCREENS = re.compile(r"fix|feedback|instruct|iti\b|welcome|debrief")
_LONG_SILENCE = 10  # unanswered trials at the end of a prefilled sheet


def leave_out_other_screens(rows: Rows, mapping: FileMapping) -> None:
    """Apply the mapping's rules for rows, then the software's. Without a `keep` rule, usual labels count too."""
    rows.leave_out(rows["response"].map(is_usual) & rows["cards0"].map(is_usual), "as they repeat the header")
    for rules, keep in ((mapping.keep, True), (mapping.drop, False)):
        for name, values in rules.items():
            columns = [find_column(sheet, name) for sheet in rows.sheets]
            if not any(columns) and name not in rows:
                raise no_column(rows.sheets[0], name)
            _apply(rows, rows.gather(columns) if any(columns) else rows[name], name, values, keep)
    if mapping.keep:
        return
    for name, values in rows.sheets[0].software.drop.items():
        _apply(rows, rows.gather(find_column(sheet, name) for sheet in rows.sheets), name, values, False)
    header = list(dict.fromkeys(column for sheet in rows.sheets for column in sheet.header))
    for name in (
        name for names in columns_named(["*thisn"], header) for name in names if PRACTICE.match(name.casefold())
    ):
        counter = rows.gather(name if name in sheet.header else None for sheet in rows.sheets)
        rows.leave_out(~counter.among(BLANKS), f"as {name} counts them as practice")
    for name in (name for names in columns_named(NAMES["screen"], header) for name in names):
        labels = rows.gather(name if name in sheet.header else None for sheet in rows.sheets).relabel(key)
        answered = labels.take(~rows["response"].among(BLANKS)).present()
        others = [
            each for each in labels.present() if PRACTICE.match(each) or (_SCREENS.match(each) and each not in answered)
        ]
        _apply(rows, labels, name, others, False)


def _apply(rows: Rows, cells: Any, name: str, values: Any, keep: bool) -> None:
    wanted = [key(value) for value in as_list(values)]
    rows.leave_out(cells.among(wanted) != keep, f"as {name} is {'not ' * keep}{' or '.join(map(repr, wanted))}")


def never_run(rows: Rows, session: np.ndarray, outcome: np.ndarray, response: np.ndarray) -> np.ndarray:
    """In prefilled sheets, the rows after a session's last answer, if they lack outcomes or are many."""
    prefilled = rows.by_sheet(sheet.software.prefilled for sheet in rows.sheets)
    if not prefilled.any():
        return prefilled
    last_answer = np.full(session[-1] + 1, -1)
    np.maximum.at(last_answer, session[response != MISSING], np.flatnonzero(response != MISSING))
    silent = np.arange(len(session)) > last_answer[session]
    count, shown = (np.bincount(session, weights)[session] for weights in (silent, silent & (outcome != MISSING)))
    return prefilled & silent & ((shown == 0) | (count >= _LONG_SILENCE))


def refuse_echoes(rows: Rows, codes: np.ndarray, response: np.ndarray) -> None:
    """Feedback screens that show the cards again would pass for missed trials."""
    missed = response == MISSING
    echoes = missed & np.append(False, codes[1:] == codes[:-1])
    if echoes.sum() >= max(10, 0.9 * missed.sum(), 0.3 * len(missed)) and len(np.unique(codes[echoes])) > 1:
        rows.refuse(echoes, "this row repeats the cards before it without a response, like a feedback screen. "
                    "Say which rows are trials under [keep] in a mapping.")  # fmt: skip
