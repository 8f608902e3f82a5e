"""Would this design give back the parameters, the models and the switches that produced the data?"""

from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from cuelens.analyses.fitting import fit
from cuelens.analyses.hierarchy import fit_hierarchical
from cuelens.analyses.result import Result
from cuelens.analyses.validation import VERDICTS, cross_validate
from cuelens.data.study import Study
from cuelens.data.task import Task
from cuelens.errors import InputError, NotEnoughData, as_names, check_count, check_number
from cuelens.inference.engine import Engine
from cuelens.inference.population import Population
from cuelens.inference.windows import STEP, WINDOW
from cuelens.io.task_file import load_task
from cuelens.models.catalogue import find_learner
from cuelens.models.learner import Learner
from cuelens.models.strategies import CONSISTENCY
from cuelens.papers.monte_carlo import USUAL_ERRORS, confusion_table, count_confusions, recover_switches
from cuelens.planning import chunks
from cuelens.planning.agents import Agent, Spread, Traits
from cuelens.planning.simulation import session_length, simulate
from cuelens.report import figures
from cuelens.report.view import Drawing

_RIVALS = ("delta", "bayes", "exemplar", "patterns", "switching")
_STUDY = 50  # people who are pooled together
_SERIES = 10  # for strategies and switches, which are cheap, this many series for each participant


