from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mixed_model.studies import TASK, crossover_sessions, factorial, people, planted

import cuelens as cl
from cuelens.errors import NotEnoughData

SURE = 40  # log-odds at which someone is always optimal


def effect(result, term, adjusted=""):
    return result.effects.query("term == @term and adjusted == @adjusted").squeeze()


def with_trials(study, trials):
    return replace(study, trials=trials)


def same_coefficients(result, expected):
    pd.testing.assert_frame_equal(result.coefficients, expected.coefficients, atol=1e-4)


@pytest.fixture(scope="module")
def two_groups():
    return planted(people("control", 16, level=1.5, slope=2.5) + people("patient", 9, level=0.3, slope=0), 100, seed=1)


def test_effects_are_differences_in_log_odds_and_their_sentences_give_the_direction(two_groups):
    result = cl.mixed_model(two_groups)
    slopes = result.coefficients.set_index("term")
    for term, span, truth in [("group", 2, 1.2), ("time", 1, 1.25), ("group:time", 2, 2.5)]:
        row = effect(result, term)
        assert list(row[["estimate", "low", "high"]]) == pytest.approx(
            list(span * slopes.loc[term, ["estimate", "low", "high"]])
        )
        assert row["low"] < truth < row["high"]
    group = effect(result, "group")
    assert group["contrast"] == "control - patient"
    assert "reliably higher for control" in group["sentence"]
    assert f"OR = {np.exp(group['estimate']):.2f}" in group["sentence"]
    assert "rose over the trials" in effect(result, "time")["sentence"]
    assert "more favourable for “control” than for “patient”" in effect(result, "group:time")["sentence"]


def test_the_opposite_effects_get_the_opposite_words():
    result = cl.mixed_model(planted(people("a", 12, level=0, slope=-3) + people("b", 12, level=1.5, slope=0)))
    assert "reliably lower for a" in effect(result, "group")["sentence"]
    assert "fell over the trials" in effect(result, "time")["sentence"]
    assert "more favourable for “b” than for “a”" in effect(result, "group:time")["sentence"]


def test_practice_in_unequal_orders_is_not_taken_for_the_drug():
    study = planted(crossover_sessions((48, 16)))
    drug = effect(cl.mixed_model(study, within="med"), "med")
    assert drug["low"] < 0 < drug["high"]
    assert drug["low"] > -0.4  # what practice alone gives the plain means
    assert "llowing for the order" in drug["sentence"]


def test_a_drug_that_always_comes_second_is_said_to_be_confounded():
    result = cl.mixed_model(planted(crossover_sessions((12, 0))), within="med")
    assert "period" not in list(result.coefficients["term"])
    assert "cannot be told from practice" in effect(result, "med")["sentence"]
    assert "practice" not in effect(result, "time")["sentence"]


def test_people_without_the_factor_are_compared_with_each_level_in_the_same_period():
    study = planted(crossover_sessions((8, 8), drug=1.5) + people("control", 12, level=0.5, session=1))
    result = cl.mixed_model(study, within="med")
    same_coefficients(result, cl.mixed_model(study.select(group="patient"), within="med"))
    first_sessions = study.trials.query("session == 1")
    for level, other in [("off", "on"), ("on", "off")]:
        alone = cl.mixed_model(with_trials(study, first_sessions[first_sessions["med"] != other]))
        row = result.effects.set_index("contrast").loc[f"patient ({level}) - control"]
        assert row["estimate"] == pytest.approx(-effect(alone, "group")["estimate"], abs=1e-4)
        assert row["p"] == pytest.approx(effect(alone, "group")["p"], abs=1e-4)


def test_three_levels_get_one_test_of_all_and_corrected_pairs():
    result = cl.mixed_model(factorial(), between=["dose", "site"])
    site = result.effects.query("term == 'site' and adjusted == ''")
    assert list(site["contrast"]) == ["", "a - b", "a - c", "b - c"]
    tests = result.tests.set_index("test")
    assert tests.loc["optimal_log_odds: site", "df1"] == 2
    pairs = tests.loc[[f"optimal_log_odds: {pair}" for pair in ("a vs b", "a vs c", "b vs c")]]
    assert site["p"][1:].min() == pytest.approx(min(3 * pairs["p"].min(), 1))


def test_a_confounder_is_held_constant_beside_the_plain_effect():
    ages = {"control": range(30, 62, 2), "patient": range(50, 82, 2)}
    sessions = [
        person | {"age": age, "level": 4 - 0.06 * age}
        for group in ages
        for person, age in zip(people(group, 16), ages[group])
    ]
    study = planted(sessions, spread=0.4)
    result = cl.mixed_model(study)
    assert list(result.coefficients["term"]) == ["intercept", "group", "time", "group:time"]
    assert effect(result, "group")["p"] < 0.001
    assert effect(result, "group", "age")["p"] > 0.05
    asked = cl.mixed_model(study, adjust="age")
    assert effect(asked, "group", "age")["estimate"] == pytest.approx(effect(result, "group", "age")["estimate"])
    assert effect(asked, "group")["estimate"] == pytest.approx(effect(result, "group")["estimate"])


