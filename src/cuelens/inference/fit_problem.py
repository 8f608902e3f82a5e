"""What a maximum-likelihood fit is to find: which parameters are free, and who shares their values.

A free parameter lies on a level, and has one value for each unit of that level: the whole study, a
group or a session.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.inference.engine import Engine, Likelihoods

LEVELS = ("shared", "group", "individual")  # from the widest to the narrowest
SHARED, GROUP, INDIVIDUAL = range(len(LEVELS))


class Optimum(NamedTuple):
    """The best that has been seen so far for each of some problems."""

    values: np.ndarray  # problems × parameters
    nll: np.ndarray  # their negative log-likelihood
    worst: np.ndarray  # the highest that has been seen, which shows whether the values matter

    @classmethod
    def unseen(cls, values: np.ndarray) -> "Optimum":
        """Problems that have not been evaluated yet, with a copy of `values`."""
        return cls(values.copy(), nll=np.full(len(values), np.inf), worst=np.zeros(len(values)))

    def consider(self, problems: np.ndarray, tried: np.ndarray, nll: np.ndarray) -> None:
        """Keep whatever improves on the best so far.

        Args:
            problems: The problem of each row. A problem may have several rows.
            tried: Rows × points × parameters.
            nll: Rows × points.
        """
        best_point = nll.argmin(axis=1)
        lowest = nll[np.arange(len(problems)), best_point]
        improves = lowest < self.nll[problems]
        np.minimum.at(self.nll, problems, lowest)
        np.maximum.at(self.worst, problems, nll.max(axis=1))
        # Backwards, so that of a problem's tied rows the first is written last, and stays.
        winners = np.flatnonzero(improves & (lowest == self.nll[problems]))[::-1]
        self.values[problems[winners]] = tried[winners, best_point[winners]]


@dataclass(frozen=True)
class FitProblem:
    """A learner, the trials to fit it to, and what is known of its parameters.

    Parameters are numbered as in `learner.ranges`, with the scaling last.

    Attributes:
        engine: The learner on its deck.
        arrays: The trials.
        groups: The group of each session, from 0.
        modes: For each parameter, its fixed value or one of `LEVELS`.
        bounds: Parameters × (low, high).
    """

    engine: Engine
    arrays: TrialArrays
    groups: np.ndarray
    modes: tuple[float | str, ...]
    bounds: np.ndarray

    @cached_property
    def free(self) -> list[int]:
        """The parameters that are estimated."""
        return [parameter for parameter, mode in enumerate(self.modes) if isinstance(mode, str)]

    @cached_property
    def units(self) -> list[np.ndarray]:
        """For each level, the unit to which each session belongs."""
        n_sessions = len(self.groups)
        return [np.zeros(n_sessions, int), self.groups, np.arange(n_sessions)]

    @property
    def solves_scaling(self) -> bool:
        """Whether the scaling is individual. It then needs no search, as the engine solves for it."""
        return self.modes[-1] == LEVELS[INDIVIDUAL]

    def level_of(self, parameter: int) -> int:
        """The level of a free parameter, as a place in `LEVELS`."""
        return LEVELS.index(str(self.modes[parameter]))

    def searched(self, level: int) -> list[int]:
        """The parameters on this level whose values must be searched for."""
        modes = self.modes[:-1] if self.solves_scaling else self.modes
        return [parameter for parameter, mode in enumerate(modes) if mode == LEVELS[level]]

    def likelihoods(
        self, points: np.ndarray, sessions: np.ndarray, point_sets: np.ndarray | None = None
    ) -> Likelihoods:
        """`Engine.likelihoods` of these trials, with an individual scaling at its best."""
        best_scaling = tuple(self.bounds[-1]) if self.solves_scaling else None
        return self.engine.likelihoods(self.arrays, points, sessions, point_sets, best_scaling)

    def from_unit_cube(self, points: np.ndarray, parameters: list[int]) -> np.ndarray:
        """The values of these parameters, at points whose last axis has a number from 0 to 1 for each.

        Rates and scalings matter most near zero, so for them even points crowd towards the lower bound.
        """
        low, high = self.bounds[parameters].T
        return low + (high - low) * np.where(low >= 0, points * points, points)

    def to_unit_cube(self, values: np.ndarray, parameters: list[int]) -> np.ndarray:
        """The inverse of `from_unit_cube`."""
        low, high = self.bounds[parameters].T
        shares = ((values - low) / (high - low)).clip(0, 1)
        return np.where(low >= 0, np.sqrt(shares), shares)
