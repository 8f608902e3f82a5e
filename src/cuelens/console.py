"""Text for a terminal or a log that may not take every character."""

import sys

_PLAIN = str.maketrans(
    {
        "−": "-",
        "η": "eta",
        "χ": "chi",
        "Λ": "Lambda",
        "α": "alpha",
        "π": "pi",
        "ε": "epsilon",
        "²": "2",
        "“": '"',
        "”": '"',
        "×": "x",
        "±": "+/-",
    }
)


def printable(text: str) -> str:
    """Without control characters, and with a minus sign that stays one."""
    text, encoding = (
        "".join(char if char.isprintable() or char == "\n" else " " for char in text),
        getattr(sys.stdout, "encoding", None) or "utf-8",
    )
    return text if encoding.lower() == "utf-8" else text.translate(_PLAIN).encode(encoding, "replace").decode(encoding)
