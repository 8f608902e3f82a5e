"""The report states the study that was run."""

import numpy as np
import pandas as pd
import pytest

import cuelens as cl

QUICK = ["performance", "fit"]


@pytest.fixture(scope="module")
def trials():
    """Two sessions each. The drug halves the rate, and stress is a between factor without an effect."""
    groups = {"control": {}, "patient": {}}
    off = cl.simulate("delta", 8, groups=groups, rate=0.4, trials=100, seed=1).trials.assign(med="off")
    on = cl.simulate("delta", 8, groups=groups, rate=0.04, trials=100, seed=2).trials.assign(med="on")
    number = off["participant"].str[3:].astype(int)
    table = pd.concat([off.assign(session=1 + number % 2), on.assign(session=2 - number % 2)])
    return table.assign(stress=np.where(number % 4 < 2, "calm", "stress").tolist() * 2)


def test_the_manipulated_factor_comes_first_and_the_effects_are_the_findings(trials):
    report = cl.analyze(cl.read(trials), sections=QUICK, between=["group", "stress"], within="med")
    first = report.effects.iloc[0]
    assert (first["measure"], first["term"], first["contrast"]) == ("score", "med", "off - on")
    assert first["low"] > 0 and "higher for med “off”" in report.findings[0]
    stated = [
        next(i for i, line in enumerate(report.findings) if text.startswith(line))
        for text in report.effects["sentence"]
    ]
    assert stated == sorted(stated)
    assert "Not analysed" not in repr(report)


def test_a_factor_that_was_not_analysed_is_named_with_advice_that_works(trials, run):
    trials.to_csv("study.csv", index=False)
    status, output = run("analyze", "study.csv", "--sections", "performance")
    assert status == 0 and "--between group,stress" in output and "--within med" in output
    assert (
        run("analyze", "study.csv", "--sections", "performance", "--between", "group,stress", "--within", "med")[0] == 0
    )
    assert {"med", "stress", "group:stress"} < set(pd.read_csv("report/tables/effects.csv")["term"])


def test_a_factor_that_changes_in_a_session_is_tested_where_it_can_be(trials):
    study = cl.read(trials.assign(load=np.where(trials["trial"] % 50 < 25, "dual", "single")))
    assert "--within med,load" in repr(cl.score(study, within="med"))
    terms = cl.analyze(study, sections=QUICK, within=["med", "load"]).effects.groupby("measure")["term"].agg(set)
    assert {"med", "load", "med:load"} < terms["score"] and "med" in terms["rate"]
