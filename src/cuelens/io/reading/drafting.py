"""Drafting a mapping from a file, for its owner to correct."""

import json
from typing import Any

from cuelens.errors import InputError, listing
from cuelens.io.reading.cells import BLANKS, Cells, key, natural
from cuelens.io.reading.columns import Layout, find_layout
from cuelens.io.reading.mapping import ROLES, load_mapping
from cuelens.io.reading.read import open_sources

_FEW = 16  # distinct values that are worth listing


def draft_mapping(source: Any, mapping: Any = None, columns: dict[str, Any] | None = None) -> str:
    """TOML with the columns that were recognised, and a commented line for everything that needs a decision."""
    rules = load_mapping(mapping, columns)
    sheets = open_sources(source, rules).tables["trials"]
    doubts: list[str] = []

    def layout_of(sheet: Any) -> Layout:
        try:
            return find_layout(sheet, rules, doubts=doubts)
        except InputError:
            return Layout(sheet, [], {}, {})

    layout = min(map(layout_of, sheets[:20]), key=lambda each: (len(each.lacking), -len(each.sheet.frame)))
    values = {
        name: sorted((label for label in Cells.of(column).present() if key(label) not in BLANKS), key=natural)
        for name, column in layout.sheet.frame.items()
    }
    lines = [
        "# Remove the # from each line that you need, and correct it. Then pass this file as --mapping.",
        "",
        '# file_name = "{participant}_*"   # if ids are in the names of the files',
        "# group_letters = 1               # if the group is the start of the id",
        "# feedback_after_timeout = false  # if missed trials showed no outcome",
        "",
        *(f"# {' '.join(doubt.split())}" for doubt in doubts[:2]),
        "[columns]",
        *(f"#   {_quoted(name)}: {listing((_quoted(each[:30]) for each in own), 5)}" for name, own in values.items()),
    ]
    for role in ROLES:
        found = layout.cards if role == "cards" else layout.columns.get(role)
        needed = "   # needed" if role in layout.lacking else ""
        lines.append(
            f"{role} = {_quoted(found)}"
            if found
            else f"# {role} = {_quoted(['', ''] if role == 'cards' else '')}{needed}"
        )
    hints = {
        "outcome": "an outcome's name",
        "response": 'an outcome\'s name, or "missing"',
        "cards": "a card's number, or a pattern's bits",
    }
    for role, hint in hints.items():
        named = layout.cards if role == "cards" else [layout.columns[role]] if role in layout.columns else []
        labels = sorted({label for column in named for label in values[column]}, key=natural)
        lines += [
            "",
            f"[{role}]  # what each value means: {hint}",
            *(f'# {_quoted(label)} = ""' for label in labels[:_FEW]),
        ]
    lines += ["", "[keep]  # only rows with one of these values are trials", '# trial_type = ["choice"]']
    return "\n".join([*lines, "", "[drop]  # rows with one of these values are not", '# phase = ["practice"]', ""])


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
