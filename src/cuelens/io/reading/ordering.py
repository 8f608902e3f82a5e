"""Putting rows in order by participant, session and trial, and numbering the trials from 1."""

import re

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.io.reading.cells import Cells, as_number, id_key, key, natural
from cuelens.io.reading.rows import Rows


def session_names(cells: Cells) -> Cells:
    """Whole numbers lose their padding: 01 and 1.0 are session 1."""
    whole = all(re.fullmatch(r"\d{1,9}", key(label), re.ASCII) for label in cells.present())
    return cells.relabel(
        lambda label: str(int(key(label))) if whole and re.fullmatch(r"\d{1,9}", key(label), re.ASCII) else label
    )


def typed_sessions(cells: Cells) -> object:
    whole = all(re.fullmatch(r"\d{1,9}", label, re.ASCII) for label in cells.present())
    return cells.map(lambda label: np.nan_to_num(as_number(label)) % 1e9, np.int64) if whole else cells.texts()


def number_sessions(rows: Rows) -> np.ndarray:
    """Each row's session, counted from 0: people as they first appear, then their sessions in natural order."""
    for role in ("participant", "session"):
        rows.refuse(rows[role].map(lambda label: not label), f"the {role} is empty. Fill it in on every trial.")
    rows["session"] = session_names(rows["session"])
    person, rank = pd.factorize(rows["participant"].codes)[0], _rank(rows["session"])
    return pd.factorize(person * (rank.max() + 1) + rank, sort=True)[0] if rank.min() < rank.max() else person


def order_trials(
    rows: Rows, session: np.ndarray, content: np.ndarray, interleaved: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Sort `rows`, without exact duplicates. Returns where each remaining row was, and its trial number.

    `content` is equal for rows that say the same. `interleaved` is whether other screens may have been counted.
    """
    if "trial" in rows:
        number = rows["trial"].map(lambda label: as_number(re.sub(r"^(trial|t)?[ _#']*", "", key(label))), float)
        rows.refuse(
            ~(np.abs(number) < 1e15),
            lambda row: (
                f"the trial number {rows['trial'].at(row)!r} is not a number. Correct it, "
                "or leave the row out under [drop] in a mapping."
            ),
        )
    else:
        number, sheet = rows.places.astype(float), rows.by_sheet(range(len(rows.sheets)))
        rows.refuse(
            (sheet != sheet[np.unique(session, return_index=True)[1]][session]) & ("block" not in rows),
            lambda row: (
                f"{rows['participant'].at(row)!r} is in two files or sheets, and nothing numbers the trials. "
                "Remove one if it is a false start, or name a column for the trial or the session in a mapping."
            ),
        )
        rows.account.append("No column numbers the trials, so they are taken in the order of the rows.")
    block = np.zeros(len(number), np.int32)
    order = _sorted(session, number)
    if "block" in rows and _number_recurs(session, number):
        block = _rank(rows["block"])
        order = np.lexsort((number, block, session))
    _refuse_split_ids(rows, number)
    if (order[1:] < order[:-1]).any():
        rows.select(order)
        session, block, number, content = (each[order] for each in (session, block, number, content))
    repeats = _repeats(session, block, number)
    rows.refuse(
        repeats & ~_repeats(content),
        lambda row: (
            f"trial {rows['trial'].at(row)} of {rows['participant'].at(row)!r} is also in {rows.where(row - 1)}, "
            "with other values. If these are different people, sessions or blocks, add a column that says so, "
            "or name it under [columns] in a mapping, as participant, session or block. Otherwise remove one."
        ),
    )
    rows.leave_out(repeats, "as exact duplicates")
    if repeats.any():
        order, session, number = (each[~repeats] for each in (order, session, number))
    restarts = block.min() < block.max() and _number_recurs(session, number)
    return order, _renumber(rows, session, number, bool(restarts), interleaved)


def _rank(cells: Cells) -> np.ndarray:
    ranks = {label: rank for rank, label in enumerate(sorted(cells.labels, key=natural))}
    return cells.map(ranks.get, np.int32)


def _sorted(session: np.ndarray, number: np.ndarray) -> np.ndarray:
    in_order = ((session[1:] > session[:-1]) | ((session[1:] == session[:-1]) & (number[1:] >= number[:-1]))).all()
    return np.arange(len(session)) if in_order else np.lexsort((number, session))


def _repeats(*keys: np.ndarray) -> np.ndarray:
    """Whether each row equals the one before it."""
    return np.append(False, np.all([each[1:] == each[:-1] for each in keys], axis=0))


def _number_recurs(session: np.ndarray, number: np.ndarray) -> bool:
    order = _sorted(session, number)
    return bool(_repeats(session[order], number[order]).any())


def _refuse_split_ids(rows: Rows, number: np.ndarray) -> None:
    """Ids such as A1 and a1, or 0506 and 506, that share no trial may be one person typed in two ways."""
    ids, seen = rows["participant"], dict[str, str]()
    for label in ids.present():
        if (other := seen.setdefault(id_key(label), label)) != label:
            own, theirs = (ids.codes == ids.labels.index(each) for each in (label, other))
            if not set(zip(rows["session"].codes[own], number[own])) & set(
                zip(rows["session"].codes[theirs], number[theirs])
            ):
                rows.refuse(own, f"the ids {label!r} and {other!r} may be one person. Spell them alike, or rename one.")


def _renumber(rows: Rows, session: np.ndarray, number: np.ndarray, restarts: bool, interleaved: bool) -> np.ndarray:
    """A file's own numbers are kept where they count trials, so that a missing row leaves a gap."""
    starts = np.flatnonzero(~_repeats(session))
    lengths, skips = np.diff(starts, append=len(session)), np.diff(number) != 1
    skips[starts[1:] - 1] = False
    position = np.arange(1, len(session) + 1, dtype=np.int32) - starts.astype(np.int32).repeat(lengths)
    if "trial" not in rows:
        trial = position
    elif (
        restarts or (number != np.floor(number)).any() or skips.sum() > (0 if interleaved else (lengths - 1).sum() / 2)
    ):
        trial = position
        why = "restart in each block" if restarts else "do not count the trials one by one"
        rows.account.append(f"The file's trial numbers {why}, so trials are renumbered from 1 in that order.")
    else:
        firsts, lasts = number[starts], np.maximum.reduceat(number, starts)
        running = (np.sort(firsts)[1:] > np.sort(lasts)[:-1]).all()  # one counter for the whole study
        if not running:
            firsts = pd.Series(firsts).groupby(rows["session"].codes[starts]).transform("min").to_numpy()
        trial = number - (firsts - 1).repeat(lengths)
        if (firsts != 1).any():
            rows.account.append(f"Trial numbers start at {firsts[firsts != 1][0]:.0f} in the file, and at 1 here.")
        if gaps := int(trial[np.append(starts[1:], len(trial)) - 1].sum() - len(trial)):
            rows.account.append(f"Trial numbers that have no row: {gaps:,}. Nothing is learned on those trials.")
    rows.refuse(
        trial > limits.SESSION_TRIALS,
        f"this session goes past the limit of {limits.SESSION_TRIALS:,} trials. Check the participant, "
        "session and trial.",
    )
    return trial.astype(np.int32)
