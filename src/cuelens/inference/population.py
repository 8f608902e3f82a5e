"""A population of people: each parameter has a beta distribution between its bounds.

Its coordinates are, for each parameter, the logit of its mean and then the log of its spread, √(1/a + 1/b) for shapes
a and b, which is about the SD of its logit. Both have weak normal priors, centred on the parameter's typical value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from cuelens.models.learner import Learner

_PRIOR_SPREAD, _PRIOR_SDS = 0.7, (1.5, 0.8)
_WIDE_SPREAD = 1.1  # of the first points tried
_EDGE = 1e-12


@dataclass(frozen=True)
class Population:
    """`places` are values of the free parameters, from 0 at the lower bound to 1 at the upper."""

    learner: Learner
    modes: tuple[float | str, ...]  # of each parameter: its fixed value, or text if it is free

    @cached_property
    def free(self) -> list[int]:
        return [parameter for parameter, mode in enumerate(self.modes) if isinstance(mode, str)]

    @cached_property
    def names(self) -> list[str]:
        return [list(self.learner.ranges)[parameter] for parameter in self.free]

    @cached_property
    def _ranges(self) -> np.ndarray:
        """The lower bounds, the widths and the typical values."""
        ranges = [self.learner.ranges[name] for name in self.names]
        return np.array([[each.low, each.high - each.low, each.centre] for each in ranges]).reshape(-1, 3).T

    @cached_property
    def prior(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre and the SD of each coordinate."""
        low, width, typical = self._ranges
        centre = np.append(special.logit((typical - low) / width), np.full(len(low), np.log(_PRIOR_SPREAD)))
        return centre, np.repeat(_PRIOR_SDS, len(low))

    @property
    def wide(self) -> np.ndarray:
        return np.append(self.prior[0][: len(self.free)], np.full(len(self.free), np.log(_WIDE_SPREAD)))

    def log_prior(self, coordinates: np.ndarray) -> np.ndarray:
        return -0.5 * (((coordinates - self.prior[0]) / self.prior[1]) ** 2).sum(axis=-1)

    def values(self, places: np.ndarray) -> np.ndarray:
        """The values of all the learner's parameters."""
        values = np.empty((*places.shape[:-1], len(self.modes)))
        values[:] = [0.0 if isinstance(mode, str) else mode for mode in self.modes]
        values[..., self.free] = self._ranges[0] + self._ranges[1] * places
        return values

    def moments(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the SD of each free parameter, in its own units."""
        a, b = np.split(shapes(coordinates), 2, axis=-1)
        return self._ranges[0] + self._ranges[1] * a / (a + b), self._ranges[1] * np.sqrt(a * b / (a + b + 1)) / (a + b)

    def posterior(
        self, marginal: Callable[[np.ndarray], tuple[float, np.ndarray]], coordinates: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The negative log posterior and its gradient. `marginal` gives a log likelihood and its own, by shape."""
        both, mean = shapes(coordinates), special.expit(coordinates[: len(self.free)])
        value, slope = marginal(both)
        by_a, by_b = (slope * both).reshape(2, -1)
        gradient = np.append(by_a * mean - by_b * (1 - mean), -2 * (by_a + by_b))
        return -value - float(self.log_prior(coordinates)), (coordinates - self.prior[0]) / self.prior[
            1
        ] ** 2 - gradient

    def most_probable(
        self, marginal: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, reach: float
    ) -> np.ndarray:
        """The mode, within `reach` of `start`: farther away, the points that stand for each person would mislead."""
        box = np.column_stack([start - reach, start + reach])
        return optimize.minimize(
            lambda at: self.posterior(marginal, at),
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=box,
            options={"ftol": 1e-8},
        ).x


def shapes(coordinates: np.ndarray) -> np.ndarray:
    """Each parameter's a, then each one's b."""
    count = coordinates.shape[-1] // 2
    odds, precision = np.exp(coordinates[..., :count]), np.exp(-2 * coordinates[..., count:])
    return np.concatenate([precision * (1 + odds), precision * (1 + 1 / odds)], axis=-1)


def statistics(places: np.ndarray) -> np.ndarray:
    """What the shapes multiply in the log density of the places' logits."""
    return np.concatenate([np.log(places), np.log1p(-places)], axis=-1)


def quantiles(coordinates: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The places at points × parameters cumulative probabilities. Interpolation is far faster than the inverse."""
    knots = np.linspace(-9, 9, 73)
    a, b = shapes(coordinates).reshape(2, -1, 1)
    logits = special.logit(special.betaincinv(a, b, special.expit(knots)).clip(_EDGE, 1 - _EDGE))
    return special.expit(
        np.array([np.interp(special.logit(own), knots, table) for own, table in zip(levels.T, logits)]).T
    )


def beta_shape(mean: float, sd: float, low: float, high: float) -> tuple[float, float]:
    """The two shapes of the beta distribution between the bounds that has this mean and SD."""
    centre, variance = (mean - low) / (high - low), (sd / (high - low)) ** 2
    concentration = centre * (1 - centre) / variance - 1
    return centre * concentration, (1 - centre) * concentration
