"""Finding the files of a study, and telling the trials from their companions."""

import glob
import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from cuelens import limits, progress
from cuelens.data.task import Task
from cuelens.errors import InputError
from cuelens.io import database
from cuelens.io.reading.cells import natural
from cuelens.io.reading.formats import SUFFIXES, Sheet, from_frame, open_file
from cuelens.io.reading.mapping import as_list
from cuelens.io.task_file import load_task

COMPANIONS = ("participants", "ratings")
RECORD = "cuelens.json"  # lists the files of a report, which are not data


@dataclass
class Sources:
    expected: list[str]  # columns that the user named
    tables: dict[str, list[Sheet]] = field(default_factory=lambda: {kind: [] for kind in ("trials", *COMPANIONS)})
    task: Task | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    given: set[str] = field(default_factory=set)  # the companions that the user named
    opened: set[Path] = field(default_factory=set)
    databases: int = 0  # whose cards are known to be in the task's order

    def add(self, source: Any, kind: str = "trials") -> None:
        """A DataFrame, a file, a folder, a glob, or a list of them."""
        for item in as_list(source):
            if isinstance(item, pd.DataFrame):
                self.tables[kind].append(from_frame(f"The {kind} table", item))
            elif isinstance(item, str | os.PathLike):
                paths = _expand(Path(item).expanduser())
                for done, path in enumerate(paths):
                    progress.announce("reading", done, len(paths))
                    self._add_file(path, kind)
            else:
                raise InputError(f"Cannot read a {type(item).__name__}. Pass a path, a list of paths or a DataFrame.")

    def add_companions(self, path: Path) -> None:
        """The files that cuelens writes beside a tidy file."""
        for kind in (*COMPANIONS, "task"):
            beside = companion(path, kind)
            if beside.is_file() and kind not in self.given and beside.resolve() not in self.opened:
                self._add_file(beside, kind)
                self.notes.append(f"{beside.name} lies beside {path.name}, and is read with it.")

    def _set_task(self, task: Task, path: Path) -> None:
        decks = [{name: each.settings()[name] for name in ("patterns", "block")} for each in (task, self.task or task)]
        if decks[0] != decks[1]:
            raise InputError(
                f"{path}: its deck or its blocks differ from those of the other files. Analyse them apart."
            )
        self.task = self.task or task

    def _add_file(self, path: Path, kind: str) -> None:
        self.opened.add(path.resolve())
        if path.suffix == ".toml":
            self._set_task(load_task(path), path)
            return
        try:
            if path.stat().st_size > limits.FILE_BYTES:
                raise InputError(f"{path}: is over the limit of {limits.FILE_BYTES >> 30} GB. Split the study.")
            data = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"{path}: cannot be opened ({error.strerror}). Check the path, and close the file."
            ) from None
        self.hashes[path.name if path.name not in self.hashes else str(path)] = hashlib.sha256(data).hexdigest()
        if data.startswith(database.SIGNATURE):
            task, tables = database.read_database(path)
            self._set_task(task, path)
            self.databases += 1
            sheets = [from_frame(str(path), table, name) for name, table in tables.items()]
        else:
            sheets = open_file(path, data, self.expected)
        if not sheets:
            self.notes.append(f"{path}: is empty: it has no rows below a header.")
        for sheet in sheets:
            named = (sheet.tab or path.stem).casefold().rpartition("_")[2]
            self.tables[named if named in COMPANIONS and (sheet.tab or kind == "trials") else kind].append(sheet)


def companion(path: Path, kind: str) -> Path:
    name = kind if path.stem == "trials" else f"{path.stem}_{kind}"
    return path.with_name(name + (".toml" if kind == "task" else ".csv"))


def _expand(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        bids = any(folder.is_dir() for folder in path.glob("sub-*"))
        patterns = [
            "participants.tsv",
            "phenotype/ratings.tsv",
            "code/task.toml",
            "sub-*/**/*_beh.tsv",
            "sub-*/**/*_events.tsv",
        ]
        found = [file for pattern in patterns for file in path.glob(pattern)] if bids else []
        found = found if any(file.name.startswith("sub-") for file in found) else _walk(path)
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    files = [file for file in found if file.is_file() and not file.name.startswith((".", "~$"))]
    if not files:
        cause = "holds no data files" if path.is_dir() else "there is no such file"
        raise InputError(f"{path}: {cause}. Check the path.")
    return sorted(files, key=lambda file: natural(file.as_posix()))


def _walk(folder: Path, results: frozenset[Path] = frozenset()) -> list[Path]:
    """Every data file in a folder and below, except those of a report."""
    if (folder / RECORD).is_file():
        results |= {folder / name for name in [RECORD, *(name for name, _ in recorded_files(folder) or [])]}
    found = []
    for entry in folder.iterdir():
        if entry.is_dir() and not (entry.is_symlink() or entry.name.startswith(".")):
            found += _walk(entry, results)
        elif entry not in results and (
            entry.suffix.lower() in SUFFIXES or entry.name.rpartition("_")[2] == "task.toml"
        ):
            found.append(entry)
    return found


def recorded_files(folder: Path) -> list[tuple[str, str]] | None:
    """The names and hashes that a report's record lists. None if the record is not one."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return [*record["files"].items(), *record.get("earlier", {}).items()]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
