"""How did each person's use of the cards follow what the outcomes taught? Speekenbrink et al.'s dynamic lens model."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.design_tests import DesignTests
from cuelens.analyses.effect import Effect, tabulate
from cuelens.analyses.measures import mean_scores
from cuelens.analyses.omissions import left_out
from cuelens.analyses.result import Result
from cuelens.analyses.weight_paths import SOURCES, weight_paths, weight_table
from cuelens.data.arrays import MISSING
from cuelens.data.design import Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.errors import check_seed
from cuelens.inference.cue_weights import chance_correlations
from cuelens.models.associative import DELTA, FIXED_RATES
from cuelens.stats.anova import Part, Term, WithinFactor
from cuelens.stats.correlation import correlate_runs, correlation_p, fisher_z
from cuelens.stats.inference import ALPHA
from cuelens.stats.manova import manova

_COIN_FLIPPERS = 399  # with the person, 400: so a p of exactly .05 can occur


class Lens(Result):
    """Utilization weights u, learned from the responses, beside an ideal observer's w, learned from the outcomes.

    Attributes:
        weights: A row for each card on each trial.
        tester: The design and its tests.
        rate: The learning rate behind the weights.
        seed: Of the coin-flippers against whom correlations are tested.
    """

    weights: pd.DataFrame
    tester: DesignTests
    rate: float
    seed: int

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """r(u, w) for each card. Its p is the share of coin-flippers on the same trials whose r is as far from 0."""
        study = self.tester.design.study
        arrays = study.arrays
        ideal = self._path("ideal")
        r = correlate_runs(self._path("utilization"), ideal, arrays.offsets[:-1])
        moved_together = arrays.sum_by_session(arrays.answered & (arrays.outcome != MISSING)) > 0
        r[~moved_together] = np.nan
        if self.as_published:  # as if the trials were independent
            p = correlation_p(r, np.maximum(arrays.lengths[:, None] - 2, 1))
        else:
            as_extreme = chance_correlations(study.task, arrays, self.rate, ideal, r, _COIN_FLIPPERS, self.seed)
            p = np.where(np.isnan(r), np.nan, (1 + as_extreme) / (1 + _COIN_FLIPPERS))
        session, card = np.indices(r.shape).reshape(2, -1)
        return study.table(session, card=card + 1, r=r.ravel(), p=p.ravel(), significant=p.ravel() <= ALPHA)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each group's mean weights on each trial."""
        design = self.tester.design
        people = design.by_person(self._grid)
        groups = pd.DataFrame(people.reshape(len(people), -1)).groupby(design.group_of_person).mean()
        cells = groups.to_numpy().reshape(len(groups), *people.shape[1:])  # groups × cards × sources × trials
        group, card, trial = np.indices(cells[:, :, 0].shape).reshape(3, -1)
        sources = {source: cells[:, :, index].ravel() for index, source in enumerate(SOURCES)}
        return pd.DataFrame({"group": groups.index[group], "card": card + 1, "trial": trial + 1, **sources})

    @cached_property
    def tests(self) -> pd.DataFrame:
        return tabulate(self.comparisons)

    @cached_property
    def comparisons(self) -> tuple[Effect, ...]:
        tester = self.tester
        design = tester.design
        effects = self._weight_anovas()
        r = self.correlations["r"].to_numpy().reshape(design.study.arrays.n_sessions, -1)
        z = design.by_person(fisher_z(r))  # people × cards
        if len(design.groups) > 1:
            term = Term((Part(design.grouping.name),), manova(z, design.group_of_person))
            effects.append(Effect.of_term("r(u, w)", term).noting(left_out(design, np.isnan(z).any(axis=1))))
        scores = design.by_person(mean_scores(design.study.arrays))
        for card, card_z in enumerate(z.T, 1):
            effects += tester.correlate("score", f"r(u, w) of card {card}", card_z, scores, ranks=True)
        return tuple(effects)

    def _path(self, source: str) -> np.ndarray:
        """Trials × cards."""
        return self.weights[source].to_numpy().reshape(-1, len(self.tester.design.study.task.cards))

    @cached_property
    def _grid(self) -> np.ndarray:
        """Sessions × cards × sources × trial numbers, with NaN past a session's end or if it has no response."""
        arrays = self.tester.design.study.arrays
        no_row = -1  # which picks the row of NaN below
        rows = np.full((arrays.n_sessions, arrays.last_trials.max()), no_row)
        rows[arrays.session_of_row, arrays.trial - 1] = np.arange(len(arrays.trial))
        rows = np.maximum.accumulate(rows, axis=1)  # a trial that the file lacks repeats the one before it
        rows[np.arange(rows.shape[1]) >= arrays.last_trials[:, None]] = no_row
        rows[arrays.response_counts == 0] = no_row
        paths = np.stack([self._path(source) for source in SOURCES], axis=-1)
        paths = np.concatenate([paths, np.full_like(paths[:1], np.nan)])
        return np.moveaxis(paths[rows], 1, -1)

    def _weight_anovas(self) -> list[Effect]:
        study = self.tester.design.study
        length = _common_length(study.arrays.last_trials)
        grid = self._grid[..., :length]
        card = WithinFactor("card", range(len(study.task.cards)))
        source = WithinFactor("source", SOURCES)
        trial = WithinFactor("trial", range(1, length + 1), trends=2, omnibus=False)
        utilization = grid[:, :, SOURCES.index("utilization")]
        effects = self.tester.anova("weights", grid, [card, source, trial], weighted=self.as_published)
        effects += self.tester.anova("utilization", utilization, [card, trial], weighted=self.as_published)
        if length < study.arrays.last_trials.max():
            effects = [effect.noting(f"Trials 1 to {length} only.") for effect in effects]
        return effects


def trace_weights(
    study: Study,
    *,
    rate: float = FIXED_RATES["delta"],
    seed: int = 0,
    between: Columns = None,
    within: Columns = None,
    adjust: Columns = None,
    as_published: bool = False,
) -> Lens:
    """Run the delta rule (Eq. 3) on the responses, for utilization, and on the outcomes, for an ideal observer.

    Args:
        study: The data.
        rate: The learning rate of both.
        seed: Of the coin-flippers against whom each correlation is tested.
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.
        as_published: Repeat the paper's conventions. A trial's weights are then those from after its feedback.

    Returns:
        The tables `weights`, `correlations`, `means` and `tests`.
    """
    tester = DesignTests(Design.of(study, between, within, adjust), as_published=as_published)
    study = tester.design.study
    paths = weight_paths(study, DELTA.check_value("rate", rate), after=as_published)
    weights = weight_table(study, np.arange(len(study.trials)), paths)
    return Lens(weights, tester, rate, check_seed(seed), as_published=as_published)


def _common_length(lengths: np.ndarray) -> int:
    """How many trials an ANOVA uses. Anyone with fewer is left out, and people count for more than trials."""
    longest_first = np.sort(lengths)[::-1]
    sessions_kept = np.arange(1.0, len(lengths) + 1)
    return int(longest_first[np.argmax(longest_first * sessions_kept**2)])
