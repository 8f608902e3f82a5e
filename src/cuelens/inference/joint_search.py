"""Maximum likelihood with many parameters on several levels, where `nested_search` would take hours.

The shared and group values, called wide here, descend by L-BFGS-B on the profile likelihood. At each
of its points the individual values only need to follow from where they were, which is far cheaper
than a global search. That descent is local, so it is begun from several starts, and it alternates
with a global search of the individual values.
"""

from dataclasses import dataclass

import numpy as np

from cuelens.inference.descent import descend
from cuelens.inference.fit_problem import GROUP, INDIVIDUAL, SHARED, FitProblem, Optimum
from cuelens.inference.global_search import sobol
from cuelens.inference.nested_search import level_objective, search_level

# Starts for a level, by its number of parameters; more get no more. People near chance make many shallow optima.
_N_STARTS = {1: 8, 2: 16, 3: 32}
_MOST_ROUNDS = 20  # of alternating; one or two are usual
_SETTLED = 1e-4  # a gain in log-likelihood that is not worth another round
_DIFFERENCE = 1e-6  # the step of finite differences, as a share of a parameter's range
_HOPELESS = 1e12  # stands in for a session's infinite negative log-likelihood
# `from_unit_cube` is flat at 0, so a descent that began there could not tell that it should leave.
_LOWEST_START = 0.01


def search_jointly(problem: FitProblem, values: np.ndarray) -> Optimum:
    """The best values of all free parameters, with a row for each session.

    Args:
        problem: The fit.
        values: Sessions × parameters, with the fixed values, and a first guess at the others.
    """
    values = values.copy()
    for level in (SHARED, GROUP):
        if problem.searched(level):
            for unit in np.unique(problem.units[level]):
                sessions = np.flatnonzero(problem.units[level] == unit)
                values[sessions] = _Part(problem, level, sessions).best_of_starts(values[sessions]).values
    return refine_jointly(problem, SHARED, problem.units[INDIVIDUAL], values)


def refine_jointly(problem: FitProblem, level: int, sessions: np.ndarray, values: np.ndarray) -> Optimum:
    """The best values of this level and those below it, from a start that is near them.

    Args:
        problem: The fit.
        level: SHARED or GROUP. The values of a wider level are held.
        sessions: The sessions of one unit of that level.
        values: A row for each of them, to start from.

    Returns:
        A row for each of `sessions`.
    """
    return _Part(problem, level, sessions).refine(values)


