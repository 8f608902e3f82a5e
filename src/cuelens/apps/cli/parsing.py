"""How the text of an option becomes the value that the library takes."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from cuelens.errors import InputError, check_choice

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


def parse_design(
    groups: list[str] | None,
    between: list[str] | None,
    conditions: list[str] | None,
    within: list[str] | None,
    orders: list[str] | None,
    practice: list[str] | None = None,
    covariates: list[str] | None = None,
) -> dict[str, Any]:
    """The keywords that describe a design to `simulate`, `power` or `schedule`. Those not given are left out.

    Args:
        groups: As in `patients:rate=0.1,0.05`, `watchers:mode=observe`, or a bare `controls`.
        between: Columns, each text with one or several.
        conditions: As in `off:rate=0.1,0.05` or a bare `on`. This and the next two can start with `GROUP:`.
        within: Columns, each text with one or several.
        orders: As in `off then on=3`.
        practice: As in `rate=0.05`.
        covariates: As in `age:rate=-0.5`, or a bare `age`.
    """
    design: dict[str, Any] = {}
    for option, texts in {"groups": groups, "covariates": covariates}.items():
        for text in texts or []:
            name, _, setting = text.partition(":")
            design.setdefault(option, {}).setdefault(name, {}).update(_parse_setting(setting))
    for option, texts in {"between": between, "within": within}.items():
        if texts:
            design[option] = parse_list(",".join(texts))

    def owner(group: list[str]) -> dict[str, Any]:
        """The settings of the group that an option names, or else those of the whole design."""
        if not group:
            return design
        check_choice("--group", ":".join(group), design.get("groups", {}))
        return design["groups"][":".join(group)]

    for text in conditions or []:
        names = text.split(":")
        setting = names.pop() if "=" in names[-1] else ""
        if not names:
            raise InputError(f"{text!r} must start with the condition's name, as in off:{text}.")
        *group, name = names
        owner(group).setdefault("conditions", {}).setdefault(name, {}).update(_parse_setting(setting))
    for option, texts in {"orders": orders, "practice": practice}.items():
        for text in texts or []:
            *group, setting = text.split(":")
            owner(group).setdefault(option, {}).update(_parse_spreads([setting]))
    return design


def _parse_setting(text: str) -> dict[str, Any]:
    """A parameter, `mode=observe`, `sessions=1`, or nothing."""
    if not text:
        return {}
    ((name, value),) = parse_pairs([text]).items()
    if name == "mode":
        return {name: value.strip()}
    if name == "sessions":
        return {name: _parse_numbers(value, int, expected="a whole number", most=1)[0]}
    return _parse_spreads([text])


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
