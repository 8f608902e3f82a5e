"""What a released cuelens wrote or accepted must always open. The files in released/ are never changed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import CARDS

import cuelens as cl
from cuelens.apps.experiment.settings import Settings
from cuelens.apps.experiment.store import Store

RELEASED = Path(__file__).parent / "released"
FINISHED_TOKEN = "HzL74eEPKTqL2NJrtKtbsda7ycRgU0bA"
UNFINISHED_TOKEN = "eSJ49b9znQp4nx9SUzMqbfsYpDGw65IK"


def rows(table, *columns):
    chosen = table[list(columns)].astype(object)
    return chosen.where(chosen.notna(), None).to_numpy().tolist()


def format_of(path):
    with closing(sqlite3.connect(path)) as connection:
        queries = ["SELECT name, sql FROM sqlite_master ORDER BY name", "PRAGMA application_id", "PRAGMA user_version"]
        return [connection.execute(query).fetchall() for query in queries]


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "sessions.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((RELEASED / "sessions.sql").read_text(encoding="utf-8"))
    return path


def test_a_version_1_database_is_read(database):
    study = cl.read(database)
    assert rows(study.participants, "participant", "group") == [["007", "patient"], ["Zoë", "patient"]]
    assert rows(study.trials, "participant", "trial", "card1", "card2", "outcome", "response", "rt", "phase") == [
        ["007", 1, 1, 1, "café", "tea", 500.2, "learning"],
        ["007", 2, 1, 0, "tea", "café", 600.2, "learning"],
        ["007", 3, 0, 1, "café", None, None, "learning"],
        ["007", 4, 1, 0, "tea", "café", 800.2, "learning"],
        ["007", 5, 1, 0, None, "tea", 900.2, "test"],
        ["Zoë", 1, 1, 1, "café", "café", 500.2, "learning"],
        ["Zoë", 2, 1, 0, "tea", "tea", 600.2, "learning"],
    ]
    assert rows(study.ratings, "participant", "block", "card", "probability", "importance") == [
        ["007", 1, 1, 0.1, 0.3],
        ["007", 1, 2, 0.2, 0.4],
        ["007", 2, 1, 0.5, 0.7],
        ["007", 2, 2, 0.6, 0.8],
        ["Zoë", 1, 2, 0.9, None],
    ]


def test_a_version_1_session_resumes_from_its_link(database):
    store = Store(database, cl.load_task(RELEASED / "task.toml"))
    assert store.state(FINISHED_TOKEN)["step"] == {"kind": "finished"}

    state = store.state(UNFINISHED_TOKEN)
    assert state["positions"] == [1, 0]
    asked = []
    step = state["step"]
    while step["kind"] != "finished":
        if step["kind"] == "rating":
            asked.append((step["block"], step["card"], step["scale"]))
            reply = store.rate(UNFINISHED_TOKEN, step["block"], step["card"], step["scale"], 0.5)
        else:
            reply = store.answer(UNFINISHED_TOKEN, step["trial"], 0, 700)
            asked.append((step["trial"], step["cards"], reply["outcome"]))
        assert reply["stored"]
        step = reply["step"]

    assert asked == [
        (1, 1, "probability"),
        (1, 2, "importance"),
        (1, 1, "importance"),
        (3, [0, 1], 1),
        (4, [1, 0], 0),
        (2, 2, "probability"),
        (2, 1, "probability"),
        (2, 2, "importance"),
        (2, 1, "importance"),
        (5, [1, 0], None),
    ]
    assert list(cl.read(database).trials["response"])[5:] == ["café", "tea", "tea", "tea", "tea"]


def test_someone_who_joins_a_version_1_study_gets_its_shared_order(database):
    store = Store(database)
    token = store.start("p3", "Patient")
    assert store.state(token)["positions"] == [0, 1]
    with closing(sqlite3.connect(database)) as connection:
        query = "SELECT trial, phase, pattern, outcome FROM trials WHERE session_id = ? ORDER BY trial"
        assert connection.execute(query, [3]).fetchall() == connection.execute(query, [1]).fetchall()


def test_a_new_database_has_the_format_of_version_1(database, tmp_path):
    assert format_of(Store(tmp_path / "new.sqlite").path) == format_of(database)


def test_a_released_task_file_keeps_its_meaning():
    task = cl.load_task(RELEASED / "task.toml")
    assert (task.name, task.cards, task.outcomes, task.block) == ("2024", ("hat", "scarf"), ("tea", "café"), 2)
    assert task.patterns.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert task.frequencies.tolist() == [4, 4, 2]
    assert task.probabilities.tolist() == [0.25, 0.75, 1]

    page = Settings.of(task).for_page(task)
    text = page.pop("text")
    assert (text["first"], text["second"], text["title"]) == ("Thé", "Café", "Selling ice cream")
    assert page == {
        "story": "ice_cream",
        "version": "feedback",
        "time_limit": 5,
        "feedback_seconds": 0.5,
        "keys": ["ArrowLeft", "ArrowRight"],
        "language": "fr",
        "direction": "ltr",
        "outcomes": ("tea", "café"),
    }


def test_a_released_mapping_keeps_its_meaning():
    study = cl.read(RELEASED / "P01_visit2_May.csv", mapping=RELEASED / "mapping.toml")
    assert rows(study.sessions, "participant", "session", "group") == [["P01", 2, "patient"]]
    assert rows(study.trials, *CARDS, "outcome", "response") == [
        [0, 0, 1, 1, "rain", "rain"],
        [1, 0, 0, 0, "sun", "sun"],
        [1, 1, 0, 0, None, None],
    ]
