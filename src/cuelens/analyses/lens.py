"""How did each person's use of the cards follow what the outcomes taught? Speekenbrink et al.'s dynamic lens model."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.design import Design
from cuelens.analyses.performance import score
from cuelens.analyses.result import Result
from cuelens.data.arrays import MISSING
from cuelens.data.study import Study
from cuelens.errors import check_seed, listing
from cuelens.inference.cue_weights import chance_correlations
from cuelens.inference.engine import Engine
from cuelens.models.associative import DELTA, FIXED_RATES
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.anova import Factor, manova
from cuelens.stats.association import correlate_runs, fisher_z
from cuelens.stats.inference import ALPHA, tabulate
from cuelens.stats.means import mean_intervals, two_sided

SOURCES = ("utilization", "ideal")
_COIN_FLIPPERS = 399


class Lens(Result):
    weights: pd.DataFrame
    design: Design
    rate: float
    seed: int
    title = "Cue weights"
    shown = ("tests",)

    @cached_property
    def _paths(self) -> np.ndarray:
        """Trials × cards × sources."""
        return self.weights[list(SOURCES)].to_numpy().reshape(-1, len(self.design.study.task.cards), 2)

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """r(u, w) for each card. Its p is the share of coin-flippers on the same trials whose r is as far from 0."""
        study, paths = self.design.study, self._paths
        r = correlate_runs(paths[..., 0], paths[..., 1], study.arrays.offsets[:-1])
        r[study.arrays.sum_by_session(study.arrays.answered & (study.arrays.outcome != MISSING)) == 0] = (
            np.nan
        )  # they never moved together
        if self.design.as_published:
            df = np.maximum(study.arrays.lengths[:, None] - 2, 1)
            p = two_sided(np.sinh(fisher_z(r)) * np.sqrt(df), df)
        else:
            beaten = chance_correlations(
                study.task, study.arrays, self.rate, paths[..., 1], r, _COIN_FLIPPERS, self.seed
            )
            p = np.where(np.isnan(r), np.nan, (1 + beaten) / (1 + _COIN_FLIPPERS))
        session, card = np.indices(r.shape).reshape(2, -1)
        return study.table(session, card=card + 1, r=r.ravel(), p=p.ravel(), significant=p.ravel() <= ALPHA)

    @cached_property
    def _grid(self) -> np.ndarray:
        """Sessions × cards × sources × trial numbers. A missing row repeats the one before it."""
        arrays = self.design.study.arrays
        rows = np.full((arrays.n_sessions, arrays.last_trials.max()), -1)
        rows[arrays.session_of_row, arrays.trial - 1] = np.arange(len(arrays.trial))
        rows = np.maximum.accumulate(rows, axis=1)
        rows[np.arange(rows.shape[1]) >= arrays.last_trials[:, None]] = -1
        rows[arrays.response_counts == 0] = -1
        return np.moveaxis(np.concatenate([self._paths, np.full_like(self._paths[:1], np.nan)])[rows], 1, -1)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each group's mean weights on each trial."""
        people = self.design.by_person(self._grid)
        groups = pd.DataFrame(people.reshape(len(people), -1)).groupby(self.design.groups).mean()
        cells = groups.to_numpy().reshape(len(groups), *people.shape[1:])
        group, card, trial = np.indices(cells[:, :, 0].shape).reshape(3, -1)
        sources = {source: cells[:, :, place].ravel() for place, source in enumerate(SOURCES)}
        return pd.DataFrame({"group": groups.index[group], "card": card + 1, "trial": trial + 1, **sources})

    @cached_property
    def _scores(self) -> np.ndarray:
        return score(self.design.study).sessions["score"].to_numpy()

    @cached_property
    def tests(self) -> pd.DataFrame:
        design, lengths = self.design, np.sort(self.design.study.arrays.last_trials)[::-1]
        common = lengths[np.argmax(lengths * np.arange(1, len(lengths) + 1) ** 2.0)]  # short, rather than lose people
        card, trial = (
            Factor("card", range(self._grid.shape[1])),
            Factor("trial", range(1, common + 1), 2, omnibus=False),
        )
        grid, weighted = self._grid[..., :common], design.as_published
        found = design.anova("weights", grid, [card, Factor("source", SOURCES), trial], weighted)
        found += design.anova("utilization", grid[:, :, 0], [card, trial], weighted)
        found = [test.noting(f"Trials 1 to {common} only." * bool(common < lengths[0])) for test in found]
        z = design.by_person(fisher_z(self.correlations["r"].to_numpy().reshape(len(grid), -1)))
        if len(design.study.groups) > 1:
            found.append(manova("r(u, w): group", z, design.groups).noting(design.left_out(np.isnan(z).any(axis=1))))
        scores = design.by_person(self._scores)
        for number, own in enumerate(z.T, 1):
            found += design.correlate(f"score with r(u, w) of card {number}", own, scores, ranks=True)
        return tabulate(found)

    def findings(self) -> list[str]:
        table = self.correlations
        if table["r"].isna().all():
            return ["No session has enough trials with both a response and an outcome to correlate the two weights."]
        cards = mean_intervals(table.groupby(["participant", "card"], as_index=False)["r"].mean(), ["card"], "r")
        counts = table.groupby("card")["significant"].sum()
        parts = [
            f"{r:z.2f} for {name} (significant in {count:,})"
            for name, r, count in zip(self.design.study.task.cards, cards["mean"], counts)
            if np.isfinite(r)
        ]
        return [
            "The mean correlation of a card's use with an ideal observer's weight, "
            f"over {len(table) // len(cards):,} sessions: {listing(parts)}."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        study = self.design.study
        sessions, remark = self.design.drawn(people)
        sessions = sessions.assign(
            label=sessions["label"] + [f", S = {value:.2f}" for value in self._scores[sessions.index]]
        )
        scores = np.repeat(self._scores, len(study.task.cards))
        return {
            "weights_by_group": Drawing(
                "Mean utilization weights (solid) and ideal observer weights (dashed).",
                lambda: figures.weights_by_group(self.means, study.task),
            ),
            "weights_by_person": Drawing(
                "Each person's utilization weights over the trials, and their score." + remark,
                lambda: figures.weights_by_person(self.weights, sessions, study.task),
            ),
            "weight_correlations": Drawing(
                "The correlation of utilization with the ideal observer's weight, against the score.",
                lambda: figures.scatter_by_group(
                    study.with_groups(self.correlations).assign(score=scores),
                    "card",
                    dict(enumerate(study.task.cards, 1)),
                    "r",
                    "score",
                    ("r(u, w)", "Score S"),
                ),
            ),
        }


def trace_weights(
    study: Study,
    *,
    rate: float = FIXED_RATES["delta"],
    seed: int = 0,
    within: str | None = None,
    as_published: bool = False,
) -> Lens:
    """Run Eq. 3 on the responses (utilization) and on the outcomes (the ideal observer).

    A trial's weights are those from before it or, with `as_published`, after it.
    """
    design = Design.of(study, within, as_published=as_published)
    paths = weight_paths(study, DELTA.check_value("rate", rate), after=as_published)
    return Lens(
        weight_table(study, np.arange(len(study.arrays.trial)), paths),
        design,
        rate,
        check_seed(seed),
        notes=design.notes,
    )


def weight_paths(study: Study, rate: float, after: bool) -> dict[str, np.ndarray]:
    """Trials × cards, for each source."""
    engine, arrays = Engine(DELTA, study.task, peek=after), study.arrays
    signals = zip(SOURCES, (arrays.response, arrays.outcome))
    return {
        source: engine.trace(arrays._replace(outcome=signal), np.array([rate, 1.0]))[1] for source, signal in signals
    }


def weight_table(study: Study, rows: np.ndarray, paths: dict[str, np.ndarray]) -> pd.DataFrame:
    cards = len(study.task.cards)
    trial = study.arrays.trial[rows].astype(np.int64).repeat(cards)
    columns = {source: path.ravel() for source, path in paths.items()}
    return study.table(
        study.arrays.session_of_row[rows].repeat(cards),
        trial=trial,
        card=np.tile(np.arange(1, cards + 1), len(rows)),
        **columns,
    )
