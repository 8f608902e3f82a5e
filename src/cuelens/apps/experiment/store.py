"""The sessions of a running study. Every call is one transaction, on the disk before it returns.

The file is the only state: what comes next is always worked out from it, so a restart or a second tab changes nothing.
It keeps SQLite's rollback journal, and not a write-ahead log, so that a copy of the one file holds every trial.
"""

import json
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from cuelens.apps.experiment.settings import Settings
from cuelens.data.study import Study
from cuelens.data.task import Task
from cuelens.data.tidy import ONE_GROUP
from cuelens.errors import InputError, check_count, check_number
from cuelens.io import database
from cuelens.io.reading.cells import BLANKS, id_key, key
from cuelens.io.reading.read import read
from cuelens.io.task_file import load_task
from cuelens.planning.schedule import deal_trials, latin_row

SCALES = ("probability", "importance")


class UnknownSession(LookupError):
    pass


class Store:
    def __init__(self, path: Path, task: Task | None = None) -> None:
        """Open the file, or make it for `task`. A file keeps the task that it was made for."""
        self.path, self._lock = path, Lock()
        try:
            if not path.exists() or path.stat().st_size == 0:
                self._create(task or load_task())
            with self._transaction() as connection:
                self.task = database.stored_task(connection, path)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path}: cannot be used as a database ({error}). Choose another file.") from None
        if task is not None and task.settings() != self.task.settings():
            raise InputError(
                f"{path}: holds a study with other settings. Leave out --task to go on with it, or choose another file."
            )
        self.settings = Settings.of(self.task)

    def _create(self, task: Task) -> None:
        _deal(task, Settings.of(task))  # settings that cannot work are refused before there is a file
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(mode=0o600)
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            connection.executescript(database.SCHEMA)
            connection.execute("INSERT INTO study VALUES (?)", [json.dumps(task.settings())])
            connection.execute("COMMIT")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    def start(self, participant: Any, group: Any = "", session: Any = 1) -> str:
        """Deal a new session, and return the token of its link."""
        participant, group = (
            _label("id", participant, r"[\w.-]{1,40}"),
            _label("group", group or ONE_GROUP, r"[\w. -]{1,40}"),
        )
        session, token = check_count("The session", session, 1, 999), secrets.token_urlsafe(24)
        trials, ratings = _deal(self.task, self.settings)
        with self._transaction() as connection:
            others = connection.execute("SELECT * FROM sessions").fetchall()
            group = next((row["group"] for row in others if row["group"].casefold() == group.casefold()), group)
            if group == ONE_GROUP and any(row["group"] != ONE_GROUP for row in others):
                raise InputError("Other people in this study have a group. Give one.")
            own = [row for row in others if id_key(row["participant"]) == id_key(participant)]
            for row in own:
                if row["session"] == session:
                    raise InputError(
                        f"{row['participant']} already has session {session}. Open it from the list, "
                        "or give another session number."
                    )
                if (row["participant"], row["group"]) != (participant, group):
                    raise InputError(
                        f"This id is in use as {row['participant']}, in the group {row['group']}. "
                        "Type both in that way."
                    )
            peers = len({row["participant"] for row in others if row["group"] == group})
            positions = own[0]["positions"] if own else json.dumps(latin_row(peers, len(self.task.cards)).tolist())
            number = connection.execute(
                "INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?, ?)", [token, participant, session, group, positions]
            ).lastrowid
            connection.executemany(
                "INSERT INTO trials VALUES (?, ?, ?, ?, ?, NULL, NULL, 0)", [(number, *row) for row in trials]
            )
            connection.executemany(
                "INSERT INTO ratings VALUES (?, ?, ?, ?, NULL, NULL)", [(number, *row) for row in ratings]
            )
        return token

    def sessions(self) -> list[dict[str, Any]]:
        query = """SELECT participant, session, "group", token, sum(done) AS done, count(*) AS trials,
            (SELECT count(*) FROM ratings WHERE session_id = id AND importance IS NULL) AS ratings_left
            FROM sessions JOIN trials ON id = session_id GROUP BY id ORDER BY id DESC"""
        with self._transaction() as connection:
            return [dict(row) for row in connection.execute(query)]

    def study(self) -> Study:
        with self._lock:  # on POSIX, closing the file after reading it would release this process's locks on it
            return read(self.path)

    def state(self, token: str) -> dict[str, Any]:
        with self._transaction() as connection:
            session = _session(connection, token)
            return {"positions": json.loads(session["positions"]), "step": self._step(connection, session)}

    def answer(self, token: str, trial: Any, response: Any, rt: Any) -> dict[str, Any]:
        """Store the answer if this trial is next. `stored` says whether the file now holds this very answer."""
        check_count("trial", trial)
        word = None if response is None else self.task.outcomes[check_count("response", response, 0, 1)]
        rt = None if rt is None else round(check_number("rt", rt, 0, 1e10), 1)
        with self._transaction() as connection:
            session = _session(connection, token)
            step, where = self._step(connection, session), [session["id"], trial]
            if step["kind"] == "trial" and step["trial"] == trial:
                watching = step["outcome"] is not None
                if (word is not None) if watching else (word is None and not self.settings.time_limit):
                    raise InputError("This trial takes no response." if watching else "This trial needs a response.")
                connection.execute(
                    "UPDATE trials SET response = ?, rt = ?, done = 1 WHERE session_id = ? AND trial = ?",
                    [word, rt, *where],
                )
            row = connection.execute(
                "SELECT * FROM trials WHERE session_id = ? AND trial = ? AND done", where
            ).fetchone()
            stored = row is not None and row["response"] == word
            outcome = self._outcome(row["outcome"]) if stored else None
            return {"stored": stored, "outcome": outcome, "step": self._step(connection, session)}

    def rate(self, token: str, block: Any, card: Any, scale: Any, value: Any) -> dict[str, Any]:
        where, value = [check_count("block", block), check_count("card", card)], check_number("value", value, 0, 1)
        if scale not in SCALES:
            raise InputError(f"scale must be {' or '.join(SCALES)}.")
        with self._transaction() as connection:
            session, condition = _session(connection, token), "block = ? AND card = ? AND session_id = ?"
            if self._step(connection, session) == {"kind": "rating", "block": block, "card": card, "scale": scale}:
                connection.execute(f"UPDATE ratings SET {scale} = ? WHERE {condition}", [value, *where, session["id"]])
            row = connection.execute(f"SELECT * FROM ratings WHERE {condition}", [*where, session["id"]]).fetchone()
            return {"stored": row is not None and row[scale] == value, "step": self._step(connection, session)}

    def _step(self, connection: sqlite3.Connection, session: sqlite3.Row) -> dict[str, Any]:
        trial = connection.execute(
            "SELECT * FROM trials WHERE session_id = ? AND NOT done ORDER BY trial", [session["id"]]
        ).fetchone()
        due = connection.execute(
            "SELECT * FROM ratings WHERE session_id = ? AND importance IS NULL AND trial < ?",
            [session["id"], trial["trial"] if trial else 2**31],
        ).fetchall()
        if due:  # all the probabilities and then all the importances, from left to right
            positions = json.loads(session["positions"])
            row = min(
                due, key=lambda row: (row["block"], row["probability"] is not None, positions.index(row["card"] - 1))
            )
            return {
                "kind": "rating",
                "block": row["block"],
                "card": row["card"],
                "scale": SCALES[row["probability"] is not None],
            }
        if trial is None:
            return {"kind": "finished"}
        watching = self.settings.version == "paired_associate" and trial["phase"] == "learning"
        shown = {
            "cards": [int(bit) for bit in trial["pattern"]],
            "outcome": self._outcome(trial["outcome"]) if watching else None,
        }
        return {"kind": "trial", "trial": trial["trial"], "phase": trial["phase"]} | shown

    def _outcome(self, word: str | None) -> int | None:
        return None if word is None else self.task.outcomes.index(word)


