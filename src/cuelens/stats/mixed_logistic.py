"""Mixed logistic regression with correlated random effects, fitted as lme4's `glmer` fits it."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from cuelens.stats.laplace import Laplace, MixedData, laplace, person_information

_FIRST_SD = 0.5  # of each random effect, in log-odds: about what people show
# The search runs in units of about one standard error, so these three suit a study of any size.
_GRADIENT_SOUGHT = 1e-4
_GRADIENT_ACCEPTED = 1e-2  # rounding error can stop the search short of what is sought
_HESSIAN_STEP = 1e-4
_FLAT = 1e-4  # curvature under this share of the greatest is none: with a variance of 0, correlations mean nothing
_NO_SD = 1e-3  # in log-odds: the search stops about this near to an SD of zero
_MOST_LOG_ODDS = 10.0  # odds of 22,000 to 1: a standard error or an SD beyond this is on its way to infinity


class MixedFit(NamedTuple):
    """The maximum of the Laplace approximation to the likelihood."""

    slopes: np.ndarray  # the fixed effects
    standard_errors: np.ndarray  # from the Hessian in all the parameters, as lme4's are
    random_covariance: np.ndarray  # random effects × random effects
    log_likelihood: float
    scores: np.ndarray  # people × fixed effects: each person's gradient, for tests that rest on people
    information: np.ndarray  # people × fixed effects × fixed effects

    @property
    def vanishes(self) -> np.ndarray:
        """Whether each random effect's variance is zero, as near as the search can tell."""
        return np.diag(self.random_covariance) < _NO_SD**2

    @property
    def is_singular(self) -> bool:
        """Whether some random effect has no variance, or none that the others do not explain."""
        return bool(np.linalg.eigvalsh(self.random_covariance).min() < _NO_SD**2)


def fit_mixed_logistic(data: MixedData) -> MixedFit | None:
    """Fit the model, whose fixed columns must be independent.

    Returns:
        The fit, or None if it has no finite maximum, as when a whole group succeeds on every trial.
    """
    search = _Search(data)
    optimum = optimize.minimize(search.loss, search.start, jac=True, method="BFGS", options={"gtol": _GRADIENT_SOUGHT})
    if not np.abs(optimum.jac).max() < _GRADIENT_ACCEPTED:
        return None
    slopes, root = search.parameters(optimum.x)
    at_optimum = search.evaluate(optimum.x)
    information = person_information(data, root, at_optimum.session_information)
    random_covariance = root @ root.T
    if _runs_away(data.fixed, search.slope_units, information, random_covariance):
        return None
    return MixedFit(
        slopes=slopes,
        standard_errors=np.sqrt(np.diag(search.slope_covariance(optimum.x))),
        random_covariance=random_covariance,
        log_likelihood=at_optimum.log_likelihood,
        scores=at_optimum.scores,
        information=information,
    )


class _Search:
    """The likelihood as a function of one vector: the fixed effects, then the lower triangle of Λ.

    Λ has no bounds, since Λ Λ' is a covariance whatever its signs. A variance of zero is thus an ordinary point.
    """

    def __init__(self, data: MixedData) -> None:
        self._data = data
        self._n_fixed = data.fixed.shape[-1]
        self._n_random = data.random.shape[-1]
        self._triangle = np.tril_indices(self._n_random)
        self._modes = np.zeros((data.n_people, self._n_random))  # each evaluation starts from those of the last
        root = _FIRST_SD * np.eye(self._n_random)
        first = laplace(data, np.zeros(self._n_fixed), root, self._modes)
        information = person_information(data, root, first.session_information).sum(axis=0)
        self.slope_units = np.linalg.inv(linalg.cholesky(information))
        self._root_unit = _FIRST_SD / np.sqrt(data.n_people)
        self.start = np.append(np.zeros(self._n_fixed), root[self._triangle] / self._root_unit)

    def parameters(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """β and Λ."""
        root = np.zeros((self._n_random, self._n_random))
        root[self._triangle] = self._root_unit * point[self._n_fixed :]
        return self.slope_units @ point[: self._n_fixed], root

    def evaluate(self, point: np.ndarray) -> Laplace:
        approximation = laplace(self._data, *self.parameters(point), self._modes)
        self._modes = approximation.modes
        return approximation

    def loss(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log likelihood and its gradient."""
        approximation = self.evaluate(point)
        slope_gradient = approximation.scores.sum(axis=0) @ self.slope_units
        root_gradient = self._root_unit * approximation.root_gradient[self._triangle]
        return -approximation.log_likelihood, -np.append(slope_gradient, root_gradient)

    def slope_covariance(self, point: np.ndarray) -> np.ndarray:
        """The fixed effects' block of the inverse Hessian, which allows for the uncertainty of Λ."""
        hessian = optimize.approx_fprime(point, lambda moved: self.loss(moved)[1], _HESSIAN_STEP)
        hessian = (hessian + hessian.T) / 2
        fixed = slice(None, self._n_fixed)
        random = slice(self._n_fixed, None)
        root_covariance = linalg.pinvh(hessian[random, random], rtol=_FLAT)
        information = hessian[fixed, fixed] - hessian[fixed, random] @ root_covariance @ hessian[random, fixed]
        return self.slope_units @ np.linalg.solve(information, self.slope_units.T)


def _runs_away(fixed: np.ndarray, units: np.ndarray, information: np.ndarray, random_covariance: np.ndarray) -> bool:
    """Whether the data set no bound on a random effect's SD, or on some session's level or slope."""
    curvatures, directions = np.linalg.eigh(units.T @ information.sum(axis=0) @ units)
    if curvatures.min() <= 0:
        return True
    line_variances = np.sum((fixed @ units @ directions) ** 2 / curvatures, axis=-1)
    return bool(max(line_variances.max(), random_covariance.max()) > _MOST_LOG_ODDS**2)
