"""Maximum likelihood with every parameter fixed, shared, by group or individual."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cuelens.inference.fit_problem import GROUP, INDIVIDUAL, LEVELS, SHARED, FitProblem, Optimum
from cuelens.inference.joint_search import refine_jointly, search_jointly
from cuelens.inference.kernels.scoring import LANES
from cuelens.inference.nested_search import search_level

_MOST_NESTED = 3  # searched parameters on several levels; with four, a nested search takes minutes a person
_ON_BOUND = 1e-9  # the distance that rounding can leave, as a share of the range
_FLAT = 1e-3  # a rise in the negative log-likelihood that shows no preference

# Profile-likelihood intervals.
_INTERVAL_RISE = 1.920729  # half the 95th percentile of chi-squared with one degree of freedom
_REFINEMENTS = 2  # of the bracket round an interval's end, before interpolating
_PARTS = 5  # into which each refinement cuts it
_LEAST_RISE = 1e-12  # across a bracket, which has no width where the interval reaches a bound


class Estimation(FitProblem):
    """A fit's estimates, and how far to trust them. It is made as a `FitProblem` is."""

    def solve(self) -> Optimum:
        """The best values and their negative log-likelihood, with a row for each session."""
        values = np.tile(self._first_guess(), (self.arrays.n_sessions, 1))
        if self._too_many_to_nest(SHARED):
            return search_jointly(self, values)
        for level in (SHARED, GROUP):
            if self.searched(level):
                units, first_session, unit_index = np.unique(self.units[level], return_index=True, return_inverse=True)
                values = search_level(self, level, units, values[first_session]).values[unit_index]
        return search_level(self, INDIVIDUAL, self.units[INDIVIDUAL], values)

    def at_bound(self, values: np.ndarray) -> np.ndarray:
        """For each session's row of `values`, whether a free parameter lies on one of its bounds."""
        bounds = self.bounds[self.free]
        distance = np.abs(values[:, self.free, None] - bounds) / np.diff(bounds)
        return (distance < _ON_BOUND).any(axis=(1, 2))

    def identified(self, optimum: Optimum) -> np.ndarray:
        """For each session, whether the data prefer each free parameter's estimate to one of its bounds."""
        identified = np.ones(self.arrays.n_sessions, bool)
        sessions = self._in_doubt(optimum)
        if not self.free or len(sessions) == 0:
            return identified
        # Sessions × free parameters × (low, high) × parameters: the estimates, with one moved to a bound.
        probes = np.tile(optimum.values[sessions, None, None], (1, len(self.free), 2, 1))
        for index, parameter in enumerate(self.free):
            probes[:, index, :, parameter] = self.bounds[parameter]
        points = probes.reshape(len(sessions), -1, len(self.modes))
        nll = self.engine.likelihoods(self.arrays, points, sessions).nll
        rises = (nll - optimum.nll[sessions, None]).reshape(len(sessions), len(self.free), 2)
        for index, parameter in enumerate(self.free):
            unit = self.units[self.level_of(parameter)][sessions]
            rise_to_low = np.bincount(unit, rises[:, index, 0])
            rise_to_high = np.bincount(unit, rises[:, index, 1])
            identified[sessions] &= (np.maximum(rise_to_low, rise_to_high) > _FLAT)[unit]
        return identified

    def interval(self, parameter: int, values: np.ndarray, nll: np.ndarray) -> np.ndarray:
        """The 95% profile-likelihood interval of a free parameter. Wider levels stay at their estimates.

        Args:
            parameter: Its number.
            values: Sessions × parameters, from `solve`.
            nll: For each session, from `solve`.

        Returns:
            Sessions × (low, high).
        """
        unit_of_session = self.units[self.level_of(parameter)]
        units, first_session, unit_index = np.unique(unit_of_session, return_index=True, return_inverse=True)
        threshold = np.bincount(unit_index, nll) + _INTERVAL_RISE

        def excess(points: np.ndarray) -> np.ndarray:
            return self._profile(parameter, values, points) - threshold[:, None]

        grid = self.from_unit_cube(np.linspace(0, 1, LANES)[:, None], [parameter])[:, 0]
        estimates = values[first_session, parameter]
        points = np.sort(np.column_stack([np.tile(grid, (len(units), 1)), estimates]))
        excesses = excess(points)
        low = _first_crossing(excess, points, excesses)
        high = _first_crossing(excess, points[:, ::-1], excesses[:, ::-1])
        return np.column_stack([low, high])[unit_index]

    def _first_guess(self) -> np.ndarray:
        """The fixed values, and the typical ones of free parameters, within their bounds."""
        typical = [parameter.centre for parameter in self.engine.learner.ranges.values()]
        guesses = np.clip(typical, *self.bounds.T)
        return np.array([guess if isinstance(mode, str) else mode for guess, mode in zip(guesses, self.modes)], float)

    def _too_many_to_nest(self, widest: int) -> bool:
        """Whether this level and those below it have too many parameters between them for a nested search."""
        counts = [len(self.searched(level)) for level in range(widest, len(LEVELS))]
        on_several_levels = max(counts) < sum(counts)
        return on_several_levels and sum(counts) > _MOST_NESTED

    def _in_doubt(self, optimum: Optimum) -> np.ndarray:
        """The sessions whose estimates the search itself has not shown to be identified."""
        all_individual = all(self.level_of(parameter) == INDIVIDUAL for parameter in self.free)
        if not all_individual or len(self.searched(INDIVIDUAL)) != 1:
            return self.units[INDIVIDUAL]
        # The one searched parameter matters if the search saw a worse fit, and a scaling matters to
        # any fit that beats chance.
        chance_nll = np.log(2) * self.arrays.response_counts
        return np.flatnonzero(np.minimum(optimum.worst, chance_nll) - optimum.nll <= _FLAT)

    def _profile(self, parameter: int, values: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Units × points: the lowest negative log-likelihood with the parameter held at each of `points`."""
        level = self.level_of(parameter)
        units, first_session = np.unique(self.units[level], return_index=True)
        modes = list(self.modes)
        modes[parameter] = np.nan  # fixed, at whatever the rows of values say
        others = replace(self, modes=tuple(modes))

        if not self._too_many_to_nest(level):
            held = np.repeat(values[first_session], points.shape[1], axis=0)
            held[:, parameter] = points.ravel()
            return search_level(others, level, units.repeat(points.shape[1]), held).nll.reshape(points.shape)
        nll = np.empty(points.shape)
        for (row, column), point in np.ndenumerate(points):
            sessions = np.flatnonzero(self.units[level] == units[row])
            held = values[sessions]
            held[:, parameter] = point
            nll[row, column] = refine_jointly(others, level, sessions, held).nll.sum()
        return nll


def _first_crossing(excess: Callable[[np.ndarray], np.ndarray], points: np.ndarray, excesses: np.ndarray) -> np.ndarray:
    """For each row of ordered `points`, where the function `excess` first falls to zero.

    `excesses` are its values at `points`. A row that begins at or below zero gives its first point.
    """
    points, excesses = _bracket_crossing(points, excesses)
    for _ in range(_REFINEMENTS):
        finer = np.linspace(points[:, 0], points[:, 1], _PARTS + 1, axis=1)
        finer_excesses = np.column_stack([excesses[:, 0], excess(finer[:, 1:-1]), excesses[:, 1]])
        points, excesses = _bracket_crossing(finer, finer_excesses)
    outside, inside = points.T
    above, below = excesses.T
    return inside + (outside - inside) * -below / np.maximum(above - below, _LEAST_RISE)


def _bracket_crossing(points: np.ndarray, excesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both arrays cut to two columns: just before the first excess at or below zero, and at it."""
    inside = (excesses <= 0).argmax(axis=1)
    columns = np.column_stack([np.maximum(inside - 1, 0), inside])
    return np.take_along_axis(points, columns, axis=1), np.take_along_axis(excesses, columns, axis=1)
