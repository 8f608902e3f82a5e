"""Figures of simulation studies."""

import numpy as np
import pandas as pd

from cuelens.report.figures.canvas import COLOURS, GREY, MANY_POINTS, Figure, label, legend, look, panels, styled


@styled
def power_curves(table: pd.DataFrame, target: float) -> Figure:
    lengths, lines = list(table["trials"].unique()), {}
    figure, axes = panels([f"{trials} trials" for trials in lengths], columns=3, height=2.8, sharey=True)
    for panel, trials in zip(axes, lengths):
        for place, (test, rows) in enumerate(table[table["trials"] == trials].groupby("test", sort=False)):
            rows = rows.sort_values("n")
            panel.vlines(rows["n"], rows["low"], rows["high"], color=look(place)["color"], linewidth=0.8)
            (lines[test],) = panel.plot(rows["n"], rows["power"], **look(place))
        panel.axhline(target, color=GREY, linestyle=":", linewidth=0.8)
        panel.set(xlabel="People in all groups together", ylim=(0, 1.02), yticks=np.linspace(0, 1, 6))
    axes[0].set_ylabel("Power")
    legend(figure, list(lines.values()), lines)
    return figure


@styled
def recovered(table: pd.DataFrame) -> Figure:
    names = list(table["parameter"].unique())
    figure, axes = panels(names, columns=2, height=2.6)
    for panel, name in zip(axes, names):
        rows = table[table["parameter"] == name]
        panel.plot(rows["true"], rows["fitted"], ".", color=COLOURS[0], alpha=0.4, rasterized=len(table) > MANY_POINTS)
        panel.axline((rows["true"].mean(),) * 2, slope=1, color=GREY, linewidth=0.8)
        panel.set(xlabel="True", ylabel="Fitted")
    return figure


@styled
def confusion(shares: pd.DataFrame) -> Figure:
    """The first column names what generated the data, and each other column what was found."""
    values = shares.iloc[:, 1:].to_numpy(float)
    figure, (panel,) = panels([""], height=1.2 + 0.28 * len(values))
    panel.pcolormesh(
        np.arange(values.shape[1]), np.arange(len(values)), values, cmap="Blues", vmin=0, vmax=1, shading="nearest"
    )
    for (row, column), value in np.ndenumerate(values):
        if value >= 0.005:
            panel.text(
                column,
                row,
                f"{value:.2f}",
                ha="center",
                va="center",
                fontsize=7,
                color="white" if value > 0.55 else "black",
            )
    panel.set_xticks(
        range(values.shape[1]),
        [label(name, 24) for name in shares.columns[1:]],
        rotation=35,
        ha="right",
        rotation_mode="anchor",
    )
    panel.set_yticks(range(len(values)), [label(name, 24) for name in shares.iloc[:, 0]])
    panel.set(xlabel="Found", ylabel="True")
    panel.invert_yaxis()
    return figure


@styled
def identification(table: pd.DataFrame) -> Figure:
    """Meeter et al.'s Figure 4."""
    figure, (panel,) = panels([""], height=2.6)
    lines = {
        f"π = {consistency:g}": panel.plot(100 * rows["errors"], 100 * rows["identified"], **look(place))[0]
        for place, (consistency, rows) in enumerate(table.groupby("consistency"))
    }
    panel.set(xlabel="Errors in following the strategy (%)", ylabel="Strategy identified (%)", ylim=(0, 100))
    legend(figure, list(lines.values()), lines)
    return figure
