"""The posterior of one group's population and of each session in it, by importance sampling at both levels.

1. Find the population's mode. In each round, every session's points move to where its posterior lies.
2. Draw populations from a t distribution around that mode. Weight each by its prior times its likelihood, over the
   density that it was drawn from. These weighted draws are the population's posterior.
3. Weight each session's points by Bayes' rule, averaged over those populations. That is the session's posterior.
4. With few people the population is uncertain, and the points must also serve populations far from the mode. So fit
   the t and the sessions' points to the weights of steps 2 and 3, and take those steps again.

`importance_sampling.py` explains how points give a population's likelihood, and `population.py` defines fractions and
hyperparameters. Nothing is random: all draws are evenly spread Sobol points.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from cuelens.data.arrays import TrialArrays
from cuelens.inference.engine import Engine
from cuelens.inference.global_search import sobol
from cuelens.inference.importance_sampling import Points, Sample, Sampler
from cuelens.inference.population import Population, log_density, quantiles, widened_mixture
from cuelens.inference.proposals import StudentT
from cuelens.inference.weighted_samples import tempered

# Points for each session. Sobol points are balanced only in powers of two.
_POINTS_FOR_ONE_PARAMETER = 512
_MOST_POINTS = 2048  # they double with each further parameter, up to this
_POINTS_FOR_COSTLY_LEARNER = 128

# How far each round of step 1 may move a hyperparameter. A move of 1 multiplies a spread or a mean's odds by e, which
# the last round's points still cover. The final round goes farther, as no later one could finish its climb.
_REACHES = (1.0, 1.0, 1.0, 1.5)

# Populations drawn in step 2. The rounds that only adapt the proposals need fewer than the one that is reported.
_ADAPTING_DRAWS = (256, 256, 256, 512)
_FINAL_DRAWS = 1024
_MANY_SESSIONS = 100  # above this, the population's posterior is near normal, and step 4 is not needed
_DRAWS_FOR_MANY_SESSIONS = 256
_NEGLIGIBLE_WEIGHT = 1e-3  # the most that the populations left out of step 3, to save time, can weigh together

# A proposal that is too wide wastes a few points, but one that is too narrow gives wrong answers. So each has more
# variance than the estimate that it is fitted to.
_SESSION_INFLATION = 1.5  # a session's posterior is often skewed
_POPULATION_INFLATION = 1.3  # less, as there are twice the dimensions, and the waste compounds over them
_LOGIT_LIMITS = (-600, 30)  # not far past these, a fraction rounds to 0 or 1


class Pooled(NamedTuple):
    """Weighted samples of a group's posterior, with k free parameters.

    Attributes:
        populations: Draws × 2k hyperparameters.
        population_weights: The weight of each draw. They sum to 1.
        fractions: Sessions × points × k: each value as a fraction of its parameter's range.
        weights: Sessions × points. Each row sums to 1.
    """

    populations: np.ndarray
    population_weights: np.ndarray
    fractions: np.ndarray
    weights: np.ndarray


def pool(engine: Engine, population: Population, arrays: TrialArrays, votes: np.ndarray) -> Pooled:
    """Fit one group with partial pooling.

    Args:
        engine: The learner on its deck.
        population: Its free parameters, of which there is at least one, and their prior.
        arrays: The group's sessions.
        votes: How much each session counts towards the population, above 0 and at most 1.
    """
    sampler = Sampler(engine, population, arrays, votes)
    levels = sobol(_points_per_session(engine, population), len(population.free))
    sample = sampler.run(Points.from_population(population.wide, levels))
    mode, sample = sampler.find_mode(sample, _REACHES, _points_for_mode)
    proposal = StudentT(mode[None], sampler.laplace_covariance(sample, mode)[None])

    n_draws = _DRAWS_FOR_MANY_SESSIONS
    if arrays.n_sessions <= _MANY_SESSIONS:
        proposal, sample = _adapt(sampler, proposal, sample)
        n_draws = _FINAL_DRAWS
    draws, weights = _draw_populations(population, proposal, sample, n_draws)
    return Pooled(draws, weights, sample.points.fractions, _session_posteriors(sample, draws, weights))


def _points_per_session(engine: Engine, population: Population) -> int:
    if engine.costly:
        return _POINTS_FOR_COSTLY_LEARNER
    return min(_POINTS_FOR_ONE_PARAMETER * 2 ** (len(population.free) - 1), _MOST_POINTS)


def _draw_populations(
    population: Population, proposal: StudentT, sample: Sample, n_draws: int
) -> tuple[np.ndarray, np.ndarray]:
    """Step 2: draws × 2k hyperparameters, and their importance weights."""
    draws = proposal.draw(n_draws)[0]
    log_posterior = sample.log_likelihoods(draws) + population.log_prior(draws)
    log_proposal = proposal.log_density(draws[None])[0]
    return draws, special.softmax(log_posterior - log_proposal)


def _session_posteriors(sample: Sample, draws: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Step 3: sessions × points weights."""
    matters = weights > _NEGLIGIBLE_WEIGHT / len(draws)
    return sample.session_posteriors(draws[matters], weights[matters])


def _adapt(sampler: Sampler, proposal: StudentT, sample: Sample) -> tuple[StudentT, Sample]:
    """Step 4: a proposal of populations, and points for each session, that cover the whole posterior."""
    for n_draws in _ADAPTING_DRAWS:
        draws, weights = _draw_populations(sampler.population, proposal, sample, n_draws)
        weights = tempered(weights, dimensions=draws.shape[1])
        proposal = StudentT.fit(draws[None], weights[None], _POPULATION_INFLATION)
        sample = sampler.run(_next_points(sample, draws, weights))
    return proposal, sample


def _points_for_mode(sample: Sample, mode: np.ndarray) -> Points:
    """Step 1's new points, which need only serve the one population at the mode."""
    return _next_points(sample, mode[None], np.ones(1))


def _next_points(sample: Sample, draws: np.ndarray, weights: np.ndarray) -> Points:
    """New points for each session, given weighted draws of the population.

    Half come from a t around the session's posterior. The other half come from the population itself, whose tails
    a t can miss, and which is all that there is to go by when a session says little.
    """
    _, n_points, dimensions = sample.points.fractions.shape
    posteriors = tempered(_session_posteriors(sample, draws, weights), dimensions)
    session_t = StudentT.fit(special.logit(sample.points.fractions), posteriors, _SESSION_INFLATION)
    from_sessions = special.expit(session_t.draw(n_points // 2).clip(*_LOGIT_LIMITS))

    broad_population = widened_mixture(draws, weights, _SESSION_INFLATION)
    from_population = quantiles(broad_population, sobol(n_points // 2, dimensions))
    fractions = np.concatenate([from_sessions, np.broadcast_to(from_population, from_sessions.shape)], axis=1)

    # Every point counts as a draw from the even mixture of the two. The factor of ½ cancels in the masses.
    log_proposal = np.logaddexp(
        session_t.log_density(special.logit(fractions)),
        log_density(broad_population, fractions),
    )
    return Points(fractions, log_proposal)
