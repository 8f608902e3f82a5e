"""Making text safe to print, in any terminal or log."""

import sys

# Without these, "−0.3" would be printed as "?0.3" where the output is not UTF-8.
_IN_ASCII = str.maketrans(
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
    """The text without control characters, which a file could smuggle in, and within the output's encoding."""
    text = "".join(char if char.isprintable() or char == "\n" else " " for char in text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if encoding.lower() == "utf-8":
        return text
    return text.translate(_IN_ASCII).encode(encoding, "replace").decode(encoding)
