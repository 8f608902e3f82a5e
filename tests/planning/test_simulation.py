from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import GROUPS, same_trials

import cuelens as cl


def test_draws_have_the_mean_and_sd_asked_for_and_stay_in_bounds():
    rates = cl.simulate("delta", 40_000, trials=1, rate=(0.11, 0.16)).truth["rate"]
    assert [rates.mean(), rates.std()] == pytest.approx([0.11, 0.16], abs=0.003)
    assert rates.between(0, 2).all()
    with pytest.raises(cl.InputError, match="Lower the SD"):
        cl.simulate("delta", rate=(0.1, 0.5))


def test_a_seed_gives_one_study_which_is_a_valid_one(study):
    same_trials(cl.simulate("delta", (8, 6), groups=GROUPS, seed=1), study)
    pd.testing.assert_frame_equal(cl.read(study.trials).trials, study.trials)
    assert "simulated" in repr(study)


def test_each_session_has_the_decks_exact_frequencies(study):
    counts = study.trials.groupby(["participant", "card1", "card2", "card3", "card4"]).size()
    assert list(counts) == list(study.task.frequencies) * 14


def test_a_simulated_learner_answers_with_its_own_probabilities():
    study = cl.simulate("habit", 300, seed=2)
    chances = cl.fit(study, "habit", **study.truth.iloc[0, 4:]).trials["p_second"]
    bins = pd.qcut(chances, 5, labels=False)
    assert list((study.trials["response"] == "rain").groupby(bins).mean()) == pytest.approx(
        list(chances.groupby(bins).mean()), abs=0.015
    )


def test_a_follower_comes_with_the_true_strategy_of_each_trial():
    study = cl.simulate({51: "strong_rain"}, 2, consistency=1)
    late = study.trials.query("trial > 50")
    assert (late["true_strategy"] == "strong_rain").all() and (
        (late["response"] == "rain") == (late["card4"] == 1)
    ).all()
    assert list(study.truth["switches"]) == [1, 1]


@pytest.mark.parametrize(
    "make",
    [
        lambda clinic: cl.simulate("delta", 1, trials=1),
        lambda clinic: cl.simulate("delta", (7, 4), groups=GROUPS, sessions=11, trials=70, missed=0.3, ratings=True),
        lambda clinic: cl.simulate("switching", 3, groups={2: {}, 1: {}}, task=clinic, sessions=2, ratings=True),
        lambda clinic: cl.simulate({21: "perfect"}, 2, trials=450, missed=0.99),
    ],
    ids=["one trial", "sessions and ratings", "own task and numbered groups", "script"],
)
def test_the_checks_that_a_simulated_study_skips_would_change_nothing(make, clinic):
    study = make(clinic)
    checked = replace(study)
    for table in ("trials", "participants", "ratings", "sessions"):
        pd.testing.assert_frame_equal(getattr(study, table), getattr(checked, table))
    for ours, theirs in zip(study.arrays, checked.arrays, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert checked.account == study.account
