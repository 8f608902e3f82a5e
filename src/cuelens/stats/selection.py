"""Random-effects model selection (Stephan et al., 2009; Rigoux et al., 2014)."""

import numpy as np
from scipy import special


def select_models(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From people × models log evidences: each model's expected share of people, and its protected exceedance."""
    models = evidence.shape[1]
    counts = np.ones(models)
    for _ in range(10_000):
        expected_logs = special.digamma(counts) - special.digamma(counts.sum())
        previous, counts = counts, 1 + special.softmax(evidence + expected_logs, axis=1).sum(axis=0)
        if np.abs(counts - previous).max() < 1e-6:
            break
    divergence = (
        special.gammaln(counts.sum())
        - special.gammaln(counts).sum()
        - special.gammaln(models)
        + (counts - 1) @ expected_logs
    )
    differing = special.logsumexp(evidence + expected_logs, axis=1).sum() - divergence
    all_alike = special.expit(special.logsumexp(evidence, axis=1, b=1 / models).sum() - differing)

    # A Dirichlet is independent gammas: a model exceeds the rest when its gamma is the largest.
    draws = special.gammaincinv(counts[:, None], (np.arange(1000) + 0.5) / 1000)
    below = special.gammainc(counts[:, None, None], draws)
    below[np.arange(models), np.arange(models)] = 1
    exceedance = below.prod(axis=0).mean(axis=1)
    return counts / counts.sum(), exceedance / exceedance.sum() * (1 - all_alike) + all_alike / models
