from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from planning.designs import (
    AGEING,
    CROSSOVER,
    FACTORIAL,
    FAST,
    PAIRED,
    REVERSED,
    SLOW,
    TESTED,
    TWO_DAYS,
    UNEQUAL,
    WITH_CONTROLS,
    task_with,
)
from scipy import stats
from support import CARDS

import cuelens as cl


def orders_of(table, column):
    return table.drop_duplicates(["participant", "session"]).groupby("participant")[column].agg(tuple)


def test_cells_become_columns_that_the_analysis_crosses():
    study = cl.simulate("delta", 8, **FACTORIAL)
    assert (pd.crosstab(study.participants["stress"], study.participants["load"]) == 8).all(axis=None)
    p = cl.score(study, between=["stress", "load"]).effects.query("measure == 'score'").set_index("term")["p"]
    assert p["stress:load"] < 0.001 and min(p["stress"], p["load"]) > 0.05


def test_each_condition_has_its_own_mean_and_sd_plus_practice():
    truth = cl.simulate("delta", 20_000, trials=1, **CROSSOVER, practice={"rate": 0.05}).truth
    rates = truth.groupby(["med", "session"])["rate"]
    assert list(rates.mean()) == pytest.approx([0.1, 0.15, 0.3, 0.35], abs=0.003)
    assert list(rates.std()) == pytest.approx([0.05, 0.05, 0.1, 0.1], abs=0.003)


@pytest.mark.parametrize(("retest", "expected"), [(None, 0.7), (0, 0), (0.4, 0.4), (1, 1)])
def test_a_persons_parameter_is_correlated_over_conditions(retest, expected):
    truth = cl.simulate("delta", 10_000, trials=1, **CROSSOVER, retest=retest).truth
    rates = truth.pivot(index="participant", columns="med", values="rate")
    assert rates.corr().iloc[0, 1] == pytest.approx(expected, abs=0.03)


def test_orders_are_split_as_asked_or_balanced_for_what_precedes_what():
    unequal = cl.simulate("delta", 16, trials=1, **CROSSOVER, orders=UNEQUAL).trials
    assert dict(orders_of(unequal, "med").value_counts()) == {("off", "on"): 12, ("on", "off"): 4}
    for conditions in ("abc", "abcd"):
        trials = cl.simulate("delta", 12, trials=1, conditions=list(conditions)).trials
        assert (pd.crosstab(trials["session"], trials["condition"]) == 12 / len(conditions)).all(axis=None)
        neighbours = pd.Series([pair for order in orders_of(trials, "condition") for pair in pairwise(order)])
        assert list(neighbours.value_counts()) == [12 / len(conditions)] * (len(conditions) * (len(conditions) - 1))


def test_controls_lack_the_factor_and_come_as_often_unless_told_otherwise():
    truth = cl.simulate("delta", 4, trials=1, **WITH_CONTROLS).truth
    assert truth.groupby("group")["med"].agg(["size", "count"]).to_numpy().tolist() == [[8, 0], [8, 8]]
    once = cl.simulate("delta", 4, trials=1, **CROSSOVER, groups={"p": {}, "c": {"conditions": {}, "sessions": 1}})
    assert dict(once.truth["group"].value_counts()) == {"p": 8, "c": 4}


def test_groups_that_differ_only_in_a_covariate_differ_only_through_it():
    study = cl.simulate("delta", 10_000, trials=1, **AGEING)
    people = study.participants.assign(rate=study.truth["rate"])
    assert people.groupby("group")["age"].agg(["mean", "std"]).to_numpy() == pytest.approx(
        np.array([[54, 6], [70, 6]]), abs=0.2
    )
    assert people["age"].corr(people["rate"]) == pytest.approx(-0.8, abs=0.03)
    assert [people["rate"].mean(), people["rate"].std()] == pytest.approx([0.2, 0.1], abs=0.004)
    same_age = people[people["age"].between(61.5, 62.5)]
    assert stats.ttest_ind(*(rates for _, rates in same_age.groupby("group")["rate"])).pvalue > 0.05


def test_observers_give_no_response_until_a_test_that_gives_no_outcome():
    study = cl.simulate("delta", 100, **PAIRED)
    given = study.trials.groupby(["group", "phase"])[["outcome", "response"]].count() / 100
    assert given.to_numpy().tolist() == [[40, 40], [0, 20], [40, 0], [0, 20]]
    assert not study.arrays.missed.any()
    assert cl.score(study).sessions.query("group == 'paired'")["score"].mean() > 0.55  # they learn by watching


def test_each_phase_has_its_own_session_length_patterns_and_probabilities():
    trials = cl.simulate("random", 300, task=TWO_DAYS).trials
    assert dict(trials.groupby(["session", "phase"]).size() / 300) == {
        (1, "first"): 40,
        (2, "swapped"): 30,
        (2, "novel"): 30,
    }
    trials = trials.assign(code=trials[CARDS] @ [8, 4, 2, 1], rain=trials["outcome"] == "rain")
    assert dict(trials.query("phase == 'novel'")["code"].value_counts()) == {15: 3000, 1: 3000, 8: 3000}
    rain = trials.query("code == 1").groupby("phase", sort=False)["rain"].mean()
    assert list(rain) == pytest.approx([17 / 19, 2 / 19, 0.1], abs=0.03)


