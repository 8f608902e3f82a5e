"""The sessions of a running study. Every call is one transaction, on the disk before it returns.

The file is the only state: what comes next is always worked out from it, so a restart or a second tab changes nothing.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from cuelens.apps.experiment.enrolment import enrol
from cuelens.apps.experiment.settings import Settings
from cuelens.apps.experiment.steps import (
    RatingStep,
    Step,
    TrialStep,
    next_step,
    outcome_number,
    plan_ratings,
    plan_trials,
)
from cuelens.data.study import Study
from cuelens.data.task import Task
from cuelens.errors import InputError, check_count, check_number
from cuelens.io import database
from cuelens.io.reading.read import read
from cuelens.io.session_tables import SCALES, SessionRow, SessionTables
from cuelens.io.task_file import load_task

_LONGEST_RT = 1e10  # milliseconds, or months: a page that was left open must still be able to go on
_RT_DECIMALS = 1  # browsers round their clocks to 0.1 ms or more


class UnknownSession(LookupError):
    """No session has the token in a link."""


class Store:
    """A study's database, with the rules for what may be stored in it.

    Arguments typed `object` come straight from a request, and are checked here. A method that takes a `token`
    raises `UnknownSession` if no session has it.

    Attributes:
        path: The database's file.
        task: The task that the file was made for.
        settings: How that task is run.
    """

    def __init__(self, path: Path, task: Task | None = None) -> None:
        """Open a database, or make it.

        Args:
            path: The file.
            task: The task to run. None is the file's own or, for a new file, the weather task.

        Raises:
            InputError: If the file cannot be used, or was made for another task.
        """
        self.path = path
        self._lock = Lock()  # threads queue here, which is quicker than SQLite's sleeping and retrying
        self.task = _open_or_create(path, task)
        self.settings = Settings.of(self.task)

    def start(self, participant: object, group: object = "", session: object = 1) -> str:
        """Deal a new session, and return the token of its link. `enrol` describes the arguments."""
        trials = plan_trials(self.task, self.settings)
        ratings = plan_ratings(self.task, self.settings)
        with self._tables() as tables:
            new_session = enrol(participant, group, session, tables.sessions(), len(self.task.cards))
            tables.add_session(new_session, trials, ratings)
        return new_session.token

    def sessions(self) -> list[dict[str, Any]]:
        """The experimenter's list: each session and its progress, newest first."""
        with self._tables() as tables:
            return tables.progress()

    def study(self) -> Study:
        """Everything that has been answered so far."""
        with self._lock:  # on POSIX, closing the file after reading it would release this process's locks on it
            return read(self.path)

    def state(self, token: str) -> dict[str, Any]:
        """What a page needs to start or resume: the cards' `positions`, and the next `step`."""
        with self._tables() as tables:
            session = _find_session(tables, token)
            return {"positions": session.positions, "step": self._next_step(tables, session)}

    def answer(self, token: str, trial: object, response: object, rt: object) -> dict[str, Any]:
        """Store an answer if its trial is next. A repeated request changes nothing.

        Args:
            token: The session's token.
            trial: The trial's number, from 1.
            response: The predicted outcome, 0 or 1. None if time ran out, or the trial was only watched.
            rt: The reaction time in milliseconds, or None.

        Returns:
            `stored`, whether the file holds this very answer; if so, the `outcome` to show; and the next `step`.
        """
        trial = check_count("trial", trial)
        predicted = None if response is None else self.task.outcomes[check_count("response", response, 0, 1)]
        milliseconds = None if rt is None else round(check_number("rt", rt, 0, _LONGEST_RT), _RT_DECIMALS)

        with self._tables() as tables:
            session = _find_session(tables, token)
            step = self._next_step(tables, session)
            if step["kind"] == "trial" and step["trial"] == trial:
                self._check_response(step, predicted)
                tables.finish_trial(session, trial, predicted, milliseconds)
                step = self._next_step(tables, session)
            finished = tables.finished_trial(session, trial)

        if finished is None or finished.response != predicted:
            return {"stored": False, "outcome": None, "step": step}
        return {"stored": True, "outcome": outcome_number(self.task, finished.outcome), "step": step}

    def rate(self, token: str, block: object, card: object, scale: object, value: object) -> dict[str, Any]:
        """Store a rating if it is the one that is due. A repeated request changes nothing.

        Args:
            token: The session's token.
            block: The block's number, from 1.
            card: The card's number, from 1.
            scale: "probability" or "importance".
            value: The rating, from 0 to 1.

        Returns:
            `stored`, whether the file holds this very rating, and the next `step`.
        """
        block = check_count("block", block)
        card = check_count("card", card)
        value = check_number("value", value, 0, 1)
        if not isinstance(scale, str) or scale not in SCALES:
            raise InputError(f"scale must be {' or '.join(SCALES)}.")

        with self._tables() as tables:
            session = _find_session(tables, token)
            step = self._next_step(tables, session)
            if step == RatingStep(kind="rating", block=block, card=card, scale=scale):
                tables.set_rating(session, block, card, scale, value)
                step = self._next_step(tables, session)
            return {"stored": tables.rating(session, block, card, scale) == value, "step": step}

    @contextmanager
    def _tables(self) -> Iterator[SessionTables]:
        """One transaction."""
        with self._lock, database.transaction(self.path) as connection:
            yield SessionTables(connection)

    def _next_step(self, tables: SessionTables, session: SessionRow) -> Step:
        return next_step(tables, session, self.task, self.settings)

    def _check_response(self, step: TrialStep, predicted: str | None) -> None:
        """A watched trial takes no response. Any other needs one, unless time can run out."""
        is_watched = step["outcome"] is not None
        if is_watched and predicted is not None:
            raise InputError("This trial takes no response.")
        if not is_watched and predicted is None and not self.settings.time_limit:
            raise InputError("This trial needs a response.")


def _open_or_create(path: Path, task: Task | None) -> Task:
    """The task of the database at `path`, which is made first if there is none."""
    try:
        if not path.exists() or path.stat().st_size == 0:
            new_task = task or load_task()
            plan_trials(new_task, Settings.of(new_task))  # settings that cannot work are refused before there is a file
            database.create_database(path, new_task)
        with database.transaction(path) as connection:
            stored_task = database.stored_task(connection, path)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{path}: cannot be used as a database ({error}). Choose another file.") from None
    if task is not None and task.settings() != stored_task.settings():
        raise InputError(
            f"{path}: holds a study with other settings. Leave out --task to go on with it, or choose another file."
        )
    return stored_task


def _find_session(tables: SessionTables, token: str) -> SessionRow:
    session = tables.find_session(token)
    if session is None:
        raise UnknownSession
    return session
