"""The posterior of one group's population and of each session in it, by importance sampling at both levels.

Each session has its own points, moved in a few rounds to where its posterior lies. Reweighting them gives the
likelihood of any population, whose own posterior is sampled from a t distribution around its mode.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from cuelens.data.arrays import TrialArrays
from cuelens.inference.engine import Engine
from cuelens.inference.global_search import sobol
from cuelens.inference.parallel import parallel_for
from cuelens.inference.population import Population, quantiles, shapes, statistics

_ROUNDS = 3
_TAILS = 5  # degrees of freedom
_DRAWS = (256, 256, 256, 512, 1024)  # of populations, in each round
_FEW_SESSIONS = 100  # above this, one round is enough


class Pooled(NamedTuple):
    populations: np.ndarray  # draws × coordinates
    population_weights: np.ndarray
    places: np.ndarray  # sessions × points × free parameters
    weights: np.ndarray  # sessions × points


@dataclass(frozen=True)
class _Points:
    """A population gives each of a session's points a mass, and its evidence is the mean likelihood by those masses.

    The masses sum to 1, so that a narrow population gains nothing by sitting exactly on a point.
    """

    places: np.ndarray
    statistics: np.ndarray
    log_density: np.ndarray  # that the points were drawn from
    likelihoods: np.ndarray  # relative to each session's best
    counts: np.ndarray  # how much of a person each session is

    def marginal(self, shapes: np.ndarray) -> tuple[float, np.ndarray]:
        """For one population: the log marginal likelihood, and its gradient."""
        masses = special.softmax(self.statistics @ shapes - self.log_density, axis=1)
        evidence = (masses * self.likelihoods).sum(axis=1, keepdims=True)
        shifts = masses * (self.likelihoods / evidence - 1)
        return self.counts @ np.log(evidence[:, 0]), self.counts @ (shifts[:, None] @ self.statistics)[:, 0]

    def reweighted(self, shapes: np.ndarray, beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each of many populations' log marginal likelihood, and the sessions' weights averaged by `beliefs`."""
        evidence, weights = np.empty((len(self.counts), len(shapes))), np.empty(self.likelihoods.shape)

        def work(first: int, stop: int) -> None:
            for session in range(first, stop):
                logs = shapes @ self.statistics[session].T - self.log_density[session]
                masses = np.exp((logs - logs.max(axis=1, keepdims=True)).astype(np.float32).clip(-40, None))
                totals = masses @ self.likelihoods[session].astype(np.float32)
                evidence[session] = np.log(totals / masses.sum(axis=1))
                weights[session] = (beliefs / totals).astype(np.float32) @ masses * self.likelihoods[session]

        parallel_for(work, len(evidence), 5.0 * evidence.size * self.places.shape[1])
        return self.counts @ evidence, weights


def pool(engine: Engine, population: Population, arrays: TrialArrays, counts: np.ndarray) -> Pooled:
    dimensions = len(population.free)
    size = 128 if engine.costly else 256 * 2 ** min(dimensions, 3)

    def points_at(places: np.ndarray, log_density: np.ndarray) -> _Points:
        places = np.broadcast_to(places, (arrays.n_sessions, *places.shape[1:]))
        nll = np.minimum(engine.likelihoods(arrays, population.values(places))[0], 1e9)
        likelihoods = np.exp(np.maximum(nll.min(axis=1, keepdims=True) - nll, -40))
        return _Points(places, statistics(places), np.broadcast_to(log_density, nll.shape), likelihoods, counts)

    def moved(points: _Points, weights: np.ndarray, predictive: np.ndarray) -> _Points:
        around = _moments(special.logit(points.places), _tempered(weights, 8 * dimensions), 1.5)
        return points_at(*_propose(*around, predictive, size))

    mode, first = population.wide, quantiles(population.wide, sobol(size, dimensions))[None]
    points = points_at(first, statistics(first) @ shapes(mode))
    for _ in range(_ROUNDS):
        mode = population.most_probable(points.marginal, mode, 1.0)
        points = moved(points, points.reweighted(shapes(mode[None]), np.ones(1))[1], _widened(mode[None], np.ones(1)))
    mode = population.most_probable(points.marginal, mode, 1.5)

    # With few people the population is uncertain, and their points must also serve those far from the mode.
    centre, covariance = mode[None], _curvature(population, points, mode)[None]
    schedule = _DRAWS if arrays.n_sessions <= _FEW_SESSIONS else _DRAWS[:1]
    for done, draws in enumerate(schedule, 1):
        populations = _student(centre, covariance, draws)[0]
        logs = points.reweighted(shapes(populations), np.zeros(draws))[0] + population.log_prior(populations)
        beliefs = special.softmax(logs - _student_density(centre, covariance, populations[None])[0])
        broad = beliefs if done == len(schedule) else _tempered(beliefs[None], 16 * dimensions)[0]
        weights = points.reweighted(shapes(populations[broad > 1e-3 / draws]), broad[broad > 1e-3 / draws])[1]
        weights /= weights.sum(axis=1, keepdims=True)
        if done < len(schedule):
            centre, covariance = _moments(populations[None], broad[None], 1.3)
            points = moved(points, weights, _widened(populations, broad))
    return Pooled(populations, beliefs, points.places, weights)


