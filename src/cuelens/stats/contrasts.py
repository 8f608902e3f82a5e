"""Coding factors as columns of a linear model."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

TRENDS = ("linear", "quadratic", "cubic")


def sum_coding(labels: np.ndarray) -> np.ndarray:
    """Rows × (levels − 1) sum-to-zero columns. Levels are in sorted order, and the last is coded −1."""
    levels, level = np.unique(labels, return_inverse=True)
    contrasts = np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])
    return contrasts[level]


def interaction(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The product of each column of `first` with each column of `second`."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def factorial_terms(factors: Mapping[str, np.ndarray], n_rows: int) -> dict[tuple[str, ...], np.ndarray]:
    """The columns of a full factorial model.

    Args:
        factors: Each row's level of each factor.
        n_rows: The number of rows, which is needed where there is no factor.

    Returns:
        The columns of the intercept (under `()`), each factor and each interaction, under the factors' names.
    """
    coded = {name: sum_coding(labels) for name, labels in factors.items()}
    terms = {}
    for order in range(len(coded) + 1):
        for names in combinations(coded, order):
            columns = np.ones((n_rows, 1))
            for name in names:
                columns = interaction(columns, coded[name])
            terms[names] = columns
    return terms


def polynomials(positions: Sequence[object], degree: int) -> np.ndarray:
    """Positions × (degree + 1) orthonormal columns: the constant, the rising linear trend, and so on."""
    centred = np.array(positions, float)
    centred -= centred.mean()
    scaled = centred / max(np.abs(centred).max(), 1)  # powers of trial numbers would be badly conditioned
    basis, triangle = np.linalg.qr(np.vander(scaled, degree + 1, increasing=True))
    return basis * np.sign(np.diag(triangle))
