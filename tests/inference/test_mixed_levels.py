"""Fits with many parameters on several levels, against SciPy on one long vector of all their values."""

import numpy as np
import pytest
from scipy.optimize import minimize

import cuelens as cl
from cuelens.inference.engine import Engine
from cuelens.models.catalogue import LEARNERS

HABIT_GROUPS = {"a": {"rate": 0.4, "belief": (1.0, 0.3)}, "b": {"rate": 0.15, "belief": (0.6, 0.3)}}


@pytest.fixture(scope="module")
def people():
    return cl.simulate("habit", (3, 2), groups=HABIT_GROUPS, trials=150, missed=0.05, seed=4)


def scipy_nll(study, name, modes, n_starts=6):
    """The lowest negative log-likelihood from random starts. The engine only evaluates."""
    learner = LEARNERS[name]
    engine = Engine(learner, study.task)
    n_sessions = study.arrays.n_sessions
    units = {"shared": np.zeros(n_sessions, int), "group": study.group_of_session, "individual": np.arange(n_sessions)}
    modes = dict.fromkeys(learner.parameters, "individual") | {"scaling": 1.0} | modes
    bounds, index = [], []
    for parameter, mode in modes.items():
        unit = units.get(mode, units["shared"])
        index.append(len(bounds) + unit)
        limits = learner.ranges[parameter]
        bounds += [(limits.low, limits.high) if mode in units else (mode, mode)] * (unit.max() + 1)
    index = np.column_stack(index)

    def nll_and_gradient(vector):
        vectors = vector - 1e-7 * np.vstack([np.zeros(len(vector)), np.eye(len(vector))])
        nll = engine.likelihoods(study.arrays, vectors[:, index].swapaxes(0, 1)).nll.sum(axis=0)
        return nll[0], (nll[0] - nll[1:]) / 1e-7

    starts = np.random.default_rng(0).uniform(*np.transpose(bounds), (n_starts, len(bounds)))
    return min(minimize(nll_and_gradient, start, jac=True, bounds=bounds, tol=1e-11).fun for start in starts)


@pytest.mark.parametrize(
    "modes",
    [
        {"rate": "shared"},
        {"rate": "group"},
        {"rate": "shared", "belief": "group", "recency": "group"},
        {"belief": "shared", "habit": "shared", "recency": "group", "repetition": "shared"},
        {"rate": "group", "belief": "group", "habit": "shared", "recency": "shared", "repetition": "shared"},
        {"rate": "shared", "habit": "group", "repetition": 0.0},
    ],
    ids=str,
)
def test_any_mix_of_levels_reaches_the_optimum(people, modes):
    fit = cl.fit(people, "habit", **modes)
    assert fit.nll == pytest.approx(scipy_nll(people, "habit", modes), abs=2e-3)
    estimates = people.with_groups(fit.estimates)
    for name, mode in modes.items():
        values = estimates.groupby("group")[name] if mode == "group" else estimates[name]
        assert np.all(values.nunique() == 1)
    points = fit.estimates[list(LEARNERS["habit"].ranges)].to_numpy()[:, None]
    at_estimates = Engine(LEARNERS["habit"], people.task).likelihoods(people.arrays, points).nll
    assert fit.estimates["nll"].to_numpy() == pytest.approx(at_estimates[:, 0])


def test_the_interval_of_a_shared_value_ends_where_the_likelihood_has_fallen_by_1_92(people):
    modes = {"rate": "shared", "belief": "shared", "habit": "group", "repetition": 0.0}
    fit = cl.fit(people, "habit", intervals=True, **modes)
    first = fit.estimates.iloc[0]
    assert first["rate_low"] < first["rate"] < first["rate_high"]
    for end in ("rate_low", "rate_high"):
        assert scipy_nll(people, "habit", modes | {"rate": first[end]}) - fit.nll == pytest.approx(1.9207, abs=0.01)


def test_people_without_responses_change_nothing(people):
    silent = people.answered_only(people.arrays.session_of_row < 3)
    expected = cl.fit(people.select(group="a"), "habit", rate="shared", belief="group").nll
    assert cl.fit(silent, "habit", rate="shared", belief="group").nll == pytest.approx(expected, abs=2e-3)


def test_an_individual_scaling_is_solved_along_with_the_other_levels(people):
    habit = LEARNERS["habit"]
    scalable = cl.Learner("scalable", habit.start, habit.predict, habit.update, habit.parameters)
    modes = {"rate": "shared", "belief": 1.0, "habit": "group", "recency": "shared", "repetition": "shared"}
    modes["scaling"] = "individual"
    assert cl.fit(people, scalable, **modes).nll == pytest.approx(scipy_nll(people, "habit", modes), abs=2e-3)


def test_the_deepest_of_several_shallow_optima_is_found():
    groups = {"a": {"rate": 0.02}, "b": {"rate": 0.3}}
    near_chance = cl.simulate("delta", (3, 2), groups=groups, trials=60, seed=16)
    modes = {"belief": "group", "habit": "group", "repetition": "group"}
    assert cl.fit(near_chance, "habit", **modes).nll < scipy_nll(near_chance, "habit", modes, n_starts=12) + 2e-3
