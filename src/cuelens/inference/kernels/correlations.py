"""Comparing many simulated correlations with an observed one."""

import numpy as np

from cuelens.inference.kernels.compiling import compiled

_TIE = 1 - 1e-9  # an equal correlation must count, even if rounding leaves it just short


@compiled
def count_correlations_reaching(simulated: np.ndarray, ideal: np.ndarray, r: np.ndarray) -> np.ndarray:
    """Count the simulations whose correlation with `ideal`, over trials, is at least as far from zero as `r`.

    Args:
        simulated: Simulations × trials × cards weights. One that never varies counts as reaching any `r`.
        ideal: Trials × cards weights.
        r: The observed correlation of each card.

    Returns:
        A count for each card.
    """
    n_simulations, n_trials, n_cards = simulated.shape
    counts = np.zeros(n_cards, np.int64)
    for card in range(n_cards):
        centred_ideal = ideal[:, card] - ideal[:, card].mean()
        threshold = _TIE * r[card] ** 2 * (centred_ideal * centred_ideal).sum()
        for simulation in range(n_simulations):
            total = 0.0
            squares = 0.0
            cross_products = 0.0
            for trial in range(n_trials):
                weight = simulated[simulation, trial, card]
                total += weight
                squares += weight * weight
                cross_products += weight * centred_ideal[trial]
            centred_squares = squares - total * total / n_trials
            # Sxy² / (Sxx Syy) ≥ r², multiplied out so that nothing is divided by zero.
            if cross_products * cross_products >= threshold * centred_squares:
                counts[card] += 1
    return counts
