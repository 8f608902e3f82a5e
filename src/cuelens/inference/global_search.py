"""Deterministic global minimisation of many problems at once, each over the unit cube.

Every step asks the objective for many points together, since a kernel evaluates `LANES` of them for
the price of one.
"""

from typing import NamedTuple

import numpy as np

from cuelens.inference.descent import Objective, descend
from cuelens.inference.kernels.scoring import LANES

# Along a line.
_MOST_ZOOMS = 12  # each narrows a bracket fivefold or more
_FLAT_ENOUGH = 2e-3  # a rise to the neighbouring points, which bounds how far the minimum can lie below
# From -1 to 1 across a bracket, crowded near 0, where the minimum is expected. An odd number of
# points has one at 0 itself, and the spare lane repeats the last.
_ZOOM_POINTS = np.append(np.linspace(-1, 1, LANES - 1) ** 3, 1)
_QUARTIC_ITERATIONS = 3  # of Newton's method; it is only a first guess
_LARGEST_SHIFT = 0.8  # of that guess, in grid steps, which keeps it inside its bracket

# In two or more dimensions.
_SURVEY_SIZES = {2: 1024, 3: 2048, 4: 4096}  # by dimensions; more dimensions get no more points
_HALVED_AXES = 3  # a descent starts in each of the regions that halving these axes makes


def explore(objective: Objective, n_problems: int, dimensions: int, grid: int) -> None:
    """Survey the whole cube, and then refine each hollow.

    Args:
        objective: What to minimise. It must itself keep the best point that it is given.
        n_problems: The problems are numbered from 0.
        dimensions: Of the cube. With none, each problem is evaluated once.
        grid: The number of points in the survey, if there is one dimension.
    """
    if dimensions == 0:
        objective(np.arange(n_problems), np.empty((1, 1, 0)))
        return
    # A learner that overflows scores infinity.
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        if dimensions == 1:
            _search_line(objective, n_problems, grid)
        else:
            _search_cube(objective, n_problems, sobol(survey_size(dimensions, grid), dimensions))


def survey_size(dimensions: int, grid: int) -> int:
    """The number of points at which `explore` first evaluates each problem."""
    if dimensions < 2:
        return grid
    return _SURVEY_SIZES[min(dimensions, max(_SURVEY_SIZES))]


def sobol(count: int, dimensions: int) -> np.ndarray:
    """Count × dimensions points, evenly spread strictly inside the unit cube, and the same on every run."""
    from scipy.stats import qmc  # slow to import, and most fits never need it

    return qmc.Sobol(dimensions, scramble=False).random(count) + 0.5 / count


class _Brackets(NamedTuple):
    """Stretches of the line that hold a minimum, with an entry for each. A problem can have several."""

    problem: np.ndarray
    low: np.ndarray
    guess: np.ndarray
    high: np.ndarray


def _search_line(objective: Objective, n_problems: int, size: int) -> None:
    grid = np.linspace(0, 1, size)
    brackets = _bracket_hollows(grid, objective(np.arange(n_problems), grid[None, :, None]))
    for _ in range(_MOST_ZOOMS):
        brackets = _zoom(objective, brackets)
        if len(brackets.problem) == 0:
            break


def _bracket_hollows(grid: np.ndarray, values: np.ndarray) -> _Brackets:
    """The hollows that could hold the minimum, from problems × grid `values`."""
    mirrored = np.pad(values, ((0, 0), (2, 2)), mode="reflect")  # so that an end can be a hollow
    left = mirrored[:, 1:-3]
    right = mirrored[:, 3:-1]
    # A hollow can hide a value at most as far below its floor as its walls are above it.
    promising = 2 * values - np.maximum(left, right) <= values.min(axis=1, keepdims=True)
    is_hollow = (values < left) & (values <= right) & promising
    is_hollow[np.arange(len(values)), values.argmin(axis=1)] = True
    problem, index = np.nonzero(is_hollow)

    five_around = mirrored[problem[:, None], index[:, None] + np.arange(5)]
    spacing = grid[1]
    return _Brackets(
        problem=problem,
        low=grid[np.maximum(index - 1, 0)],
        guess=(grid[index] + spacing * _quartic_minimum(five_around)).clip(0, 1),
        high=grid[np.minimum(index + 1, len(grid) - 1)],
    )


def _quartic_minimum(values: np.ndarray) -> np.ndarray:
    """Where the quartic through each row of five evenly spaced values is lowest, in steps from the middle."""
    _, c1, c2, c3, c4 = np.linalg.inv(np.vander(np.arange(-2.0, 3), increasing=True)) @ values.T
    x = np.zeros(len(values))
    for _ in range(_QUARTIC_ITERATIONS):
        slope = c1 + x * (2 * c2 + x * (3 * c3 + x * 4 * c4))
        curvature = 2 * c2 + x * (6 * c3 + x * 12 * c4)
        x = np.nan_to_num(x - slope / np.abs(curvature)).clip(-_LARGEST_SHIFT, _LARGEST_SHIFT)
    mirrored_at_an_end = values[:, 1] == values[:, 3]
    return np.where(mirrored_at_an_end, 0.0, x)


def _zoom(objective: Objective, brackets: _Brackets) -> _Brackets:
    """Try LANES points in each bracket, and return narrower brackets for those that are not yet flat."""
    guess = brackets.guess[:, None]
    reach = np.where(_ZOOM_POINTS < 0, guess - brackets.low[:, None], brackets.high[:, None] - guess)
    points = guess + _ZOOM_POINTS * reach
    values = objective(brackets.problem, points[..., None])

    rows = np.arange(len(points))
    lowest = values.argmin(axis=1)
    best = points[rows, lowest]
    # At a bound many points coincide, so the neighbours are the nearest that differ.
    below = np.maximum((points < best[:, None]).sum(axis=1) - 1, 0)
    above = np.minimum((points <= best[:, None]).sum(axis=1), LANES - 1)
    rise = np.maximum(values[rows, below], values[rows, above]) - values[rows, lowest]
    steep = rise > _FLAT_ENOUGH
    return _Brackets(
        problem=brackets.problem[steep],
        low=points[rows, below][steep],
        guess=best[steep],
        high=points[rows, above][steep],
    )


def _search_cube(objective: Objective, n_problems: int, survey: np.ndarray) -> None:
    """Descend from the best of the surveyed points in each region of the cube."""
    values = objective(np.arange(n_problems), survey[None])
    in_upper_half = survey[:, :_HALVED_AXES] > 0.5
    region = in_upper_half @ 2 ** np.arange(in_upper_half.shape[1])
    best_in_region = [np.where(region == number, values, np.inf).argmin(axis=1) for number in np.unique(region)]
    starts = np.column_stack(best_in_region).ravel()
    problems = np.repeat(np.arange(n_problems), len(best_in_region))
    descend(objective, problems, survey[starts], values[problems, starts])
