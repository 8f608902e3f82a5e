"""How well do the windows recover strategies and switches? Meeter et al.'s Experiment 1, for any deck."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cuelens.analyses.result import Result
from cuelens.data.arrays import TrialArrays
from cuelens.data.task import Task
from cuelens.errors import check_count
from cuelens.inference import strategy_chain, windows
from cuelens.inference.simulate_trials import draw_trials, follow, respond, switching_path
from cuelens.inference.switch_points import place_switches
from cuelens.inference.windows import AIC_MARGIN, WINDOW, Method, Stretches
from cuelens.io.task_file import load_task
from cuelens.models.strategies import CLUSTERS, CONSISTENCY, RANDOM, usable_strategies
from cuelens.planning import chunks
from cuelens.report import figures
from cuelens.report.view import Drawing

ERRORS, CONSISTENCIES = (0.0, 0.025, 0.05, 0.1), (0.9, 0.95, 0.975, 0.995)
USUAL_ERRORS, SWITCH_TRIALS = 0.025, 96
_SWITCH_READINGS = ("windows", "windows, and a late first adoption", "windows, any two that differ", "exact")
_SWITCH_MEASURES = ("detected", "false_alarms", "within_2", "within_5", "insecure_but_covered", "both_strategies")


class MonteCarlo(Result):
    task: Task
    runs: int
    workers: chunks.Workers
    title = "How far the windows can be trusted"
    shown = ("switches", "spurious", "gradual", "clusters")

    @cached_property
    def identification(self) -> pd.DataFrame:
        """The share of series whose strategy is identified exactly, with the AIC margin and without it."""
        cases = [(WINDOW, errors, consistency) for errors in ERRORS for consistency in CONSISTENCIES] + [
            (40, USUAL_ERRORS, CONSISTENCY)
        ]
        hits = np.trace(count_confusions(self.task, cases, self.runs, self.workers), axis1=2, axis2=3) / self.runs
        return pd.DataFrame(cases, columns=["trials", "errors", "consistency"]).assign(
            identified=hits[:, 0], identified_without_margin=hits[:, 1]
        )

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """Table 2: for each true cluster, the share of 24-trial series ascribed to each."""
        counts = count_confusions(self.task, [(WINDOW, USUAL_ERRORS, CONSISTENCY)], self.runs, self.workers)[0]
        member = np.equal.outer(usable_strategies(self.task).clusters, CLUSTERS)
        tables = [
            confusion_table(member.T @ own @ member, CLUSTERS).assign(aic_margin=margin)
            for own, margin in zip(counts, (True, False))
        ]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def _switching(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return recover_switches(self.task, SWITCH_TRIALS, USUAL_ERRORS, self.runs, self.workers)

    @cached_property
    def switches(self) -> pd.DataFrame:
        return self._switching[0]

    @cached_property
    def spurious(self) -> pd.DataFrame:
        return self._switching[1]

    @cached_property
    def gradual(self) -> pd.DataFrame:
        """Footnote 9: what the windows find in 96 trials of learners whose answers drift steadily from guessing."""
        cases = [(self.task, goal, varied) for goal in ("matching", "maximising") for varied in (False, True)]
        shares = (
            self.workers.total("simulating gradual learners", _drift, cases, self.runs, chunks.TRIALS // SWITCH_TRIALS)
            / self.runs
        )
        table = pd.DataFrame(
            [(goal, "trial 50 to 150" if varied else "trial 96") for _, goal, varied in cases],
            columns=["goal", "reached_at"],
        )
        return table.assign(**dict(zip(("any_strategy", "any_block", "any_reversion"), shares.T)))

    def findings(self) -> list[str]:
        usual = self.identification.query(
            f"trials == {WINDOW} and errors == {USUAL_ERRORS} and consistency == {CONSISTENCY}"
        )
        rows = self.switches.set_index("method")
        return [
            "In simulations on this deck, one window identifies a strategy that is followed with 2.5% errors "
            f"{usual['identified'].iloc[0]:.0%} of the time. "
            f"The windows place {rows.at['windows', 'within_2']:.0%} of switches within 2 trials, "
            f"with false alarms in {rows.at['windows', 'false_alarms']:.0%} "
            f"of series. Exact inference places {rows.at['exact', 'within_2']:.0%}, "
            f"with {rows.at['exact', 'false_alarms']:.0%}."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "How often a window of 24 trials identifies the strategy, by the consistency π that the fit assumes."
        return {
            "identification": Drawing(
                caption, lambda: figures.identification(self.identification.query(f"trials == {WINDOW}"))
            )
        }


def monte_carlo(
    task: Task | str | Path = "weather",
    *,
    runs: int = 20_000,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> MonteCarlo:
    """The paper's simulations, each with `runs` series. A table is computed when it is first asked for."""
    usable_strategies(deck := load_task(task))
    return MonteCarlo(deck, check_count("runs", runs, 10, chunks.MOST_RUNS), chunks.Workers(seed, jobs, scheduler))


def confusion_table(counts: np.ndarray, names: tuple[str, ...] | list[str]) -> pd.DataFrame:
    """True × found counts as shares of each row. Rows that never occur are left out."""
    table = pd.DataFrame(
        counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), index=list(names), columns=list(names)
    )
    return table[counts.sum(axis=1) > 0].reset_index(names="true")


def count_confusions(
    task: Task, cases: list[tuple[int, float, float]], runs: int, workers: chunks.Workers
) -> np.ndarray:
    """For each (trials, errors, assumed consistency), with the AIC margin and without: true × ascribed strategies."""
    size = chunks.TRIALS // max(trials for trials, _, _ in cases)
    return workers.total("simulating strategies", _confusions, [(task, *case) for case in cases], runs, size)


