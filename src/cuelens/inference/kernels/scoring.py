"""Turning log-odds into likelihoods, for `LANES` parameter values side by side.

`margins[t, lane]` is the log-odds, before scaling, of the response that was given on the t-th
answered trial. So that response has the probability logistic(scaling × margin).
"""

from typing import Any

import numpy as np

from cuelens.inference.kernels.compiling import helper
from cuelens.models.maths import exp, inline, logistic

LANES = 32  # four of the widest vector registers, enough to hide the wait for each result

# One record holds all that is kept for each lane. With fields at fixed distances the compiler knows
# that they do not overlap, which it needs to vectorise; with separate arrays it would not.
LANE_FIELDS = np.dtype(
    [
        ("scaling", float, LANES),
        ("nll", float, LANES),  # the negative log-likelihood
        ("product", float, LANES),  # of likelihoods, or of factors whose logarithm is yet to be taken
        ("slope", float, LANES),  # the first derivative of the log-likelihood by the scaling
        ("curvature", float, LANES),  # minus the second
        ("third", float, LANES),  # the third
        ("n_responses", np.int64),  # the rows of `margins` that are filled
    ],
    align=True,
)
Lanes = Any  # such a record

_LONGEST_PRODUCT = 1000  # factors between 1 and 2 that a float can hold, as it overflows at 2^1024
_TINY = 1e-300  # added to a divisor that is 0 when every margin is

# Solving for the scaling.
_MOST_ITERATIONS = 100
_LEAST_HALLEY_DIVISOR = 0.5  # so that a step is at most twice Newton's
_SHORT_STEP = 0.1  # the share by which the curvature may change over a step whose result is foretold
_SETTLED_IF_SHORT = 0.05  # a gain in log-likelihood that three derivatives foretell well enough
_SETTLED = 1e-7  # a gain that is not worth a step of any length

# Forecasting.
_RESCALE_BELOW = 1e-3  # the total weight of the points, long before any could underflow
_LEAST_WEIGHT = 1e-100  # keeps hopeless points out of subnormal numbers, which are slow


@helper
def score_lanes(margins: np.ndarray, lanes: Lanes, low: float, high: float) -> None:
    """Set each lane's `nll`, and if `low` < `high` first set its `scaling` to the best between them.

    The log-likelihood is concave in the scaling, so Halley's method finds the one optimum.
    """
    if low >= high:
        _sum_over_responses(margins, lanes, False)
        return
    _guess_scaling(margins, lanes, low, high)
    for _ in range(_MOST_ITERATIONS):
        _sum_over_responses(margins, lanes, True)
        if _improve_scaling(lanes, low, high) == 0:
            break


@inline
def _sum_over_responses(margins: np.ndarray, lanes: Lanes, derivatives: bool) -> None:
    """Set each lane's `nll` at its scaling, and its three derivatives if they are wanted.

    A response with log-odds x adds max(-x, 0) + log(1 + exp(-|x|)). The terms 1 + exp(-|x|) are
    multiplied up, so that one logarithm serves many trials.
    """
    for lane in range(LANES):
        lanes.nll[lane] = 0.0
        lanes.slope[lane] = 0.0
        lanes.curvature[lane] = 0.0
        lanes.third[lane] = 0.0
    for first in range(0, lanes.n_responses, _LONGEST_PRODUCT):
        for lane in range(LANES):
            lanes.product[lane] = 1.0
        for t in range(first, min(lanes.n_responses, first + _LONGEST_PRODUCT)):
            for lane in range(LANES):
                margin = margins[t, lane]
                x = lanes.scaling[lane] * margin
                tail = exp(-abs(x))
                lanes.product[lane] *= 1.0 + tail
                lanes.nll[lane] -= 0.0 if x > 0.0 else x
                if derivatives:
                    p_other = (tail if x > 0.0 else 1.0) / (1.0 + tail)  # of the response not given
                    curvature = margin * margin * p_other * (1.0 - p_other)
                    lanes.slope[lane] += margin * p_other
                    lanes.curvature[lane] += curvature
                    lanes.third[lane] += curvature * margin * (1.0 - 2.0 * p_other)
        for lane in range(LANES):
            lanes.nll[lane] += np.log(lanes.product[lane])


