"""Figures of scores, estimates and models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuelens.report.figures.canvas import (
    COLOURS,
    GREY,
    MANY_POINTS,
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

_MEASURES = {"score": "Score S", "optimal": "Proportion optimal"}


@styled
def learning_curves(curve: pd.DataFrame) -> Figure:
    """Speekenbrink et al.'s Figure 1; Meeter et al.'s Figures 5 and 8."""
    figure, axes = panels([""] * len(_MEASURES), height=2.6)
    groups, lines = groups_in(curve), {}
    for panel, (measure, name) in zip(axes, _MEASURES.items()):
        for place, group in enumerate(groups):
            rows = curve[(curve["measure"] == measure) & (curve["group"] == group)]
            lines[group] = with_intervals(panel, rows["block"], rows, place, len(groups))
        panel.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
        low, high = panel.get_ylim()
        panel.set(xlabel="Block", ylabel=name, ylim=(max(low, -0.02), min(high, 1.02)))
        whole_numbers(panel)
    legend(figure, list(lines.values()), lines)
    return figure


@styled
def people_by_group(table: pd.DataFrame, columns: Sequence[str], reference: Sequence[float] = ()) -> Figure:
    """A dot for each row, a bar for each group's mean, and a dotted line at each of `reference`."""
    figure, axes = panels([""] * len(columns), columns=3, height=2.3)
    groups = groups_in(table)
    for panel, column in zip(axes, columns):
        for place, group in enumerate(groups):
            values = table.loc[table["group"] == group, column].dropna().sort_values().to_numpy(float)
            spread = 0.5 * ((np.arange(len(values)) * 0.618 + 0.5) % 1 - 0.5)
            panel.plot(
                place + spread, values, linestyle="", alpha=0.7, rasterized=len(table) > MANY_POINTS, **look(place)
            )
            if len(values):
                panel.hlines(values.mean(), place - 0.35, place + 0.35, color="black")
        for level in reference:
            panel.axhline(level, color=GREY, linestyle=":", linewidth=0.8)
        panel.set_xticks(range(len(groups)), [label(group, 14) for group in groups], rotation=45 * (len(groups) > 3))
        panel.set(ylabel=label(column.replace("_", " ")), xlim=(-0.6, len(groups) - 0.4))
    return figure


@styled
def scatter_by_group(table: pd.DataFrame, split: str, names: dict, x: str, y: str, labels: tuple[str, str]) -> Figure:
    """A panel of `y` against `x` for each of `names`, which maps values of the column `split` to titles."""
    figure, axes = panels(list(names.values()), columns=4 if len(names) % 3 else 3, height=2.1, sharey=True)
    dots = {}
    for panel, name in zip(axes, names):
        for place, group in enumerate(groups_in(table)):
            rows = table[(table[split] == name) & (table["group"] == group)]
            style = look(place) | {"linestyle": "", "alpha": 0.7, "rasterized": len(table) > MANY_POINTS}
            (dots[group],) = panel.plot(rows[x], rows[y], **style)
    figure.supxlabel(labels[0], fontsize="medium")
    figure.supylabel(labels[1], fontsize="medium")
    legend(figure, list(dots.values()), dots)
    return figure


@styled
def ranked_models(ranking: pd.DataFrame, column: str, axis_label: str) -> Figure:
    figure, (panel,) = panels([""], height=0.5 + 0.17 * len(ranking))
    places = np.arange(len(ranking))
    panel.hlines(places, ranking[column].min(), ranking[column], color="#cccccc", linewidth=0.8)
    panel.plot(ranking[column], places, "o", color=COLOURS[0])
    panel.set_yticks(places, [label(name, 60) for name in ranking["model"]])
    panel.set(xlabel=axis_label, ylim=(len(ranking) - 0.4, -0.6))
    return figure


@styled
def intervals(table: pd.DataFrame, names: str, values: Sequence[str], suffixed: bool = False) -> Figure:
    """A row for each name and a panel for each value. Its interval is `low` to `high`, or `<value>_low` and so on."""
    figure, axes = panels([""] * len(values), columns=4, height=0.6 + 0.16 * len(table), sharey=True)
    places = np.arange(len(table))
    group = pd.factorize(table["group"], sort=True)[0] if "group" in table else np.zeros(len(table), int)
    for panel, value in zip(axes, values):
        low, high = (table[f"{value}_{end}" if suffixed else end] for end in ("low", "high"))
        panel.hlines(places, low, high, colors=[look(own)["color"] for own in group], linewidth=0.9)
        dots = [
            panel.plot(table[value][group == own], places[group == own], linestyle="", **look(own))[0]
            for own in np.unique(group)
        ]
        panel.set(xlabel=label(value.replace("_", " ")), ylim=(len(table) - 0.4, -0.6))
    axes[0].set_yticks(places, [label(name, 30) for name in table[names]])
    legend(figure, dots, sorted(set(table.get("group", []))))
    return figure


@styled
def predictive_checks(checks: pd.DataFrame) -> Figure:
    """Each model's band of simulated learning curves, under the observed one."""
    figure, axes = panels(list(checks["model"].unique()), columns=3, height=1.5, sharex=True, sharey=True)
    for panel, (_, rows) in zip(axes, checks.groupby("model", sort=False)):
        panel.fill_between(rows["block"], rows["low"], rows["high"], color=COLOURS[5], alpha=0.5, linewidth=0)
        panel.plot(rows["block"], rows["observed"], "o-", color="black")
        whole_numbers(panel)
    figure.supxlabel("Block", fontsize="medium")
    figure.supylabel("Score S", fontsize="medium")
    return figure
