"""Multivariate t distributions to draw importance samples from, and fitting them to an earlier weighted sample."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from cuelens.inference.global_search import sobol

_DEGREES_OF_FREEDOM = 5  # a proposal needs heavier tails than its target, or a stray point takes all the weight
_JITTER = 1e-6  # added to each variance, so that a covariance can be factorised even if its points coincide


@dataclass(frozen=True)
class StudentT:
    """Several multivariate t distributions, such as one for each session.

    Attributes:
        centres: Distributions × dimensions.
        scales: Distributions × dimensions × dimensions: what would be the covariances of normal distributions.
    """

    centres: np.ndarray
    scales: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, weights: np.ndarray, inflation: float) -> "StudentT":
        """A distribution around each weighted sample.

        Args:
            points: Samples × points × dimensions, or 1 × points × dimensions if the samples share their points.
            weights: Samples × points. Each row sums to 1.
            inflation: The ratio of each scale to its sample's covariance.
        """
        means = weights[:, None] @ points
        deviations = points - means
        covariances = (deviations * weights[..., None]).mT @ deviations
        return cls(means[:, 0], inflation * covariances + _JITTER * np.eye(points.shape[2]))

    def draw(self, n_points: int) -> np.ndarray:
        """Distributions × points × dimensions. The points are evenly spread, and the same on every run."""
        standard = _standard_points(n_points, self.centres.shape[1])
        return self.centres[:, None] + standard @ np.linalg.cholesky(self.scales).mT

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Distributions × points: each one's log density at its row of distributions × points × dimensions."""
        from scipy.stats import multivariate_t  # slow to import, and most analyses never need it

        # SciPy takes one distribution at a time. Standardising the points lets one call serve them all.
        n_distributions, n_points, dimensions = points.shape
        roots = np.linalg.cholesky(self.scales)
        standardised = (points - self.centres[:, None]) @ np.linalg.inv(roots).mT
        standard = multivariate_t(np.zeros(dimensions), df=_DEGREES_OF_FREEDOM)
        log_densities = standard.logpdf(standardised.reshape(-1, dimensions)).reshape(n_distributions, n_points)
        return log_densities - np.linalg.slogdet(roots).logabsdet[:, None]


@cache
def _standard_points(n_points: int, dimensions: int) -> np.ndarray:
    """Points × dimensions of the standard t, which is a normal over the root of an independent mean square."""
    levels = sobol(n_points, dimensions + 1)
    normals = special.ndtri(levels[:, :-1])
    chi_squares = special.chdtri(_DEGREES_OF_FREEDOM, levels[:, -1:])
    return normals / np.sqrt(chi_squares / _DEGREES_OF_FREEDOM)