def _session(connection: sqlite3.Connection, token: str) -> sqlite3.Row:
    if (row := connection.execute("SELECT * FROM sessions WHERE token = ?", [token]).fetchone()) is None:
        raise UnknownSession
    return row


def _label(what: str, text: Any, form: str) -> str:
    if not isinstance(text, str) or not re.fullmatch(form, text.strip()):
        raise InputError(
            f"The {what} must be a code of up to 40 letters, digits, dots or dashes. Do not use a person's name."
        )
    if key(text.strip()) in BLANKS:
        raise InputError(f"{text!r} would be read as a missing value. Choose another {what}.")
    return text.strip()


def _deal(task: Task, settings: Settings) -> tuple[list[tuple], list[tuple]]:
    """A new session's rows of trials and of ratings."""
    rng = np.random.default_rng(settings.seed if settings.order == "shared" else None)
    learning, trials = settings.learning_trials(task), list[tuple]()
    for phase, count in {"learning": learning, "test": settings.test_trials}.items():
        for pattern, outcome in zip(*deal_trials(task, count, settings.outcomes == "exact", settings.repeats, rng)):
            bits = "".join(map(str, task.patterns[pattern]))
            trials.append((len(trials) + 1, phase, bits, task.outcomes[outcome] if phase == "learning" else None))
    ends = [*range(task.block, learning, task.block), learning] * settings.ratings
    return trials, [(block, trial, card + 1) for block, trial in enumerate(ends, 1) for card in range(len(task.cards))]
