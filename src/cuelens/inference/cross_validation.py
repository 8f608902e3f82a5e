"""Predicting each response from other people's data and the session's earlier trials.

For each fold, a population is fitted to the people outside it, by reweighting their likelihoods at a set of points.
Points drawn from that population are then each held-out session's prior, which Bayes' rule updates trial by trial.
Nothing about a fold, not even where its points lie or when its search stops, depends on the people in it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from cuelens.data.arrays import TrialArrays
from cuelens.inference.engine import Engine
from cuelens.inference.global_search import sobol
from cuelens.inference.kernels.scoring import LANES
from cuelens.inference.population import Population, quantiles, shapes, statistics

_FEW_POINTS, _MANY_POINTS = 1024, 4096
_COSTLY_PATHS = 8  # values of a costly learner's own parameters; each is joined with many scalings, which are free
_REDRAWS = 2


class Forecast(NamedTuple):
    chances: np.ndarray  # of each response given
    points: np.ndarray  # folds × points × parameters: a sample of each fold's population
    coordinates: np.ndarray  # of each fold's population


def held_out(
    engine: Engine, population: Population, arrays: TrialArrays, folds: np.ndarray, training: np.ndarray
) -> Forecast:
    """`folds` is each session's fold. `training` is folds × sessions: each one's weight in fitting that fold."""
    dimensions, used = len(population.free), np.flatnonzero(training.any(axis=0))
    coordinates = np.tile(population.wide, (len(training), 1))
    if not dimensions:
        points = population.values(np.empty((len(training), 1, 0)))
        return Forecast(engine.forecast(arrays, points, folds), points, coordinates)

    adapted = dimensions > 3 and not engine.costly  # one set of points cannot cover every fold's population
    levels = _levels(engine, population, _MANY_POINTS if dimensions > 2 else _FEW_POINTS)
    common = quantiles(population.wide, levels)
    surveyed = engine.likelihoods(arrays, population.values(common)[None], used)[0]
    drawn = []
    for fold, weights in enumerate(training):
        own = weights[used] > 0
        marginal = _marginal(statistics(common), shapes(population.wide), surveyed[own], weights[used][own])
        coordinates[fold] = population.most_probable(marginal, population.wide, 1.0 if adapted else 3.0)
        for _ in range(_REDRAWS * adapted):
            places = quantiles(coordinates[fold], levels[: _MANY_POINTS // 2])
            nll = engine.likelihoods(arrays, population.values(places)[None], used[own])[0]
            marginal = _marginal(statistics(places), shapes(coordinates[fold]), nll, weights[used][own])
            coordinates[fold] = population.most_probable(marginal, coordinates[fold], 0.7)
        if engine.costly:
            mass = softmax(statistics(common) @ (shapes(coordinates[fold]) - shapes(population.wide)))
            drawn.append(common[np.searchsorted(np.cumsum(mass), (np.arange(_FEW_POINTS) + 0.5) / _FEW_POINTS)])
        else:
            drawn.append(quantiles(coordinates[fold], levels))
    points = population.values(np.array(drawn))
    return Forecast(engine.forecast(arrays, points, folds), points, coordinates)


def _levels(engine: Engine, population: Population, count: int) -> np.ndarray:
    scaled = len(population.modes) - 1 in population.free
    own = len(population.free) - scaled
    if not (engine.costly and own):
        return sobol(count, len(population.free))
    paths = np.repeat(sobol(_COSTLY_PATHS * 4 ** min(own - 1, 2), own), 2 * LANES if scaled else 1, axis=0)
    return np.column_stack([paths, *[np.resize(sobol(2 * LANES, 1), len(paths))] * scaled])


def _marginal(
    points: np.ndarray, source: np.ndarray, nll: np.ndarray, weights: np.ndarray
) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
    """The log marginal likelihood for any shapes, from the `statistics` of points drawn with the `source` shapes."""
    nll = np.minimum(nll, 1e300)
    likelihoods = np.exp(np.maximum(nll.min(axis=1, keepdims=True) - nll, -200))

    def marginal(shapes: np.ndarray) -> tuple[float, np.ndarray]:
        logs = points @ (shapes - source)
        mass = np.exp(np.maximum(logs - logs.max(), -200))
        mass /= mass.sum()
        evidence = likelihoods @ mass
        return weights @ np.log(evidence), (mass * ((weights / evidence) @ likelihoods - weights.sum())) @ points

    return marginal
