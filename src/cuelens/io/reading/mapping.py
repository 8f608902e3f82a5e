"""What a user says about a table's columns and values, in `columns=` or a TOML file."""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from cuelens.errors import InputError, check_choice, check_count
from cuelens.io.task_file import read_toml

ROLES = ("participant", "session", "group", "block", "trial", "cards", "outcome", "response", "correct")
CARD_CODINGS = ("bits", "card numbers", "pattern letters", "pattern numbers", "pattern numbers from 0")


@dataclass(frozen=True)
class FileMapping:
    columns: dict[str, Any] = field(default_factory=dict)  # role: column; "" for none
    outcome: dict[str, Any] = field(default_factory=dict)  # value: one of the task's outcomes, or "missing"
    response: dict[str, Any] = field(default_factory=dict)  # the same, or a table of them for each `response_by`
    response_by: str = ""  # a column on which the response keys depend
    cards: dict[str, Any] = field(default_factory=dict)  # value: a card's number, or a pattern's bits
    card_coding: str = ""
    group: dict[str, Any] = field(default_factory=dict)  # value: the group's name
    group_letters: int = 0  # the group is this many letters from the start of the id
    file_name: str = ""  # such as "{participant}_{session}_*"
    keep: dict[str, Any] = field(default_factory=dict)  # column: the values of rows that are trials
    drop: dict[str, Any] = field(default_factory=dict)  # column: the values of rows that are not
    feedback_after_timeout: bool = True
    line_up_cards: bool = True

    def __post_init__(self) -> None:
        for setting in fields(self):
            kind = dict if setting.type == dict[str, Any] else type(setting.default)
            if not isinstance(getattr(self, setting.name), kind):
                needed = {dict: "a table", str: "text in quotes", int: "a whole number", bool: "true or false"}[kind]
                raise InputError(f"The mapping's {setting.name} must be {needed}.")
        for role, column in self.columns.items():
            check_choice("role of a column", role, ROLES)
            if not all(isinstance(name, str) for name in (as_list(column) if role == "cards" else [column])):
                raise InputError(f"The column for {role} must be a name in quotes, not {column!r}.")
        check_count("group_letters", self.group_letters, 0, 100)
        if self.card_coding:
            check_choice("card_coding", self.card_coding, CARD_CODINGS)
        parts = re.findall(r"\{(.*?)\}", self.file_name)
        for part in parts:
            check_choice("part of file_name", part, ROLES[:4])
        if len(parts) > len(set(parts)):
            raise InputError("file_name may hold each {part} only once.")

    def named_columns(self) -> list[str]:
        return [name for column in self.columns.values() for name in as_list(column) if name]

    def parts_of(self, stem: str) -> dict[str, str] | None:
        """What a file's name says, by `file_name`; None if it does not match."""
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(self.file_name)).replace(r"\*", ".*")
        match = re.fullmatch(pattern + r"(\.\w+)?", stem)
        return match.groupdict() if match else None


def load_mapping(mapping: str | Path | dict[str, Any] | None, columns: dict[str, Any] | None) -> FileMapping:
    settings = read_toml(Path(mapping)) if isinstance(mapping, str | Path) else mapping or {}
    try:
        if not all(isinstance(table, dict) for table in (settings, columns or {})):
            raise InputError("columns must be a dict, and mapping a dict or the path of a TOML file.")
        for name in settings:
            check_choice("setting", name, [setting.name for setting in fields(FileMapping)])
        rules = FileMapping(**settings)
        named = rules.columns | (columns or {})
        if isinstance(named.get("cards"), str) and "," in named["cards"]:
            named["cards"] = [name.strip() for name in named["cards"].split(",")]
        return replace(rules, columns=named, keep=_undotted(rules.keep), drop=_undotted(rules.drop))
    except InputError as error:
        raise InputError(f"{mapping}: {error}" if isinstance(mapping, str | Path) else str(error)) from None


def _undotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML takes a column such as trials.thisN, unless it is in quotes, for a table within a table."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= _undotted(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return flat


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
