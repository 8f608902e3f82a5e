"""Deterministic global minimisation of many problems at once, each over the unit cube.

An objective takes the numbers of n problems and points (n or 1) × K × dimensions, and returns n × K values. Every
step asks for many points together, as a kernel evaluates `LANES` of them for the price of one.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from cuelens.inference.kernels.scoring import LANES

Objective = Callable[[np.ndarray, np.ndarray], np.ndarray]
_FLAT_ENOUGH = 2e-3  # a rise to the neighbouring points, which bounds how far the minimum can lie below
_AROUND = np.append(np.linspace(-1, 1, LANES - 1) ** 3, 1)  # crowded near the place where the minimum is expected
_DIFFERENCE = 1e-3  # the step of finite differences


def explore(objective: Objective, problems: int, dimensions: int, grid: int) -> None:
    """Survey the whole cube, then refine each hollow. The objective is to keep the best point that it is given."""
    if dimensions == 0:
        objective(np.arange(problems), np.empty((1, 1, 0)))
        return
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):  # a learner that overflows scores infinity
        search = _search_line if dimensions == 1 else _search_cube
        search(objective, problems, dimensions, survey_size(dimensions, grid))


def survey_size(dimensions: int, grid: int) -> int:
    return grid if dimensions < 2 else 512 * 2 ** min(dimensions - 1, 3)


def sobol(count: int, dimensions: int) -> np.ndarray:
    """Evenly spread points strictly inside the unit cube, the same on every run."""
    from scipy.stats import qmc  # slow to import, and most fits never need it

    return qmc.Sobol(dimensions, scramble=False).random(count) + 0.5 / count


def _search_line(objective: Objective, problems: int, _: int, size: int) -> None:
    grid = np.linspace(0, 1, size)
    values = objective(np.arange(problems), grid[None, :, None])
    walled = np.pad(values, ((0, 0), (2, 2)), mode="reflect")
    left, right = walled[:, 1:-3], walled[:, 3:-1]
    # A hollow can hide a value at most as far below its floor as its walls are above it.
    promising = 2 * values - np.maximum(left, right) <= values.min(axis=1, keepdims=True)
    hollow = (values < left) & (values <= right) & promising
    hollow[np.arange(problems), values.argmin(axis=1)] = True
    owners, index = np.nonzero(hollow)

    low, high = grid[np.maximum(index - 1, 0)], grid[np.minimum(index + 1, size - 1)]
    centre = (grid[index] + grid[1] * _vertex(walled[owners[:, None], index[:, None] + np.arange(5)])).clip(0, 1)
    for _ in range(12):
        points = centre[:, None] + _AROUND * np.where(_AROUND < 0, (centre - low)[:, None], (high - centre)[:, None])
        values, rows = objective(owners, points[..., None]), np.arange(len(owners))
        lowest = values.argmin(axis=1)
        centre = points[rows, lowest]
        below, above = (points < centre[:, None]).sum(axis=1) - 1, (points <= centre[:, None]).sum(axis=1)
        below, above = below.clip(0, None), above.clip(None, LANES - 1)
        steep = np.maximum(values[rows, below], values[rows, above]) - values[rows, lowest] > _FLAT_ENOUGH
        owners, centre, low, high = (each[steep] for each in (owners, centre, points[rows, below], points[rows, above]))
        if not len(owners):
            break


def _vertex(values: np.ndarray) -> np.ndarray:
    """Where the quartic through five evenly spaced values is lowest, in steps from the middle one."""
    _, a, b, c, d = np.linalg.inv(np.vander(np.arange(-2.0, 3), increasing=True)) @ values.T
    place = np.zeros(len(values))
    for _ in range(3):
        slope, bend = a + place * (2 * b + place * (3 * c + place * 4 * d)), 2 * b + place * (6 * c + place * 12 * d)
        place = np.nan_to_num(place - slope / np.abs(bend)).clip(-0.8, 0.8)
    return place * (values[:, 1] != values[:, 3])


def _search_cube(objective: Objective, problems: int, dimensions: int, size: int) -> None:
    survey = sobol(size, dimensions)
    values = objective(np.arange(problems), survey[None])
    corner = (survey[:, :3] > 0.5) @ 2 ** np.arange(min(dimensions, 3))
    starts = np.stack([np.where(corner == c, values, np.inf).argmin(axis=1) for c in range(corner.max() + 1)], axis=1)
    owners = np.repeat(np.arange(problems), starts.shape[1])
    points, floor = survey[starts.ravel()], values[owners, starts.ravel()]

    active = np.arange(len(owners))
    for _ in range(200):
        tries = _newton_steps(objective, owners[active], points[active])
        values = objective(owners[active], tries)
        rows, lowest = np.arange(len(active)), values.argmin(axis=1)
        gain = floor[active] - values[rows, lowest]
        better = gain > 0
        points[active[better]], floor[active[better]] = tries[rows, lowest][better], values[rows, lowest][better]
        if not len(active := active[gain > 1e-6]):
            break


def _newton_steps(objective: Objective, owners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`LANES` points to try next for each problem, from a full Newton step to a short one down the slope."""
    dimensions = points.shape[1]
    axes, pairs = np.eye(dimensions), list(combinations(range(dimensions), 2))
    diagonals = np.array([axes[i] + axes[j] for i, j in pairs])
    centre = points.clip(_DIFFERENCE, 1 - _DIFFERENCE)
    stencil = np.vstack([np.zeros(dimensions), axes, diagonals, -axes, -diagonals])
    values = objective(owners, centre[:, None] + _DIFFERENCE * stencil)
    up, down = np.split(np.nan_to_num(values[:, 1:] - values[:, :1], posinf=1e6, neginf=0), 2, axis=1)
    bends = (up + down) / _DIFFERENCE**2
    hessian = bends[:, :dimensions, None] * axes
    for place, (i, j) in enumerate(pairs, dimensions):
        hessian[:, i, j] = hessian[:, j, i] = (bends[:, place] - bends[:, i] - bends[:, j]) / 2
    slope = (up - down)[:, :dimensions] / (2 * _DIFFERENCE) + np.einsum("nij,nj->ni", hessian, points - centre)

    movable = ~(((points <= 0) & (slope > 0)) | ((points >= 1) & (slope < 0)))
    curvatures, directions = np.linalg.eigh(hessian * movable[:, None] * movable[:, :, None])
    damping = np.linalg.norm(slope * movable, axis=1)[:, None] * np.geomspace(1e-2, 1e4, LANES) + 1e-12
    along = np.einsum("nij,ni->nj", directions, slope * movable)[:, None]
    steps = np.einsum("nij,nkj->nki", directions, along / (np.abs(curvatures)[:, None] + damping[..., None]))
    return (points[:, None] - steps * movable[:, None]).clip(0, 1)
