"""The linear model behind one stratum of a mixed ANOVA: people's contrast scores on the between-person factors.

In a crossover, people meet the conditions in different periods, so practice adds something different to each
person's scores. Those nuisance terms share one slope over all the contrasts. They are fitted to what the between
factors leave (Frisch and Waugh), and their uncertainty is added to that of the other slopes.
"""

from typing import NamedTuple

import numpy as np

ALIASED = 1e-8  # the length below which a nuisance term adds nothing to the terms before it


class Hypothesis(NamedTuple):
    """Some weighted sums of the slopes, for each contrast."""

    values: np.ndarray
    unscaled_covariance: np.ndarray  # of the values; times the error variance, it is their covariance
    confounded: bool  # whether a period effect would pass for this one

    @property
    def squares(self) -> np.ndarray:
        return np.sum(self.values * np.linalg.solve(self.unscaled_covariance, self.values.T).T, axis=-1)


class ContrastModel:
    """Least squares for people × contrasts scores.

    Several studies of one design can be fitted at once. Whatever depends on the scores then has a first axis for them.

    Attributes:
        error_squares: The residual sum of squares.
        error_df: Its degrees of freedom.
        epsilon: Greenhouse and Geisser's estimate of sphericity.
    """

    def __init__(self, scores: np.ndarray, model: np.ndarray, nuisance: np.ndarray, n_essential: int = 0) -> None:
        """Fit the model.

        Args:
            scores: People × contrasts, or studies × people × contrasts.
            model: People × columns, of full rank: the between-person terms.
            nuisance: Terms × people × contrasts. One that the earlier terms or the model already hold is dropped.
            n_essential: How many of the first nuisance terms confound an effect if they have to be dropped. The
                others are taken to be zero then.
        """
        n_people, self._n_contrasts = scores.shape[-2:]
        self._unscaled_covariance = np.linalg.inv(model.T @ model)
        projection = self._unscaled_covariance @ model.T
        nuisance_slopes = projection @ nuisance  # terms × columns × contrasts
        unexplained = (nuisance - model @ nuisance_slopes).reshape(len(nuisance), n_people * self._n_contrasts)
        kept = independent_rows(unexplained)
        self._nuisance_slopes = nuisance_slopes[kept]
        self._nuisance_covariance = np.linalg.inv(unexplained[kept] @ unexplained[kept].T)
        nuisance_projection = self._nuisance_covariance @ unexplained[kept]

        def slopes_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            adjusted = values - np.tensordot(_flattened(values) @ nuisance_projection.T, nuisance[kept], 1)
            return projection @ adjusted, adjusted

        self._slopes, adjusted_scores = slopes_of(scores)
        # What each slope would gain from a period effect that cannot be fitted.
        self._biases = [slopes_of(nuisance[term])[0] for term in range(n_essential) if not kept[term]]
        residuals = adjusted_scores - model @ self._slopes
        products = residuals.swapaxes(-2, -1) @ residuals
        self.error_squares = np.trace(products, axis1=-2, axis2=-1)
        self.error_df = (n_people - model.shape[1]) * self._n_contrasts - int(kept.sum())
        squared_products = self._n_contrasts * np.sum(products**2, axis=(-2, -1))
        self.epsilon = self.error_squares**2 / np.maximum(squared_products, np.finfo(float).tiny)

    def hypothesis(self, weights: np.ndarray, combination: np.ndarray | None = None) -> Hypothesis:
        """Some sums of the slopes.

        Args:
            weights: Sums × the model's columns.
            combination: Contrasts × 1, of unit length, to test only that sum of the contrasts.
        """
        if combination is None:
            combination = np.eye(self._n_contrasts)
        values = _flattened(weights @ self._slopes @ combination)
        covariance = np.kron(weights @ self._unscaled_covariance @ weights.T, np.eye(combination.shape[1]))
        borrowed = (weights @ self._nuisance_slopes @ combination).reshape(len(self._nuisance_slopes), values.shape[-1])
        covariance += borrowed.T @ self._nuisance_covariance @ borrowed
        confounded = any(np.abs(weights @ bias @ combination).max() > ALIASED for bias in self._biases)
        return Hypothesis(values, covariance, confounded)


def _flattened(matrices: np.ndarray) -> np.ndarray:
    """The last two axes as one."""
    return matrices.reshape(*matrices.shape[:-2], -1)


def independent_rows(rows: np.ndarray) -> np.ndarray:
    """Whether each row adds a direction to those before it, by Gram and Schmidt."""
    basis = np.empty((0, rows.shape[1]))
    independent = np.zeros(len(rows), bool)
    for index, row in enumerate(rows):
        remainder = row - (basis @ row) @ basis
        length = np.linalg.norm(remainder)
        if length > ALIASED:
            independent[index] = True
            basis = np.vstack([basis, remainder / length])
    return independent