def test_each_phase_has_its_own_model_and_its_own_probabilities(two_groups, tmp_path):
    path = tmp_path / "reversal.toml"
    phases = '[[phases]]\nname = "learning"\ntrials = 100\n[[phases]]\nname = "reversal"\ntrials = 100\nreverse = true'
    path.write_text(f'based_on = "weather"\n{phases}', encoding="utf-8")
    first = two_groups.trials.drop(columns="phase")
    swapped = {column: first[column].map({"sun": "rain", "rain": "sun"}) for column in ("outcome", "response")}
    trials = pd.concat([first, first.assign(trial=first["trial"] + 100, **swapped)])
    result = cl.mixed_model(cl.Study(cl.load_task(path), trials, two_groups.participants))
    by_phase = result.coefficients.groupby("phase")["estimate"].agg(list)
    assert list(by_phase.index) == ["learning", "reversal"]
    for estimates in by_phase:
        assert estimates == pytest.approx(list(cl.mixed_model(two_groups).coefficients["estimate"]))


def test_a_phase_that_is_too_short_is_named_and_the_others_are_kept(two_groups):
    trials = two_groups.trials
    result = cl.mixed_model(with_trials(two_groups, trials.assign(phase=np.where(trials["trial"] > 97, "end", "main"))))
    assert set(result.coefficients["phase"]) == {"main"}
    assert "The end phase has no model" in result.notes[0]


def test_a_quitter_and_a_single_case_are_left_out_and_named():
    study = planted(people("control", 8) + people("patient", 8) + people("lone", 1))
    quit_early = with_trials(study, study.trials.query("participant != 'control0' or trial <= 5"))
    result = cl.mixed_model(quit_early)
    same_coefficients(result, cl.mixed_model(study.without(["control0", "lone0"])))
    assert "usual number of answers: control0." in effect(result, "group")["sentence"]
    assert "single cases: lone0." in effect(result, "group")["sentence"]


def test_a_short_session_is_named_and_its_person_keeps_the_other():
    study = planted(crossover_sessions((6, 6)))
    trials = study.trials.query("participant != 'patient0' or session == 1 or trial <= 5")
    result = cl.mixed_model(with_trials(study, trials), within="med")
    assert result.fits["people"].item() == 12
    assert "patient0 (2)" in effect(result, "med")["sentence"]


def test_groups_with_sessions_of_unequal_length_are_compared_on_the_same_trials(two_groups):
    unequal = with_trials(two_groups, two_groups.trials.query("group == 'control' or trial <= 50"))
    equal = with_trials(two_groups, two_groups.trials.query("trial <= 50"))
    same_coefficients(cl.mixed_model(unequal), cl.mixed_model(equal))


def test_people_who_are_always_or_never_optimal_make_no_difference_between_groups():
    extremes = people("x", 2, level=SURE) + people("y", 1, level=-SURE)
    sessions = people("a", 9, level=1) + people("b", 13, level=1) + [person | {"group": "b"} for person in extremes]
    result = cl.mixed_model(planted(sessions))
    assert np.isfinite(result.coefficients.select_dtypes("number")).all(axis=None)
    assert effect(result, "group")["p"] > 0.05


def test_one_group_has_an_intercept_and_time(two_groups):
    result = cl.mixed_model(two_groups.select(group="patient"))
    assert list(result.coefficients["term"]) == ["intercept", "time"]
    assert result.coefficients["df"].between(7, 8).all()


def test_ragged_sessions_are_modelled(ragged):
    result = cl.mixed_model(ragged, within="drug")
    assert np.isfinite(result.coefficients.select_dtypes("number")).all(axis=None)
    assert set(result.effects["phase"]) == {"learning", "test"}


@pytest.mark.parametrize(
    ("sessions", "reason"),
    [
        (people("a", 1), "at least 3 people"),
        (people("a", 1) + people("b", 1), "at least 3 people"),
        (people("a", 8, level=SURE), "no finite estimates"),
        (people("a", 8, level=SURE) + people("b", 8, level=1), "no finite estimates"),
        ([person | {"session": session} for person in people("a", 5) for session in range(9)], "at most 8"),
    ],
)
def test_what_cannot_be_modelled_is_refused_with_the_reason(sessions, reason):
    with pytest.raises(NotEnoughData, match=reason):
        cl.mixed_model(planted(sessions))


def test_a_factor_cannot_be_called_time(two_groups):
    study = cl.Study(TASK, two_groups.trials, two_groups.participants.assign(time=two_groups.participants["group"]))
    with pytest.raises(cl.InputError, match="another name"):
        cl.mixed_model(study, between="time")
