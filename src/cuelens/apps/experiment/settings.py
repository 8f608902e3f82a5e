"""The [experiment] table of a task file."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from cuelens import limits
from cuelens.data.task import Task
from cuelens.errors import InputError, check_choice, check_count, check_number, check_seed
from cuelens.io.task_file import read_toml
from cuelens.planning.schedule import ORDERS, OUTCOMES

_WORDING = read_toml(Path(__file__).with_name("wording.toml"))
_CHOICES = {
    "story": ("weather", "ice_cream"),
    "version": ("feedback", "paired_associate"),
    "outcomes": OUTCOMES,
    "order": ORDERS,
}


@dataclass(frozen=True)
class Settings:
    story: str = "weather"
    version: str = "feedback"
    blocks: int = 0  # 0 is one pass through the deck
    test_trials: int = 0  # without feedback, at the end; the paired-associate version has one block unless told
    time_limit: float = 0  # seconds; 0 is none
    feedback_seconds: float = 2
    ratings: bool = True
    outcomes: str = "sampled"
    order: str = "individual"
    repeats: bool = True
    seed: int = 0  # of a shared order
    keys: list[str] = field(default_factory=lambda: ["f", "j"])
    language: str = "en"
    direction: str = "ltr"
    text: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task) -> "Settings":
        given: dict[str, Any] = dict(task.experiment)
        for name in given:
            check_choice("setting under [experiment]", name, [each.name for each in fields(cls)])
        if given.get("version") == "paired_associate":
            given.setdefault("test_trials", task.block)
        found = cls(**given)
        for name, choices in (_CHOICES | {"direction": ("ltr", "rtl")}).items():
            check_choice(name, getattr(found, name), choices)
        for name, kind in {"ratings": bool, "repeats": bool, "language": str, "text": dict, "keys": list}.items():
            if not isinstance(getattr(found, name), kind):
                raise InputError(
                    f"Under [experiment], write {name} in the same way as its default, {getattr(cls(), name)!r}."
                )
        check_count("blocks", found.blocks, 0, limits.SESSION_TRIALS // task.block)
        check_count("test_trials", found.test_trials, 0, limits.SESSION_TRIALS - found.learning_trials(task))
        check_number("time_limit", found.time_limit, 0, 3600)
        check_number("feedback_seconds", found.feedback_seconds, 0, 60)
        check_seed(found.seed)
        if len(found.keys) != 2 or len({key.casefold() for key in found.keys if isinstance(key, str) and key}) != 2:
            raise InputError('keys must be two different keys, such as ["f", "j"] or ["ArrowLeft", "ArrowRight"].')
        if found.story == "ice_cream" and len(task.cards) > 4:
            raise InputError("The ice cream figure has four features. For more cards, use the weather story.")
        for name, words in found.text.items():
            check_choice("text", name, _WORDING["both"] | _WORDING[found.story])
            if not isinstance(words, str):
                raise InputError(f"The text {name} must be in quotes.")
        return found

    def learning_trials(self, task: Task) -> int:
        return self.blocks * task.block or task.trials

    def for_page(self, task: Task) -> dict[str, Any]:
        text = _WORDING["both"] | _WORDING[self.story] | self.text
        text |= {
            name: text[name] or word[0].upper() + word[1:] for name, word in zip(("first", "second"), task.outcomes)
        }
        shown = ("story", "version", "time_limit", "feedback_seconds", "keys", "language", "direction")
        return {name: getattr(self, name) for name in shown} | {"text": text, "outcomes": task.outcomes}