@inline
def _guess_scaling(margins: np.ndarray, lanes: Lanes, low: float, high: float) -> None:
    """Start from 2 × mean / variance, which would be the best scaling if the margins were normal."""
    # No derivative has been computed yet, so their fields serve for the sum and the sum of squares.
    for lane in range(LANES):
        lanes.slope[lane] = 0.0
        lanes.curvature[lane] = _TINY
    for t in range(lanes.n_responses):
        for lane in range(LANES):
            lanes.slope[lane] += margins[t, lane]
            lanes.curvature[lane] += margins[t, lane] * margins[t, lane]
    for lane in range(LANES):
        total = lanes.slope[lane]
        squares = lanes.curvature[lane]
        # The floor keeps the guess within twice Newton's step from a scaling of zero.
        spread = max(squares - total * total / max(lanes.n_responses, 1), squares / 2)
        lanes.scaling[lane] = min(max(2 * total / spread, low), high)


@inline
def _improve_scaling(lanes: Lanes, low: float, high: float) -> int:
    """Take one step of Halley's method in each lane, and return how many lanes need another.

    Where the step is short, `nll` is moved to the new scaling too, so that a last step needs no evaluation.
    """
    n_unsettled = 0
    for lane in range(LANES):
        scaling = lanes.scaling[lane]
        curvature = lanes.curvature[lane] + _TINY
        skew = lanes.third[lane] / curvature
        newton_step = lanes.slope[lane] / curvature
        halley_step = newton_step / max(1.0 - 0.5 * newton_step * skew, _LEAST_HALLEY_DIVISOR)
        step = min(max(scaling + halley_step, low), high) - scaling
        lanes.scaling[lane] = min(max(scaling + step, low), high)  # again, against rounding
        gain = step * lanes.slope[lane]
        if abs(step * skew) < _SHORT_STEP:
            # Taylor's series gives the result, which saves another pass over the trials.
            lanes.nll[lane] -= gain - curvature * step * step * (0.5 - step * skew / 6)
            n_unsettled += gain > _SETTLED_IF_SHORT
        else:
            n_unsettled += gain > _SETTLED
    return n_unsettled


@inline
def mix_lanes(margins: np.ndarray, lanes: Lanes, n_new: int, n_earlier: int, forecasts: np.ndarray) -> None:
    """Fold more parameter values into a sequential Bayesian forecast. All are equally likely at first.

    The earlier values together act as one more lane, so nothing need be kept for each of them.

    Args:
        margins: Responses × LANES, of the new values.
        lanes: It holds the scaling of the new values.
        n_new: How many lanes hold new values.
        n_earlier: How many values have been folded in already.
        forecasts: The probability that those gave to each response, knowing only the responses
            before it. It is changed to take in the new values.
    """
    # A value's weight is the product of its likelihoods so far.
    earlier_weight = float(n_earlier)
    for lane in range(LANES):
        lanes.product[lane] = 1.0 if lane < n_new else 0.0
    total_before = float(n_earlier + n_new)
    for t in range(lanes.n_responses):
        earlier_weight *= forecasts[t]
        total = earlier_weight
        for lane in range(LANES):
            weight = lanes.product[lane] * logistic(lanes.scaling[lane] * margins[t, lane])
            lanes.product[lane] = weight
            total += weight
        forecasts[t] = total / total_before
        total_before = total
        if total < _RESCALE_BELOW:
            earlier_weight = earlier_weight / total + _LEAST_WEIGHT
            for lane in range(LANES):
                lanes.product[lane] = lanes.product[lane] / total + _LEAST_WEIGHT if lane < n_new else 0.0
            total_before = 1.0