def _curvature(population: Population, points: _Points, mode: np.ndarray) -> np.ndarray:
    """Laplace's covariance of the population's coordinates, at most about that of their prior."""
    slopes = [population.posterior(points.marginal, mode + step)[1] for step in 1e-4 * np.eye(len(mode))]
    hessian = (np.array(slopes) - population.posterior(points.marginal, mode)[1]) / 1e-4
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    return directions / np.maximum(curvatures, 0.4) @ directions.T


def _widened(populations: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """One population that is somewhat wider than the mixture of these."""
    logits, spreads = np.split(populations, 2, axis=1)
    variance = beliefs @ (np.exp(2 * spreads) + (logits - beliefs @ logits) ** 2)
    return np.append(beliefs @ logits, np.log(1.5 * variance) / 2)


def effective_size(weights: np.ndarray) -> np.ndarray:
    return 1 / (weights**2).sum(axis=-1)


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, levels: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    return np.interp(levels, np.cumsum(weights[order]) - weights[order] / 2, values[order])


def _tempered(weights: np.ndarray, enough: int) -> np.ndarray:
    """Flatten any row of weights that rests on too few points to give a covariance."""
    for _ in range(12):
        thin = effective_size(weights) < enough
        if not thin.any():
            break
        weights = np.where(thin[:, None], weights**0.7, weights)
        weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _moments(points: np.ndarray, weights: np.ndarray, inflation: float) -> tuple[np.ndarray, np.ndarray]:
    mean = (weights[:, None] @ points)[:, 0]
    centred = points - mean[:, None]
    return mean, inflation * (centred * weights[..., None]).transpose(0, 2, 1) @ centred + 1e-6 * np.eye(
        points.shape[2]
    )


def _propose(
    centres: np.ndarray, covariances: np.ndarray, population: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each session's places, and the log density of their logits.

    Half come from a t around the session's posterior, and half from the population, whose tails a t can miss.
    """
    own = special.expit(_student(centres, covariances, size // 2).clip(-600, 30))
    common = quantiles(population, sobol(size // 2, centres.shape[1]))
    places, both = np.concatenate([own, np.broadcast_to(common, own.shape)], axis=1), shapes(population)
    in_population = statistics(places) @ both - special.betaln(*both.reshape(2, -1)).sum()
    return places, np.logaddexp(_student_density(centres, covariances, special.logit(places)), in_population)


def _student(centres: np.ndarray, covariances: np.ndarray, size: int) -> np.ndarray:
    """Evenly spread points of a multivariate t, for each centre."""
    return centres[:, None] + _standard_student(size, centres.shape[1]) @ np.linalg.cholesky(covariances).transpose(
        0, 2, 1
    )


def _student_density(centres: np.ndarray, covariances: np.ndarray, points: np.ndarray) -> np.ndarray:
    centred, half = points - centres[:, None], (_TAILS + centres.shape[1]) / 2
    constant = special.gammaln(half) - special.gammaln(_TAILS / 2) - centres.shape[1] / 2 * np.log(_TAILS * np.pi)
    distances = (centred @ np.linalg.inv(covariances) * centred).sum(axis=2)
    return constant - np.linalg.slogdet(covariances)[1][:, None] / 2 - half * np.log1p(distances / _TAILS)


@cache
def _standard_student(size: int, dimensions: int) -> np.ndarray:
    levels = sobol(size, dimensions + 1)
    return special.ndtri(levels[:, :-1]) / np.sqrt(special.chdtri(_TAILS, levels[:, -1:]) / _TAILS)
