"""The one error that users' mistakes raise, and the checks that options share."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """A mistake in a file or an option. The message names the cause and the remedy."""


class NotEnoughData(InputError):
    """The study lacks what an analysis needs. A report shows the message in place of the section."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names separated by commas, cut short where there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def as_names(given: Any) -> list[Any]:
    """One name or several, as a list."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def check_choice(kind: str, name: object, known: Iterable[str]) -> None:
    known = list(known)
    if not isinstance(name, str) or name not in known:
        close = get_close_matches(str(name), known, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listing(known, 30) or 'none'}.")


def check_count(name: str, value: Any, low: int = 1, high: int = 10**9) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def check_seed(seed: Any) -> int:
    return check_count("seed", seed, 0, 2**63 - 1)
