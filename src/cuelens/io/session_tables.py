"""The rows of the database's sessions, trials and ratings, and the queries that a running study makes of them."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

SCALES = ("probability", "importance")  # the two ratings of a card, which are columns of `ratings`


class SessionRow(NamedTuple):
    """One session of one person.

    Attributes:
        token: The secret in the session's link.
        participant: The person's code.
        session: Which of the person's sessions it is, from 1.
        group: The person's group.
        positions: The card, counted from 0, at each position on the screen from left to right.
        id: What its trials and ratings refer to; None until it is stored.
    """

    token: str
    participant: str
    session: int
    group: str
    positions: list[int]
    id: int | None = None


class TrialRow(NamedTuple):
    """One trial of a session.

    Attributes:
        trial: Its number, from 1.
        phase: "learning" or "test".
        pattern: A digit for each card, as in "0101".
        outcome: The outcome's name, or None where none is shown.
        response: The name of the outcome that was predicted, if any was.
    """

    trial: int
    phase: str
    pattern: str
    outcome: str | None
    response: str | None = None


class RatingRow(NamedTuple):
    """The two ratings of one card after one block.

    Attributes:
        block: The block's number, from 1.
        trial: The block's last trial.
        card: The card's number, from 1.
        probability: From 0 to 1, or None until it is given.
        importance: The same. It is given after the probability.
    """

    block: int
    trial: int
    card: int
    probability: float | None = None
    importance: float | None = None


class SessionTables:
    """The queries of a running study, within one `database.transaction`. None of them decides anything."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def add_session(self, session: SessionRow, trials: Iterable[TrialRow], ratings: Iterable[RatingRow]) -> None:
        """Store a new session, with all the trials and ratings that await it."""
        session_id = self._connection.execute(
            'INSERT INTO sessions (token, participant, session, "group", positions) VALUES (?, ?, ?, ?, ?)',
            [session.token, session.participant, session.session, session.group, json.dumps(session.positions)],
        ).lastrowid
        self._connection.executemany(
            "INSERT INTO trials (session_id, trial, phase, pattern, outcome) VALUES (?, ?, ?, ?, ?)",
            [(session_id, row.trial, row.phase, row.pattern, row.outcome) for row in trials],
        )
        self._connection.executemany(
            "INSERT INTO ratings (session_id, block, trial, card) VALUES (?, ?, ?, ?)",
            [(session_id, row.block, row.trial, row.card) for row in ratings],
        )

    def sessions(self) -> list[SessionRow]:
        """Every session, oldest first."""
        return [_session_row(row) for row in self._connection.execute("SELECT * FROM sessions ORDER BY id")]

    def find_session(self, token: str) -> SessionRow | None:
        """The session that has this token, if any."""
        row = self._connection.execute("SELECT * FROM sessions WHERE token = ?", [token]).fetchone()
        return None if row is None else _session_row(row)

    def progress(self) -> list[dict[str, Any]]:
        """For each session, newest first: whose it is, its `token`, trials `done` of `trials`, and `ratings_left`."""
        query = """
            SELECT participant, session, "group", token, sum(done) AS done, count(*) AS trials,
                (SELECT count(*) FROM ratings WHERE session_id = id AND importance IS NULL) AS ratings_left
            FROM sessions JOIN trials ON id = session_id
            GROUP BY id
            ORDER BY id DESC
        """
        return [dict(row) for row in self._connection.execute(query)]

    def next_trial(self, session: SessionRow) -> TrialRow | None:
        """The first trial that is not done, or None after the last."""
        query = """
            SELECT trial, phase, pattern, outcome, response FROM trials
            WHERE session_id = ? AND NOT done
            ORDER BY trial
            LIMIT 1
        """
        row = self._connection.execute(query, [session.id]).fetchone()
        return None if row is None else TrialRow(**row)

    def finished_trial(self, session: SessionRow, trial: int) -> TrialRow | None:
        """The trial with this number, if it is done."""
        query = """
            SELECT trial, phase, pattern, outcome, response FROM trials
            WHERE session_id = ? AND trial = ? AND done
        """
        row = self._connection.execute(query, [session.id, trial]).fetchone()
        return None if row is None else TrialRow(**row)

    def finish_trial(self, session: SessionRow, trial: int, response: str | None, rt: float | None) -> None:
        """Mark a trial as done, with the predicted outcome's name and the reaction time in milliseconds."""
        query = "UPDATE trials SET response = ?, rt = ?, done = 1 WHERE session_id = ? AND trial = ?"
        self._connection.execute(query, [response, rt, session.id, trial])

    def unfinished_ratings(self, session: SessionRow, before_trial: int | None) -> list[RatingRow]:
        """The cards that lack a rating, in the blocks that end before a trial or, with None, in all blocks."""
        query = """
            SELECT block, trial, card, probability, importance FROM ratings
            WHERE session_id = :id AND importance IS NULL AND (:before IS NULL OR trial < :before)
        """
        rows = self._connection.execute(query, {"id": session.id, "before": before_trial})
        return [RatingRow(**row) for row in rows]

    def rating(self, session: SessionRow, block: int, card: int, scale: str) -> float | None:
        """A card's rating after a block, on one of `SCALES`, or None if there is none."""
        query = "SELECT * FROM ratings WHERE session_id = ? AND block = ? AND card = ?"
        row = self._connection.execute(query, [session.id, block, card]).fetchone()
        return None if row is None else row[scale]

    def set_rating(self, session: SessionRow, block: int, card: int, scale: str, value: float) -> None:
        """Store a card's rating after a block, on one of `SCALES`."""
        # A column cannot be a parameter. Choosing between whole statements keeps a request's text out of the SQL.
        queries = {
            "probability": "UPDATE ratings SET probability = ? WHERE session_id = ? AND block = ? AND card = ?",
            "importance": "UPDATE ratings SET importance = ? WHERE session_id = ? AND block = ? AND card = ?",
        }
        self._connection.execute(queries[scale], [value, session.id, block, card])


def _session_row(row: sqlite3.Row) -> SessionRow:
    """A row of `sessions`, with its JSON decoded."""
    return SessionRow(**row)._replace(positions=json.loads(row["positions"]))
