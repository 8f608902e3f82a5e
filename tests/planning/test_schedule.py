import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning.designs import TESTED, task_with
from support import CARDS

import cuelens as cl

WEATHER = cl.load_task()


@given(st.integers(0, 10**6), st.booleans(), st.integers(1, 3))
def test_frequencies_and_exact_outcomes_are_the_decks(seed, repeats, decks):
    table = cl.schedule(seed=seed, repeats=repeats, outcomes="exact", trials=200 * decks)
    rain = (table["outcome"] == "rain").groupby([table[card] for card in CARDS])
    assert list(rain.size()) == list(decks * WEATHER.frequencies)
    assert rain.mean().to_numpy() == pytest.approx(WEATHER.probabilities)
    assert repeats or table[CARDS].diff()[1:].any(axis=1).all()


@given(st.integers(1, 450))
def test_any_other_length_is_within_one_trial_of_them(trials):
    counts = np.bincount(cl.schedule(trials=trials)[CARDS] @ [8, 4, 2, 1], minlength=15)[1:]
    assert counts.sum() == trials and (abs(counts - WEATHER.frequencies * trials / 200) < 1).all()


def test_the_order_is_one_for_all_or_one_for_each():
    shared, own = (cl.schedule(participants=2, order=order)[CARDS].to_numpy() for order in ("shared", "individual"))
    assert (shared[:200] == shared[200:]).all() and (own[:200] != own[200:]).any()


def test_counterbalanced_cards_take_each_role_once_and_read_puts_them_back():
    table = cl.schedule(participants=4, counterbalance=True)
    roles = np.array([text.split() for text in table["roles"].unique()], int)
    assert (np.sort(roles, axis=0).T == [1, 2, 3, 4]).all() and list(roles[0]) == [1, 2, 3, 4]
    assert cl.read(table.assign(response="sun")).trials[CARDS].equals(cl.schedule(participants=4)[CARDS])


def test_the_command_writes_a_conditions_file(run):
    assert run("schedule", "--seed", 5, "--out", "schedule.csv")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("schedule.csv"), cl.schedule(seed=5))
    assert list(pd.read_csv("schedule.csv")) == ["trial", *CARDS, "outcome"]


def test_each_phase_has_exact_counts_and_a_test_has_no_outcomes():
    phases = [{"name": "a"}, {"name": "b", "reverse": True}, {"name": "test", "mode": "test"}]
    task = task_with(*(phase | {"trials": 200} for phase in phases))
    table = cl.schedule(task, participants=10, outcomes="exact", repeats=False)
    assert table["outcome"].isna().equals(table["phase"] == "test")
    assert table[CARDS].diff()[table["trial"] > 1].any(axis=1).all()
    for phase, expected in [("a", WEATHER.probabilities), ("b", 1 - WEATHER.probabilities)]:
        rain = table.assign(rain=table["outcome"] == "rain")[table["phase"] == phase].groupby(CARDS)["rain"]
        assert list(rain.size()) == list(10 * WEATHER.frequencies)
        assert rain.mean().to_numpy() == pytest.approx(expected)


def test_groups_orders_and_roles_are_crossed_and_do_not_depend_on_who_follows():
    design = {"groups": ["a", "b"], "within": "med", "conditions": ["off", "on"], "counterbalance": True, "trials": 5}
    table = cl.schedule(participants=8, **design)
    first = table.query("session == 1 and trial == 1")
    assert list(first["group"]) == ["a", "b"] * 8
    assert list(first.groupby(["group", "med", "roles"]).size()) == [1] * 16
    assert (table.groupby("participant")[["med", "roles"]].nunique() == [2, 1]).all(axis=None)
    fewer = cl.schedule(participants=5, **design)
    pd.testing.assert_frame_equal(fewer, table[: len(fewer)])


def test_a_list_says_who_only_observes_and_reads_back():
    table = cl.schedule(TESTED, participants=2, groups={"feedback": {}, "paired": {"mode": "observe"}})
    modes = table.groupby(["group", "phase"])["mode"].agg(set)
    assert list(modes) == [{"feedback"}, {"test"}, {"observe"}, {"test"}]
    study = cl.read(table.assign(response=np.where(table["mode"] == "observe", None, "sun")), task=TESTED)
    assert list(study.phases) == ["learning", "test"] and not study.arrays.missed.any()


def test_a_folder_gets_a_file_for_each_session(run, tmp_path):
    options = ["--group", "patient", "--group", "control", "--condition", "patient:off", "--condition", "patient:on"]
    assert run("schedule", *options, "--within", "med", "--participants", "2,1", "--out", "lists")[0] == 0
    lists = {path.stem: pd.read_csv(path, na_filter=False)["med"][0] for path in sorted((tmp_path / "lists").iterdir())}
    assert list(lists) == [f"schedule_{person}_session{session}" for person in "123" for session in "12"]
    assert list(lists.values()) == ["off", "on", "", "", "on", "off"]
