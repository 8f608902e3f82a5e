"""Local minimisation of many problems at once, by damped Newton steps within the unit cube."""

from collections.abc import Callable

import numpy as np

from cuelens.inference.kernels.scoring import LANES

# It takes the numbers of n problems, which may repeat, and n (or 1, for all) × points × dimensions.
# It returns n × points values.
Objective = Callable[[np.ndarray, np.ndarray], np.ndarray]

_MOST_STEPS = 200
_SETTLED = 1e-6  # a gain that is not worth another step
_DIFFERENCE = 1e-3  # the step of finite differences
_STEEPEST_RISE = 1e6  # stands in for a rise to infinity
# Levenberg's damping, as multiples of the gradient's length: from nearly Newton's step to a short one downhill.
_DAMPINGS = np.geomspace(1e-2, 1e4, LANES)
_LEAST_DAMPING = 1e-12  # where the objective is flat


def descend(objective: Objective, problems: np.ndarray, starts: np.ndarray, start_values: np.ndarray) -> None:
    """Go downhill from each start until it no longer pays.

    Args:
        objective: What to minimise. It must itself keep the best point that it is given.
        problems: The problem of each start.
        starts: Starts × dimensions.
        start_values: The objective at each.
    """
    points = starts
    values = start_values
    for _ in range(_MOST_STEPS):
        gradient, hessian = _derivatives(objective, problems, points)
        candidates = _damped_steps(points, gradient, hessian)
        candidate_values = objective(problems, candidates)
        best = candidate_values.argmin(axis=1)
        gaining = np.flatnonzero(values - candidate_values.min(axis=1) > _SETTLED)
        if len(gaining) == 0:
            break
        problems = problems[gaining]
        points = candidates[gaining, best[gaining]]
        values = candidate_values[gaining, best[gaining]]


def _derivatives(objective: Objective, problems: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and the Hessian at each point, by central differences."""
    dimensions = points.shape[1]
    axes = np.eye(dimensions)
    i, j = np.triu_indices(dimensions, 1)
    directions = np.vstack([axes, axes[i] + axes[j]])  # along each axis, then along each pair's diagonal
    stencil = _DIFFERENCE * np.vstack([np.zeros(dimensions), directions, -directions])
    centres = points.clip(_DIFFERENCE, 1 - _DIFFERENCE)  # the stencil must stay in the cube
    values = objective(problems, centres[:, None] + stencil)
    rises = np.nan_to_num(values[:, 1:] - values[:, :1], posinf=_STEEPEST_RISE, neginf=0)
    forwards, backwards = np.split(rises, 2, axis=1)

    curvatures = (forwards + backwards) / _DIFFERENCE**2
    along_axes, along_diagonals = np.split(curvatures, [dimensions], axis=1)
    mixed = (along_diagonals - along_axes[:, i] - along_axes[:, j]) / 2
    hessian = along_axes[:, :, None] * axes
    hessian[:, i, j] = mixed
    hessian[:, j, i] = mixed

    gradient_at_centres = (forwards - backwards)[:, :dimensions] / (2 * _DIFFERENCE)
    return gradient_at_centres + np.einsum("nij,nj->ni", hessian, points - centres), hessian


def _damped_steps(points: np.ndarray, gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    """Points × LANES × dimensions: where to try next from each point."""
    pressed_to_bound = ((points <= 0) & (gradient > 0)) | ((points >= 1) & (gradient < 0))
    movable = ~pressed_to_bound
    gradient = gradient * movable
    curvatures, eigenvectors = np.linalg.eigh(hessian * movable[:, None] * movable[:, :, None])
    slopes = np.einsum("nij,ni->nj", eigenvectors, gradient)
    damping = np.linalg.norm(gradient, axis=1)[:, None] * _DAMPINGS + _LEAST_DAMPING
    # With absolute curvatures, a step leads away from a saddle and not towards it.
    lengths = slopes[:, None] / (np.abs(curvatures)[:, None] + damping[..., None])
    steps = np.einsum("nij,nkj->nki", eigenvectors, lengths)
    return (points[:, None] - steps * movable[:, None]).clip(0, 1)