class Recovery(Result):
    """Each table is computed when it is first asked for."""

    agent: Agent
    traits: Traits
    rivals: tuple[Learner, ...]
    trials: int
    participants: int
    errors: float
    workers: chunks.Workers
    title = "Recovery"
    shown = ("parameters", "tradeoffs", "models", "verdicts", "switches")

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """True against fitted, for each simulated person, parameter and method."""
        found = self.workers.run(
            "recovering parameters", _estimates, [(self.agent, self.traits, self.trials)], self.participants, _STUDY
        )
        return pd.concat(
            [table.assign(person=table["person"] + _STUDY * chunk) for chunk, (_, table) in enumerate(found)],
            ignore_index=True,
        )

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """`coverage` is that of 95% intervals. Slow individual fits, as of over two parameters, have none."""
        rows = []
        for (name, method), own in self.estimates.groupby(["parameter", "method"], sort=False):
            error, covered = (
                own["fitted"] - own["true"],
                own["true"].between(own["low"], own["high"]).where(own["low"].notna()),
            )
            rows.append(
                (
                    name,
                    method,
                    error.mean(),
                    np.sqrt((error**2).mean()),
                    own[["true", "fitted"]].corr().iat[0, 1],
                    covered.astype(float).mean(),
                )
            )
        return pd.DataFrame(rows, columns=["parameter", "method", "bias", "rmse", "correlation", "coverage"])

    @cached_property
    def tradeoffs(self) -> pd.DataFrame:
        """The rank correlation between the errors of two parameters' individual fits."""
        own = self.estimates.query("method == 'individual'")
        errors = (
            own.assign(error=own["fitted"] - own["true"])
            .pivot(index="person", columns="parameter", values="error")
            .corr("spearman")
        )
        return pd.DataFrame(
            [(a, b, errors.at[a, b]) for a, b in combinations(own["parameter"].unique(), 2)],
            columns=["first", "second", "correlation"],
        )

    @cached_property
    def _choices(self) -> np.ndarray:
        agents = [Agent(self.agent.task, learner) for learner in self.rivals]
        cases = [
            (
                agent,
                self.traits if agent.learner is self.agent.learner else usual_traits(agent),
                self.rivals,
                self.trials,
            )
            for agent in agents
        ]
        return self.workers.total("recovering models", _choices, cases, self.participants, _STUDY)

    @cached_property
    def models(self) -> pd.DataFrame:
        """For each model that generated the data, the share of people whom each predicts best in `cross_validate`."""
        return confusion_table(self._choices[:, : len(self.rivals)], [learner.name for learner in self.rivals])

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """The same people by their verdict: gradual, switching and so on."""
        shares = self._choices[:, len(self.rivals) :] / self.participants
        return pd.DataFrame(
            shares, index=[learner.name for learner in self.rivals], columns=list(VERDICTS)
        ).reset_index(names="true")

    @cached_property
    def strategies(self) -> pd.DataFrame:
        """For each strategy that is followed, the share of windows ascribed to each."""
        case = (min(WINDOW, self.trials), self.errors, CONSISTENCY)
        if len(self.agent.strategies.names) < 2:
            return pd.DataFrame({"true": []})
        return confusion_table(
            count_confusions(self.agent.task, [case], _SERIES * self.participants, self.workers)[0, 0],
            self.agent.strategies.names,
        )

    @cached_property
    def switches(self) -> pd.DataFrame:
        """How well the windows and exact inference find one switch in the middle half of a session."""
        if len(self.agent.strategies.names) < 2 or self.trials < WINDOW + STEP:
            return pd.DataFrame({"method": []})
        table = recover_switches(self.agent.task, self.trials, self.errors, _SERIES * self.participants, self.workers)[
            0
        ]
        return table[table["method"].isin(["windows", "exact"])].reset_index(drop=True)

    def findings(self) -> list[str]:
        lines = [
            f"With {self.trials:,} trials, the fitted {name} correlates with the truth at "
            + " and ".join(f"{row.correlation:.2f} ({row.method})" for row in own.itertuples()) + "."
            for name, own in self.parameters.groupby("parameter", sort=False)
        ]  # fmt: skip
        name = self.agent.name
        lines += [
            f"Errors in {row.first} and {row.second} go together ({row.correlation:.2f}), "
            "so one can pass for the other. Fix one, or use pooled estimates."
            for row in self.tradeoffs.itertuples()
            if abs(row.correlation) > 0.5
        ]
        share = self.models.set_index("true").at[name, name]
        lines.append(
            f"Of the people simulated from {name}, {share:.0%} are assigned to it, among {len(self.rivals)} models."
        )
        return lines + [
            f"The {row.method} method places {row.within_2:.0%} of switches within 2 trials, "
            f"with {row.false_alarms:.0%} false alarms."
            for row in self.switches.itertuples()
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        table = self.estimates.assign(parameter=self.estimates["parameter"] + ", " + self.estimates["method"])
        drawings = {
            "parameters": Drawing(
                "Fitted against true values. On the line, they agree.", lambda: figures.recovered(table)
            ),
            "models": Drawing(
                "The share of each model's people that each model predicts best.",
                lambda: figures.confusion(self.models),
            ),
            "strategies": Drawing(
                "The share of each strategy's windows that is ascribed to each.",
                lambda: figures.confusion(self.strategies),
            ),
        }
        return {name: drawing for name, drawing in drawings.items() if len(getattr(self, name))}


def recover(
    learner: str | Learner = "delta",
    participants: int = 200,
    *,
    models: Iterable[str | Learner] | None = None,
    task: Task | str | Path = "weather",
    trials: int | None = None,
    errors: float = USUAL_ERRORS,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    **parameters: Spread,
) -> Recovery:
    """Simulate people, analyse them as real ones, and compare with the truth.

    A parameter given as (mean, SD) is recovered, and a number is known. Left out, `scaling` is 1 and the others vary
    around their typical values. `models` are the rivals; `errors` is how often a follower breaks a strategy.
    """
    agent = Agent(load_task(task), find_learner(learner))
    Engine(agent.learner, agent.task)
    traits = agent.traits(parameters, usual_traits(agent))
    if not any(sd for _, sd in traits.values()):
        raise InputError("No parameter varies, so there is none to recover. Give one as (mean, SD).")
    rivals, notes = {agent.name: agent.learner}, []
    for rival in map(find_learner, as_names(_RIVALS if models is None else models)):
        try:
            rivals.setdefault(rival.name, Engine(rival, agent.task).learner)
        except NotEnoughData as lack:
            notes.append(f"{rival.name} is left out. {lack}")
    people, workers = (
        check_count("participants", participants, 5, chunks.MOST_RUNS // _SERIES),
        chunks.Workers(seed, jobs, scheduler),
    )
    return Recovery(
        agent,
        traits,
        tuple(rivals.values()),
        session_length(agent.task, trials),
        people,
        check_number("errors", errors, 0, 0.49),
        workers,
        notes=tuple(notes),
    )


def usual_traits(agent: Agent) -> Traits:
    """A learner's own parameters, or its scaling if it has none, spread as the weak prior on populations expects."""
    own = bool(agent.learner.parameters)
    population = Population(
        agent.learner, ("individual",) * len(agent.learner.parameters) + (1.0 if own else "individual",)
    )
    return agent.traits(
        {name: (mean, sd) for name, mean, sd in zip(population.names, *population.moments(population.prior[0]))}
    )


def _simulate(agent: Agent, traits: Traits, trials: int, people: int, rng: np.random.Generator) -> Study:
    return simulate(
        agent.learner, people, groups={"all": traits}, task=agent.task, trials=trials, seed=int(rng.integers(2**62))
    )


def _estimates(agent: Agent, traits: Traits, trials: int, people: int, rng: np.random.Generator) -> pd.DataFrame:
    study, free = _simulate(agent, traits, trials, people, rng), [name for name, (_, sd) in traits.items() if sd]
    modes: dict = {name: "individual" if sd else mean for name, (mean, sd) in traits.items()}
    quick = len(free) <= 2 and (free == ["scaling"] or not Engine(agent.learner, agent.task).costly)
    fits = {
        "individual": fit(study, agent.learner, intervals=quick, **modes).estimates,
        "pooled": fit_hierarchical(study, agent.learner, **modes).estimates,
    }
    assert study.truth is not None
    return pd.concat(
        pd.DataFrame(
            {
                "person": range(1, people + 1),
                "parameter": name,
                "method": method,
                "true": study.truth[name],
                "fitted": table[name],
            }
            | {end: table.get(f"{name}_{end}", np.nan) for end in ("low", "high")}
        )
        for name in free
        for method, table in fits.items()
    )


def _choices(
    agent: Agent, traits: Traits, rivals: tuple[Learner, ...], trials: int, people: int, rng: np.random.Generator
) -> np.ndarray:
    found = cross_validate(_simulate(agent, traits, trials, people, rng), rivals, folds=min(max(people, 2), 5))
    best = found.evidence[[rival.name for rival in rivals]].to_numpy().argmax(axis=1)
    return np.append(
        np.bincount(best, minlength=len(rivals)), found.people["verdict"].value_counts().reindex(VERDICTS, fill_value=0)
    )
