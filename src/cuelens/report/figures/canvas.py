"""The style that all figures share. Nothing is told apart by colour alone, and users' text is never read as maths."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from io import BytesIO
from textwrap import shorten
from typing import Any

import matplotlib as mpl
import matplotlib.figure
import numpy as np
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's palette, which survives the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "o^sDvPX<>*hp"
GREY = "#777777"
WIDTH = 7.0  # inches: two columns of a journal
MOST_GROUPS = 12
MANY_POINTS = 1000  # past this, points are drawn as a picture, which keeps files small
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titley": 1.0,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "cuelens",
    "savefig.dpi": 200,
}


class Figure(matplotlib.figure.Figure):
    """Keeps the style when it is saved later, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(STYLE):
            super().savefig(*arguments, **options)

    def encoded(self, kind: str) -> bytes:
        """The bytes of a file, the same on every run."""
        file, undated = BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
        self.savefig(file, format=kind, metadata=undated.get(kind))
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded("png")


def styled(draw: Callable[..., Figure]) -> Callable[..., Figure]:
    """Draw in the style, and lay the figure out once rather than each time that it is saved."""

    @wraps(draw)
    def drawn(*arguments: Any, **options: Any) -> Figure:
        with mpl.rc_context(STYLE):
            figure = draw(*arguments, **options)
            mpl.layout_engine.ConstrainedLayoutEngine().execute(figure)
        return figure

    return drawn


def panels(titles: Sequence[object], columns: int = 4, height: float = 2.4, **sharing: Any) -> tuple[Figure, list[Any]]:
    columns = max(1, min(columns, len(titles)))
    rows = max(1, -(-len(titles) // columns))
    figure = Figure(figsize=(WIDTH if columns > 1 else 0.75 * WIDTH, rows * height + 0.3))
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for panel, title in zip(axes, titles):
        panel.set_title(label(title))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    for unused in axes[max(len(titles), 1) :]:
        unused.remove()
    return figure, axes[: max(len(titles), 1)]


def label(text: object, most: int = 48) -> str:
    words = " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())
    return words if len(words) <= most else shorten(words, most, placeholder="…").rstrip("…") or words[:most] + "…"


def look(place: int) -> dict[str, Any]:
    return {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)]}


def legend(figure: Figure, handles: Sequence[Any], names: Iterable[object], columns: int = 5) -> None:
    if len(handles) > 1:  # the space keeps Matplotlib from hiding a name that begins with "_"
        figure.legend(handles, [f" {label(name, 30)}" for name in names], loc="outside upper center", ncols=columns)


def groups_in(table: Any) -> list[str]:
    return sorted(set(table["group"]))[:MOST_GROUPS]


def with_intervals(panel: Any, x: Any, rows: Any, place: int, count: int, value: str = "mean") -> Any:
    """One of `count` lines with error bars, each a little aside from the others."""
    shifted = np.asarray(x, float) + 0.07 * (place - (count - 1) / 2)
    panel.vlines(shifted, rows["low"], rows["high"], color=look(place)["color"], linewidth=0.8)
    return panel.plot(shifted, rows[value], **look(place))[0]


def whole_numbers(panel: Any) -> None:
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
