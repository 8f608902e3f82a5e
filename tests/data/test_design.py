from dataclasses import replace

import numpy as np
import pytest
from support import GROUPS

import cuelens as cl
from cuelens.data.design import Design


@pytest.fixture(scope="module")
def crossed():
    study = cl.simulate("random", 2, groups={"a": {}, "b": {}}, trials=5, sessions=4)
    session = study.trials["session"]
    trials = study.trials.assign(drug=np.where(session % 2, "on", "off"), load=np.where(session > 2, "low", "high"))
    return replace(study, trials=trials, participants=study.participants.assign(site=["y", "x", "x", "x"]))


def test_groups_are_the_cells_of_the_between_factors_that_have_people(crossed):
    design = Design.of(crossed, between=["group", "site"])
    assert list(design.group_of_person) == ["a, y", "a, x", "b, x", "b, x"]
    assert design.groups == ["a, x", "a, y", "b, x"]
    assert list(design.group_of_session[::4]) == [1, 0, 2, 2]


def test_sessions_are_laid_out_with_an_axis_for_each_within_factor(crossed):
    design = Design.of(crossed, within=["drug", "load"])
    assert design.by_condition(design.period + 1.0)[0].tolist() == [[2, 4], [1, 3]]


def test_a_within_factor_must_be_constant_in_a_session_unless_sessions_are_split():
    with pytest.raises(cl.InputError, match="one value in each session"):
        Design.of(cl.simulate("delta", 2, groups=GROUPS), within="card1")
