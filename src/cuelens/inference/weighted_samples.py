"""What an importance sample is worth, its quantiles, and flattening its weights."""

import numpy as np

_POINTS_PER_DIMENSION = 8  # effective points that give a usable covariance
_TEMPERING_POWER = 0.7  # a gentle step, so that weights are flattened little more than they need to be
_MOST_TEMPERINGS = 12  # by then the power is 0.014, and the weights are all but equal


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The quantiles of a weighted sample, interpolated with each value at the middle of its weight.

    Args:
        values: One for each point.
        weights: One for each point. They sum to 1.
        levels: The cumulative probabilities wanted.
    """
    order = np.argsort(values)
    midpoints = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(levels, midpoints, values[order])


def effective_size(weights: np.ndarray) -> np.ndarray:
    """How many equally weighted points a sample is worth (Kish's formula). The last axis of `weights` sums to 1."""
    return 1 / (weights**2).sum(axis=-1)


def tempered(weights: np.ndarray, dimensions: int) -> np.ndarray:
    """Flatten any sample's weights that rest on too few points to give a covariance.

    Fitted to one or two heavy points, the next proposal would collapse onto them and never recover.

    Args:
        weights: Points, or samples × points. The last axis sums to 1.
        dimensions: Of each point.
    """
    for _ in range(_MOST_TEMPERINGS):
        too_few = effective_size(weights) < _POINTS_PER_DIMENSION * dimensions
        if not too_few.any():
            break
        weights = np.where(too_few[..., None], weights**_TEMPERING_POWER, weights)
        weights /= weights.sum(axis=-1, keepdims=True)
    return weights
