"""Which strategy fits each stretch of each session, and where does it change? Meeter et al.'s analysis."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.design import Design
from cuelens.analyses.fitting import fit
from cuelens.analyses.result import Result
from cuelens.data.study import Study
from cuelens.errors import check_count, check_number, check_seed
from cuelens.inference import windows as engine
from cuelens.inference.gradual_switches import gradual_switches
from cuelens.inference.windows import UNCLASSIFIED, Method, Stretches
from cuelens.models.strategies import CLUSTERS, CONSISTENCY, Strategies, usable_strategies
from cuelens.report import figures
from cuelens.report.view import Drawing

END = 40  # trials for the end strategy


class Classification(Result):
    windows: pd.DataFrame
    design: Design
    strategies: Strategies
    method: Method
    stretches: Stretches
    best: np.ndarray  # each window's row of `strategies`
    seed: int
    title = "Strategies by window"
    shown = ("sessions",)

    @cached_property
    def _blocks(self) -> tuple[Stretches, np.ndarray]:
        return engine.strategy_blocks(self.method, self.stretches, self.best)

    @cached_property
    def _switches(self) -> engine.Switches:
        return engine.locate_switches(self.design.study.arrays, self.method, *self._blocks)

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """Runs of two or more windows with one strategy."""
        blocks, strategy = self._blocks
        return self.design.study.table(
            blocks.session, start=blocks.start, stop=blocks.stop, **_named(self.strategies, strategy)
        )

    @cached_property
    def switches(self) -> pd.DataFrame:
        """Changes between blocks. Where `located` is false, `low` to `high` is an area of insecurity."""
        found, strategies = self._switches, self.strategies
        gain = np.sign(strategies.expected_scores[found.after] - strategies.expected_scores[found.before]).astype(int)
        before, after = (_named(strategies, rows) for rows in (found.before, found.after))
        return self.design.study.table(
            found.session, trial=found.trial, low=found.low, high=found.high, located=found.located,
            before=before["strategy"], after=after["strategy"], kind=np.array(["level", "advance", "reversion"])[gain],
            between_clusters=np.asarray(before["cluster"] != after["cluster"], bool),
        )  # fmt: skip

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Each session's first switch and its numbers of switches. A session too short for a block has none."""
        study, found = self.design.study, self._switches
        sessions, kind = study.arrays.n_sessions, self.switches["kind"].to_numpy()
        possible = np.bincount(self.stretches.session, self.best != UNCLASSIFIED, sessions) > 1
        first = np.full(sessions, np.nan)
        first[found.session[::-1]] = found.trial[::-1]
        kinds = {
            "switches": None,
            "advances": kind == "advance",
            "reversions": kind == "reversion",
            "between_clusters": self.switches["between_clusters"],
        }
        counts = {
            name: np.where(possible, np.bincount(found.session, which, sessions), np.nan)
            for name, which in kinds.items()
        }
        return study.table(first_switch=first, **counts)

    @cached_property
    def ends(self) -> pd.DataFrame:
        """The strategy of the whole session, and of the last 40 trials up to the last response."""
        arrays = self.design.study.arrays
        last = np.maximum(arrays.last_answered_trials, 1)
        columns: dict[str, object] = {}
        for prefix, start in (("", np.ones_like(last)), ("end_", np.maximum(last - END + 1, 1))):
            best, tied = engine.best_strategies(
                arrays, self.method, Stretches(np.arange(arrays.n_sessions), start, last)
            )
            columns |= {
                prefix + name: column for name, column in (_named(self.strategies, best) | {"tied": tied}).items()
            }
        return self.design.study.table(**columns)

    @cached_property
    def sessions(self) -> pd.DataFrame:
        """`ends` and `counts`, beside the counts of each session's own fitted delta learner, which never switches."""
        study = self.design.study
        gradual = fit(study, "delta", scaling="individual")
        runs = gradual_switches(study.arrays, gradual.trials["p_second"].to_numpy(), self.method, self.seed)
        runs = np.where(self.counts[["switches"]].notna(), runs, np.nan)
        low, high = np.quantile(runs, [0.025, 0.975], axis=1, method="nearest")
        table = self.ends.drop(columns=["cluster", "tied", "end_tied"]).join(self.counts[["first_switch", "switches"]])
        return table.assign(gradual_switches=runs.mean(axis=1), gradual_low=low, gradual_high=high)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """The share of each group in each cluster, by window. A person's sessions share one vote."""
        table = self.windows.dropna(subset="cluster")
        votes = pd.get_dummies(table["cluster"]).reindex(columns=CLUSTERS, fill_value=0).astype(float)
        people = (
            votes.groupby([table["participant"], ((table["start"] + table["stop"]) / 2).rename("trial")])
            .mean()
            .reset_index()
        )
        return self.design.study.with_groups(people).groupby(["group", "trial"], as_index=False)[list(CLUSTERS)].mean()

    def _runs(self) -> pd.DataFrame:
        """Runs of windows with one strategy, cut so that each window stands for the trials around its middle."""
        (session, start, stop), overlap = self.stretches, max(self.method.length - self.method.step, 0) // 2
        firsts, lasts = engine.runs(session, self.best)
        start = start[firsts] + overlap * (np.diff(session, prepend=-1) == 0)[firsts]
        stop = stop[lasts] - overlap * (np.diff(session, append=-1) == 0)[lasts]
        return self.design.study.table(
            session[firsts], start=start, stop=stop, **_named(self.strategies, self.best[firsts])
        ).dropna()

    def findings(self) -> list[str]:
        sessions = self.sessions
        ends = sessions["end_cluster"].value_counts()
        lines = [
            "At the end (up to 40 trials), the best-fitting kind of strategy was "
            + ", ".join(f"{name.replace('_', '-')} in {count:,}" for name, count in ends.items())
            + " sessions."
        ]
        lines = lines if len(ends) else ["No session has enough responses to fit a strategy."]
        if sessions["switches"].notna().any():
            mean, gradual = (
                np.nanmean(self.design.by_person(sessions[name])) for name in ("switches", "gradual_switches")
            )
            lines.append(
                f"The windows count {mean:.1f} changes of strategy a session. "
                "Gradual learners fitted to the same people "
                f"would be given {gradual:.1f}, so a count alone is no evidence of switching."
            )
        return lines

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        if (self.best == UNCLASSIFIED).all():
            return {}
        sessions, remark = self.design.drawn(people)
        ends = self.design.study.with_groups(self.ends)
        return {
            "strategies_over_time": Drawing(
                "The share of each group in each cluster of strategies, by the middle of the window.",
                lambda: figures.strategies_over_time(self.shares),
            ),
            "end_strategies": Drawing(
                "The cluster that fits the last 40 trials.",
                lambda: figures.shares_by_group(ends, "end_cluster", CLUSTERS),
            ),
            "strategy_timelines": Drawing(
                "The best strategy in each window. A bar is a located change, and a line an area of insecurity."
                + remark,
                lambda: figures.timelines(self._runs(), self.switches, sessions, self.strategies),
            ),
        }


