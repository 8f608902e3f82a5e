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
