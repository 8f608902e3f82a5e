import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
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
