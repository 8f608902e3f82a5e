"""The design of a task: its cards, its patterns and their probabilities."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cuelens import limits
from cuelens.errors import InputError, check_choice, check_count, check_number

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"))}


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """A deck of binary cards with two outcomes. Every probability is that of the second outcome."""

    name: str
    cards: tuple[str, ...]
    outcomes: tuple[str, str]
    patterns: np.ndarray  # patterns × cards, 0 or 1
    frequencies: np.ndarray  # trials of each pattern in one pass through the deck
    probabilities: np.ndarray
    block: int = 50
    experiment: dict[str, Any] = field(default_factory=dict)  # settings for running the task

    def __repr__(self) -> str:
        return f"Task {self.name!r}: {len(self.cards)} cards, {len(self.patterns)} patterns, {self.trials} trials"

    @property
    def trials(self) -> int:
        return int(self.frequencies.sum())

    @property
    def card_columns(self) -> list[str]:
        return card_columns(len(self.cards))

    @cached_property
    def marginals(self) -> np.ndarray:
        """P(second outcome | card present), over all the patterns that hold the card."""
        return (self.frequencies * self.probabilities) @ self.patterns / (self.frequencies @ self.patterns)

    @cached_property
    def validities(self) -> np.ndarray:
        """The true weights of Speekenbrink et al.'s Eq. 1. A slight ridge keeps a deterministic deck's finite."""
        ridge, weights = 1e-6, np.zeros(len(self.cards))
        for _ in range(50):
            fitted = (1 + np.tanh(self.patterns @ weights / 2)) / 2
            slope = (self.frequencies * (self.probabilities - fitted)) @ self.patterns - ridge * weights
            curvature = (self.patterns.T * self.frequencies * fitted * (1 - fitted)) @ self.patterns
            weights += np.linalg.solve(curvature + ridge * np.eye(len(weights)), slope)
        return weights

    @cached_property
    def optimal(self) -> np.ndarray:
        """For each pattern, the likelier outcome as -1 (first) or 1 (second); 0 where they are equally likely."""
        return lean(self.probabilities)

    def find_patterns(self, codes: np.ndarray) -> np.ndarray:
        """The row in `patterns` of each of `pattern_codes`, or -1 where the deck has no such pattern."""
        rows = np.full(2 ** len(self.cards), -1, np.int16)
        rows[pattern_codes(self.patterns)] = np.arange(len(self.patterns))
        return rows[codes]

    def deal(self, sessions: int, trials: int, rng: np.random.Generator) -> np.ndarray:
        """Sessions × trials patterns: the deck shuffled for each session, and again whenever it runs out."""
        deck = np.repeat(np.arange(len(self.patterns)), self.frequencies)
        passes = np.tile(deck, (sessions, -(-trials // len(deck)), 1))
        return rng.permuted(passes, axis=2, out=passes).reshape(sessions, -1)[:, :trials].astype(np.int16)

    def settings(self) -> dict[str, Any]:
        """What a task file would hold. `make_task` turns it back into the task."""
        patterns = {
            "".join(map(str, pattern)): {"trials": int(frequency), "probability": float(probability)}
            for pattern, frequency, probability in zip(self.patterns, self.frequencies, self.probabilities)
        }
        names = {"name": self.name, "cards": list(self.cards), "outcomes": list(self.outcomes)}
        return names | {"block": self.block, "patterns": patterns, "experiment": self.experiment}


def lean(probabilities: np.ndarray) -> np.ndarray:
    """Which side of one half each probability is on, as -1, 0 or 1."""
    return np.sign(np.round(probabilities - 0.5, 9)).astype(np.int8)


def card_columns(count: int) -> list[str]:
    return [f"card{number}" for number in range(1, count + 1)]


def pattern_codes(cards: np.ndarray) -> np.ndarray:
    """Rows of 0 and 1 read as binary numbers, with card 1 as the highest bit."""
    codes = np.zeros(cards.shape[:-1], np.int16)
    for card in range(cards.shape[-1]):
        codes = 2 * codes + cards[..., card]
    return codes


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
