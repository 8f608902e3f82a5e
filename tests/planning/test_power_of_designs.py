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
from support import GROUPS

import cuelens as cl
from cuelens.planning.planned_study import PlannedStudy
from cuelens.planning.simulation import as_study

ONE_LAST_TRIAL = task_with({"name": "learning", "trials": 30}, {"name": "reversal", "trials": 1, "reverse": True})
DESIGNS = {
    "three groups": {"groups": {**GROUPS, "other": SLOW}, "trials": 30},
    "factorial": {**FACTORIAL, "trials": 30},
    "retest": {"groups": GROUPS, "sessions": 3, "practice": {"rate": 0.05}, "trials": 30},
    "unequal crossover": {
        **CROSSOVER,
        "groups": ["a", "b"],
        "orders": UNEQUAL,
        "practice": {"rate": 0.1},
        "trials": 30,
    },
    "three conditions": {"conditions": {"a": SLOW, "b": FAST, "c": SLOW}, "trials": 30},
    "controls": {**WITH_CONTROLS, "orders": UNEQUAL, "covariates": {"age": {}}, "age": (60, 8), "trials": 30},
    "paired associates": PAIRED,
    "observing within people": {"task": TESTED, "conditions": {"fb": FAST, "pa": {"mode": "observe", **SLOW}}},
    "reversal": {"task": REVERSED, "groups": GROUPS},
    "undefined for some": {"task": ONE_LAST_TRIAL, "groups": GROUPS},
    "two days": {"task": TWO_DAYS, **AGEING},
    "covariate": {**AGEING, "trials": 30},
}


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_each_simulated_study_gets_the_p_values_of_score_and_fit(design, monkeypatch):
    """The studies that power itself drew are analysed again, one at a time, as a user would."""
    drawn = []
    test = PlannedStudy.test
    monkeypatch.setattr(PlannedStudy, "test", lambda plan, runs: drawn.append((plan, runs)) or test(plan, runs))
    table = cl.power(**design, sizes=[8], runs=2, alpha=0.3, jobs=1).table
    ((plan, runs),) = drawn
    ours = {}
    for question, p in test(plan, runs):
        ours.setdefault(question, []).extend(p)
    assert list(table["power"]) == [np.mean(np.array(p) < 0.3) for p in ours.values()]

    both = as_study(plan.cohort, runs.sessions, runs.simulated)
    study = both.select(both.sessions["participant"][runs.rows[:, 1]].unique())
    options = {name: design.get(name) for name in ("between", "within")} | {
        "adjust": list(design.get("covariates", []))
    }
    if "conditions" in design:
        options["within"] = design.get("within", "condition")
    theirs = {}
    for effect in (*cl.score(study, **options).comparisons, *cl.fit(study, **options).comparisons):
        is_pair = effect.contrast and not effect.parts
        against_controls = is_pair and effect.contrast[0].endswith(")")
        follows_up = effect.test.p_holm is not None
        asked = effect.measure not in ("optimal", "correct") and not effect.trend and not follows_up
        if effect.stated and effect.test.was_run and asked:
            contrast = effect.contrast_text if against_controls else ""
            theirs[effect.measure, effect.phase, effect.term, contrast, ", ".join(effect.adjusted)] = effect.test.p
    last_run = {tuple(key): p[-1] for key, p in ours.items() if key.test != "switches" and np.isfinite(p[-1])}
    assert last_run == pytest.approx(theirs, rel=1e-4)


def test_a_crossover_with_unequal_orders_and_practice_keeps_its_level():
    design = {"conditions": ["off", "on"], "orders": UNEQUAL, "practice": {"rate": 0.1}, "rate": (0.1, 0.05)}
    table = cl.power(**design, within="med", sizes=[16], trials=60, runs=2000).table
    assert list(zip(table["test"], table["term"])) == [("score", "med"), ("rate", "med")]
    assert list(table["power"]) == pytest.approx([0.05, 0.05], abs=0.02)


def test_a_difference_that_age_explains_is_found_only_without_it():
    table = cl.power(**AGEING, sizes=[(9, 16)], trials=100, runs=600).table.query("test == 'score'")
    power = table.set_index("adjusted")["power"]
    assert power[""] > 0.3 and power["age"] == pytest.approx(0.05, abs=0.025)


def test_the_findings_name_the_comparison_the_phase_and_the_assumptions():
    text = " ".join(repr(cl.power(**WITH_CONTROLS, task=TESTED, sizes=[6], runs=5, retest=0.6)).split())
    assert "the test of patient (off) vs control on score in the test phase" in text
    assert "correlate 0.6 between sessions" in text and "detect practice" not in text
    assert "detect practice too" in cl.power(**CROSSOVER, orders={"off then on": 1}, sizes=[4], runs=2).notes[1]


def test_the_command_line_plans_a_crossover(run):
    conditions = ["--within", "med", "--condition", "off:rate=0.1,0.05", "--condition", "on:rate=0.3,0.1"]
    assert run("power", *conditions, "--size", 6, "--trials", 30, "--runs", 20)[0] == 0
    expected = cl.power(**CROSSOVER, sizes=[6], trials=30, runs=20).table
    pd.testing.assert_frame_equal(pd.read_csv("power/tables/table.csv", na_filter=False), expected)


def test_recover_follows_phases_and_monte_carlo_uses_the_deck_alone():
    watched = task_with(
        {"name": "study", "trials": 150, "mode": "observe"}, {"name": "t", "trials": 10, "mode": "test"}
    )
    phased, plain = (cl.recover("delta", 30, task=task, trials=160, models=[]) for task in (watched, "weather"))
    assert phased.parameters["rmse"][0] > 1.5 * plain.parameters["rmse"][0]
    pd.testing.assert_frame_equal(phased.switches, plain.switches)
    pd.testing.assert_frame_equal(cl.monte_carlo(watched, runs=50).gradual, cl.monte_carlo(runs=50).gradual)
    with pytest.raises(cl.InputError, match="one session"):
        cl.recover(task=TWO_DAYS)
