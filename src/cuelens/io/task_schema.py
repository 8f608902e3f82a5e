"""What a task file may hold."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from cuelens import limits
from cuelens.data.task import Task
from cuelens.errors import InputError, check_count
from cuelens.schema import Schema, as_written, whole_number


class PatternTable(Schema):
    """A pattern written as `{ trials = 19, probability = 0.895 }`, which is the second outcome's."""

    location = " under [patterns]"

    trials: Annotated[int, Field(ge=1)]
    probability: Annotated[float, Field(ge=0, le=1)]


# A pattern written as `[2, 17]`: how often it ends in the first outcome, and in the second.
OutcomeCounts = Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=2, max_length=2)]


class TaskFile(Schema):
    """The settings of a task file, with those of the preset that it is `based_on` filled in."""

    name: Annotated[str, BeforeValidator(str)] = "custom"  # a year, say, needs no quotes
    based_on: str | None = None
    cards: list[str] | None = Field(None, description='a list of names in quotes, such as ["fever", "rash"]')
    outcomes: list[str] = Field(description='a list of two names in quotes, such as outcomes = ["sun", "rain"]')
    block: Annotated[int, whole_number(1, limits.SESSION_TRIALS)] = Task.block
    patterns: dict[str, OutcomeCounts | PatternTable] = Field(
        min_length=1,
        description="a [patterns] table whose lines give two counts, as in 0001 = [2, 17], or a count and a "
        "probability from 0 to 1, as in 0001 = { trials = 19, probability = 0.895 }",
    )
    # Only `serve` reads these, so it checks them.
    experiment: dict[str, Any] = Field({}, description="a table that starts with the line [experiment]")

    @field_validator("patterns")
    @classmethod
    def _check_digits(cls, patterns: dict[str, Any]) -> dict[str, Any]:
        n_cards = check_count("The number of cards (a pattern's digits)", _count_cards(patterns), 1, limits.CARDS)
        for bits in patterns:
            if len(bits) != n_cards or not re.fullmatch("[01]+", bits):
                raise InputError(f"the pattern {bits!r} must be {n_cards} digits, each 0 or 1.")
        for card in range(n_cards):
            if all(bits[card] == "0" for bits in patterns):
                raise InputError(f"card {card + 1} is in no pattern. Remove its digit.")
        return patterns

    @field_validator("patterns")
    @classmethod
    def _check_trials(cls, patterns: dict[str, Any]) -> dict[str, Any]:
        deck_trials = 0
        for bits, entry in patterns.items():
            trials = entry.trials if isinstance(entry, PatternTable) else sum(entry)
            if trials == 0:
                raise InputError(f"the pattern {bits} = {entry} has no trials. Give it some, or remove its line.")
            deck_trials += trials
        check_count("The number of trials under [patterns]", deck_trials, 1, limits.SESSION_TRIALS)
        return patterns

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _check_different_names("outcomes", self.outcomes, 2)
        if self.cards is not None:
            _check_different_names("cards", self.cards, _count_cards(self.patterns))
        return self


def _count_cards(patterns: dict[str, Any]) -> int:
    """The number of digits in the first pattern."""
    return len(next(iter(patterns)))


def _check_different_names(setting: str, names: list[str], count: int) -> None:
    """Data files are matched to names without regard to case or outer spaces, so names must differ in more."""
    different = {name.strip().casefold() for name in names if name.strip()}
    if len(names) != count or len(different) != count:
        raise InputError(f"{setting} must be a list of {count} different names in quotes, not {as_written(names)}.")
