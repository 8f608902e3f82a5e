"""`between`, `within` and `adjust` in the analyses of strategies, weights, ratings, covariates and cases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import cuelens as cl

COMPARING = [
    cl.task_knowledge,
    cl.self_insight,
    cl.compare_strategies,
    cl.find_switches,
    cl.trace_weights,
    cl.predict_responses,
    cl.classify_least_squares,
    cl.rolling_regression,
]


def with_people(study, **columns):
    return replace(study, trials=study.trials.drop(columns="group"), participants=study.participants.assign(**columns))


@pytest.fixture(scope="module")
def factorial():
    study = cl.simulate("delta", 12, groups={"control": {}, "patient": {}}, rate=(0.2, 0.1), ratings=True, seed=1)
    age = np.random.default_rng(0).normal(60, 8, 24).round()
    return with_people(study, stress=["calm", "stress"] * 12, age=age)


@pytest.fixture(scope="module")
def crossover():
    """Patients take a drug in either order, and controls take none."""
    groups = {"control": {}, "patient": {}}
    study = cl.simulate("delta", 8, groups=groups, sessions=2, trials=100, rate=(0.2, 0.1), ratings=True, seed=2)
    trials = study.trials
    off_first = pd.factorize(trials["participant"])[0] % 4 > 0
    med = pd.Series(np.where(off_first == (trials["session"] == 1), "off", "on"))
    return replace(study, trials=trials.assign(med=med.where(trials["group"] == "patient"), everyone=med))


def scores_of(study):
    sessions = cl.score(study).sessions[["participant", "session", "score"]]
    return sessions.merge(study.trials.drop_duplicates(["participant", "session"])).merge(study.participants)


@pytest.mark.parametrize("analysis", COMPARING)
def test_a_factorial_ancova_of_each_analysis_is_statsmodels(factorial, analysis):
    result = analysis(factorial, between=["group", "stress"], adjust="age")
    measured = result.measured[0]
    people = factorial.participants.assign(y=measured.values)
    fitted = smf.ols("y ~ C(group, Sum) * C(stress, Sum) + age", people).fit()
    name = "C(stress, Sum)[S.calm]"
    row = result.effects.query("measure == @measured.name and term == 'stress' and adjusted == 'age'").iloc[0]
    assert row["contrast"] == "calm - stress"
    assert list(row[["low", "high"]]) == pytest.approx(list(2 * fitted.conf_int().loc[name]))
    cells = result.cells.query("measure == @measured.name")
    assert list(cells["mean"]) == pytest.approx(list(people.groupby(["group", "stress"])["y"].mean()))


@pytest.mark.parametrize("analysis", COMPARING)
def test_a_crossover_of_each_analysis_allows_for_the_period(crossover, analysis):
    result = analysis(crossover, within="med")
    measured = result.measured[0]
    sessions = crossover.trials.drop_duplicates(["participant", "session"]).assign(y=measured.values)
    patients = sessions.dropna(subset="med").groupby("participant").filter(lambda rows: rows["y"].notna().all())
    fitted = smf.ols("y ~ participant + session + med", patients).fit()
    row = result.effects.query("measure == @measured.name").iloc[0]
    assert (row["term"], row["estimate"]) == ("med", pytest.approx(-fitted.params["med[T.on]"]))


@pytest.mark.parametrize("analysis", [*COMPARING, cl.relate_covariates, cl.compare_cases])
def test_someone_who_quits_moves_no_test_and_is_named(factorial, analysis):
    quitter = factorial.participants["participant"][0]
    trials = factorial.trials
    study = factorial.answered_only(((trials["participant"] != quitter) | (trials["trial"] <= 55)).to_numpy())
    result = analysis(study)
    without = analysis(factorial.without([quitter]))
    tests, expected = (
        pd.DataFrame({effect.label: [effect.test.statistic] for effect in each.comparisons})
        for each in (result, without)
    )
    shared = [label for label in expected if "other_person" not in label]  # whose ring of partners changes
    assert list(tests.loc[0, shared]) == pytest.approx(list(expected.loc[0, shared]), rel=1e-2, nan_ok=True)
    assert quitter in repr(result)


@pytest.mark.parametrize("analysis", [*COMPARING, cl.relate_covariates])
def test_a_lone_patient_is_never_half_of_an_anova(factorial, analysis):
    study = factorial.select(factorial.participants["participant"][:13])
    of_groups = [effect.test for effect in analysis(study).comparisons if "group" in effect.term]
    assert {test.method for test in of_groups if test.was_run} <= {"Crawford-Howell test"}


def test_other_factors_give_the_groups(factorial):
    relabelled = with_people(factorial, group=factorial.participants["stress"])
    for analysis, table in [(cl.classify, "shares"), (cl.fit_hierarchical, "groups")]:
        pd.testing.assert_frame_equal(
            getattr(analysis(factorial, between="stress"), table), getattr(analysis(relabelled), table)
        )
    models = [("delta", {"rate": "group"})]
    assert cl.compare(factorial, models, between="stress").models.equals(cl.compare(relabelled, models).models)
    assert set(cl.cross_validate(factorial, ["delta"], between="stress").people["group"]) == {"calm", "stress"}
    assert set(cl.compare_strategies(cl.classify(factorial, between="stress")).effects["term"]) == {"stress"}


def prediction_p(formula, controls, case):
    """Crawford's tests ask whether the case lies outside the controls' prediction interval."""
    fitted = smf.ols(formula, controls).fit()
    predicted = fitted.get_prediction(case)
    t = (case["score"].iloc[0] - predicted.predicted_mean[0]) / predicted.se_obs[0]
    return 2 * stats.t.sf(abs(t), fitted.df_resid)


def test_a_case_meets_the_controls_of_its_own_condition_and_age(factorial):
    people = scores_of(factorial)
    result = cl.compare_cases(factorial, "control", between=["group", "stress"], adjust="age")
    assert len(result.tests) == 12 and list(result.effects["adjusted"].value_counts()) == [12, 12]
    for row in result.tests.itertuples():
        case = people[people["participant"] == row.participant]
        controls = people[(people["group"] == "control") & (people["stress"] == case["stress"].iloc[0])]
        assert row.p == pytest.approx(prediction_p("score ~ age", controls, case))


@pytest.mark.parametrize("factor", ["med", "everyone"])
def test_a_case_is_tested_in_each_condition_with_practice_alike(crossover, factor):
    sessions = scores_of(crossover)
    controls = sessions[sessions["group"] == "control"]
    tests = cl.compare_cases(crossover, within=factor).tests.set_index("test")
    assert len(tests) == 16
    for index, row in sessions[sessions["group"] == "patient"].iterrows():
        if factor == "med":  # which the controls lack
            p = prediction_p("score ~ 1", controls[controls["session"] == row["session"]], sessions.loc[[index]])
        else:
            p = prediction_p("score ~ session", controls[controls[factor] == row[factor]], sessions.loc[[index]])
        assert tests.at[f"score: {row['participant']} ({row[factor]}) vs control", "p"] == pytest.approx(p)


def test_a_case_is_tested_in_each_phase(factorial):
    trials = factorial.trials.drop(columns="phase")
    study = replace(factorial, trials=trials.assign(outcome=trials["outcome"].where(trials["trial"] <= 150)))
    tests = cl.compare_cases(study).tests
    for phase in ("learning", "test"):
        alone = cl.compare_cases(study.select(phase=phase)).tests
        assert list(tests.loc[tests["phase"] == phase, "p"]) == pytest.approx(list(alone["p"]))


def test_covariates_are_tested_by_factor_and_given_each_other(factorial):
    study = with_people(factorial, span=np.random.default_rng(1).normal(size=24))
    result = cl.relate_covariates(study, between=["group", "stress"], adjust="age")
    assert set(result.effects["term"]) == {"group", "stress", "group:stress"}
    assert set(result.effects.query("adjusted == 'age'")["measure"]) == {"span"}
    fitted = smf.ols("score ~ span + age + group * stress", scores_of(study)).fit()
    p = result.score_tests.set_index("test").at["score with span, adjusted for age", "p"]
    assert p == pytest.approx(fitted.pvalues["span"])


def test_what_was_not_tested_is_not_left_open(factorial):
    one_group = factorial.select(group="control")
    said = repr(cl.relate_covariates(with_people(one_group, age=np.arange(12) % 3)))
    assert "groups" not in said and "Not tested, as they hold text: stress." in said
    with pytest.raises(cl.InputError, match=r"stress.*between"):
        cl.relate_covariates(replace(one_group, participants=one_group.participants.drop(columns="age")))
