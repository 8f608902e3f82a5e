"""The forward-backward algorithm, against the sum over every path of states."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuelens as cl
from cuelens.inference.forward_backward import (
    Transition,
    forward,
    forward_backward,
    no_switch_probability,
    state_probability,
    switch_probability,
)
from cuelens.inference.kernels.compiling import compiled
from cuelens.models.hidden_markov import jump_for_switch_rate
from cuelens.models.strategies import RANDOM, derive_strategies


def every_path(initial, matrices, likelihoods):
    """All paths, and the joint probability of each with the observations. `matrices[t]` leads into trial t."""
    n_trials, n_states = likelihoods.shape
    paths = np.array(list(itertools.product(range(n_states), repeat=n_trials)))
    trials = np.arange(n_trials)
    moves = matrices[trials[1:], paths[:, :-1], paths[:, 1:]]
    return paths, initial[paths[:, 0]] * moves.prod(axis=1) * likelihoods[trials, paths].prod(axis=1)


def assert_equals_the_sum_over_paths(initial, transition, matrices, likelihoods):
    n_trials, n_states = likelihoods.shape
    posterior = forward_backward(initial, transition, likelihoods)
    paths, joint = every_path(initial, matrices, likelihoods)
    weights = joint / joint.sum()
    switches = np.diff(paths) != 0

    assert posterior.forward.log_likelihood == pytest.approx(np.log(joint.sum()))
    assert posterior.switched == pytest.approx([0, *(weights @ switches)])
    for t in range(n_trials):
        smoothed = [state_probability(posterior, t, state) for state in range(n_states)]
        assert smoothed == pytest.approx(np.bincount(paths[:, t], weights))
        paths_so_far, joint_so_far = every_path(initial, matrices, likelihoods[: t + 1])
        filtered = np.bincount(paths_so_far[:, t], joint_so_far) / joint_so_far.sum()
        assert posterior.forward.filtered[t] == pytest.approx(filtered)
    for t in range(1, n_trials):
        for before, after in itertools.permutations(range(n_states), 2):
            takes_it = (paths[:, t - 1] == before) & (paths[:, t] == after)
            assert switch_probability(posterior, t, before, after) == pytest.approx(weights @ takes_it)
    for first, last in itertools.combinations_with_replacement(range(n_trials), 2):
        stays = ~switches[:, first:last].any(axis=1)
        assert no_switch_probability(posterior, first, last) == pytest.approx(weights @ stays)


@given(st.integers(0, 1000), st.integers(1, 5), st.integers(1, 4))
def test_jumps_that_draw_from_an_uneven_distribution(seed, n_trials, n_states):
    rng = np.random.default_rng(seed)
    initial, destination = rng.dirichlet(np.ones(n_states), 2)
    jump = rng.random(n_trials)
    matrices = np.array([(1 - p_jump) * np.eye(n_states) + p_jump * destination for p_jump in jump])
    likelihoods = rng.random((n_trials, n_states))
    assert_equals_the_sum_over_paths(initial, Transition(jump, destination), matrices, likelihoods)


@pytest.mark.parametrize("switch_rate", [0, 0.1, 0.9, 1])
def test_a_switch_to_any_other_state(switch_rate):
    matrices = np.tile(np.where(np.eye(3), 1 - switch_rate, switch_rate / 2), (5, 1, 1))
    transition = Transition(np.full(5, jump_for_switch_rate(switch_rate, 3)), (1 / 3,) * 3)
    likelihoods = np.random.default_rng(0).random((5, 3))
    likelihoods[2, 1] = 0
    assert_equals_the_sum_over_paths(np.array([0.7, 0.3, 0]), transition, matrices, likelihoods)


@pytest.mark.parametrize(("enter", "leave"), [(0.02, 0.3), (0.9, 0.8)])
def test_any_chain_of_two_states(enter, leave):
    matrices = np.tile([[1 - enter, enter], [leave, 1 - leave]], (6, 1, 1))
    transition = Transition(np.full(6, enter + leave), np.array([leave, enter]) / (enter + leave))
    likelihoods = np.random.default_rng(0).random((6, 2))
    assert_equals_the_sum_over_paths(np.array([0.4, 0.6]), transition, matrices, likelihoods)


@compiled
def compiled_log_likelihood(initial, transition, likelihoods):
    return forward(initial, transition, likelihoods).log_likelihood


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_long_series_over_500_states_neither_underflows_nor_overflows(scale):
    rng = np.random.default_rng(0)
    prior = rng.dirichlet(np.ones(500))
    likelihoods = scale * rng.random((1000, 500))
    always_jumping = Transition(np.ones(1000), prior)  # which makes the trials independent
    expected = np.log(likelihoods @ prior).sum()
    assert compiled_log_likelihood(prior, always_jumping, likelihoods) == pytest.approx(expected)


@pytest.mark.parametrize(("consistency", "switch_rate", "naivety"), [(0.9, 0.03, 0), (0.7, 0.4, 0.6), (0.99, 0, 1)])
def test_the_learner_predicts_as_the_forward_pass_does(consistency, switch_rate, naivety):
    study = cl.simulate("switching", 1, missed=0.2, seed=1)
    arrays = study.arrays
    answers = derive_strategies(study.task).answers.T[arrays.pattern]
    n_trials, n_strategies = answers.shape
    p_second = np.select([answers > 0, answers < 0], [consistency, 1 - consistency], 0.5)
    likelihoods = np.where(arrays.response[:, None] == 1, p_second, 1 - p_second)
    likelihoods[~arrays.answered] = 1
    even = np.full(n_strategies, 1 / n_strategies)
    initial = (1 - naivety) * even + naivety * np.eye(n_strategies)[RANDOM]
    transition = Transition(np.full(n_trials, jump_for_switch_rate(switch_rate, n_strategies)), even)
    forward_pass = forward(initial, transition, likelihoods)

    fit = cl.fit(study, "switching", consistency=consistency, switch_rate=switch_rate, naivety=naivety)
    p_response = np.where(arrays.response == 1, fit.trials["p_second"], 1 - fit.trials["p_second"])
    assert p_response[arrays.answered] == pytest.approx(forward_pass.evidence[arrays.answered], rel=1e-8)
    assert fit.nll == pytest.approx(-forward_pass.log_likelihood)
