"""Reading a task from a preset or a TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from cuelens import limits
from cuelens.data.task import Task, card_columns
from cuelens.errors import InputError, check_choice, check_count, check_number

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"))}


def load_task(task: Task | str | Path = "weather") -> Task:
    """A preset by name, or the task in a TOML file."""
    if isinstance(task, Task):
        return task
    path = PRESETS.get(str(task), Path(str(task)))
    if not path.suffix and not path.is_file():
        check_choice("task", task, [*PRESETS, "the path of a .toml file"])
    settings = read_toml(path)
    try:
        return make_task({"name": path.stem} | settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror}). Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path}: is not valid TOML ({error}). Correct it, and save it as UTF-8.") from None


def make_task(settings: dict[str, Any]) -> Task:
    """Validate the contents of a task file."""
    for key in settings:
        check_choice("setting", key, ["name", "based_on", "cards", "outcomes", "block", "patterns", "experiment"])
    if not isinstance(settings.get("experiment", {}), dict):
        raise InputError("experiment must be a table: start it with the line [experiment].")
    if "based_on" in settings:
        check_choice("preset", settings["based_on"], PRESETS)
        base = load_task(settings["based_on"]).settings()
        settings = base | settings | {"experiment": base["experiment"] | settings.get("experiment", {})}

    deck = settings.get("patterns")
    if not isinstance(deck, dict) or not deck:
        raise InputError("no patterns. Add a [patterns] table with lines such as 0001 = [2, 17].")
    width = check_count("The number of cards", len(next(iter(deck))), 1, limits.CARDS)
    for bits in deck:
        if not re.fullmatch(f"[01]{{{width}}}", bits):
            raise InputError(f"the pattern {bits!r} must be {width} digits, each 0 or 1.")
    patterns = np.array([[int(bit) for bit in bits] for bits in deck], np.int8)
    if not patterns.any(axis=0).all():
        raise InputError(f"card {patterns.any(axis=0).argmin() + 1} is in no pattern. Remove its digit.")
    frequencies, probabilities = map(np.array, zip(*(_pattern_entry(*item) for item in deck.items())))
    check_count("The number of trials in the deck", int(frequencies.sum()), 1, limits.SESSION_TRIALS)
    first, second = _names("outcomes", settings.get("outcomes"), 2)
    return Task(
        name=str(settings.get("name", "custom")),
        cards=_names("cards", settings.get("cards", card_columns(width)), width),
        outcomes=(first, second),
        patterns=patterns,
        frequencies=frequencies,
        probabilities=probabilities,
        block=check_count("block", settings.get("block", 50), 1, limits.SESSION_TRIALS),
        experiment=settings.get("experiment", {}),
    )


def _pattern_entry(bits: str, entry: Any) -> tuple[int, float]:
    if isinstance(entry, list) and len(entry) == 2:
        first, second = (check_count(f"Each count of pattern {bits}", count, 0) for count in entry)
        return check_count(f"The trials of pattern {bits}", first + second), second / (first + second)
    if isinstance(entry, dict) and set(entry) == {"trials", "probability"}:
        trials = check_count(f"The trials of pattern {bits}", entry["trials"])
        return trials, check_number(f"The probability of pattern {bits}", entry["probability"], 0, 1)
    raise InputError(f"write pattern {bits} as two counts, [2, 17], or as {{ trials = 19, probability = 0.895 }}.")


def _names(kind: str, names: Any, count: int) -> tuple[str, ...]:
    texts = isinstance(names, list) and all(isinstance(name, str) and name.strip() for name in names)
    if texts and len(names) == len({name.strip().casefold() for name in names}) == count:
        return tuple(name.strip() for name in names)
    raise InputError(f"{kind} must be a list of {count} different names in quotes, not {names!r}.")
