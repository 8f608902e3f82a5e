"""Small functions for learners, which the compiler can run on many parameter values at once.

The C library's `exp` and `log` take one number at a time, and a loop that calls them cannot be
vectorised. These are plain arithmetic, so it can.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

COMPILE_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",  # a check for division by zero would keep loops from being vectorised
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},  # not "nnan" or "ninf": NaN must be noticed
}
# A decorator. The function stays plain Python, and compiled code that calls it takes in its body.
inline = register_jitable(forceinline=True, **COMPILE_OPTIONS)

# A float64 is stored as a sign, an exponent of two with a bias added, and then a mantissa.
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
_BITS_OF_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))

_LN2 = math.log(2)
_LARGEST_POWER = 700.0  # e to the 710 overflows
# With these many terms, both series are good to 13 digits.
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12))
_LOG_SERIES_DEGREE = 15


@inline
def exp(x: float) -> float:
    """e to the x, to 13 digits. Beyond ±700, x counts as ±700."""
    if x > _LARGEST_POWER:
        x = _LARGEST_POWER
    elif x < -_LARGEST_POWER:
        x = -_LARGEST_POWER
    # e^x = 2^exponent × e^r, where r is small enough for a short Taylor series.
    exponent = np.floor(x * (1 / _LN2) + 0.5)
    r = x - exponent * _LN2
    # Estrin's scheme: three parts of the series that need not wait for each other.
    r2 = r * r
    c = _EXP_SERIES
    low = c[0] + c[1] * r + r2 * (c[2] + c[3] * r)
    middle = c[4] + c[5] * r + r2 * (c[6] + c[7] * r)
    high = c[8] + c[9] * r + r2 * (c[10] + c[11] * r)
    # By way of int32, since many processors have no vector instruction from float to int64.
    biased_exponent = np.int64(np.int32(exponent)) + _EXPONENT_BIAS
    power_of_two = np.int64(biased_exponent << _MANTISSA_BITS).view(np.float64)
    return (low + r2 * r2 * (middle + r2 * r2 * high)) * power_of_two


@inline
def log(x: float) -> float:
    """The natural logarithm of a positive number, to 13 digits."""
    # x = 2^exponent × mantissa, with the mantissa between √½ and √2.
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)
    # log(mantissa) = 2 (z + z³/3 + z⁵/5 + ...)
    z = (mantissa - 1) / (mantissa + 1)
    z2 = z * z
    series = 0.0
    for power in range(_LOG_SERIES_DEGREE, 0, -2):
        series = series * z2 + 2 / power
    return np.int32(exponent) * _LN2 + z * series


@inline
def logistic(x: float) -> float:
    """The probability whose log-odds are `x` (Speekenbrink et al., Eq. 1)."""
    return 1.0 / (1.0 + exp(-x))


@inline
def dot(weights: np.ndarray | tuple[float, ...], cards: tuple[float, ...]) -> float:
    """The sum of the weights of the cards shown.

    Args:
        weights: A weight for each card. Any that follow are ignored, so it can be a whole state.
        cards: 1 for each card that is shown, and 0 for the others.
    """
    total = 0.0
    for card in range(len(cards)):
        total += weights[card] * cards[card]
    return total
