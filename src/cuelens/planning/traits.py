"""How a parameter is spread over simulated people: a beta distribution between its bounds."""

import sys
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cuelens.errors import InputError, check_number
from cuelens.models.learner import Parameter

Spread = float | tuple[float, float]  # as a user gives it: everyone's value, or a mean and an SD
_LARGEST_SD = 1e9  # no parameter's bounds allow more


class Trait(NamedTuple):
    """The mean and the SD of one parameter in a population. With an SD of 0, everyone has the mean."""

    mean: float
    sd: float = 0.0

    @property
    def varies(self) -> bool:
        return self.sd > 0


Traits = dict[str, Trait]  # by the parameter's name, in the model's order


def mean_and_sd(spread: Spread) -> tuple[Any, Any]:
    """The two parts of what a user gave, still unchecked."""
    if isinstance(spread, tuple | list) and len(spread) == 2:
        return spread[0], spread[1]
    return spread, 0


def check_trait(name: str, parameter: Parameter, mean: float, sd: object) -> Trait:
    """Make sure that people's values can be drawn with this mean and SD.

    Args:
        name: The parameter's name, for messages.
        parameter: Its bounds.
        mean: A value that the parameter can take.
        sd: As the user gave it. One that is lost in rounding error counts as 0.
    """
    trait = Trait(mean, check_number(f"The SD of {name}", sd, 0, _LARGEST_SD))
    if trait.sd < sys.float_info.epsilon * (parameter.high - parameter.low):
        return Trait(mean)
    impossible = (
        f"No distribution of {name} between {parameter.low:g} and {parameter.high:g} "
        f"has a mean of {mean:g} and an SD of {trait.sd:g}."
    )
    if not parameter.low < mean < parameter.high:
        raise InputError(f"{impossible} Move the mean inside those bounds, or give it without an SD.")
    if min(_beta_shapes(trait, parameter)) <= 0:
        raise InputError(f"{impossible} Lower the SD.")
    return trait


def draw_values(trait: Trait, parameter: Parameter, n_people: int, rng: np.random.Generator) -> np.ndarray:
    """Each person's value of one parameter, from a trait that has passed `check_trait`."""
    if not trait.varies:
        return np.full(n_people, trait.mean)
    a, b = _beta_shapes(trait, parameter)
    return parameter.low + (parameter.high - parameter.low) * rng.beta(a, b, n_people)


def values_at(trait: Trait, parameter: Parameter, normal_scores: np.ndarray) -> np.ndarray:
    """The values that stand as high in the trait's distribution as these scores do in the standard normal one."""
    if not trait.varies:
        return np.full(len(normal_scores), trait.mean)
    a, b = _beta_shapes(trait, parameter)
    return parameter.low + (parameter.high - parameter.low) * special.betaincinv(a, b, special.ndtr(normal_scores))


def _beta_shapes(trait: Trait, parameter: Parameter) -> tuple[float, float]:
    """The beta distribution's a and b, by the method of moments. They are positive only if there is one."""
    width = parameter.high - parameter.low
    mean = (trait.mean - parameter.low) / width
    variance = (trait.sd / width) ** 2
    concentration = mean * (1 - mean) / variance - 1
    return mean * concentration, (1 - mean) * concentration
