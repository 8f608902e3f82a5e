import numpy as np
import pytest
from scipy import stats

from cuelens.inference.proposals import StudentT
from cuelens.inference.weighted_samples import effective_size, tempered

CENTRES = np.array([[0.0, 1.0], [-3.0, 2.0]])
SCALES = np.array([[[1.0, 0.6], [0.6, 2.0]], [[0.3, -0.1], [-0.1, 0.05]]])


@pytest.mark.parametrize("dimensions", [1, 2])
def test_each_density_is_that_of_its_own_t(dimensions):
    proposal = StudentT(CENTRES[:, :dimensions], SCALES[:, :dimensions, :dimensions])
    points = np.random.default_rng(0).normal(size=(2, 10, dimensions))
    for densities, row, centre, scale in zip(proposal.log_density(points), points, proposal.centres, proposal.scales):
        assert densities == pytest.approx(stats.multivariate_t.logpdf(row, centre, scale, df=5))


def test_draws_follow_the_density_that_is_claimed_for_them():
    for draws, centre, scale in zip(StudentT(CENTRES, SCALES).draw(1024), CENTRES, SCALES):
        distances = np.vecdot((draws - centre) @ np.linalg.inv(scale), draws - centre)
        assert stats.ks_1samp(distances / 2, stats.f(2, 5).cdf).statistic < 0.02


def test_a_fit_has_the_weighted_mean_and_the_inflated_covariance():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(50, 3))
    weights = rng.dirichlet(np.ones(50), size=2)
    fitted = StudentT.fit(points[None], weights, inflation=1.5)
    for centre, scale, row in zip(fitted.centres, fitted.scales, weights):
        assert centre == pytest.approx(np.average(points, axis=0, weights=row))
        assert scale == pytest.approx(1.5 * np.cov(points.T, aweights=row, ddof=0), abs=1e-5)


def test_only_weights_that_rest_on_few_points_are_flattened():
    weights = np.exp(-np.outer([0.01, 1.0], np.arange(100)))
    weights /= weights.sum(axis=1, keepdims=True)
    ample, thin = tempered(weights, dimensions=2)
    assert ample == pytest.approx(weights[0])
    assert effective_size(weights[1]) < 3
    assert 16 <= effective_size(thin) < 25
    assert thin.sum() == pytest.approx(1)
