"""The compiled engine against the plain-Python driver, on any trials."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import cuelens as cl
from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.inference.engine import Engine
from cuelens.inference.kernels.scoring import LANES
from cuelens.models.catalogue import LEARNERS
from cuelens.models.driver import Driver

TASK = cl.load_task()


def random_trials(rng, lengths, restarts, missing=0.2):
    n_rows = sum(lengths)
    signals = rng.choice([MISSING, 0, 1], (2, n_rows), p=[missing, (1 - missing) / 2, (1 - missing) / 2])
    trial = np.concatenate([np.arange(1, length + 1) for length in lengths])
    pattern = rng.integers(len(TASK.patterns), size=n_rows)
    arrays = TrialArrays.of(TASK, np.cumsum([0, *lengths]), trial, pattern, *signals)
    return arrays._replace(restarts=np.array(restarts))


def random_values(rng, learner, *shape):
    """Values within the bounds, but for a scaling of at most 3, at which no response is impossible."""
    low = [parameter.low for parameter in learner.ranges.values()]
    high = [parameter.high for parameter in learner.ranges.values()]
    return rng.uniform(low, [*high[:-1], 3], (*shape, len(low)))


@st.composite
def cases(draw, name):
    """An engine, its driver, some ragged sessions that may go on from each other, and random numbers."""
    learner = LEARNERS[name]
    peek = draw(st.booleans()) and not learner.asks_for("response")
    lengths = draw(st.lists(st.integers(1, 3 if name.startswith("bayes") else 15), min_size=1, max_size=3))
    restarts = [draw(st.booleans()) for _ in lengths]
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    arrays = random_trials(rng, lengths, restarts, missing=draw(st.sampled_from([0.2, 0, 0.8])))
    return Engine(learner, TASK, peek), Driver(learner, TASK, peek), arrays, rng


@pytest.mark.parametrize("name", LEARNERS)
@given(data=st.data())
def test_likelihoods_and_forecasts_are_the_drivers(name, data):
    engine, driver, arrays, rng = data.draw(cases(name))
    points = random_values(rng, engine.learner, arrays.n_sessions, 2)
    session = data.draw(st.integers(0, arrays.n_sessions - 1))

    expected = [-driver.log_likelihoods(arrays, session, values).sum() for values in points[session]]
    assert engine.likelihoods(arrays, points).nll[session] == pytest.approx(expected, abs=1e-8)

    forecasts = engine.forecast(arrays, points, np.arange(arrays.n_sessions))
    rows = arrays.rows_of(session)
    assert forecasts[rows][arrays.answered_in(rows)] == pytest.approx(driver.forecast(arrays, session, points[session]))
    assert np.array_equal(np.isnan(forecasts), ~arrays.answered)


@pytest.mark.parametrize("name", LEARNERS)
@given(data=st.data())
def test_traces_and_simulations_are_the_drivers(name, data):
    engine, driver, arrays, rng = data.draw(cases(name))
    values = random_values(rng, engine.learner, arrays.n_sessions)
    responses = arrays.response.copy()

    steps = [step for session, row in enumerate(values) for step in driver.steps(arrays, session, row)]
    trace = engine.trace(arrays, values)
    n_weights = len(TASK.cards) if engine.learner.weights else 0
    assert trace.log_odds == pytest.approx([step.log_odds for step in steps], abs=1e-8)
    assert trace.weights == pytest.approx(np.array([step.state[:n_weights] for step in steps]), abs=1e-8)

    simulated = engine.simulate(arrays, values, np.random.default_rng(1))
    assert np.array_equal(simulated.response, driver.simulate(arrays, values, np.random.default_rng(1)).response)
    assert np.array_equal(simulated.answered, arrays.answered)
    assert np.array_equal(arrays.response, responses)


@pytest.mark.parametrize("name", ["habit", "bayes_forgetting"])
def test_points_that_fill_several_batches_or_differ_only_in_scaling(name):
    rng = np.random.default_rng(0)
    learner = LEARNERS[name]
    arrays = random_trials(rng, [3, 4], [True, False])
    points = random_values(rng, learner, LANES + 5)
    points[LANES - 2 : LANES + 2, :-1] = points[LANES - 2, :-1]
    points[-1, :-1] = points[0, :-1]
    engine = Engine(learner, TASK)
    driver = Driver(learner, TASK)

    expected = [-driver.log_likelihoods(arrays, 1, values).sum() for values in points]
    assert engine.likelihoods(arrays, points[None]).nll[1] == pytest.approx(expected)
    forecasts = engine.forecast(arrays, points[None], np.zeros(2, int))[3:]
    assert forecasts[arrays.answered[3:]] == pytest.approx(driver.forecast(arrays, 1, points))


def test_a_long_session_neither_overflows_nor_underflows():
    rng = np.random.default_rng(0)
    learner = LEARNERS["delta"]
    arrays = random_trials(rng, [2500], [True], missing=0)
    points = np.array([[0.01, 0.1], [0.5, 2.0]])
    expected = [-Driver(learner, TASK).log_likelihoods(arrays, 0, values).sum() for values in points]
    assert Engine(learner, TASK).likelihoods(arrays, points[None]).nll[0] == pytest.approx(expected)
    forecasts = Engine(learner, TASK).forecast(arrays, points[None], np.zeros(1, int))
    assert forecasts == pytest.approx(Driver(learner, TASK).forecast(arrays, 0, points))


@pytest.mark.parametrize("bounds", [(0, 20), (0, 0.3), (4, 5)])
def test_the_solved_scaling_is_the_best_within_its_bounds(study, bounds):
    driver = Driver(LEARNERS["delta"], TASK)
    expected = minimize_scalar(
        lambda scaling: -driver.log_likelihoods(study.arrays, 0, np.array([0.3, scaling])).sum(),
        bounds=bounds,
        options={"xatol": 1e-7},
    )
    solved = Engine(driver.learner, TASK).likelihoods(study.arrays, np.array([[[0.3, 1]]]), best_scaling=bounds)
    assert solved.nll[0, 0] == pytest.approx(expected.fun, abs=1e-4)
    assert solved.scaling[0, 0] == pytest.approx(expected.x, abs=1e-3)


def test_sessions_that_go_on_from_each_other_are_one_long_session(monkeypatch):
    """Also when they are cut into as many pieces as can be, and the last piece is done first."""

    def backwards(work, jobs, steps):
        for job in reversed(range(jobs)):
            work(job, job + 1)

    monkeypatch.setattr("cuelens.inference.engine.parallel_for", backwards)
    rng = np.random.default_rng(0)
    parts = random_trials(rng, [30, 20, 40, 25, 25], [True, False, False, True, False])
    whole = parts._replace(offsets=np.array([0, 90, 140]), restarts=np.array([True, True]))
    engine = Engine(LEARNERS["habit"], TASK)
    values = np.array([0.4, 1.0, 2.0, 0.5, 1.0, 1.0])

    assert engine.trace(parts, values).log_odds == pytest.approx(engine.trace(whole, values).log_odds)
    by_part = engine.likelihoods(parts, values[None, None]).nll[:, 0]
    assert np.add.reduceat(by_part, [0, 3]) == pytest.approx(engine.likelihoods(whole, values[None, None]).nll[:, 0])
    in_parts, at_once = (engine.simulate(arrays, values, np.random.default_rng(2)) for arrays in (parts, whole))
    assert np.array_equal(in_parts.response, at_once.response)


def test_a_learner_is_checked_over_all_the_trials_that_it_goes_through():
    def remember(state, outcome):
        state[0] += 1
        state[int(state[0])] = outcome

    engine = Engine(cl.Learner("diary", lambda task: np.zeros(31), lambda state: state[1], remember), TASK)
    arrays = random_trials(np.random.default_rng(0), [20, 20], [True, False])
    with pytest.raises(cl.InputError, match="outside an array"):
        engine.trace(arrays, np.ones(1))
