"""Small-sample tests of a model's slopes that rest on how much people differ, and not on the model's variances.

Maximum likelihood shrinks those variances, and takes them to be the same in every group. The sandwich estimate does
neither, once each person's residual is corrected for their leverage (CR2). Its degrees of freedom are Satterthwaite's
or, for several slopes at once, those of the nearest Hotelling's T². For two plain means the statistic is Welch's t.
"""

import numpy as np
from scipy import linalg, special

from cuelens.stats.inference import Inference, untested
from cuelens.stats.intervals import t_interval
from cuelens.stats.t_tests import two_sided

_FULL_LEVERAGE = 1 - 1e-6  # one person alone then settles a slope, and leaves no residual
_NO_VARIANCE = 1e-6  # as a share of the model's: people differ by no more than the error of the search


class Sandwich:
    """Tests weighted sums of the slopes.

    Args:
        slopes: The estimates.
        scores: People × slopes: each person's gradient of the log likelihood, at the estimates.
        information: People × slopes × slopes: each person's information.
        most_df: The number of people, less the number of slopes that differ only between people.
    """

    def __init__(self, slopes: np.ndarray, scores: np.ndarray, information: np.ndarray, most_df: int) -> None:
        self._slopes = slopes
        self._most_df = most_df
        self._n_people = len(scores)
        # In these units the information sums to the identity, so each person's share of it is their leverage.
        self._units = np.linalg.inv(linalg.cholesky(information.sum(axis=0)))
        self._scores = scores @ self._units
        self._leverage = self._units.T @ information @ self._units
        leverages, directions = np.linalg.eigh(self._leverage)
        alone = leverages > _FULL_LEVERAGE
        inflation = np.where(alone, np.inf, 1 - leverages) ** -0.5
        self._correction = (directions * inflation[:, None, :]) @ directions.mT
        # Where there is no residual, the model's variance stands in, with its shrinkage undone.
        self._unseen = ((directions * alone[:, None, :]) @ directions.mT).sum(axis=0) * self._n_people / most_df

    def test(self, weights: np.ndarray) -> Inference:
        """Whether some sums (sums × slopes) are all zero: t for one, with its estimate, and F for several."""
        n_sums = len(weights)
        # Recombined so that the model takes the sums to be independent, with variance 1.
        model_root = np.linalg.cholesky((weights @ self._units) @ (weights @ self._units).T)
        standard_weights = np.linalg.solve(model_root, weights)
        sums = standard_weights @ self._slopes
        directions = (standard_weights @ self._units).T
        corrected = self._correction @ directions
        influence = np.einsum("ip,ips->is", self._scores, corrected)
        covariance = influence.T @ influence + directions.T @ self._unseen @ directions
        df = self._degrees_of_freedom(corrected) - n_sums + 1
        if df <= 0 or np.linalg.eigvalsh(covariance).min() < _NO_VARIANCE:
            return untested()
        if n_sums > 1:
            f = sums @ np.linalg.solve(covariance, sums) / n_sums * df / (df + n_sums - 1)
            p = special.fdtrc(n_sums, df, f)
            return Inference(symbol="F", statistic=f, df1=n_sums, df2=df, p=p, n=self._n_people)
        estimate = (weights @ self._slopes).item()
        standard_error = (model_root * np.sqrt(covariance)).item()
        return Inference(
            symbol="t",
            statistic=estimate / standard_error,
            df1=df,
            p=float(two_sided(estimate / standard_error, df)),
            estimate=t_interval(estimate, standard_error, df),
            standard_error=standard_error,
            n=self._n_people,
        )

    def _degrees_of_freedom(self, corrected: np.ndarray) -> float:
        """Those of the Wishart distribution whose entries vary as much in all as the sandwich's do under the model.

        The influences of persons i and j have the covariance δᵢⱼ directᵢ − sharedᵢ' sharedⱼ. The sum over all pairs
        is taken without a matrix of people × people.
        """
        shared = self._leverage @ corrected
        direct = corrected.mT @ shared
        with_self = shared.mT @ shared
        products = np.tensordot(shared, shared, (0, 0))  # slopes × sums × slopes × sums
        all_pairs = np.einsum("asbt,atbs->", products, products) + np.sum(products**2)
        variance = all_pairs - _wishart_variance(with_self) + _wishart_variance(direct - with_self)
        n_sums = corrected.shape[-1]
        variance_of_one_df = n_sums * (n_sums + 1)
        return float(variance_of_one_df / max(variance, variance_of_one_df / self._most_df))


def _wishart_variance(covariances: np.ndarray) -> float:
    """The summed variances of the entries of x x', over independent normal vectors x with these covariances."""
    return float(np.sum(covariances**2) + np.sum(np.trace(covariances, axis1=1, axis2=2) ** 2))
