"""Ratings from either side of a reversal, kept apart in sentences and in figures."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from cuelens.report.view import Drawing

if TYPE_CHECKING:
    from cuelens.report.figures.canvas import Figure


def phase_clause(means: pd.DataFrame, phase: str) -> str:
    """As in " in the reversal phase"; empty if the table of means has one phase."""
    return f" in the {phase} phase" if means["phase"].nunique() > 1 else ""


def drawings_by_phase(
    name: str, caption: str, means: pd.DataFrame, draw: Callable[[pd.DataFrame, str], "Figure"]
) -> dict[str, Drawing]:
    """A figure for each phase, in the order of their blocks.

    Args:
        name: The first figure's. The others add their number, from 2.
        caption: With {} where the phase is named.
        means: A table with `phase` and `block`.
        draw: Makes a figure from one phase's rows and its name.
    """
    drawings = {}
    for number, phase in enumerate(means.sort_values("block")["phase"].unique(), 1):
        drawing = Drawing(
            caption.format(phase_clause(means, phase)), partial(draw, means[means["phase"] == phase], phase)
        )
        drawings[name if number == 1 else f"{name}_{number}"] = drawing
    return drawings
