"""Strategies, weights, ratings and verdicts where some only watch, where outcomes reverse, and over two days."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cuelens as cl
from cuelens.data.task import Phase

KEYS = ["participant", "session"]
WEATHER = cl.load_task()
REVERSAL = replace(WEATHER, phases=(Phase("learning", 100), Phase("reversal", 100, reverse=True)))
OPPOSITE = {"sun": "rain", "rain": "sun"}
STRATEGY_ANALYSES = [cl.compare_strategies, cl.find_switches, cl.predict_responses, cl.classify_least_squares]


def rebuilt(study, trials, task=WEATHER):
    ratings = study.ratings.merge(trials[[*KEYS, "trial"]])
    return cl.Study(task, trials.drop(columns="phase"), study.participants, ratings)


def paired_associates(study):
    """After 100 trials comes a test. Until then, the group PA only watches."""
    trials = study.trials
    tested = trials["trial"] > 100
    responses = trials["response"].where(tested | (trials["group"] == "FB"))
    return rebuilt(study, trials.assign(outcome=trials["outcome"].mask(tested), response=responses))


def in_two_days(study, carry_over):
    trials = study.trials.assign(session=1 + (study.trials["trial"] > 100), trial=(study.trials["trial"] - 1) % 100 + 1)
    return rebuilt(study, trials, replace(WEATHER, carry_over=carry_over))


def numbers(result):
    return result.effects[["estimate", "low", "high", "p"]].to_numpy(float)


@pytest.fixture(scope="module")
def learners():
    return cl.simulate("delta", 8, groups={"FB": {}, "PA": {}}, rate=(0.2, 0.1), ratings=True, seed=1)


@pytest.fixture(scope="module")
def watched(learners):
    return paired_associates(learners)


@pytest.fixture(scope="module")
def steady():
    """People who keep to one strategy from the first trial."""
    return cl.simulate("strong_rain", 10, groups={"FB": {}, "PA": {}}, consistency=1, seed=1)


@pytest.fixture(scope="module")
def reversed_study(learners):
    trials = learners.trials.copy()
    for column in ("outcome", "response"):
        trials[column] = trials[column].mask(trials["trial"] > 100, trials[column].map(OPPOSITE))
    return rebuilt(learners, trials, REVERSAL)


@pytest.mark.parametrize("analysis", [*STRATEGY_ANALYSES, cl.trace_weights, cl.rolling_regression, cl.self_insight])
def test_groups_are_compared_as_if_all_had_only_watched(watched, analysis):
    trials = watched.trials
    all_watched = rebuilt(watched, trials.assign(response=trials["response"].where(trials["trial"] > 100)))
    assert len(analysis(watched).effects)
    assert numbers(analysis(watched)) == pytest.approx(numbers(analysis(all_watched)), rel=1e-2, nan_ok=True)


def test_pooled_groups_are_compared_on_the_test_and_people_keep_their_own_estimates(watched):
    result = cl.fit_hierarchical(watched)
    on_test = cl.fit_hierarchical(watched.answered_only(watched.arrays.trial > 100))
    pd.testing.assert_frame_equal(result.differences, on_test.differences)
    widths = [(each.estimates["rate_high"] - each.estimates["rate_low"])[:8].mean() for each in (result, on_test)]
    assert widths[0] < widths[1]


def test_beginning_to_answer_is_no_switch(steady):
    study = paired_associates(steady)
    watchers = study.participants.query("group == 'PA'")["participant"]
    classified = cl.classify(study)
    assert list(classified.counts["switches"]) == [1] * 10 + [0] * 10  # a novice's adoption counts, as in the paper
    assert classified.windows.query("participant in @watchers")["start"].min() == 101
    assert classified.sessions["gradual_switches"][10:].mean() < 1  # so its gradual twin adopts nothing either

    switching = cl.find_switches(study)
    assert not switching.switches["participant"].isin(watchers).any()
    assert switching.sessions["expected_switches"][10:].max() < 0.2
    assert list(switching.posterior.isna().all(axis=1)) == list(~study.arrays.asked)
    assert switching.runs().query("participant in @watchers")["start"].min() == 101


def test_a_test_too_short_to_show_a_switch_has_no_count(watched):
    short = rebuilt(watched, watched.trials.query("trial <= 150"))
    assert list(cl.classify(short).counts["switches"].isna()) == [False] * 8 + [True] * 8
    assert "Too few trials" in cl.compare_strategies(short).findings()[0]


def test_a_file_may_leave_the_watched_trials_out(steady):
    whole = paired_associates(steady)
    task = replace(WEATHER, phases=(Phase("learning", 100), Phase("test", mode="test")))
    cut = rebuilt(whole, whole.trials[whole.arrays.asked], task)
    pd.testing.assert_frame_equal(cl.classify(cut).counts, cl.classify(whole).counts)


def test_watched_trials_have_no_utilization_and_give_no_trend():
    study = paired_associates(cl.simulate("strong_rain", 40, groups={"FB": {}, "PA": {}}, consistency=0.8, seed=2))
    traced = cl.trace_weights(study)
    assert list(traced.weights["utilization"].isna()) == list(np.repeat(~study.arrays.asked, 4))
    assert not traced.tests["test"].str.contains("trial").any()
    strong_card = traced.means.query("card == 4 and trial == 101").set_index("group")["utilization"]
    assert strong_card["PA"] == pytest.approx(strong_card["FB"], abs=0.25) and strong_card["PA"] > 1.5

    rolling = cl.rolling_regression(study).means_by_trial().dropna(subset="utilization")
    assert dict(rolling.groupby("group")["trial"].min()) == {"FB": 50, "PA": 150}
    assert cl.rolling_regression(study).weights.dropna(subset="ideal")["trial"].max() == 100


@pytest.mark.parametrize("analysis", STRATEGY_ANALYSES)
def test_strategies_stop_at_a_reversal_and_say_so(learners, reversed_study, analysis):
    before = rebuilt(learners, learners.trials.query("trial <= 100"))
    result = analysis(reversed_study)
    columns = result.sessions.columns.drop("other_person", errors="ignore")  # whose partner is drawn at random
    pd.testing.assert_frame_equal(result.sessions[columns], analysis(before).sessions[columns])
    assert numbers(result) == pytest.approx(numbers(analysis(before)), nan_ok=True)
    assert 'study.select(phase="reversal")' in repr(result)


def test_verdicts_stop_at_a_reversal(learners, reversed_study):
    before = rebuilt(learners, learners.trials.query("trial <= 100"))
    result, expected = (cl.cross_validate(study, ["delta"]) for study in (reversed_study, before))
    assert list(result.evidence["delta"]) == pytest.approx(list(expected.evidence["delta"]), abs=0.01)


def test_following_the_advice_finds_the_strategies_of_the_reversal(learners, reversed_study):
    after = cl.classify(reversed_study.select(phase="reversal")).ends["end_cluster"]
    assert list(after) == list(cl.classify(learners).ends["end_cluster"])


def test_ratings_meet_the_probabilities_of_their_phase(reversed_study):
    ratings = reversed_study.ratings
    before = WEATHER.marginals[ratings["card"] - 1]
    true = np.where(ratings["trial"] > 100, 1 - before, before)
    noisy = (true + np.random.default_rng(0).normal(0, 0.05, len(true))).clip(0, 1)
    study = replace(reversed_study, ratings=ratings.assign(probability=noisy))
    result = cl.task_knowledge(study)
    assert list(result.ratings["objective"]) == pytest.approx(list(true))
    tests = result.tests.set_index("test")
    for phase in ("learning", "reversal"):
        assert tests.at[f"probability: card [{phase}]", "p"] < 0.001
        assert tests.at[f"ratings with the objective probabilities, FB [{phase}]", "effect_size"] > 0.9
    for analysed in (result, cl.self_insight(study)):
        assert set(analysed.tests["phase"]) == {"learning", "reversal"} and len(analysed.drawings()) == 2


def test_card_use_is_signed_by_the_probabilities_in_force(reversed_study):
    assert (cl.rolling_regression(reversed_study).cells["low"] > 0).all()


def test_weights_go_on_from_the_day_before(learners):
    whole = cl.trace_weights(learners).weights[["utilization", "ideal"]]
    assert np.allclose(cl.trace_weights(in_two_days(learners, True)).weights[["utilization", "ideal"]], whole)


def test_a_later_session_is_an_adoption_only_if_learning_starts_afresh(steady):
    for carry_over, adoptions in {True: 0, False: 1}.items():
        counts = cl.classify(in_two_days(steady, carry_over)).counts
        assert counts.groupby("session")["switches"].median().to_dict() == {1: 1, 2: adoptions}


def test_carried_over_learning_is_no_change_of_rate():
    study = cl.simulate("delta", 60, rate=0.08, seed=1)
    carried, afresh = (cl.fit(in_two_days(study, choice)).effects.iloc[0] for choice in (True, False))
    assert abs(carried["estimate"]) < 0.03 and afresh["high"] < -0.05


def test_a_session_that_was_only_watched_still_teaches_the_next(learners):
    study = in_two_days(learners, True)
    watched_first = study.answered_only(study.trials["session"].to_numpy() == 2)
    one_session = learners.answered_only(learners.arrays.trial > 100)
    estimates = cl.fit_hierarchical(watched_first).estimates["rate"].dropna()
    assert list(estimates) == pytest.approx(list(cl.fit_hierarchical(one_session).estimates["rate"]), abs=0.02)
