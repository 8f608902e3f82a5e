"""Deterministic global minimisation of many problems at once, each over the unit cube.

An objective takes the numbers of n problems and points (n or 1) × K × dimensions, and returns n × K values. Every
step asks for many points together, as a kernel evaluates `LANES` of them for the price of one.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from cuelens.engine.scoring import LANES

Objective = Callable[[np.ndarray, np.ndarray], np.ndarray]
_FLAT_ENOUGH = 0.02  # a rise to the neighbouring points below which a parabola finds the minimum
_DIFFERENCE = 1e-3  # the step of finite differences


def minimise(objective: Objective, problems: int, dimensions: int, grid: int) -> tuple[np.ndarray, np.ndarray]:
    """Each problem's best point and its value: a survey of the whole cube, then a refinement of each hollow."""
    if dimensions == 0:
        return np.empty((problems, 0)), objective(np.arange(problems), np.empty((1, 1, 0)))[:, 0]
    with np.errstate(invalid="ignore"):  # a learner that overflows scores infinity
        search = _search_line if dimensions == 1 else _search_cube
        owners, points, values = search(objective, problems, dimensions, survey_size(dimensions, grid))
    order = np.lexsort((values, owners))
    best = order[np.searchsorted(owners[order], np.arange(problems))]
    return points[best], values[best]


def survey_size(dimensions: int, grid: int) -> int:
    return grid if dimensions < 2 else 512 * 2 ** min(dimensions - 1, 3)


def sobol(count: int, dimensions: int) -> np.ndarray:
    """Evenly spread points strictly inside the unit cube, the same on every run."""
    from scipy.stats import qmc  # slow to import, and most fits never need it

    return qmc.Sobol(dimensions, scramble=False).random(count) + 0.5 / count


def _search_line(objective: Objective, problems: int, _: int, size: int) -> tuple[np.ndarray, ...]:
    grid = np.linspace(0, 1, size)
    values = objective(np.arange(problems), grid[None, :, None])
    walled = np.pad(values, ((0, 0), (1, 1)), mode="reflect")
    left, right = walled[:, :-2], walled[:, 2:]
    # A hollow can hide a value at most as far below its floor as its walls are above it.
    promising = 2 * values - np.maximum(left, right) <= values.min(axis=1, keepdims=True)
    hollow = (values < left) & (values <= right) & promising
    hollow[np.arange(problems), values.argmin(axis=1)] = True
    owners, index = np.nonzero(hollow)

    centre, reach = grid[index], grid[1]
    floor, active = values[owners, index], np.arange(len(owners))
    while len(active) and reach > 1e-7:
        low, high = np.maximum(centre[active] - reach, 0), np.minimum(centre[active] + reach, 1)
        spacing, rows = (high - low) / (LANES - 1), np.arange(len(active))
        points = np.linspace(low, high, LANES, axis=1)
        values = objective(owners[active], points[..., None])
        lowest = values.argmin(axis=1)
        middle = lowest.clip(1, LANES - 2)
        before, at, after = (values[rows, middle + side] for side in (-1, 0, 1))
        settled = ~(np.maximum(before, after) - values[rows, lowest] > _FLAT_ENOUGH)
        bend = before - 2 * at + after
        shift = np.divide(before - after, 2 * bend, out=np.full(len(rows), np.inf), where=bend > 1e-12)
        vertex = settled & (np.abs(shift) < 0.95)
        shift = np.where(vertex, shift, 0)
        centre[active] = np.where(vertex, low + spacing * (middle + shift), points[rows, lowest])
        floor[active] = np.where(vertex, at - bend * shift**2 / 2, values[rows, lowest])
        active, reach = active[~settled], reach * 2 / (LANES - 1)
    return owners, centre[:, None], floor


def _search_cube(objective: Objective, problems: int, dimensions: int, size: int) -> tuple[np.ndarray, ...]:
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
    return owners, points, floor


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