@dataclass(frozen=True)
class _Part:
    """The sessions of one unit, with the parameters of its level and below free, and any wider ones held.

    Arrays of values are these sessions × all parameters.
    """

    problem: FitProblem
    level: int
    sessions: np.ndarray

    def best_of_starts(self, values: np.ndarray) -> Optimum:
        """The best optimum that is reached from `values` and from points spread over this level's parameters."""
        searched = self.problem.searched(self.level)
        starts = [values]
        n_starts = _N_STARTS[min(len(searched), max(_N_STARTS))]
        for point in sobol(n_starts, len(searched)):
            start = values.copy()
            start[:, searched] = self.problem.from_unit_cube(point, searched)
            starts.append(search_level(self.problem, INDIVIDUAL, self.sessions, start).values)
        return min(map(self.refine, starts), key=lambda optimum: optimum.nll.sum())

    def refine(self, values: np.ndarray) -> Optimum:
        """Descend, and again whenever a global search moves some session to a deeper hollow."""
        best = self.descend(values)
        for _ in range(_MOST_ROUNDS):
            before = best.nll.sum()
            searched = search_level(self.problem, INDIVIDUAL, self.sessions, best.values)
            best.consider(np.arange(len(self.sessions)), searched.values[:, None], searched.nll[:, None])
            if best.nll.sum() >= before - _SETTLED:
                break
            best = self.descend(best.values)
        return best

    def descend(self, values: np.ndarray) -> Optimum:
        """The nearest optimum of the wide and the individual values together."""
        from scipy.optimize import minimize  # slow to import, and most fits never need it

        wide = _WideValues.of(self)
        best = self._follow(values)
        if wide.count == 0:
            return best

        def profile(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal best
            followed = self._follow(wide.unpack(coordinates, best.values))
            if followed.nll.sum() < best.nll.sum():
                best = followed
            # The individual values are at their optimum, so that their moving adds nothing to the slope.
            slopes = self._slopes(followed.values, wide.parameters)
            return np.minimum(followed.nll, _HOPELESS).sum(), wide.gradient(slopes)

        minimize(profile, wide.pack(values), jac=True, method="L-BFGS-B", bounds=wide.bounds)
        return best

    def _follow(self, values: np.ndarray) -> Optimum:
        """Each session's nearest optimum of its individual values, given the wide ones."""
        best = Optimum.unseen(values)
        objective = level_objective(self.problem, INDIVIDUAL, self.sessions, best)
        rows = np.arange(len(self.sessions))
        searched = self.problem.searched(INDIVIDUAL)
        present = self.problem.to_unit_cube(values[:, searched], searched)
        starts = np.maximum(present, _LOWEST_START)
        nll = objective(rows, np.stack([present, starts], axis=1))
        if searched:
            with np.errstate(invalid="ignore", over="ignore"):  # a learner that overflows scores infinity
                descend(objective, rows, starts, start_values=nll[:, 1])
        return best

    def _slopes(self, values: np.ndarray, parameters: list[int]) -> np.ndarray:
        """Sessions × `parameters`: the derivative of each session's negative log-likelihood."""
        low, high = self.problem.bounds.T
        shifts = _DIFFERENCE * np.diag(high - low)[parameters]
        above = np.minimum(values[:, None] + shifts, np.maximum(values, high)[:, None])
        below = np.maximum(values[:, None] - shifts, np.minimum(values, low)[:, None])
        points = np.concatenate([above, below], axis=1)
        nll = self.problem.engine.likelihoods(self.problem.arrays, points, self.sessions).nll
        nll_above, nll_below = np.split(np.minimum(nll, _HOPELESS), 2, axis=1)
        return (nll_above - nll_below) / (above - below).sum(axis=2)


@dataclass(frozen=True)
class _WideValues:
    """The shared and group values of a `_Part`, as one vector of coordinates for L-BFGS-B.

    A coordinate runs from 0 at the lower bound to the root of the number of responses that it bears
    on. That makes the curvatures alike, and the first step short.
    """

    parameters: list[int]
    coordinate: np.ndarray  # sessions × `parameters`: which coordinate holds that value
    low: np.ndarray  # this and the rest have an entry for each coordinate
    high: np.ndarray
    length: np.ndarray

    @classmethod
    def of(cls, part: _Part) -> "_WideValues":
        problem = part.problem
        parameters = [parameter for level in range(part.level, INDIVIDUAL) for parameter in problem.searched(level)]
        coordinate = np.empty((len(part.sessions), len(parameters)), int)
        parameter_of_coordinate: list[int] = []
        for column, parameter in enumerate(parameters):
            unit_of_session = problem.units[problem.level_of(parameter)][part.sessions]
            units, unit_index = np.unique(unit_of_session, return_inverse=True)
            coordinate[:, column] = len(parameter_of_coordinate) + unit_index
            parameter_of_coordinate.extend(parameter for _ in units)
        responses = problem.arrays.response_counts[part.sessions]
        n_responses = np.bincount(coordinate.ravel(), responses.repeat(len(parameters)))
        low, high = problem.bounds[parameter_of_coordinate].T
        return cls(parameters, coordinate, low, high, length=np.sqrt(np.maximum(n_responses, 1)))

    @property
    def count(self) -> int:
        return len(self.length)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(0, length) for length in self.length]

    def pack(self, values: np.ndarray) -> np.ndarray:
        """The coordinates of these values."""
        wide = np.empty(self.count)
        wide[self.coordinate] = values[:, self.parameters]
        return (wide - self.low) / (self.high - self.low) * self.length

    def unpack(self, coordinates: np.ndarray, values: np.ndarray) -> np.ndarray:
        """A copy of `values` whose wide ones are at these coordinates."""
        wide = self.low + (self.high - self.low) * (coordinates / self.length)
        moved = values.copy()
        moved[:, self.parameters] = wide[self.coordinate]
        return moved

    def gradient(self, slopes: np.ndarray) -> np.ndarray:
        """The gradient by the coordinates, from sessions × `parameters` slopes by the values."""
        return np.bincount(self.coordinate.ravel(), slopes.ravel()) * (self.high - self.low) / self.length
