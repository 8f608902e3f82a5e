"""How many people, and how many trials, does it take to detect a difference between two groups?"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from cuelens import limits
from cuelens.analyses.fitting import parameter_bounds, parameter_modes
from cuelens.analyses.hierarchy import Hierarchy
from cuelens.analyses.performance import mean_scores
from cuelens.analyses.result import Result
from cuelens.data.task import Task
from cuelens.errors import InputError, as_names, check_count, check_number
from cuelens.inference.engine import Engine
from cuelens.inference.maximum_likelihood import Estimation
from cuelens.inference.simulate_trials import draw_trials
from cuelens.inference.windows import STEP, WINDOW, Method, count_switches
from cuelens.io.task_file import load_task
from cuelens.planning import chunks
from cuelens.planning.agents import Agent, Model, Spread, Traits
from cuelens.planning.simulation import group_sizes, session_length
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.inference import ALPHA
from cuelens.stats.means import mean_difference, rank_sum, two_sided


class Power(Result):
    table: pd.DataFrame  # `n` is everyone in the study; `low` to `high` is the 95% interval of the simulation
    smallest: pd.DataFrame  # for each test and number of trials, the smallest size tried that reaches the target
    populations: pd.DataFrame
    target: float
    title = "Power"
    shown = ("table", "populations")

    def findings(self) -> list[str]:
        lines, sizes = [], [name for name in self.table if name.startswith("n_")]
        for (trials, test), rows in self.table.groupby(["trials", "test"], sort=False):
            reached = rows[rows["power"] >= self.target].sort_values("n")
            row = reached.iloc[0] if len(reached) else rows.sort_values("n").iloc[-1]
            who = " and ".join(f"{row[name]:,} {name[2:]}" for name in sizes)
            found = f"{row['power']:.0%} [{row['low']:.0%}, {row['high']:.0%}]"
            lines.append(
                f"With {trials:,} trials, "
                f"the smallest size tried that gives the test of {test} {self.target:.0%} power is {who}: {found}."
                if len(reached)
                else f"With {trials:,} trials, the test of {test} stays below {self.target:.0%} power, "
                f"even with {who}: {found}."
            )
        return lines

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return {
            "power": Drawing(
                "The power of each test, with 95% intervals. The dotted line is the target.",
                lambda: figures.power_curves(self.table, self.target),
            )
        }


def power(
    model: Model | Hierarchy = "delta",
    *,
    groups: Mapping[str, Mapping[str, Spread]] | None = None,
    sizes: Sequence[int | Sequence[int]] = (10, 20, 40, 80),
    trials: int | Sequence[int] | None = None,
    task: Task | str | Path | None = None,
    runs: int = 1000,
    target: float = 0.8,
    alpha: float = ALPHA,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Power:
    """Simulate `runs` studies for each of `sizes` and `trials`, and test each as `score`, `fit` and `classify` would.

    `groups` gives two groups' parameters, each a number or (mean, SD). Those that it names are fitted; the rest are
    known. Or pass a pilot's `fit_hierarchical` as `model`. A size is that of each group, or a pair.
    """
    known: dict[str, Spread] = {}
    if isinstance(model, Hierarchy):
        rows, population, task = model.groups, model.population, task or model.design.study.task
        known = {
            name: mode
            for name, mode in zip(population.learner.ranges, population.modes)
            if not isinstance(mode, str) and (name != "scaling" or mode != 1)
        }
        groups = groups or {
            str(group): {row.parameter: (row.mean, row.sd) for row in own.itertuples()}
            for group, own in rows.groupby("group")
        }
        model = population.learner
    if not isinstance(groups, Mapping) or len(groups) != 2:
        raise InputError(
            'Power needs two groups, as in groups={"patients": {"rate": (0.11, 0.16)}, "controls": {"rate": '
            "(0.23, 0.2)}}."
        )
    agent, workers = Agent.of(model, load_task(task or "weather")), chunks.Workers(seed, jobs, scheduler)
    traits = [agent.traits(own, known) for own in groups.values()]
    fitted = (
        []
        if agent.script
        else [name for name in agent.ranges if any(name in own for own in groups.values())]
        or list(agent.learner.parameters)
    )
    runs, alpha = check_count("runs", runs, 1, chunks.MOST_RUNS), check_number("alpha", alpha, 1e-6, 0.5)
    check_number("target", target, 0.01, 0.999)
    pairs = [group_sizes(size, groups, 2) for size in as_names(sizes)]
    lengths = [session_length(agent.task, each) for each in as_names(trials)]
    cases = [(agent, traits, fitted, alpha, pair, length) for length in lengths for pair in pairs]
    if not cases:
        raise InputError("Give at least one size and one number of trials.")
    largest = check_count(
        "The number of trials in one study", max(map(sum, pairs)) * max(lengths), 1, limits.STUDY_TRIALS
    )
    rejections = workers.total("simulating studies", _rejections, cases, runs, 2 * chunks.TRIALS // largest)

    tests, blocks = ["score", *fitted, "switches"], []
    for (*_, pair, length), found in zip(cases, rejections):
        block = {"n": sum(pair), "test": tests, "power": found / runs}
        block |= {"low": betaincinv(found + 0.5, runs - found + 0.5, 0.025) * (found > 0)}  # Jeffreys' interval
        block |= {
            "high": np.maximum(betaincinv(found + 0.5, runs - found + 0.5, 0.975), found == runs),
            "trials": length,
        }
        countable = length >= WINDOW + STEP and len(agent.strategies.names) > 1
        blocks.append(
            pd.DataFrame(block | {f"n_{group}": size for group, size in zip(groups, pair)}).head(
                len(tests) - (not countable)
            )
        )
    table = pd.concat(blocks, ignore_index=True)
    smallest = (
        table[table["power"] >= target]
        .sort_values("n", kind="stable")
        .drop_duplicates(["trials", "test"], ignore_index=True)
    )
    spread = [(group, name, *pair) for group, own in zip(groups, traits) for name, pair in own.items()]
    note = (
        f"Each figure rests on {runs:,} simulated studies of the {agent.name} model, tested two-sided at α = {alpha:g}."
    )
    alike = "No SD was given, so everyone in a group is the same. Real people differ, and power will be far lower."
    return Power(
        table,
        smallest,
        pd.DataFrame(spread, columns=["group", "parameter", "mean", "sd"]),
        target,
        notes=(note, *[alike] * (not any(sd for *_, sd in spread))),
    )


def _rejections(
    agent: Agent,
    traits: list[Traits],
    fitted: list[str],
    alpha: float,
    sizes: list[int],
    trials: int,
    runs: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """How many of `runs` studies reject on the score, on each fitted parameter, and on the number of switches."""
    values = np.vstack([agent.draw(own, size * runs, rng) for own, size in zip(traits, sizes)])
    arrays = agent.act(draw_trials(agent.task, len(values), trials, rng), values, rng)[0]

    def split(measure: np.ndarray) -> list[np.ndarray]:
        return [part.reshape(runs, -1) for part in np.split(measure.astype(float), [sizes[0] * runs])]

    def welch(measure: np.ndarray) -> np.ndarray:
        first, second = split(measure)
        difference, error, df = mean_difference(first, second)
        return two_sided(difference / error, df)

    p = [welch(mean_scores(agent.task, arrays))]
    if fitted:
        learner = agent.learner
        modes = parameter_modes(
            learner, {name: "individual" if name in fitted else mean for name, (mean, _) in traits[0].items()}
        )
        estimation = Estimation(
            Engine(learner, agent.task),
            arrays,
            np.zeros(arrays.n_sessions, int),
            modes,
            parameter_bounds(learner, None),
        )
        estimates = dict(zip(learner.ranges, estimation.solve().values.T))
        p += [rank_sum(*split(estimates[name]))[1] for name in fitted]
    p.append(welch(count_switches(arrays, Method(agent.strategies.answers))))
    return (np.array(p) < alpha).sum(axis=1)
