"""What is shown in a terminal or a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cuelens import progress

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
    """Without control characters, and with a minus sign that stays one where the output is not UTF-8."""
    text, encoding = (
        "".join(char if char.isprintable() or char == "\n" else " " for char in text),
        getattr(sys.stdout, "encoding", None) or "utf-8",
    )
    return text if encoding.lower() == "utf-8" else text.translate(_PLAIN).encode(encoding, "replace").decode(encoding)


@contextmanager
def showing_progress() -> Iterator[None]:
    """As bars in a terminal, and as lines in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console, seen = Console(stderr=True), set()
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bars:
        rows = {True: bars.add_task("", visible=False), False: bars.add_task("starting", total=None)}

        def listen(is_stage: bool, activity: str, done: int | None, total: int | None) -> None:
            bars.update(rows[False], description="working")
            bars.update(rows[is_stage], description=activity, completed=done, total=total, visible=True)
            if not console.is_terminal and activity not in seen and activity != "reading":
                seen.add(activity)
                print(f"{activity}...", file=sys.stderr, flush=True)

        with progress.listening(listen):
            yield
