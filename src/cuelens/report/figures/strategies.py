"""Figures of strategies: over time, by group and by person."""

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from cuelens.models.strategies import CLUSTERS, Strategies
from cuelens.report.figures.canvas import COLOURS, WIDTH, Figure, groups_in, label, legend, look, panels, styled

_FILLS = dict(zip(CLUSTERS, ("#E4E4E4", "#F0E442", "#56B4E9", "#2FB58F", "#E69F00")))
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")


@styled
def strategies_over_time(shares: pd.DataFrame) -> Figure:
    """Meeter et al.'s Figures 6A and 9."""
    groups, lines = groups_in(shares), {}
    figure, axes = panels(groups, columns=3, sharey=True)
    for panel, group in zip(axes, groups):
        rows = shares[shares["group"] == group]
        for place, (cluster, colour) in enumerate(
            zip(CLUSTERS, ("#777777", COLOURS[3], COLOURS[0], COLOURS[2], COLOURS[4]))
        ):
            style = look(place) | {"color": colour, "markevery": max(1, len(rows) // 15)}
            (lines[cluster.replace("_", "-")],) = panel.plot(rows["trial"], rows[cluster], **style)
        panel.set(xlabel="Trial", ylim=(-0.03, 1.03))
    axes[0].set_ylabel("Share of people")
    legend(figure, list(lines.values()), lines)
    return figure


@styled
def shares_by_group(table: pd.DataFrame, column: str, order: tuple[str, ...] = ()) -> Figure:
    """The share of each group's rows in each category, as in Meeter et al.'s Figure 6B."""
    figure, (panel,) = panels([""], height=2.2)
    groups, kinds = groups_in(table), list(order or sorted(table[column].dropna().unique()))
    width, bars = 0.8 / len(groups), []
    for place, group in enumerate(groups):
        shares = table.loc[table["group"] == group, column].value_counts(normalize=True).reindex(kinds, fill_value=0)
        style = {"color": look(place)["color"], "hatch": _HATCHES[place % len(_HATCHES)], "edgecolor": "white"}
        bars.append(panel.bar(np.arange(len(kinds)) + (place + 0.5) * width - 0.4, shares, width, **style))
    panel.set_xticks(range(len(kinds)), [label(kind.replace("_", "-"), 16) for kind in kinds])
    panel.set_ylabel("Share of sessions")
    legend(figure, bars, groups)
    return figure


@styled
def timelines(runs: pd.DataFrame, switches: pd.DataFrame, sessions: pd.DataFrame, strategies: Strategies) -> Figure:
    """A row for each session. `runs` are stretches with one strategy; `switches` have a `trial`, `low` and `high`."""
    places = sessions[["participant", "session"]].assign(row=range(len(sessions)))
    runs, switches = runs.merge(places), switches.merge(places)
    figure = Figure(figsize=(WIDTH, 1.3 + 0.24 * len(sessions)))
    panel = figure.subplots()
    number = pd.Index(strategies.names).get_indexer(runs["strategy"])
    left, right, row = runs["start"] - 0.5, runs["stop"] + 0.5, runs["row"]
    corners = np.array([[left, row - 0.3], [right, row - 0.3], [right, row + 0.3], [left, row + 0.3]], float)
    fills = [_FILLS[strategies.clusters[own]] for own in number]
    panel.add_collection(
        PolyCollection(list(corners.transpose(2, 0, 1)), facecolors=fills, edgecolors="white", linewidths=0.5)
    )
    last = max(right.max() if len(runs) else 1, 1)
    for a, b, y, own in zip(left, right, row, number):
        if b - a > last / 50 and own:
            panel.text((a + b) / 2, y + 0.03, f"{own + 1}", ha="center", va="center", fontsize=6, in_layout=False)
    panel.hlines(switches["row"] + 0.42, switches["low"] - 1, switches["high"], color="black", linewidth=0.8)
    marked = switches[switches["located"]] if "located" in switches else switches
    panel.vlines(marked["trial"] - 0.5, marked["row"] - 0.3, marked["row"] + 0.42, color="black", linewidth=1.2)
    grouped = sessions["group"].nunique() > 1
    names = [
        label(name, 20) + f", {label(group, 14)}" * grouped for name, group in zip(sessions["label"], sessions["group"])
    ]
    panel.set_yticks(range(len(sessions)), names, fontsize=7)
    panel.set(xlabel="Trial", xlim=(0, last), ylim=(len(sessions) - 0.3, -0.5))
    keys = [f"{own + 1} {name.replace('_', ' ')}" for own, name in enumerate(strategies.names)]
    legend(figure, [Patch(color=_FILLS[cluster]) for cluster in strategies.clusters], keys, columns=4)
    return figure
