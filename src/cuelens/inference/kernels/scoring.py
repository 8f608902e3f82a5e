"""Turning log-odds into likelihoods, for `LANES` parameter values side by side.

`margins[t, lane]` is the log-odds of the response that was given on the t-th answered trial, before scaling.
"""

import numpy as np

from cuelens.inference.kernels.compiling import helper
from cuelens.models.maths import exp, inline, logistic

LANES = 32
SCRATCH_ROWS = 6
_SCALING, _NLL, _PRODUCT, _SLOPE, _CURVE, _TWIST = range(0, SCRATCH_ROWS * LANES, LANES)
_SHORT_GAIN = 0.05
_SAFE_PRODUCT = 1000  # factors between 1 and 2 that one product can hold


@inline
def _accumulate(margins: np.ndarray, count: int, sums: np.ndarray, derivatives: bool) -> None:
    """The negative log-likelihood at each lane's scaling, with one logarithm for many trials."""
    for cell in range(_NLL, SCRATCH_ROWS * LANES):
        sums[cell] = 0.0
    for first in range(0, count, _SAFE_PRODUCT):
        for lane in range(LANES):
            sums[_PRODUCT + lane] = 1.0
        for t in range(first, min(count, first + _SAFE_PRODUCT)):
            for lane in range(LANES):
                margin = margins[t, lane]
                x = sums[_SCALING + lane] * margin
                tail = exp(-abs(x))
                sums[_PRODUCT + lane] *= 1.0 + tail
                sums[_NLL + lane] -= 0.0 if x > 0.0 else x
                if derivatives:
                    miss = (tail if x > 0.0 else 1.0) / (1.0 + tail)
                    curve = margin * margin * miss * (1.0 - miss)
                    sums[_SLOPE + lane] += margin * miss
                    sums[_CURVE + lane] += curve
                    sums[_TWIST + lane] += curve * margin * (1.0 - 2.0 * miss)
        for lane in range(LANES):
            sums[_NLL + lane] += np.log(sums[_PRODUCT + lane])


@helper
def score_lanes(margins: np.ndarray, count: int, sums: np.ndarray, low: float, high: float) -> None:
    """Put each lane's negative log-likelihood in the second row of `sums`, for the scaling in its first row.

    If low < high, the scaling is set to its best value between them. The likelihood is concave in it, so Halley's
    method finds the one optimum. A last short step is not evaluated: three derivatives foretell its result.
    """
    if low >= high:
        _accumulate(margins, count, sums, False)
        return
    for lane in range(LANES):
        sums[_SLOPE + lane], sums[_CURVE + lane] = 0.0, 1e-300
    for t in range(count):
        for lane in range(LANES):
            sums[_SLOPE + lane] += margins[t, lane]
            sums[_CURVE + lane] += margins[t, lane] * margins[t, lane]
    for lane in range(LANES):  # the optimum if the margins were normal, kept within twice Newton's step from zero
        spread = max(sums[_CURVE + lane] - sums[_SLOPE + lane] ** 2 / max(count, 1), sums[_CURVE + lane] / 2)
        sums[_SCALING + lane] = min(max(2 * sums[_SLOPE + lane] / spread, low), high)
    for _ in range(100):
        _accumulate(margins, count, sums, True)
        unsettled = 0
        for lane in range(LANES):
            scaling, slope, curve = sums[_SCALING + lane], sums[_SLOPE + lane], sums[_CURVE + lane] + 1e-300
            newton, twist = slope / curve, sums[_TWIST + lane] / curve
            step = min(max(scaling + newton / max(1.0 - 0.5 * newton * twist, 0.5), low), high) - scaling
            gain, short = step * slope, abs(step * twist) < 0.1
            unsettled += gain > (_SHORT_GAIN if short else 1e-7)
            sums[_SCALING + lane] = min(max(scaling + step, low), high)
            sums[_NLL + lane] -= gain - curve * step * step * (0.5 - step * twist / 6) if short else 0.0
        if not unsettled:
            break


@helper
def mix_lanes(margins: np.ndarray, count: int, sums: np.ndarray, used: int, earlier: int, chances: np.ndarray) -> None:
    """Fold `used` more equally likely parameter values into a sequential Bayesian forecast.

    `chances` holds the probability that the `earlier` values together gave to each response, knowing only the
    responses before it. That mixture acts as one more lane, so nothing is kept for each value.
    """
    belief_in_earlier = float(earlier)
    for lane in range(LANES):
        sums[_PRODUCT + lane] = 1.0 if lane < used else 0.0
    before = float(earlier + used)
    for t in range(count):
        belief_in_earlier *= chances[t]
        after = belief_in_earlier
        for lane in range(LANES):
            belief = sums[_PRODUCT + lane] * logistic(sums[_SCALING + lane] * margins[t, lane])
            sums[_PRODUCT + lane] = belief
            after += belief
        chances[t] = after / before
        before = after
        if after < 1e-3:
            belief_in_earlier = belief_in_earlier / after + 1e-100
            for lane in range(used):
                sums[_PRODUCT + lane] = sums[_PRODUCT + lane] / after + 1e-100
            before = 1.0
