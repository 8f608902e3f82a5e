"""A user's learner is compiled with the values that its functions refer to when an analysis begins."""

import pickle

import numba
import numpy as np
import pytest

import cuelens as cl
from cuelens.models.snapshot import snapshot

GLOBAL = 1.0
ARRAY = np.zeros(1)
HELPERS_GLOBAL = 0.0


@numba.njit
def inner_helper(times=1):
    return times * HELPERS_GLOBAL


@numba.njit
def helper():
    return inner_helper()


@numba.njit("int64(float64)")
def whole_part(x):
    return x


def start(task):
    return np.zeros(1)


def keep(state):
    pass


def constant(state):
    return GLOBAL


def log_odds(fit):
    (probability,) = fit.trials["prediction"].unique()
    return np.log(probability / (1 - probability))


def test_a_new_learner_of_the_same_functions_sees_every_change(study, monkeypatch):
    enclosed = 0.0

    def predict(state):
        return GLOBAL + enclosed + ARRAY[0] + helper() + whole_part(0.9)

    before = cl.fit(study, cl.Learner("mine", start, predict, keep))
    assert log_odds(before) == pytest.approx(1)
    monkeypatch.setitem(globals(), "GLOBAL", 2.0)
    monkeypatch.setitem(globals(), "ARRAY", np.array([0.03]))
    monkeypatch.setitem(globals(), "HELPERS_GLOBAL", 0.004)
    enclosed = 0.5
    after = cl.fit(study, cl.Learner("mine", start, predict, keep))
    assert log_odds(after) == pytest.approx(2.534)
    assert after.nll == pytest.approx(np.logaddexp(0, np.where(study.arrays.response == 1, -2.534, 2.534)).sum())


def test_so_does_the_same_learner_while_an_earlier_fit_keeps_its_values(study, monkeypatch):
    learner = cl.Learner("mine", start, constant, keep)
    before = cl.fit(study, learner)
    monkeypatch.setitem(globals(), "GLOBAL", -3.0)
    assert log_odds(cl.fit(study, learner)) == pytest.approx(-3)
    assert log_odds(before) == pytest.approx(1)  # its trace is compiled only here


def test_a_learner_is_compiled_again_only_after_a_change():
    table = np.zeros(5000)
    learner = cl.Learner("mine", start, lambda state: table[2500], keep)
    first = snapshot(learner)
    assert snapshot(learner) is first
    table[2500] = 1e-20
    assert snapshot(learner).predict(None) == 1e-20
    assert first.predict(None) == 0


def test_a_learner_that_is_pickled_again_after_a_change_arrives_as_another(monkeypatch):
    learner = cl.Learner("mine", start, constant, keep)
    first = pickle.loads(pickle.dumps(learner))
    assert pickle.loads(pickle.dumps(learner)) is first
    monkeypatch.setitem(globals(), "GLOBAL", 2.0)
    assert pickle.loads(pickle.dumps(learner)) is not first