def test_learning_and_strategies_go_on_only_where_the_task_says_so():
    def second_day(model, carry_over, **parameters):
        task = task_with(carry_over=carry_over)
        return cl.simulate(model, 300, task=task, trials=40, sessions=2, **parameters)

    for carry_over in (True, False):
        scores = cl.score(second_day("delta", carry_over, rate=0.1)).sessions.groupby("session")["score"].mean()
        assert (scores[2] - scores[1] > 0.03) == carry_over
        scripted = second_day({50: "perfect"}, carry_over).trials
        assert (scripted["true_strategy"] == "perfect").sum() == (300 * 31 if carry_over else 0)
        steady = second_day("switching", carry_over, switch_rate=0, naivety=0).trials
        assert (steady.groupby("participant")["true_strategy"].nunique() == 1).all() == carry_over


def test_a_follower_keeps_to_the_decks_strategy_after_a_reversal():
    scores = cl.score(cl.simulate("perfect", 3, task=REVERSED, consistency=1)).sessions
    assert list(scores.groupby("phase")["optimal"].mean()) == [1, 0]


def test_reaction_times_have_the_median_asked_for_and_only_go_with_responses():
    trials = cl.simulate("delta", 50, groups={"a": {"rt": 1400}, "b": {}}, rt=(800, 20), missed=0.1).trials
    assert list(trials.groupby("group")["rt"].median()) == pytest.approx([1400, 800], rel=0.02)
    assert trials["rt"].isna().equals(trials["response"].isna())


def test_a_table_of_proportions_is_not_one_session():
    assert len(cl.simulate("delta", 1, task="knowlton").trials) == len(cl.schedule("knowlton")) == 350
    assert len(cl.schedule(task_with(experiment={"blocks": 2}))) == 200


@pytest.mark.parametrize("design", [FACTORIAL, WITH_CONTROLS, PAIRED, AGEING, {"task": TESTED, "rt": 900}])
def test_a_design_is_a_valid_study_and_reads_back(design, tmp_path):
    study = cl.simulate("delta", 6, missed=0.1, ratings=True, **design)
    for other in (replace(study), cl.read(cl.export(study, tmp_path)[0])):
        for table in ("trials", "participants"):
            ours = getattr(study, table)
            pd.testing.assert_frame_equal(getattr(other, table)[list(ours)], ours, check_dtype=False)
        for ours, theirs in zip(study.arrays, other.arrays, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({**CROSSOVER, "groups": {"a": SLOW}}, "Both the group 'a' and the condition 'off' give rate"),
        ({**CROSSOVER, "sessions": 3}, "take 2 sessions"),
        ({**CROSSOVER, "orders": {"off then of": 1}}, "Did you mean 'off'"),
        ({**CROSSOVER, "orders": {"off": 1}}, "each must hold"),
        ({**CROSSOVER, "practice": {"rate": -0.2}}, "goes too far by session 2"),
        ({**CROSSOVER, "within": "session"}, "cannot be called 'session'"),
        ({"within": "med"}, "need conditions"),
        ({"practice": {"rate": 0.1}}, "several sessions"),
        ({"between": ["stress", "load"], "groups": {"calm": FAST}}, "a level of each"),
        ({"groups": {"a": {"mode": "observe"}}}, "need a test"),
        ({**AGEING, "rate": 0.2}, "only if it varies"),
        ({"covariates": {"age": {}}}, "the mean and the SD of age"),
        ({"task": TESTED, "trials": 40}, "end before the phase 'test'"),
        ({"task": task_with({"name": "a"}, {"name": "b"})}, "how many trials the phase 'a'"),
        ({"rt": 0.9}, "milliseconds"),
    ],
)
def test_an_unclear_design_is_refused(design, message):
    with pytest.raises(cl.InputError, match=message):
        cl.simulate(**design)


def test_the_command_line_has_the_same_words(run):
    status, _ = run(
        *["simulate", "--participants", "4,2", "--trials", 20, "--between", "group,site", "--within", "med"],
        *["--group", "p,x:age=70,6", "--group", "c,x:age=54,6", "--group", "c,x:sessions=1", "--set", "rate=0.2,0.1"],
        *["--condition", "p,x:off:rate=0.1,0.05", "--condition", "p,x:on", "--orders", "off then on=3"],
        *["--orders", "on then off=1", "--practice", "rate=0.05", "--covariate", "age:rate=-0.5", "--retest", 0.5],
    )
    groups = {"p,x": {"age": (70, 6), "conditions": {"off": SLOW, "on": {}}}, "c,x": {"age": (54, 6), "sessions": 1}}
    design = {"between": ["group", "site"], "within": "med", "orders": UNEQUAL, "practice": {"rate": 0.05}}
    design |= {"covariates": {"age": {"rate": -0.5}}, "retest": 0.5, "rate": (0.2, 0.1)}
    assert status == 0
    expected = cl.simulate("delta", (4, 2), trials=20, groups=groups, **design)
    pd.testing.assert_frame_equal(pd.read_csv("simulated_truth.csv"), expected.truth)
