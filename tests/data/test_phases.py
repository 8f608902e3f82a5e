"""Each trial's phase, and studies that are cut down to one."""

import numpy as np
import pandas as pd
import pytest
from lab_tables import lab_table

import cuelens as cl
from cuelens.io.task_file import make_task

REVERSAL = ({"name": "learning", "trials": 20}, {"name": "reversal", "reverse": True})


def build(table, *phases, ratings=None):
    task = make_task({"based_on": "weather", "phases": list(phases)})
    people = table[["participant", "group"]].drop_duplicates()
    return cl.Study(task, table, people, pd.DataFrame() if ratings is None else ratings)


def blank(table, column, condition):
    return table.assign(**{column: table[column].mask(table.eval(condition))})


def phase_is(study, name, condition):
    return (study.trials["phase"] == name).equals(study.trials.eval(condition))


@pytest.fixture
def table():
    return lab_table(6, 40)


def test_the_last_phase_runs_to_the_end_with_its_own_probabilities(table):
    study = build(table, *REVERSAL)
    assert phase_is(study, "reversal", "trial > 20")
    assert study.arrays.probability == pytest.approx(np.where(table["trial"] > 20, 1 - table["p"], table["p"]))


def test_someone_who_missed_the_first_session_has_the_phases_of_the_second():
    table = lab_table(2, 5, sessions=3).query("participant == 'p0' or session > 1")
    study = build(table, {"name": "a", "session": 1}, {"name": "b", "session": 2})
    assert phase_is(study, "b", "session > 1")


def test_a_column_places_the_tasks_phases_unless_it_lacks_one(table):
    late = "trial > 25 or (trial > 10 and participant == 'p1')"
    marked = table.assign(phase=np.where(table.eval(late), "Reversal", "learning"))
    assert phase_is(build(marked, *REVERSAL), "reversal", late)
    study = build(marked, REVERSAL[0], REVERSAL[1] | {"trials": 10}, {"name": "again"})
    assert phase_is(study, "reversal", "20 < trial <= 30")
    assert study.trials["phase_in_file"].equals(marked["phase"])


def test_phases_that_nothing_places_are_refused(table):
    with pytest.raises(cl.InputError, match="how many trials the phase 'a' has"):
        build(table, {"name": "a"}, {"name": "b"})
    with pytest.raises(cl.InputError, match="no phase for p1, p2"):
        build(table, {"name": "a", "participants": ["p0"]})


def test_phases_for_named_people_are_not_simulated():
    task = make_task({"based_on": "weather", "phases": [{"name": "a", "participants": ["sim1"]}]})
    with pytest.raises(cl.InputError, match="phases that name their `participants`"):
        cl.simulate("random", 1, task=task)


def test_a_columns_phases_are_in_order_though_the_first_person_lacks_one(table):
    marked = table.assign(phase=np.where(table["trial"] > 20, "after", "before")).iloc[20:]
    assert list(build(marked).phases) == ["before", "after"]


def test_a_column_that_describes_people_gives_no_phases(table):
    study = build(table.assign(phase=np.where(table["group"] == "patient", "manic", "well")))
    assert list(study.phases) == ["learning"]
    assert set(study.trials["phase_in_file"]) == {"manic", "well"}


def test_outcomes_that_a_test_did_not_show_are_left_out(table):
    study = build(table, REVERSAL[0], {"name": "test", "mode": "test"})
    assert study.trials["outcome"].isna().equals(table["trial"] > 20)
    assert ((study.arrays.outcome < 0) == (table["trial"] > 20)).all()


def test_a_run_without_feedback_is_a_test_but_a_run_of_misses_is_not(table):
    asleep = "participant == 'p0' and 5 < trial < 20 or participant == 'p1' and trial == 25"
    table = blank(blank(table, "outcome", f"trial > 25 or {asleep}"), "response", asleep)
    study = build(table)
    assert phase_is(study, "test", "trial > 25")
    assert study.arrays.missed.sum() == 15


def test_watching_is_no_miss_even_for_someone_who_left_before_the_test(table):
    table = blank(blank(table, "outcome", "trial > 25"), "response", "trial <= 25 and group == 'patient'")
    table = blank(table, "response", "trial == 3").query("participant != 'p5' or trial < 15")
    assert build(table).arrays.missed.sum() == 3


def test_an_opening_that_many_only_watch_is_observation(table):
    study = build(blank(table, "response", "trial <= 15 and group == 'patient'"))
    assert phase_is(study, "observation", "trial <= 15")
    assert not study.arrays.missed.any()
    assert build(blank(table, "response", "trial <= 15 and participant == 'p0'")).arrays.missed.sum() == 15


def test_one_phase_is_numbered_from_one_and_keeps_its_ratings(table):
    ratings = pd.DataFrame({"block": [1, 2], "trial": [20, 40], "probability": [0.1, 0.9]})
    ratings = ratings.assign(participant="p1", session=1, card=1, importance=0.5)
    table = table.query("participant != 'p1' or trial not in [5, 21, 30]")
    study = build(table, *REVERSAL, ratings=ratings)
    reversal = study.select(phase="reversal")
    expected = table.query("trial > 20")
    assert reversal.trials["trial"].tolist() == reversal.arrays.trial.tolist() == (expected["trial"] - 20).tolist()
    assert reversal.task.probabilities[reversal.arrays.pattern] == pytest.approx(1 - expected["p"])
    assert reversal.ratings[["trial", "probability"]].to_numpy().tolist() == [[20, 0.9]]
    assert study.select(phase="learning").ratings["probability"].tolist() == [0.1]


def test_interleaved_conditions_become_sessions(table):
    study = build(table).split_sessions(table["trial"].to_numpy() % 2)
    assert study.sessions["session"].tolist() == [1, 2] * 6
    assert study.trials["trial"].tolist() == list(range(1, 21)) * 12
    assert study.trials.query("session == 1")["response"].tolist() == table["response"][::2].tolist()
