"""The format of the SQLite file in which `cuelens serve` stores sessions, and how to read it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from cuelens.data.task import Task
from cuelens.errors import InputError
from cuelens.io.task_file import make_task

SIGNATURE = b"SQLite format 3\0"
APPLICATION_ID = 0x4355454C  # "CUEL"
VERSION = 1
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE study (task TEXT NOT NULL);  -- the task's settings, as JSON
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    participant TEXT NOT NULL,
    session INTEGER NOT NULL,
    "group" TEXT NOT NULL,
    positions TEXT NOT NULL,  -- JSON: the card at each place on the screen
    UNIQUE (participant, session)
);
CREATE TABLE trials (  -- dealt when the session is made
    session_id INTEGER NOT NULL REFERENCES sessions,
    trial INTEGER NOT NULL,
    phase TEXT NOT NULL,
    pattern TEXT NOT NULL,
    outcome TEXT,  -- NULL where none is shown
    response TEXT,
    rt REAL,  -- milliseconds
    done INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (session_id, trial)
);
CREATE TABLE ratings (  -- NULL until they are given
    session_id INTEGER NOT NULL REFERENCES sessions,
    block INTEGER NOT NULL,
    trial INTEGER NOT NULL,
    card INTEGER NOT NULL,
    probability REAL,
    importance REAL,
    PRIMARY KEY (session_id, block, card)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
"""
_QUERIES = {
    "trials": """SELECT participant, session, "group", trial, pattern, outcome, response, rt, phase
        FROM sessions JOIN trials ON id = session_id WHERE done ORDER BY id, trial""",
    "ratings": """SELECT participant, session, block, trial, card, probability, importance
        FROM sessions JOIN ratings ON id = session_id WHERE probability IS NOT NULL ORDER BY id, block, card""",
}


def stored_task(connection: sqlite3.Connection, path: Path) -> Task:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path}: is not a database that cuelens made. Choose another file.")
    if connection.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        raise InputError(f"{path}: was written by a newer cuelens. Upgrade cuelens to open it.")
    return make_task(json.loads(connection.execute("SELECT task FROM study").fetchone()[0]))


def read_database(path: Path) -> tuple[Task, dict[str, pd.DataFrame]]:
    """One consistent snapshot, even while a session is running."""
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            connection.execute("BEGIN")
            task = stored_task(connection, path)
            tables = {name: pd.read_sql(query, connection) for name, query in _QUERIES.items()}
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Use a backup of it.") from None
    if tables["trials"].empty:
        raise InputError(f"{path}: no trial has been answered yet. Run a session first.")
    bits = tables["trials"].pop("pattern")
    tables["trials"] = tables["trials"].assign(**{name: bits.str[card] for card, name in enumerate(task.card_columns)})
    return task, tables
