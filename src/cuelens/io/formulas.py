"""Keeping a spreadsheet from running text as a formula. The writers escape cells, and the reader undoes it."""

import re

# Text that has quotes in front already is escaped too, so that reading it back removes only the one that was added.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape(value: object) -> object:
    """Text such as =1+1 with a quote in front. Any other value is returned as it is."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescape(text: str) -> str:
    """The text that `escape` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