def recover_switches(
    task: Task, trials: int, errors: float, runs: int, workers: chunks.Workers
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Half of the series switch once, in their middle half. How each method does, and how one fit to them all does."""
    totals = workers.total(
        "simulating switches", _switch_counts, [(task, trials, errors)], runs, 2 * chunks.TRIALS // trials // 2 * 2
    )[0]
    *methods, (switching, steady, spurious, not_random, _, _) = totals
    shares = np.array(methods) / np.maximum([switching, steady, *[switching] * 4], 1)
    single = {
        "reading": ["neither strategy", "neither strategy, nor random"],
        "share": np.array([spurious, not_random]) / switching,
    }
    return pd.DataFrame(shares, index=list(_SWITCH_READINGS), columns=list(_SWITCH_MEASURES)).reset_index(
        names="method"
    ), pd.DataFrame(single)


def _whole(arrays: TrialArrays) -> Stretches:
    return Stretches(np.arange(arrays.n_sessions), np.ones(arrays.n_sessions, int), arrays.last_trials)


def _confusions(
    task: Task, trials: int, errors: float, consistency: float, runs: int, rng: np.random.Generator
) -> np.ndarray:
    strategies = usable_strategies(task)
    true, count = rng.integers(len(strategies.names), size=runs), len(strategies.names)
    arrays = follow(draw_trials(task, runs, trials, rng), strategies, true.repeat(trials), 1 - errors, rng)
    found = (
        windows.best_strategies(arrays, Method(strategies.answers, consistency, margin=margin), _whole(arrays))[0]
        for margin in (AIC_MARGIN, 0.0)
    )
    return np.array([np.bincount(true * count + best, minlength=count**2).reshape(count, count) for best in found])


def switching_series(
    task: Task, trials: int, errors: float, runs: int, rng: np.random.Generator
) -> tuple[TrialArrays, np.ndarray, np.ndarray]:
    """The series, the trial of each one's switch (0 for none), and series × trials strategies."""
    strategies, arrays = usable_strategies(task), draw_trials(task, runs, trials, rng)
    at, count = (
        rng.integers(trials // 4 + 1, 3 * trials // 4 + 1, runs) * (np.arange(runs) % 2 == 0),
        len(strategies.names),
    )
    path = switching_path(arrays, rng.integers(count, size=runs), arrays.trial == at[arrays.session_of_row], count, rng)
    return follow(arrays, strategies, path, 1 - errors, rng), at, path.reshape(runs, trials)


def _switch_counts(task: Task, trials: int, errors: float, runs: int, rng: np.random.Generator) -> np.ndarray:
    arrays, at, path = switching_series(task, trials, errors, runs, rng)
    answers, counts = usable_strategies(task).answers, []
    readings = [(Method(answers), False), (Method(answers), True), (Method(answers, shortest=1), False)]
    for found in [*(_window_switches(arrays, *reading) for reading in readings), _exact_switches(arrays, answers)]:
        true, real = at[found.session], at[found.session] > 0
        distance = np.where(found.located & real, np.abs(found.trial - true), np.inf)
        covered = real & ~found.located & (found.low <= true) & (true <= found.high)
        named = real & (found.before == path[found.session, 0]) & (found.after == path[found.session, -1])
        counts.append(
            [
                len(np.unique(found.session[which]))
                for which in (real, ~real, distance <= 2, distance <= 5, covered, named)
            ]
        )
    single = windows.best_strategies(arrays, Method(answers), _whole(arrays))[0]
    spurious = (at > 0) & (single != path[:, 0]) & (single != path[:, -1])
    return np.array(
        [*counts, [(at > 0).sum(), (at == 0).sum(), spurious.sum(), (spurious & (single != RANDOM)).sum(), 0, 0]]
    )


def _window_switches(arrays: TrialArrays, method: Method, adoptions: bool = False) -> windows.Switches:
    """Changes between blocks. With `adoptions`, also a first block that the first window does not yet show."""
    found = windows.find_switches(arrays, method)
    return windows.Switches(*(column[(found.low > 1) if adoptions else ~found.adoption] for column in found))


def _exact_switches(arrays: TrialArrays, answers: np.ndarray) -> windows.Switches:
    chain = strategy_chain.estimate(
        arrays, answers, strategy_chain.first_guess(arrays, answers), [np.zeros(arrays.n_sessions, int)] * 3
    )
    session, trial, low, high, before, after, _ = place_switches(arrays, answers, chain)
    return windows.Switches(
        session, trial, low, high, np.ones(len(trial), bool), before, after, np.zeros(len(trial), bool)
    )


def _drift(task: Task, goal: str, varied: bool, runs: int, rng: np.random.Generator) -> np.ndarray:
    strategies = usable_strategies(task)
    arrays, method = draw_trials(task, runs, SWITCH_TRIALS, rng), Method(strategies.answers)
    reached = rng.integers(50, 151, runs)[arrays.session_of_row] if varied else SWITCH_TRIALS
    edge = task.probabilities - 0.5 if goal == "matching" else task.optimal / 2
    arrays = respond(arrays, 0.5 + edge[arrays.pattern] * np.minimum(arrays.trial / reached, 1), rng)
    stretches = windows.moving_windows(arrays, method)
    fitted, found = (
        windows.best_strategies(arrays, method, stretches)[0] != RANDOM,
        windows.find_switches(arrays, method),
    )
    reverted = strategies.expected_scores[found.after] < strategies.expected_scores[found.before]
    return np.array(
        [len(np.unique(sessions)) for sessions in (stretches.session[fitted], found.session, found.session[reverted])]
    )
