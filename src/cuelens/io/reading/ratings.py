"""The table of ratings: each card's probability and importance after each block, from 0 to 1."""

import numpy as np
import pandas as pd

from cuelens.data.study import Study
from cuelens.data.tidy import KEYS, RATING_COLUMNS
from cuelens.io.reading.cells import BLANKS, as_number, key
from cuelens.io.reading.columns import no_column
from cuelens.io.reading.formats import Sheet
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.ordering import session_names
from cuelens.io.reading.people import side_table
from cuelens.io.reading.rows import Rows
from cuelens.io.reading.vocabulary import NAMES

_ROLES = {role: NAMES[role] for role in ("session", "block", "trial")} | {
    "card": ["cue"],
    "probability": ["probabilityrating", "prob", "prain"],
    "importance": ["importancerating"],
}


def read_ratings(
    sheets: list[Sheet], study: Study, orders: np.ndarray, mapping: FileMapping, account: list[str]
) -> pd.DataFrame:
    """`orders` holds each session's reordering of the cards, which its ratings follow."""
    rows, _ = side_table(sheets, _ROLES, list(study.participants["participant"]), mapping, account)
    for either in (["card"], ["block", "trial"], ["probability", "importance"]):
        if not any(role in rows for role in either):
            remedy = f"Ratings need a row for each card in each block, and the columns {', '.join(RATING_COLUMNS)}."
            raise no_column(sheets[0], either[0], remedy)
    session = _sessions(rows, study)
    task, last = study.task, study.arrays.last_trials[session]
    cards = {
        key(name): card
        for names in (task.cards, task.card_columns, range(1, 1 + len(task.cards)))
        for card, name in enumerate(names)
    }
    card = rows["card"].map(lambda label: cards.get(key(label), -1), int)
    rows.refuse(
        card < 0, lambda row: f"{rows['card'].at(row)!r} is not a card of the task. Give its number or its name."
    )
    when = {role: _numbers(rows, role) for role in ("block", "trial") if role in rows}
    for role, values in when.items():
        rows.refuse(~((values >= 1) & (values < 1e6)) | (values % 1 > 0), f"the {role} must be a whole number from 1.")
    trial = when["trial"] if "trial" in when else when["block"] * task.block
    rows.refuse(
        trial - last >= task.block, "this rating comes after its session's last trial. Correct its block or trial."
    )
    table = study.table(
        session,
        block=when.get("block", np.ceil(trial / task.block)).astype(np.int64),
        trial=np.minimum(trial, last).astype(np.int64),
        card=np.argsort(orders, axis=1)[session, card] + 1,
        **{role: _proportions(rows, role) if role in rows else np.nan for role in ("probability", "importance")},
    )
    repeated = table.duplicated().to_numpy()
    rows.refuse(
        table.duplicated([*KEYS, "block", "card"]).to_numpy() & ~repeated,
        "this card is rated twice in one block. Remove one.",
    )
    rows.leave_out(repeated, "as exact duplicates")
    order = np.lexsort((table["card"], table["block"], session))
    return table.iloc[order[~repeated[order]]].reset_index(drop=True)


def _sessions(rows: Rows, study: Study) -> np.ndarray:
    """The study's session for each row."""
    ids = rows["participant"].map(str, object)
    if "session" not in rows:
        repeated = study.sessions["participant"][study.sessions["participant"].duplicated()]
        rows.refuse(
            np.isin(ids, list(repeated)), "this person has several sessions. Add a session column to the ratings."
        )
        places = {label: place for place, label in enumerate(study.sessions["participant"])}
        return np.array([places[label] for label in ids], int)
    known = pd.MultiIndex.from_frame(study.sessions[KEYS].astype(str))
    session = known.get_indexer(list(zip(ids, session_names(rows["session"]).map(str, object))))
    rows.refuse(session < 0, "this session has no trials. Correct the session, or remove the row.")
    return session


def _numbers(rows: Rows, role: str) -> np.ndarray:
    values = rows[role].map(lambda label: as_number(label.rstrip("% ")), float)
    rows.refuse(
        np.isnan(values) & ~rows[role].among(BLANKS),
        lambda row: f"the {role} {rows[role].at(row)!r} is not a number. Correct it.",
    )
    return values


def _proportions(rows: Rows, role: str) -> np.ndarray:
    values = _numbers(rows, role)
    percentages = (values > 10).sum() > 0.25 * np.isfinite(values).sum()
    rows.refuse(
        (values < 0) | (values > (100 if percentages else 1)),
        lambda row: (
            f"the {role} ratings run from {np.nanmin(values):g} to {np.nanmax(values):g}. "
            "Rescale them so that the scale's ends are 0 and 1, or 0 and 100."
        ),
    )
    if percentages:
        own = pd.Series(values).groupby(rows["participant"].codes)
        rows.refuse(
            (own.transform("max") <= 1).to_numpy() & (values % 1 > 0),
            f"this person's {role} ratings run from 0 to 1, and others' to 100. Put them all on one scale.",
        )
        rows.account.append(f"The {role} ratings run from 0 to 100, and are divided by 100.")
    return values / 100 if percentages else values
