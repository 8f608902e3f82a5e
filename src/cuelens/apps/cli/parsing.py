"""How the text of an option becomes the value that the library takes."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from cuelens.errors import InputError

if TYPE_CHECKING:
    from cuelens.planning.traits import Spread

Number = TypeVar("Number", int, float)


def parse_list(text: str) -> list[str]:
    """Names from `a, b`."""
    return [name.strip() for name in text.split(",")]


def parse_pairs(texts: list[str] | None) -> dict[str, str]:
    """Each name's value, from an option that is repeated as `name=value`."""
    pairs = {}
    for text in texts or []:
        if "=" not in text:
            raise InputError(f"{text!r} must be a name, then =, then its value.")
        name, value = text.split("=", maxsplit=1)
        pairs[name.strip()] = value
    return pairs


def parse_sizes(text: str) -> int | tuple[int, ...]:
    """The size of every group from `20`, or of each from `9,16`."""
    sizes = _parse_numbers(text, int, expected="a whole number, or several with commas between")
    return sizes[0] if len(sizes) == 1 else sizes


def parse_bounds(texts: list[str] | None) -> dict[str, float]:
    """Each measure's equivalence bound, from `rate=0.1`. A bare number is the bound of the score."""
    named = [text if "=" in text else f"score={text}" for text in texts or []]
    return {
        measure: _parse_numbers(bound, float, expected="one number", most=1)[0]
        for measure, bound in parse_pairs(named).items()
    }


def parse_parameters(texts: list[str] | None, function: Callable[..., object]) -> dict[str, Any]:
    """A model's parameters, from `rate=0.2` or `rate=0.2,0.1`.

    Args:
        texts: Each `--set`.
        function: What will take them as keywords. Its own options, such as `seed`, are not parameters.
    """
    parameters = _parse_spreads(texts)
    options = parameters.keys() & inspect.signature(function).parameters.keys()
    if options:
        raise InputError(f"--set is for a model's parameters, and {min(options)} is not one.")
    return parameters


def parse_groups(texts: list[str] | None) -> dict[str, dict[str, "Spread"]] | None:
    """Each group's parameters, from `patients:rate=0.1,0.05` or a bare `controls`. None if there are no groups."""
    groups: dict[str, dict[str, Spread]] = {}
    for text in texts or []:
        group, _, setting = text.partition(":")
        groups.setdefault(group, {})
        if setting:
            groups[group] |= _parse_spreads([setting])
    return groups or None


def _parse_spreads(texts: list[str] | None) -> dict[str, "Spread"]:
    spreads: dict[str, Spread] = {}
    for name, text in parse_pairs(texts).items():
        mean, *sd = _parse_numbers(text, float, expected="a number, or a mean and an SD with a comma between", most=2)
        spreads[name] = (mean, sd[0]) if sd else mean
    return spreads


def _parse_numbers(text: str, kind: type[Number], expected: str, most: int | None = None) -> tuple[Number, ...]:
    refusal = InputError(f"{text!r} must be {expected}. The decimal mark is a point.")
    parts = text.replace(" ", ",").split(",")  # PowerShell can pass 9,16 on as "9 16"
    if most is not None and len(parts) > most:
        raise refusal
    try:
        return tuple(kind(part) for part in parts)
    except ValueError:
        raise refusal from None
