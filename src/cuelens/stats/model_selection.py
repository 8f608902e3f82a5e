"""Random-effects model selection (Stephan et al., 2009; Rigoux et al., 2014)."""

from typing import NamedTuple

import numpy as np
from scipy import special

_MOST_ITERATIONS = 10_000
_CONVERGED = 1e-6
_QUANTILES = (np.arange(1000) + 0.5) / 1000  # at which the exceedance probability's integral is evaluated


class ModelSelection(NamedTuple):
    shares: np.ndarray  # the expected share of people who follow each model
    protected_exceedance: np.ndarray  # the probability that each model is the commonest


def select_models(log_evidence: np.ndarray) -> ModelSelection:
    """Estimate how common each model is, given people × models log evidences."""
    n_models = log_evidence.shape[1]
    # Variational Bayes for the Dirichlet posterior of the shares, from a flat prior.
    counts = np.ones(n_models)
    for _ in range(_MOST_ITERATIONS):
        expected_log_shares = special.digamma(counts) - special.digamma(counts.sum())
        previous = counts
        counts = 1 + special.softmax(log_evidence + expected_log_shares, axis=1).sum(axis=0)
        if np.abs(counts - previous).max() < _CONVERGED:
            break

    # The Bayesian omnibus risk: the probability that all the models are equally common.
    log_normaliser = special.gammaln(counts.sum()) - special.gammaln(counts).sum() - special.gammaln(n_models)
    divergence_from_prior = log_normaliser + (counts - 1) @ expected_log_shares
    evidence_if_unequal = special.logsumexp(log_evidence + expected_log_shares, axis=1).sum() - divergence_from_prior
    evidence_if_equal = special.logsumexp(log_evidence, axis=1, b=1 / n_models).sum()
    omnibus_risk = special.expit(evidence_if_equal - evidence_if_unequal)

    protected = _exceedance(counts) * (1 - omnibus_risk) + omnibus_risk / n_models
    return ModelSelection(counts / counts.sum(), protected)


def _exceedance(counts: np.ndarray) -> np.ndarray:
    """A Dirichlet is a set of independent gammas, and a model exceeds the rest when its gamma is the largest."""
    models = np.arange(len(counts))
    values = special.gammaincinv(counts[:, None], _QUANTILES)  # models × quantiles
    rival_is_below = special.gammainc(counts[:, None, None], values)  # rivals × models × quantiles
    rival_is_below[models, models] = 1
    exceedance = rival_is_below.prod(axis=0).mean(axis=1)
    return exceedance / exceedance.sum()
