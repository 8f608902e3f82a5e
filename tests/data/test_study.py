"""A study that is built by hand is the same as one that is read, or is refused."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import GROUPS

import cuelens as cl
from cuelens.data.task import Phase


@pytest.fixture(scope="module")
def small():
    return cl.simulate("delta", (3, 2), groups=GROUPS, trials=60, sessions=2, missed=0.1, ratings=True, seed=3)


def by_keys(table):
    return table.sort_values(["participant", "session"], kind="stable", ignore_index=True)


@given(st.integers(0, 1000))
def test_the_order_of_rows_in_any_table_changes_no_result(small, seed):
    trials, people, ratings = (
        table.sample(frac=1, random_state=seed) for table in (small.trials, small.participants, small.ratings)
    )
    built = cl.Study(small.task, trials.drop(columns=["group", "phase"]), people, ratings)
    pd.testing.assert_frame_equal(by_keys(built.trials), small.trials)
    pd.testing.assert_frame_equal(by_keys(built.ratings), small.ratings)
    pd.testing.assert_frame_equal(by_keys(cl.score(built).sessions), cl.score(small).sessions)
    assert cl.score(built).tests["apa"][0] == cl.score(small).tests["apa"][0]


def test_outcomes_are_understood_in_any_case(small):
    shouted = small.trials.assign(outcome=small.trials["outcome"].str.title(), response=small.trials["response"] + " ")
    pd.testing.assert_frame_equal(replace(small, trials=shouted).trials, small.trials)


def test_groups_can_come_from_the_trials_and_people_without_trials_are_named(small):
    people = pd.DataFrame({"participant": ["absent", *small.participants["participant"][::-1]]})
    built = cl.Study(small.task, small.trials, people)
    pd.testing.assert_frame_equal(built.participants, small.participants)
    assert "no trials: absent" in repr(built)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"card1": 1, "card2": 1, "card3": 1, "card4": 1}, "no such pattern"),
        ({"card1": 2}, "card1 must be a whole number from 0 to 1"),
        ({"card2": np.nan}, "card2 must be a whole number"),
        ({"outcome": "snow"}, "outcome must be 'sun', 'rain' or empty"),
        ({"response": 1}, "response must be 'sun', 'rain' or empty"),
        ({"trial": 0}, "trial must be a whole number from 1"),
        ({"trial": 2.5}, "trial must be a whole number from 1"),
        ({"trial": 1}, "that trial twice"),
        ({"group": "patient"}, "another group"),
        ({"session": None}, "session is empty"),
    ],
)
def test_a_faulty_trial_is_named_by_its_row(small, change, message):
    trials = small.trials.astype(object)
    trials.loc[7, list(change)] = list(change.values())
    with pytest.raises(cl.InputError, match=rf"trials, row 8 \(participant sim1\): .*{message}"):
        replace(small, trials=trials)


def test_tables_that_do_not_fit_together_are_refused(small):
    people, ratings = small.participants, small.ratings
    for change, message in [
        ({"participants": people[1:]}, "no row for sim1"),
        ({"participants": pd.concat([people, people[:1]])}, "listed twice"),
        ({"ratings": ratings.assign(session=ratings["session"] + 1)}, "have no trials"),
        ({"ratings": ratings.assign(card=ratings["card"] - 1)}, "card must be a whole number from 1 to 4"),
        ({"ratings": ratings.assign(probability=100 * ratings["probability"])}, "from 0 to 1"),
        ({"ratings": pd.concat([ratings, ratings])}, "rated twice"),
        ({"trials": small.trials.drop(columns="card4")}, "no column card4"),
        ({"trials": small.trials[:0]}, "needs from 1"),
        ({"task": "weather"}, "load_task"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            replace(small, **change)


def test_a_selection_has_the_arrays_of_its_own_tables(small):
    for selection in (
        small.select(group="patient"),
        small.without("sim2"),
        small.answered_only(small.arrays.trial < 9),
    ):
        for ours, checked in zip(selection.arrays, replace(selection).arrays):
            np.testing.assert_array_equal(ours, checked)


def test_each_trial_is_scored_by_the_probabilities_of_its_phase(small):
    phases = (Phase("learning", 40), Phase("reversal", probabilities=1 - small.task.probabilities))
    reversing = replace(small, task=replace(small.task, phases=phases))
    assert list(reversing.arrays.phase[38:42]) == [0, 0, 1, 1]
    plain = cl.score(small, block=40).blocks
    expected = plain["score"].where(plain["block"] == 1, 1 - plain["score"])
    assert list(cl.score(reversing, block=40).blocks["score"]) == pytest.approx(list(expected))


def test_a_session_that_is_parted_from_the_one_before_starts_afresh(small):
    carried = small.arrays._replace(restarts=small.sessions["session"].to_numpy() == 1)
    assert list(carried.take(np.array([0, 1, 3, 4, 5])).restarts) == [True, False, True, True, False]


def test_named_sessions_keep_each_persons_own_order_or_are_refused(small):
    trials = small.trials
    off_first = (trials["participant"] == "sim1") == (trials["session"] == 1)
    named = trials.assign(session=np.where(off_first, "off", "on"))
    assert list(cl.Study(small.task, named, small.participants).sessions["session"][:4]) == ["off", "on", "on", "off"]
    with pytest.raises(cl.InputError, match="order is not known"):
        cl.Study(small.task, named.sample(frac=1, random_state=0), small.participants)
