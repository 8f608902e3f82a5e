"""Small functions for learners, written so that the compiler can run them on many parameter values at once."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

# Not "nnan" or "ninf": a learner that produces NaN must be noticed.
COMPILE_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}
inline = register_jitable(forceinline=True, **COMPILE_OPTIONS)

_TAYLOR = tuple(1 / math.factorial(power) for power in range(12))
_LN2 = math.log(2)
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@inline
def exp(x: float) -> float:
    """e to the x, to 13 digits, for |x| up to 700. The C library's version cannot be vectorised."""
    x = 700.0 if x > 700.0 else -700.0 if x < -700.0 else x
    twos = np.floor(x * (1 / _LN2) + 0.5)
    r = x - twos * _LN2
    r2, c = r * r, _TAYLOR
    low = c[0] + c[1] * r + r2 * (c[2] + c[3] * r)
    middle = c[4] + c[5] * r + r2 * (c[6] + c[7] * r)
    high = c[8] + c[9] * r + r2 * (c[10] + c[11] * r)
    power_of_two = np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)
    return (low + r2 * r2 * (middle + r2 * r2 * high)) * power_of_two


@inline
def log(x: float) -> float:
    """The natural logarithm of a positive number, to 13 digits, for the same reason."""
    twos = (np.float64(x).view(np.int64) - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(np.float64(x).view(np.int64) - (twos << 52)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    z2, arrays = z * z, 0.0
    for power in range(15, 0, -2):
        arrays = arrays * z2 + 2 / power
    return np.int32(twos) * _LN2 + z * arrays


@inline
def logistic(x: float) -> float:
    """A probability from log-odds (Speekenbrink et al., Eq. 1)."""
    return 1.0 / (1.0 + exp(-x))


@inline
def dot(weights: np.ndarray | tuple[float, ...], cards: tuple[float, ...]) -> float:
    """The sum of the weights of the cards shown. Weights past the last card are ignored."""
    total = 0.0
    for card in range(len(cards)):
        total += weights[card] * cards[card]
    return total
