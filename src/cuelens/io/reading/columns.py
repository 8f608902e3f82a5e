"""Deciding which column of a sheet plays which role."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cuelens.errors import InputError, listing
from cuelens.io.reading.cells import BLANKS, Cells, key
from cuelens.io.reading.formats import Sheet
from cuelens.io.reading.mapping import ROLES, FileMapping, as_list
from cuelens.io.reading.vocabulary import NAMES, PRACTICE, columns_named, numbered_columns, squash

_BIDS_ENTITIES = {"sub": "participant", "ses": "session", "run": "block", "task": "task"}


@dataclass
class Layout:
    sheet: Sheet
    cards: list[str]
    columns: dict[str, str]  # role: column
    from_name: dict[str, str]  # role: its value, for the whole sheet

    @property
    def lacking(self) -> list[str]:
        has = {"cards": self.cards, "response": "response" in self.columns}
        has["outcome"] = "outcome" in self.columns or "correct" in self.columns
        return [role for role, found in has.items() if not found]


def find_layout(
    sheet: Sheet, mapping: FileMapping, card_names: tuple[str, ...] = (), doubts: list[str] | None = None
) -> Layout:
    """Columns that the user named come first, then the usual names, then those of the software.

    Given a list of `doubts`, an ambiguous role is explained there and left open, in place of an error.
    """
    named = {
        role: [find_column(sheet, name) for name in as_list(names) if name] for role, names in mapping.columns.items()
    }
    taken = {column for columns in named.values() for column in columns}
    header = [column for column in sheet.header if column not in taken and not sheet.software.ignores(column)]
    if sheet.software.loops:
        header = [column for column in header if not PRACTICE.match(column.casefold())]

    def candidates(role: str) -> list[list[str]]:
        return columns_named([*NAMES[role], *sheet.software.names.get(role, [])], header)

    by_name = [columns[0] for columns in columns_named(map(squash, card_names), header)]
    if "cards" in named:
        cards = named["cards"] if all(named["cards"]) else []
    elif family := numbered_columns(header) or (by_name if len(by_name) == len(card_names) else []):
        cards = family
    else:
        cards = [_only(sheet, "cards", columns, []) for columns in candidates("cards")[:1]]
    columns = {role: found[0] for role, found in named.items() if role != "cards" and any(found)}
    for role in ROLES:
        if role != "cards" and role not in named and (found := candidates(role)):
            rivals = [*dict.fromkeys(column for each in found for column in each)]
            exclusive = role in ("outcome", "response") and squash(found[0][0]) != role
            try:
                if role == "trial" and sheet.software.loops and squash(found[0][0]).endswith("thisn"):
                    columns = _nested_counters(sheet, found[0], cards) | columns
                else:
                    columns[role] = _only(sheet, role, rivals if exclusive else found[0], cards)
            except InputError as doubt:
                if doubts is None:
                    raise
                doubts.append(str(doubt))
    layout = Layout(sheet, cards, columns, {})
    if len(layout.lacking) < 2:
        for role, found_names in named.items():
            if not all(found_names) and role != "group":  # which a table of participants may hold
                raise no_column(sheet, as_list(mapping.columns[role])[found_names.index("")])
        layout.from_name = _from_name(sheet, mapping)
    return layout


def find_column(sheet: Sheet, name: str) -> str:
    """The column of this name, or the only one that differs in case or punctuation; otherwise ""."""
    alike = [column for column in sheet.header if squash(column) == squash(name)]
    return name if name in sheet.header else alike[0] if len(alike) == 1 else ""


def no_column(sheet: Sheet, name: str, remedy: str = "Check its spelling.") -> InputError:
    found = listing(sheet.header, 30) or "none"
    return InputError(f"{sheet.name}, header row: there is no column for {name!r}. The columns are: {found}. {remedy}")


def _shows_cards(sheet: Sheet, cards: list[str]) -> np.ndarray:
    shown = np.full(len(sheet.frame), not cards)
    for column in cards:
        shown |= ~Cells.of(sheet.frame[column]).among(BLANKS)
    return shown


def _nested_counters(sheet: Sheet, counters: list[str], cards: list[str]) -> dict[str, str]:
    """The counter that changes most often counts trials. One that is filled on all its rows counts blocks."""
    cells = {name: Cells.of(sheet.frame[name]).take(_shows_cards(sheet, cards)) for name in counters}
    inner, *others = sorted(counters, key=lambda name: -np.count_nonzero(np.diff(cells[name].codes)))
    outer = [name for name in others if not (cells[name].among(BLANKS) & ~cells[inner].among(BLANKS)).any()]
    return dict(zip(("trial", "block"), [inner, *outer]))


def _only(sheet: Sheet, role: str, rivals: list[str], cards: list[str]) -> str:
    """Of several columns, the one that is filled on trials. Two that disagree are an error."""
    if len(rivals) == 1:
        return rivals[0]
    on_trial = _shows_cards(sheet, cards)
    values = {column: Cells.of(sheet.frame[column]).take(on_trial).relabel(key) for column in rivals}
    first, *others = [column for column in rivals if not values[column].among(BLANKS).all()] or rivals[:1]
    for other in others:
        differ = values[first].map(str, object) != values[other].map(str, object)
        if differ.any():
            raise InputError(
                f"{sheet.name}, row {sheet.frame.index[on_trial][differ.argmax()]}: the columns {first!r} and "
                f"{other.rstrip()!r} could both be the {role}, and they differ. Rename one, or name the right one "
                f'under [columns] in a mapping: {role} = "{first}" or "{other.rstrip()}".'
            )
    return first


def _from_name(sheet: Sheet, mapping: FileMapping) -> dict[str, str]:
    path = Path(sheet.file)
    if mapping.file_name:
        parts = mapping.parts_of(sheet.tab or path.name)
        if parts is None:
            raise InputError(
                f"{sheet.name}: the name does not match file_name = {mapping.file_name!r}. Correct either."
            )
        return parts
    entities = dict(re.findall(r"(?:^|_)(sub|ses|run|task)-([^_]+)", path.stem))
    return {_BIDS_ENTITIES[entity]: value for entity, value in entities.items()} if "sub" in entities else {}
