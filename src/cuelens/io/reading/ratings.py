"""The table of ratings: each card's probability and importance after each block, from 0 to 1."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cuelens.data.study import Study
from cuelens.data.task import Task
from cuelens.data.tidy import KEYS, RATING_COLUMNS, RATING_SCALES
from cuelens.io.reading.cells import as_number, canonical
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.problems import Code
from cuelens.io.reading.rows import Rows
from cuelens.io.reading.sessions import unpadded_sessions
from cuelens.io.reading.sheet import Sheet
from cuelens.io.reading.side_tables import read_side_table
from cuelens.io.reading.vocabulary import NAMES, RATING_NAMES

_ROLE_NAMES = {role: NAMES[role] for role in ("session", "block", "trial")} | RATING_NAMES
_REQUIRED_ROLES = (["card"], ["block", "trial"], RATING_SCALES)  # one from each list
_LARGEST_COUNT = 1e6  # a larger number of a block or a trial is something else, such as a date
# Ratings are percentages if many lie above the top of a scale such as 1 to 7 or 0 to 10, which must be refused.
_TOP_OF_SHORT_SCALES = 10
_SHARE_ABOVE_SHORT_SCALES = 0.25


def add_ratings(study: Study, sheets: list[Sheet], card_orders: np.ndarray, mapping: FileMapping) -> Study:
    """The study with the ratings in these sheets, and with an account of them.

    Args:
        study: The study without ratings.
        sheets: The tables of ratings. There may be none.
        card_orders: Sessions × cards: the file's card at each of the task's positions. Ratings follow their cards.
        mapping: The user's settings.
    """
    if not sheets:
        return study
    rows = read_side_table(sheets, _ROLE_NAMES, list(study.participants["participant"]), mapping).rows
    for roles in _REQUIRED_ROLES:
        if not any(role in rows for role in roles):
            remedy = f"Ratings need a row for each card in each block, and the columns {', '.join(RATING_COLUMNS)}."
            raise sheets[0].no_column(roles[0], remedy)

    session = _find_sessions(rows, study)
    card_in_file = _find_cards(rows, study.task)
    block, trial = _blocks_and_trials(rows, study.task.block, study.arrays.last_trials[session])
    card = np.argsort(card_orders, axis=1)[session, card_in_file] + 1
    table = study.table(session, block=block, trial=trial, card=card)
    for scale in RATING_SCALES:
        table[scale], notes = _proportions(rows, scale)
        rows = rows.noting(*notes)

    duplicate = table.duplicated().to_numpy()
    conflicting = table.duplicated([*KEYS, "block", "card"]).to_numpy() & ~duplicate
    rows.refuse(conflicting, Code.CONFLICTING_RATINGS, "this card is rated twice in one block. Remove one.")
    rows = rows.leave_out(duplicate, "as exact duplicates")
    order = np.lexsort((card, block, session))
    table = table.iloc[order[~duplicate[order]]].reset_index(drop=True)
    if table.empty:  # they were all about other people
        table = study.ratings
    return replace(study, ratings=table, account=study.account + rows.account, _arrays=study.arrays)


def _find_sessions(rows: Rows, study: Study) -> np.ndarray:
    """Each rating's row in `study.sessions`."""
    ids = rows["participant"].map(str, object)
    if "session" in rows:
        labels = unpadded_sessions(rows["session"]).map(str, object)
        session = pd.MultiIndex.from_frame(study.sessions[KEYS].astype(str)).get_indexer(list(zip(ids, labels)))
        text = "this session has no trials. Correct the session, or remove the row."
    else:
        only_sessions = study.sessions["participant"].drop_duplicates(keep=False)
        session_of_id = {label: session for session, label in only_sessions.items()}
        session = np.array([session_of_id.get(label, -1) for label in ids], int)
        text = "this person has several sessions. Add a session column to the ratings."
    rows.refuse(session < 0, Code.UNKNOWN_RATED_SESSION, text)
    return session


def _find_cards(rows: Rows, task: Task) -> np.ndarray:
    """Each rating's card, counted from 0. It may be given as its name, as card2 or as 2."""
    numbers = range(1, len(task.cards) + 1)
    card_of_label = {
        canonical(label): card
        for labels in (task.cards, task.card_columns, numbers)
        for card, label in enumerate(labels)
    }
    card = rows["card"].map(lambda label: card_of_label.get(canonical(label), -1), int)
    unknown = card < 0
    if unknown.any():
        text = f"{rows['card'].first(unknown)!r} is not a card of the task. Give its number or its name."
        raise rows.error(unknown, Code.UNKNOWN_RATED_CARD, text)
    return card


def _blocks_and_trials(rows: Rows, block_length: int, last_trial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The block and the trial after which each rating was given. Either follows from the other.

    Args:
        rows: The ratings.
        block_length: The number of trials in a block.
        last_trial: For each rating, the last trial of its session, which may end within a block.
    """
    given = {role: _numbers(rows, role) for role in ("block", "trial") if role in rows}
    for role, values in given.items():
        is_count = (values >= 1) & (values < _LARGEST_COUNT) & (values == np.floor(values))
        rows.refuse(~is_count, Code.NOT_A_NUMBER, f"the {role} must be a whole number from 1.")
    trial = given["trial"] if "trial" in given else given["block"] * block_length
    block = given["block"] if "block" in given else np.ceil(trial / block_length)
    rows.refuse(
        trial >= last_trial + block_length,
        Code.RATING_OUTSIDE_SESSION,
        "this rating comes after its session's last trial. Correct its block or trial.",
    )
    return block.astype(np.int64), np.minimum(trial, last_trial).astype(np.int64)


def _numbers(rows: Rows, role: str) -> np.ndarray:
    """A role's numbers, with NaN where a cell is empty."""
    values = rows[role].map(lambda label: as_number(label.rstrip("% ")), float)
    unreadable = np.isnan(values) & rows[role].filled()
    if unreadable.any():
        text = f"the {role} {rows[role].first(unreadable)!r} is not a number. Correct it."
        raise rows.error(unreadable, Code.NOT_A_NUMBER, text)
    return values


def _proportions(rows: Rows, scale: str) -> tuple[np.ndarray, list[str]]:
    """One scale's ratings from 0 to 1, and a line for the account if they were percentages."""
    if scale not in rows:
        return np.full(len(rows), np.nan), []
    values = _numbers(rows, scale)
    are_percentages = (values > _TOP_OF_SHORT_SCALES).sum() > _SHARE_ABOVE_SHORT_SCALES * np.isfinite(values).sum()
    top = 100 if are_percentages else 1
    off_scale = (values < 0) | (values > top)
    if off_scale.any():
        raise rows.error(
            off_scale,
            Code.UNKNOWN_RATING_SCALE,
            f"the {scale} ratings run from {np.nanmin(values):g} to {np.nanmax(values):g}. "
            "Rescale them so that the scale's ends are 0 and 1, or 0 and 100.",
        )
    if not are_percentages:
        return values, []
    highest_of_person = pd.Series(values).groupby(rows["participant"].codes).transform("max").to_numpy()
    rows.refuse(
        (highest_of_person <= 1) & (values % 1 > 0),
        Code.UNKNOWN_RATING_SCALE,
        f"this person's {scale} ratings run from 0 to 1, and others' to 100. Put them all on one scale.",
    )
    return values / top, [f"The {scale} ratings run from 0 to 100, and are divided by 100."]
