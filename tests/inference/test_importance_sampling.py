"""The sampler against integration on a fine grid of rates, with a likelihood that does not use the engine."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from support import grid_nll

import cuelens as cl
from cuelens.inference.cross_validation import held_out
from cuelens.inference.engine import Engine
from cuelens.inference.importance_sampling import Points, Sampler
from cuelens.inference.population import Population
from cuelens.models.catalogue import LEARNERS

POPULATION = Population(LEARNERS["delta"], ("individual", 1.0))
VOTES = np.array([1, 1, 0.5, 0.5, 1, 1])
EDGES = np.linspace(0, 1, 2001)
RATES = EDGES[1:] + EDGES[:-1]  # the middle of each cell, between the bounds of 0 and 2
CANDIDATES = np.array([[-1.8, -0.7], [-2.5, -0.2], [-1.2, -1.0]])


@pytest.fixture(scope="module")
def people():
    return cl.simulate("delta", len(VOTES), rate=(0.3, 0.15), trials=100, seed=1)


@pytest.fixture(scope="module")
def likelihoods(people):
    """Sessions × `RATES`."""
    return np.exp([-grid_nll(trials, RATES, [1])[:, 0] for _, trials in people.trials.groupby("participant")])


@pytest.fixture(scope="module")
def sampler(people):
    return Sampler(Engine(POPULATION.learner, people.task), POPULATION, people.arrays, VOTES)


@pytest.fixture(scope="module", params=["shared points", "points for each session"])
def sample(request, sampler):
    levels = (np.arange(2048)[:, None] + 0.5) / 2048
    if request.param == "shared points":
        return sampler.run(Points.from_population(POPULATION.wide, levels))
    sets = [Points.from_population(POPULATION.wide + session / 10, levels) for session in range(len(VOTES))]
    fractions = np.concatenate([points.fractions for points in sets])
    return sampler.run(Points(fractions, np.concatenate([points.log_proposal for points in sets])))


def cell_masses(hyperparameters):
    mean = special.expit(hyperparameters[0])
    variance = np.exp(2 * hyperparameters[1])
    return np.diff(stats.beta.cdf(EDGES, 1 / variance / (1 - mean), 1 / variance / mean))


def negative_log_posterior(hyperparameters, likelihoods, votes):
    log_prior = stats.norm.logpdf(hyperparameters, [special.logit(0.1), np.log(0.7)], [1.5, 0.8]).sum()
    return -votes @ np.log(likelihoods @ cell_masses(hyperparameters)) - log_prior


def grid_mode(likelihoods, votes):
    return optimize.minimize(negative_log_posterior, CANDIDATES[0], (likelihoods, votes), method="Nelder-Mead").x


def test_the_likelihood_of_a_population_is_the_integral_over_its_people(sample, likelihoods):
    expected = [VOTES @ np.log(likelihoods @ cell_masses(candidate)) for candidate in CANDIDATES]
    one_by_one = [sample.log_likelihood_and_gradient(candidate)[0] for candidate in CANDIDATES]
    assert np.diff(one_by_one) == pytest.approx(np.diff(expected), abs=0.01)
    assert sample.log_likelihoods(CANDIDATES) == pytest.approx(one_by_one, abs=1e-4)


def test_the_gradient_is_the_slope_of_the_likelihood(sample):
    _, gradient = sample.log_likelihood_and_gradient(CANDIDATES[1])
    slope = optimize.approx_fprime(CANDIDATES[1], lambda at: sample.log_likelihood_and_gradient(at)[0], 1e-7)
    assert gradient == pytest.approx(slope, rel=1e-4)


def test_a_sessions_posterior_is_averaged_over_the_populations(sample, likelihoods):
    weights = np.array([0.6, 0.1, 0.3])
    joint = np.array([likelihoods * cell_masses(candidate) for candidate in CANDIDATES])
    expected = weights @ (joint @ RATES / joint.sum(axis=2))
    rates = 2 * sample.points.fractions[..., 0]
    assert np.vecdot(sample.session_posteriors(CANDIDATES, weights), rates) == pytest.approx(expected, abs=1e-3)


def test_the_mode_and_its_curvature_are_those_of_the_grid(sampler, sample, likelihoods):
    mode, _ = sampler.find_mode(sample, (0.3, 0.3, 3.0), lambda last, _: last.points)
    assert mode == pytest.approx(grid_mode(likelihoods, VOTES), abs=0.01)

    def gradient(at):
        return optimize.approx_fprime(at, negative_log_posterior, 1e-4, likelihoods, VOTES)

    hessian = optimize.approx_fprime(mode, gradient, 1e-3)
    assert sampler.laplace_covariance(sample, mode) == pytest.approx(np.linalg.inv(hessian), abs=0.005)


def test_no_round_of_the_search_goes_past_its_reach(sampler, sample):
    mode, _ = sampler.find_mode(sample, (0.05, 0.1), lambda last, _: last.points)
    assert np.abs(mode - POPULATION.wide).max() == pytest.approx(0.15)


def test_a_held_out_session_is_predicted_from_the_population_of_the_others(sampler, people, likelihoods):
    folds = np.arange(len(VOTES))
    training = VOTES * (folds != folds[:, None])
    forecast = held_out(sampler.engine, POPULATION, people.arrays, folds, training)
    expected = [likelihoods[fold] @ cell_masses(grid_mode(likelihoods, training[fold])) for fold in folds]
    assert people.arrays.sum_by_session(np.log(forecast.p_response)) == pytest.approx(np.log(expected), abs=0.02)
