"""The posterior of one group's population and of each session in it, by importance sampling at both levels.

Each session has its own points, moved in a few rounds to where its posterior lies. Reweighting them gives the
likelihood of any population, whose own posterior is sampled from a t distribution around its mode.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from cuelens.engine.engine import Engine
from cuelens.engine.population import Population, quantiles, shapes, statistics
from cuelens.engine.search import sobol
from cuelens.engine.threads import share
from cuelens.study import Series

_ROUNDS = 4
_TAILS = 5  # degrees of freedom
_PICKS = 48  # populations over which the sessions' posteriors are averaged
_WORK = 1e8  # sessions × points × populations that are reweighted


class Pooled(NamedTuple):
    populations: np.ndarray  # draws × coordinates
    population_weights: np.ndarray
    places: np.ndarray  # sessions × points × free parameters
    weights: np.ndarray  # sessions × points


@dataclass(frozen=True)
class _Points:
    places: np.ndarray
    statistics: np.ndarray
    log_ratios: np.ndarray  # of the likelihood to the density that the points were drawn from
    counts: np.ndarray  # how much of a person each session is

    def posteriors(self, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For one population: each session's log evidence, and its weights."""
        logs = self.log_ratios + self.statistics @ shapes
        weights = np.exp(logs - (top := logs.max(axis=1, keepdims=True)))
        total = weights.sum(axis=1, keepdims=True)
        return (top + np.log(total))[:, 0] - special.betaln(*shapes.reshape(2, -1)).sum(), weights / total

    def marginal(self, shapes: np.ndarray) -> tuple[float, np.ndarray]:
        evidence, weights = self.posteriors(shapes)
        expected = special.digamma(shapes) - np.tile(special.digamma(shapes.reshape(2, -1).sum(axis=0)), 2)
        return self.counts @ evidence, self.counts @ ((weights[:, None] @ self.statistics)[:, 0] - expected)

    def marginals(self, shapes: np.ndarray) -> np.ndarray:
        """For many populations."""
        normalisers, evidence = (
            special.betaln(*np.split(shapes, 2, axis=1)).sum(axis=1),
            np.empty((len(self.counts), len(shapes))),
        )

        def work(first: int, stop: int) -> None:
            for session in range(first, stop):
                logs = shapes @ self.statistics[session].T + self.log_ratios[session]
                top = logs.max(axis=1)
                evidence[session] = top + np.log(
                    np.exp((logs - top[:, None]).astype(np.float32)).sum(axis=1, dtype=float)
                )

        share(work, len(evidence), 5.0 * evidence.size * self.places.shape[1])
        return self.counts @ (evidence - normalisers)


def pool(engine: Engine, population: Population, series: Series, counts: np.ndarray) -> Pooled:
    dimensions = len(population.free)
    size = 128 if engine.costly else 256 * 2 ** min(dimensions, 3)

    def points_at(places: np.ndarray, log_density: np.ndarray) -> _Points:
        places = np.broadcast_to(places, (series.sessions, *places.shape[1:]))
        nll = np.minimum(engine.likelihoods(series, population.values(places))[0], 1e9)
        return _Points(places, statistics(places), -nll - log_density, counts)

    mode, first = population.wide, quantiles(population.wide, sobol(size, dimensions))[None]
    points = points_at(first, statistics(first) @ shapes(mode))
    for _ in range(_ROUNDS):
        mode = population.most_probable(points.marginal, mode, 1.0)
        logits, weights = special.logit(points.places), points.posteriors(shapes(mode))[1]
        points = points_at(*_propose(*_moments(logits, _tempered(weights, 8 * dimensions), 1.5), mode, size))
    mode = population.most_probable(points.marginal, mode, 1.0)

    slopes = [population.posterior(points.marginal, mode + step)[1] for step in 1e-4 * np.eye(len(mode))]
    hessian = (np.array(slopes) - population.posterior(points.marginal, mode)[1]) / 1e-4
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    centre, covariance = mode[None], (directions / np.maximum(curvatures, 0.4) @ directions.T)[None]
    draws = 2 ** int(np.clip(np.log2(_WORK / size / series.sessions), 8, 11))
    for attempt in range(_ROUNDS if draws >= 1024 else 1):  # with few people, the posterior can be far from normal
        populations = _student(centre, covariance, draws)[0]
        log_density = _student_density(centre, covariance, populations[None])[0]
        population_weights = special.softmax(
            points.marginals(shapes(populations)) + population.log_prior(populations) - log_density
        )
        if effective_size(population_weights) > draws / (2 + 3 * attempt):
            break
        centre, covariance = _moments(populations[None], _tempered(population_weights[None], 16 * dimensions), 1.2)
    order = np.argsort(populations[:, 0])  # evenly spaced picks from points in Sobol's order would share its pattern
    likely = populations[
        order[np.searchsorted(np.cumsum(population_weights[order]), (np.arange(_PICKS) + 0.5) / _PICKS)]
    ]
    averaged = sum(points.posteriors(each)[1] for each in shapes(likely)) / len(likely)
    return Pooled(populations, population_weights, points.places, np.asarray(averaged))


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
