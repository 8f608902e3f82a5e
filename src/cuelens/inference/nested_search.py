"""The best values of one level's parameters, with every level below at its own optimum.

The levels nest: given the shared values the groups are separate problems, and given a group's values
so are its sessions. So each level can be searched globally, with a whole search of the level below
at every point. The costs multiply; `joint_search` is for when that is too slow.
"""

from typing import NamedTuple

import numpy as np

from cuelens.inference.descent import Objective
from cuelens.inference.fit_problem import INDIVIDUAL, FitProblem, Optimum
from cuelens.inference.global_search import explore, survey_size
from cuelens.inference.kernels.scoring import LANES

_MOST_POINTS = 2_000_000  # evaluated in one call, to bound memory
_FINER_IF_WIDENED = 32  # times the usual grid: bounds wider than a learner's own can take in rough ground


def search_level(problem: FitProblem, level: int, units: np.ndarray, values: np.ndarray) -> Optimum:
    """Search one level's parameters globally, for each of some units.

    Args:
        problem: The fit.
        level: A place in `LEVELS`.
        units: Units of that level, which may repeat.
        values: A row for each of them, with the values of the fixed parameters and of wider levels.

    Returns:
        A row for each of `units`. The values of lower levels are not filled in.
    """
    searched = problem.searched(level)
    grid = _grid_size(problem, searched)
    largest_unit = np.bincount(problem.units[level]).max()
    batch_size = max(1, _MOST_POINTS // (survey_size(len(searched), grid) * largest_unit))
    best = Optimum.unseen(values)
    for first in range(0, len(units), batch_size):
        batch = slice(first, first + batch_size)
        view_of_best = Optimum(best.values[batch], best.nll[batch], best.worst[batch])
        objective = level_objective(problem, level, units[batch], view_of_best)
        explore(objective, len(units[batch]), len(searched), grid)
    return best


def level_objective(problem: FitProblem, level: int, units: np.ndarray, best: Optimum) -> Objective:
    """The negative log-likelihood of each of `units`, over the unit cube of its level's parameters.

    The other parameters come from `best`, which has a row for each unit and keeps the best values tried.
    """
    searched = problem.searched(level)

    def objective(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        tried = np.repeat(best.values[rows, None], points.shape[1], axis=1)
        tried[..., searched] = problem.from_unit_cube(points, searched)
        if level == INDIVIDUAL:
            likelihoods = problem.likelihoods(tried, units[rows])
            tried[..., -1] = likelihoods.scaling
            nll = likelihoods.nll
        else:
            nll = _with_lower_levels_at_best(problem, level, units[rows], tried)
        best.consider(rows, tried, nll)
        return nll

    return objective


def _grid_size(problem: FitProblem, parameters: list[int]) -> int:
    """The number of points to lay over a single parameter."""
    learner = problem.engine.learner
    scaling = len(problem.modes) - 1
    size = LANES if parameters == [scaling] else learner.grid  # the likelihood is smooth in the scaling
    usual = list(learner.ranges.values())
    for parameter in parameters:
        low, high = problem.bounds[parameter]
        if low < usual[parameter].low or high > usual[parameter].high:
            return size * _FINER_IF_WIDENED
    return size


def _with_lower_levels_at_best(problem: FitProblem, level: int, units: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """Units × points: the negative log-likelihood at units × points × parameters `tried`."""
    searched_below = [lower for lower in range(level + 1, INDIVIDUAL + 1) if problem.searched(lower)]
    if searched_below:
        members = _members(problem, level, searched_below[0], units)
        n_points, n_parameters = tried.shape[1:]
        values = tried[members.owner].reshape(-1, n_parameters)
        best = search_level(problem, searched_below[0], members.unit.repeat(n_points), values)
        nll = best.nll.reshape(-1, n_points)
    else:
        members = _members(problem, level, INDIVIDUAL, units)
        nll = problem.likelihoods(tried, members.unit, point_sets=members.owner).nll
    return np.add.reduceat(nll, members.starts)


class _Members(NamedTuple):
    """The units of a lower level that lie in each of some wider units, end to end."""

    unit: np.ndarray  # for each member, its number on the lower level
    owner: np.ndarray  # for each member, the place of its wider unit among those asked for
    starts: np.ndarray  # for each wider unit, where its members begin


def _members(problem: FitProblem, level: int, lower: int, units: np.ndarray) -> _Members:
    """The units of the `lower` level inside each of `units`, such as the sessions of some groups."""
    # List all the lower units once, with each parent's family together.
    lower_units, first_session = np.unique(problem.units[lower], return_index=True)
    parents = problem.units[level][first_session]
    sorted_by_parent = lower_units[np.argsort(parents, kind="stable")]
    family_sizes = np.bincount(parents)
    family_starts = np.cumsum(family_sizes) - family_sizes

    # Then copy out the family of each unit that was asked for. A unit may be asked for many times.
    sizes = family_sizes[units]
    starts = np.cumsum(sizes) - sizes
    owner = np.repeat(np.arange(len(units)), sizes)
    rank_in_family = np.arange(len(owner)) - starts[owner]
    return _Members(sorted_by_parent[family_starts[units][owner] + rank_in_family], owner, starts)
