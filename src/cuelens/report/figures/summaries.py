"""Figures of scores, estimates and models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuelens.report.figures import canvas
from cuelens.report.figures.canvas import Figure

_MEASURES = {"score": "Score S", "optimal": "Proportion optimal"}
_CHANCE = 0.5
_MOST_UPRIGHT_LABELS = 3  # more groups' names would overlap, and are slanted

# Groups are 1 apart.
_DOTS_WIDTH = 0.5
_HALF_MEAN_BAR = 0.35
_GOLDEN_SECTION = 0.618  # its multiples fall evenly between whole numbers, each far from the last


@canvas.styled
def learning_curves(curve: pd.DataFrame) -> Figure:
    """Each group's performance over blocks: Speekenbrink et al.'s Figure 1, and Meeter et al.'s Figures 5 and 8.

    Args:
        curve: `measure` ("score" or "optimal"), `group`, `block`, `mean`, `low` and `high`.
    """
    groups = canvas.groups_in(curve)
    figure, axes = canvas.panels([""] * len(_MEASURES), height=2.6)
    lines = {}
    for panel, (measure, axis_label) in zip(axes, _MEASURES.items()):
        for index, group in enumerate(groups):
            rows = curve[(curve["measure"] == measure) & (curve["group"] == group)]
            lines[group] = canvas.block_means(panel, rows, index, len(groups))
        canvas.reference_line(panel, _CHANCE)
        bottom, top = panel.get_ylim()  # a small group's interval can run far past 0 or 1
        panel.set(xlabel="Block", ylabel=axis_label, ylim=(max(bottom, -0.02), min(top, 1.02)))
        canvas.whole_number_ticks(panel)
    canvas.legend(figure, lines)
    return figure


@canvas.styled
def people_by_group(table: pd.DataFrame, columns: Sequence[str], reference: Sequence[float] = ()) -> Figure:
    """A dot for each person, and a bar at each group's mean.

    Args:
        table: A row for each person or session, with its `group`.
        columns: The measures, each of which has a panel.
        reference: Levels to mark with dotted lines.
    """
    groups = canvas.groups_in(table)
    rotation = 45 if len(groups) > _MOST_UPRIGHT_LABELS else 0
    figure, axes = canvas.panels([""] * len(columns), height=2.3)
    for panel, column in zip(axes, columns):
        for index, group in enumerate(groups):
            values = table.loc[table["group"] == group, column].dropna().sort_values().to_numpy(float)
            panel.plot(index + _jitter(len(values)), values, **_dot_style(index, len(table)))
            if len(values):
                panel.hlines(values.mean(), index - _HALF_MEAN_BAR, index + _HALF_MEAN_BAR, color="black")
        for level in reference:
            canvas.reference_line(panel, level)
        panel.set_xticks(range(len(groups)), [canvas.label(group, 14) for group in groups], rotation=rotation)
        panel.set(ylabel=canvas.label(column.replace("_", " ")), xlim=(-0.6, len(groups) - 0.4))
    return figure


def _jitter(n_dots: int) -> np.ndarray:
    """Sideways shifts, starting at 0, that keep consecutive dots far apart and are the same on every run."""
    fractions = (np.arange(n_dots) * _GOLDEN_SECTION + 0.5) % 1
    return _DOTS_WIDTH * (fractions - 0.5)


def _dot_style(index: int, n_dots: int) -> dict[str, Any]:
    """Unjoined, translucent markers for one group, in a figure of `n_dots`."""
    return canvas.series_style(index) | {"linestyle": "", "alpha": 0.7, "rasterized": n_dots > canvas.MANY_POINTS}


@canvas.styled
def scatter_by_group(
    table: pd.DataFrame, split: str, names: Mapping[Any, str], x: str, y: str, labels: tuple[str, str]
) -> Figure:
    """Scatter plots side by side, with a marker for each group.

    Args:
        table: A row for each dot, with its `group`.
        split: The column that says which panel a row belongs to.
        names: The title of each panel, by its value in that column.
        x: The column to plot across.
        y: The column to plot upwards.
        labels: Of the x axis and the y axis.
    """
    groups = canvas.groups_in(table)
    n_columns = 3 if len(names) % 3 == 0 else 4  # full rows, where three to a row gives them
    figure, axes = canvas.panels(list(names.values()), height=2.1, columns=n_columns, sharey=True)
    dots = {}
    for panel, value in zip(axes, names):
        for index, group in enumerate(groups):
            rows = table[(table[split] == value) & (table["group"] == group)]
            (dots[group],) = panel.plot(rows[x], rows[y], **_dot_style(index, len(table)))
    _label_all_panels(figure, *labels)
    canvas.legend(figure, dots)
    return figure


@canvas.styled
def ranked_models(ranking: pd.DataFrame, column: str, axis_label: str) -> Figure:
    """A dot for each model, on a stalk from the lowest value.

    Args:
        ranking: A row for each `model`, from the top down.
        column: The value to plot.
        axis_label: What to call it.
    """
    positions = np.arange(len(ranking))
    figure, panel = canvas.lone_panel(height=0.5 + 0.17 * len(ranking))
    panel.hlines(positions, ranking[column].min(), ranking[column], color="#cccccc", linewidth=0.8)
    panel.plot(ranking[column], positions, "o", color=canvas.BLUE)
    panel.set_yticks(positions, [canvas.label(name, 60) for name in ranking["model"]])
    panel.set(xlabel=axis_label, ylim=(len(ranking) - 0.4, -0.6))
    return figure


@canvas.styled
def intervals(table: pd.DataFrame, names: str, values: Sequence[str], suffixed: bool = False) -> Figure:
    """A forest plot: a dot and an interval for each row.

    Args:
        table: The rows, from the top down. If it has a column `group`, each group has its own style.
        names: The column that labels the rows.
        values: The columns of estimates, each of which has a panel.
        suffixed: Whether the ends of an interval are in `<value>_low` and `<value>_high`, and not `low` and `high`.
    """
    positions = np.arange(len(table))
    row_groups = table["group"] if "group" in table else pd.Series("", index=table.index)
    group_of_row, groups = pd.factorize(row_groups, sort=True)
    colours = [canvas.colour(index) for index in group_of_row]
    figure, axes = canvas.panels([""] * len(values), height=0.6 + 0.16 * len(table), columns=4, sharey=True)
    dots = {}
    for panel, value in zip(axes, values):
        prefix = f"{value}_" if suffixed else ""
        panel.hlines(positions, table[f"{prefix}low"], table[f"{prefix}high"], colors=colours, linewidth=0.9)
        for index, group in enumerate(groups):
            in_group = group_of_row == index
            style = canvas.series_style(index)
            (dots[group],) = panel.plot(table.loc[in_group, value], positions[in_group], linestyle="", **style)
        panel.set(xlabel=canvas.label(value.replace("_", " ")), ylim=(len(table) - 0.4, -0.6))
    axes[0].set_yticks(positions, [canvas.label(name, 30) for name in table[names]])
    canvas.legend(figure, dots)
    return figure


@canvas.styled
def predictive_checks(checks: pd.DataFrame) -> Figure:
    """Each model's band of simulated learning curves, under the observed one.

    Args:
        checks: `model`, `block`, `observed`, and the band's `low` and `high`.
    """
    models = list(checks["model"].unique())
    figure, axes = canvas.panels(models, height=1.5, sharex=True, sharey=True)
    for panel, model in zip(axes, models):
        rows = checks[checks["model"] == model]
        panel.fill_between(rows["block"], rows["low"], rows["high"], color=canvas.SKY_BLUE, alpha=0.5, linewidth=0)
        panel.plot(rows["block"], rows["observed"], "o-", color="black")
        canvas.whole_number_ticks(panel)
    _label_all_panels(figure, "Block", _MEASURES["score"])
    return figure


def _label_all_panels(figure: Figure, x_label: str, y_label: str) -> None:
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel(y_label, fontsize="medium")
