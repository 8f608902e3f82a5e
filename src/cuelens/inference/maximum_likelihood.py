"""Maximum likelihood with every parameter fixed, shared, by group or individual.

The levels nest: given the shared values the groups are separate problems, and given a group's values so are its
sessions. Each level is searched globally, with the levels below it at their own optimum. An individual scaling needs
no search, as the kernel solves for it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuelens.data.arrays import TrialArrays
from cuelens.errors import InputError
from cuelens.inference.engine import Engine
from cuelens.inference.global_search import explore, survey_size
from cuelens.inference.kernels.scoring import LANES

LEVELS = ("shared", "group", "individual")
_MOST_POINTS = 2_000_000  # evaluated in one call, to bound memory
_MOST_NESTED = 4  # searched parameters, when they lie on several levels
_FLAT = 1e-3
_INTERVAL_RISE = 1.920729  # half the 95th percentile of chi-squared with one degree of freedom


class Optimum(NamedTuple):
    """For each of some problems: the best values so far, their negative log-likelihood, and the worst one seen."""

    values: np.ndarray
    nll: np.ndarray
    worst: np.ndarray

    def consider(self, problems: np.ndarray, tried: np.ndarray, nll: np.ndarray) -> None:
        """`tried` and `nll` are problems × points. A problem may be there more than once."""
        rows, point = np.arange(len(problems)), nll.argmin(axis=1)
        lowest, before = nll[rows, point], self.nll[problems]
        np.minimum.at(self.nll, problems, lowest)
        np.maximum.at(self.worst, problems, nll.max(axis=1))
        best = rows[(lowest < before) & (lowest == self.nll[problems])][::-1]
        self.values[problems[best]] = tried[best, point[best]]


@dataclass(frozen=True)
class Estimation:
    engine: Engine
    arrays: TrialArrays
    groups: np.ndarray  # of each session, from 0
    modes: tuple[float | str, ...]  # of each parameter: its fixed value, or one of LEVELS
    bounds: np.ndarray  # parameters × (low, high)

    def solve(self) -> Optimum:
        """A row for each session."""
        counts = [len(self._searched(level)) for level in range(len(LEVELS))]
        if max(counts) < sum(counts) > _MOST_NESTED:
            raise InputError(
                f"At most {_MOST_NESTED} parameters can be searched on mixed levels. Fix some, or use fit_hierarchical."
            )
        values = np.tile([0.0 if isinstance(mode, str) else mode for mode in self.modes], (self.arrays.n_sessions, 1))
        for level, unit_of in enumerate(self.units[:-1]):
            if self._searched(level):
                units, first = np.unique(unit_of, return_index=True)
                values = self._optimise(level, units, values[first]).values[np.searchsorted(units, unit_of)]
        return self._optimise(len(LEVELS) - 1, self.units[-1], values)

    def at_bound(self, values: np.ndarray) -> np.ndarray:
        """For each session, whether a free parameter lies on one of its bounds."""
        distance = np.abs(values[:, self.free, None] - self.bounds[self.free]) / np.diff(self.bounds[self.free])
        return (distance < 1e-9).any(axis=(1, 2))

    def identified(self, found: Optimum) -> np.ndarray:
        """For each session, whether the data prefer each free parameter's estimate to at least one of its bounds."""
        known, doubtful = np.ones(len(found.nll), bool), self.units[-1]
        if set(self.modes) & set(LEVELS) == {"individual"} and len(self._searched(len(LEVELS) - 1)) == 1:
            # The search has seen this parameter matter, and any scaling matters to a fit that beats chance.
            chance = np.log(2) * self.arrays.response_counts
            doubtful = np.flatnonzero(np.minimum(found.worst, chance) - found.nll <= _FLAT)
        if self.free and len(doubtful):
            probes = np.repeat(found.values[doubtful, None], 2 * len(self.free), axis=1)
            for place, parameter in enumerate(self.free):
                probes[:, 2 * place : 2 * place + 2, parameter] = self.bounds[parameter]
            rises = self.engine.likelihoods(self.arrays, probes, doubtful)[0] - found.nll[doubtful, None]
            for place, parameter in enumerate(self.free):
                unit_of = self.units[LEVELS.index(str(self.modes[parameter]))][doubtful]
                low, high = (np.bincount(unit_of, rises[:, 2 * place + side]) for side in (0, 1))
                known[doubtful] &= (np.maximum(low, high) > _FLAT)[unit_of]
        return known

    def interval(self, parameter: int, values: np.ndarray, nll: np.ndarray) -> np.ndarray:
        """Sessions × (low, high): the 95% profile-likelihood interval. Wider levels stay at their estimates."""
        level = LEVELS.index(str(self.modes[parameter]))
        units, first, unit_of = np.unique(self.units[level], return_index=True, return_inverse=True)
        others = replace(self, modes=(*self.modes[:parameter], 0.0, *self.modes[parameter + 1 :]))
        ceiling, rows = np.bincount(unit_of, nll) + _INTERVAL_RISE, np.arange(len(units))

        def excess(places: np.ndarray) -> np.ndarray:
            tried = np.repeat(values[first], places.shape[1], axis=0)
            tried[:, parameter] = places.ravel()
            return (
                others._optimise(level, units.repeat(places.shape[1]), tried).nll.reshape(places.shape)
                - ceiling[:, None]
            )

        grid = self._from_unit(np.linspace(0, 1, LANES)[:, None], [parameter])[:, 0]
        survey = np.sort(np.column_stack([np.tile(grid, (len(units), 1)), values[first, parameter]]))
        surveyed, ends = excess(survey), []
        for inwards in (1, -1):
            places, over = survey[:, ::inwards], surveyed[:, ::inwards]
            for refine in (True, True, False):
                inside = (over <= 0).argmax(axis=1)
                outside = np.maximum(inside - 1, 0)
                (far, near), (above, below) = ((array[rows, outside], array[rows, inside]) for array in (places, over))
                if refine:
                    places = np.linspace(far, near, 6, axis=1)
                    over = np.column_stack([above, excess(places[:, 1:-1]), below])
            ends.append(near + (far - near) * -below / np.maximum(above - below, 1e-12))
        return np.column_stack(ends)[unit_of]

    @cached_property
    def free(self) -> list[int]:
        return [parameter for parameter, mode in enumerate(self.modes) if isinstance(mode, str)]

    @cached_property
    def units(self) -> list[np.ndarray]:
        """For each level, the unit to which each session belongs."""
        return [np.zeros(len(self.groups), int), self.groups, np.arange(len(self.groups))]

    @cached_property
    def _solved_scaling(self) -> tuple[float, float]:
        return tuple(self.bounds[-1]) if self.modes[-1] == "individual" else (0.0, 0.0)

    def _searched(self, level: int) -> list[int]:
        modes = self.modes[:-1] if self.modes[-1] == "individual" else self.modes
        return [parameter for parameter, mode in enumerate(modes) if mode == LEVELS[level]]

    def _from_unit(self, points: np.ndarray, parameters: list[int]) -> np.ndarray:
        """Rates and scalings matter most near zero, so their points crowd towards the lower bound."""
        low, high = self.bounds[parameters].T
        return low + (high - low) * np.where(low >= 0, points * points, points)

    def _grid(self, parameters: list[int]) -> int:
        """Bounds wider than the learner's own can take in rough ground, and get many more points."""
        learner = self.engine.learner
        usual = np.array([[each.low, each.high] for each in learner.ranges.values()])[parameters]
        widened = ((self.bounds[parameters] - usual) * [-1, 1] > 0).any()
        return (LANES if parameters == [len(self.modes) - 1] else learner.grid) * (32 if widened else 1)

    def _optimise(self, level: int, units: np.ndarray, values: np.ndarray) -> Optimum:
        """The best of this level's parameters for each of `units`, given its row of `values`."""
        searched = self._searched(level)
        grid, found = self._grid(searched), Optimum(values.copy(), np.full(len(units), np.inf), np.zeros(len(units)))
        step = max(1, _MOST_POINTS // (survey_size(len(searched), grid) * np.bincount(self.units[level]).max()))
        for first in range(0, len(units), step):

            def objective(problems: np.ndarray, points: np.ndarray, first: int = first) -> np.ndarray:
                tried = np.repeat(values[first + problems, None], points.shape[1], axis=1)
                tried[..., searched] = self._from_unit(points, searched)
                nll = self._lowest(level, units[first + problems], tried)
                found.consider(first + problems, tried, nll)
                return nll

            explore(objective, len(units[first : first + step]), len(searched), grid)
        return found

    def _lowest(self, level: int, units: np.ndarray, tried: np.ndarray) -> np.ndarray:
        """Units × points: the negative log-likelihood with every lower level at its optimum.

        For sessions, a scaling that the kernel solves for is written into `tried`.
        """
        if level == len(LEVELS) - 1:
            nll, tried[..., -1] = self.engine.likelihoods(self.arrays, tried, units, None, self._solved_scaling)
            return nll
        lower = next((lower for lower in range(level + 1, len(LEVELS)) if self._searched(lower)), None)
        members, owners, starts = self._members(level, len(LEVELS) - 1 if lower is None else lower, units)
        if lower is None:
            nll = self.engine.likelihoods(self.arrays, tried, members, owners, self._solved_scaling)[0]
        else:
            rows = tried[owners].reshape(-1, len(self.modes))
            nll = self._optimise(lower, members.repeat(tried.shape[1]), rows).nll.reshape(len(members), -1)
        return nll if len(members) == len(units) else np.add.reduceat(nll, starts)

    def _members(self, level: int, lower: int, units: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lower units inside `units`, end to end; the place in `units` of each; where each place starts."""
        children, first = np.unique(self.units[lower], return_index=True)
        parents = self.units[level][first]
        order, sizes = np.argsort(parents, kind="stable"), np.bincount(parents)
        starts, owners = np.cumsum(sizes[units]) - sizes[units], np.repeat(np.arange(len(units)), sizes[units])
        places = (np.cumsum(sizes) - sizes)[units][owners] + np.arange(len(owners)) - starts[owners]
        return children[order[places]], owners, starts
