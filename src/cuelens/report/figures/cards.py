"""Figures with a line for each card: weights and ratings."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from cuelens.data.task import Task
from cuelens.report.figures.canvas import (
    GREY,
    WIDTH,
    Figure,
    groups_in,
    label,
    legend,
    look,
    panels,
    styled,
    whole_numbers,
    with_intervals,
)

_DASHES = ("-", "--", ":", "-.")
_COLUMNS = 5


@styled
def weights_by_group(means: pd.DataFrame, task: Task) -> Figure:
    """Speekenbrink et al.'s Figure 3."""
    groups, lines = groups_in(means), {}
    figure, axes = panels(groups, columns=3, height=2.7, sharey=True)
    for panel, group in zip(axes, groups):
        panel.axhline(0, color=GREY, linewidth=0.5)
        for card, name in enumerate(task.cards):
            rows = means[(means["group"] == group) & (means["card"] == card + 1)]
            marks = look(card) | {"markevery": max(1, len(rows) // 5)}
            (lines[name],) = panel.plot(rows["trial"], rows["utilization"], **marks)
            panel.plot(rows["trial"], rows["ideal"], "--", linewidth=0.9, markerfacecolor="white", **marks)
        panel.set_xlabel("Trial")
    axes[0].set_ylabel("Weight")
    legend(figure, list(lines.values()), lines)
    return figure


@styled
def weights_by_person(weights: pd.DataFrame, sessions: pd.DataFrame, task: Task) -> Figure:
    """Speekenbrink et al.'s Figure 2. The small plots share one set of axes, which draws far faster than one each."""
    rows, columns = -(-len(sessions) // _COLUMNS), min(len(sessions), _COLUMNS)
    figure = Figure(figsize=(max(WIDTH * columns / _COLUMNS, 4.5), 1.15 * rows + 0.9))
    panel = figure.subplots()
    places = sessions[["participant", "session"]].assign(place=range(len(sessions)))
    shown = weights[weights["participant"].isin(sessions["participant"])].merge(places)
    reach, last = max(np.ceil(shown["utilization"].abs().max()), 1), shown["trial"].max()
    across, down = 1.15 * last, 2.6 * reach
    paths: list[list[np.ndarray]] = [[] for _ in task.cards]
    for (place, card), own in shown.groupby(["place", "card"]):
        corner = np.array([place % _COLUMNS * across, -(place // _COLUMNS) * down])
        paths[card - 1].append(own[["trial", "utilization"]].to_numpy() + corner)
    for place, name in enumerate(sessions["label"]):
        left, zero = place % _COLUMNS * across, -(place // _COLUMNS) * down
        panel.plot([left, left, left, left + last], [zero + reach, zero - reach, zero, zero], color=GREY, linewidth=0.5)
        panel.text(left + last / 2, zero + reach, label(name, 24), ha="center", va="bottom", fontsize=7)
    styles: list[dict[str, Any]] = [
        {"color": look(card)["color"], "linestyle": _DASHES[card % 4], "linewidth": 0.9} for card in range(len(paths))
    ]
    for own, style in zip(paths, styles):
        panel.add_collection(LineCollection(own, **style))
    panel.set_xticks(
        [column * across + end for column in range(columns) for end in (last // 2, last)],
        [f"{last // 2}", f"{last}"] * columns,
    )
    ticks = [-reach, 0, reach]
    panel.set_yticks(
        [tick - row * down for row in range(rows) for tick in ticks],
        [f"{tick:g}".replace("-", "−") for tick in ticks] * rows,
    )
    panel.set(
        xlabel="Trial",
        ylabel="Utilization",
        xlim=(-0.02 * last, columns * across - 0.1 * last),
        ylim=(-(rows - 1) * down - 1.1 * reach, 1.4 * reach),
    )
    panel.spines[:].set_visible(False)
    legend(figure, [Line2D([], [], **style) for style in styles], task.cards)
    return figure


@styled
def probability_ratings(means: pd.DataFrame, task: Task) -> Figure:
    """Speekenbrink et al.'s Figure 5."""
    groups, lines = groups_in(means), {}
    figure, axes = panels(groups, columns=3, height=2.6, sharey=True)
    for panel, group in zip(axes, groups):
        for card, name in enumerate(task.cards):
            rows = means[(means["group"] == group) & (means["card"] == card + 1)]
            lines[name] = with_intervals(panel, rows["block"], rows, card, len(task.cards))
            panel.axhline(task.marginals[card], color=look(card)["color"], linestyle=":", linewidth=0.8)
        panel.set(xlabel="Block", ylim=(0, 1))
        whole_numbers(panel)
    axes[0].set_ylabel(f"Rated probability of {label(task.outcomes[1], 20)}")
    legend(figure, list(lines.values()), lines)
    return figure


@styled
def importance_ratings(means: pd.DataFrame) -> Figure:
    """Speekenbrink et al.'s Figure 6. Very wide intervals are cut off."""
    groups, levels, lines = groups_in(means), list(means["level"].cat.categories), {}
    figure, axes = panels(groups, columns=3, height=2.6, sharey=True)
    for panel, group in zip(axes, groups):
        for place, level in enumerate(levels):
            rows = means[(means["group"] == group) & (means["level"] == level)]
            lines[f"{level} importance"] = with_intervals(panel, rows["block"], rows, place, len(levels))
        panel.set(xlabel="Block", ylim=(0, 1.6 * max(means["mean"].max(), 0.1)))
        whole_numbers(panel)
    axes[0].set_ylabel("Absolute utilization")
    legend(figure, list(lines.values()), lines)
    return figure
