"""Reading and writing studies that have phases."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lab_tables import counterbalanced, lab_table, reversed_where
from support import CARDS, same_trials

import cuelens as cl
from cuelens.io.task_file import make_task


def task_with(*phases, **settings):
    return make_task({"based_on": "weather", "phases": list(phases), **settings})


@pytest.fixture
def table():
    """60 trials of training, and 20 of a test."""
    table = lab_table(4, 80)
    in_test = table["trial"] > 60
    return table.assign(phase=np.where(in_test, "test", "training"), outcome=table["outcome"].mask(in_test))


def restarting(table, length=60):
    return table.assign(trial=(table["trial"] - 1) % length + 1)


def test_numbers_that_restart_in_each_phase_follow_the_rows(table):
    renamed = restarting(table).rename(columns={"phase": "Phase"})
    begins_phase = table["trial"].isin([1, 61])
    for lab in (
        renamed,
        restarting(table).assign(phase=table["phase"].where(begins_phase)),
        restarting(table).assign(block=table["phase"]),
        restarting(table, 20).assign(block=(table["trial"] - 1) % 60 // 20),
    ):
        same_trials(cl.read(lab), table, ["participant", "trial", *CARDS, "phase"])


@pytest.mark.parametrize("keys", [["participant", "trial"], ["participant", "phase", "trial"]])
def test_sorted_rows_need_the_task_to_order_their_phases(table, keys):
    lab = restarting(table).sort_values(keys)
    with pytest.raises(cl.InputError, match="do not show which came first"):
        cl.read(lab)
    same_trials(cl.read(lab, task=task_with({"name": "training"}, {"name": "test"})), table)


def test_a_phase_of_the_task_is_not_taken_for_another_screen(table):
    lab = table.assign(phase=table["phase"].replace("training", "practice"))
    same_trials(cl.read(lab, task=task_with({"name": "practice"}, {"name": "test"})), table)


def test_cards_are_lined_up_by_each_phases_own_patterns():
    table = lab_table(6, 300, truth=reversed_where("trial > 30"))
    deck = cl.load_task("weather").settings()["patterns"]
    own = {bits: entry | {"probability": 1 - entry["probability"]} for bits, entry in deck.items()}
    task = task_with({"name": "a", "trials": 30}, {"name": "b", "patterns": own})
    same_trials(cl.read(counterbalanced(table), task=task), table)


@pytest.mark.parametrize("bids", [False, True])
@pytest.mark.parametrize("source", ["task", "column", "data"])
def test_phases_and_carry_over_read_back(tmp_path, bids, source):
    reverses = "session == 2 and participant == 'p0'" if source == "task" else "trial < 0"
    table = lab_table(4, 80, sessions=2, truth=reversed_where(reverses)).drop(columns="p")
    table["outcome"] = table["outcome"].mask(table["trial"] > 60)
    table["response"] = table["response"].mask(table.eval("trial <= 60 and session == 1 and group == 'patient'"))
    task = None
    if source == "task":
        task = task_with(
            {"name": "watch", "trials": 60, "mode": "observe", "session": 1},
            {"name": "swapped", "trials": 80, "session": 2, "reverse": True, "participants": ["p0"]},
            {"name": "same", "trials": 60, "session": 2},
            {"name": "test", "mode": "test"},
            carry_over=True,
        )
    if source == "column":
        table["phase"] = np.where(table["trial"] > 60, 2, 1)
    study = cl.read(table, task=task)
    assert len(study.phases) > 1
    assert not study.arrays.missed.any()

    cl.export(study, tmp_path, bids=bids)
    again = cl.read(tmp_path)
    pd.testing.assert_frame_equal(again.trials, study.trials)
    assert again.task.settings() == study.task.settings()
    assert list(again.phases) == list(study.phases)
    for name in ("asked", "probability", "restarts"):
        np.testing.assert_array_equal(getattr(again.arrays, name), getattr(study.arrays, name))


def test_a_version_1_database_of_paired_associates_has_no_misses(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sessions.sqlite")) as connection:
        connection.executescript((Path(__file__).parent / "released" / "sessions.sql").read_text(encoding="utf-8"))
        settings = json.loads(connection.execute("SELECT task FROM study").fetchone()[0])
        settings["experiment"]["version"] = "paired_associate"
        connection.execute("UPDATE study SET task = ?", [json.dumps(settings)])
        connection.execute("UPDATE trials SET response = NULL WHERE phase = 'learning'")
        connection.commit()
    study = cl.read(tmp_path / "sessions.sqlite")
    for each in (study, cl.read(cl.export(study, tmp_path / "tidy")[0])):
        assert list(each.phases) == ["learning", "test"]
        assert each.arrays.asked.tolist() == [False] * 4 + [True] + [False] * 2