def classify(
    study: Study,
    *,
    window: int = engine.WINDOW,
    step: int = engine.STEP,
    consistency: float = CONSISTENCY,
    seed: int = 0,
    as_published: bool = False,
) -> Classification:
    """Fit Table 1's strategies to full windows of `window` trials, every `step`.

    A strategy must beat random responding by AIC. A tie goes to the earlier row of the table, and is marked.
    """
    design, strategies = Design.of(study, as_published=as_published), usable_strategies(study.task)
    method = Method(
        strategies.answers,
        check_number("consistency", consistency, 0.501, 0.9999),
        check_count("window", window, 2),
        check_count("step", step),
    )
    stretches = engine.moving_windows(study.arrays, method)
    best, tied = engine.best_strategies(study.arrays, method, stretches)
    table = study.table(
        stretches.session, start=stretches.start, stop=stretches.stop, **_named(strategies, best), tied=tied
    )
    short = (f"Sessions shorter than {window} trials have no window.",) * bool(
        (study.arrays.last_trials < window).any()
    )
    return Classification(
        table,
        design,
        strategies,
        method,
        stretches,
        best,
        check_seed(seed),
        notes=design.notes + strategies.notes + short,
    )


def _named(strategies: Strategies, rows: np.ndarray) -> dict[str, pd.api.extensions.ExtensionArray]:
    names = {"strategy": strategies.names, "cluster": strategies.clusters}
    return {kind: pd.Series(labels).array.take(rows, allow_fill=True) for kind, labels in names.items()}
