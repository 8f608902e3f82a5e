"""Recognising the usual names of columns, and the software that wrote a table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from cuelens.io.task_file import read_toml

_VOCABULARY = read_toml(Path(__file__).with_suffix(".toml"))
NAMES: dict[str, list[str]] = _VOCABULARY["names"]
PRACTICE = re.compile(r"prac|.*practi[cs]e")
WORDS: dict[str, list[str]] = _VOCABULARY["words"]


@dataclass(frozen=True, eq=False)
class Software:
    """A preset mapping."""

    name: str = ""
    signs: Sequence[str] = ()
    names: dict[str, list[str]] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    missed: Sequence[str] = ()
    drop: dict[str, list[str]] = field(default_factory=dict)
    escape: str | None = None
    prefilled: bool = False
    loops: bool = False  # whether it has a counter and a column of responses for each loop, practice included

    def ignores(self, column: str) -> bool:
        return any(fnmatchcase(column.casefold(), pattern.casefold()) for pattern in self.ignore)


SOFTWARE = [Software(name, **settings) for name, settings in _VOCABULARY["software"].items()]
_UNKNOWN = Software()


def recognise_software(header: Iterable[str], file_name: str) -> Software:
    header = list(header)
    for software in SOFTWARE:
        for sign in software.signs:
            if file_name.lower().endswith(sign) or any(fnmatchcase(column, sign) for column in header):
                return software
    return _UNKNOWN


@lru_cache(4096)
def squash(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def columns_named(patterns: Iterable[str], header: Sequence[str]) -> list[list[str]]:
    """The columns that match each pattern, for the patterns that any match."""
    matches = ([column for column in header if fnmatchcase(squash(column), pattern)] for pattern in patterns)
    return [columns for columns in matches if columns]


def numbered_columns(header: Sequence[str]) -> list[str]:
    """The first family such as card1, card2, card3, in the order of its numbers."""
    for stem in NAMES["numbered"]:
        found = [re.fullmatch(rf"{stem}(\d\d?|[a-l])", squash(column), re.ASCII) for column in header]
        family = sorted((match[1].zfill(2), column) for match, column in zip(found, header) if match)
        if len(family) > 1 or (family and stem == "card"):
            return [column for _, column in family]
    return []


def is_usual(name: str) -> bool:
    bare = squash(name)
    return any(bare in names for names in NAMES.values()) or bare.rstrip("0123456789") in NAMES["numbered"]
