"""If people jump between strategies, when did each jump? Exact inference in a hidden Markov model."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.design import Bounds, Design
from cuelens.analyses.result import Result
from cuelens.data.study import Study
from cuelens.errors import check_choice, check_number
from cuelens.inference import strategy_chain
from cuelens.inference.strategy_chain import Chain
from cuelens.inference.switch_points import place_switches
from cuelens.inference.windows import runs
from cuelens.models.strategies import Strategies, usable_strategies
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.inference import tabulate

CONDITIONAL = (
    "These results assume that people switch between strategies. The model finds switches in most gradual learners "
    "too, so believe one only where cross_validate favours switching for that person."
)
_RANGES = {"consistency": (0.5, 1.0), "switch_rate": (0.0, 0.5)}


class Switching(Result):
    sessions: pd.DataFrame  # a session without responses has the model's prior
    design: Design
    strategies: Strategies
    chain: Chain
    beliefs: np.ndarray
    title = "Switches, if people switch"
    shown = ("parameters", "by_group", "tests", "switches")

    @cached_property
    def posterior(self) -> pd.DataFrame:
        """A row for each row of `study.trials`, and a column for each strategy."""
        return pd.DataFrame(self.beliefs, columns=list(self.strategies.names), copy=False)

    @cached_property
    def switches(self) -> pd.DataFrame:
        """`low` to `high` is a 95% credible interval for `trial`, and `probability` is that of a switch within it."""
        study, names = self.design.study, pd.Series(self.strategies.names).array
        found = place_switches(study.arrays, self.strategies.answers, self.chain)
        where = {"trial": found.trial, "low": found.low, "high": found.high, "probability": found.probability}
        return study.table(found.session, **where, before=names[found.before], after=names[found.after])

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Those behind this result. `start_*` is the probability of beginning with each strategy."""
        return self._parameters(self.chain)

    @cached_property
    def pace(self) -> pd.DataFrame:
        """How the switch rate changes over a session, as a multiple of its mean. A fixed rate is steady."""
        start = 1 + strategy_chain.STRETCH * np.arange(len(self.chain.pace))
        return pd.DataFrame({"start": start, "stop": start + strategy_chain.STRETCH - 1, "pace": self.chain.pace})

    @cached_property
    def by_group(self) -> pd.DataFrame:
        """Every parameter estimated in each group alone."""
        study = self.design.study
        return self._parameters(
            strategy_chain.estimate(study.arrays, self.strategies.answers, self.chain, [study.group_of_session] * 3)
        )

    def _parameters(self, chain: Chain) -> pd.DataFrame:
        study = self.design.study
        first = np.unique(study.group_of_session, return_index=True)[1]
        starts = {f"start_{name}": column[first] for name, column in zip(self.strategies.names, chain.start.T)}
        return pd.DataFrame(
            {
                "group": study.groups,
                "consistency": chain.consistency[first],
                "switch_rate": chain.switch_rate[first],
                **starts,
            }
        )

    @cached_property
    def tests(self) -> pd.DataFrame:
        """With each group's own consistency, so that noise does not pass for switching, and one switch rate for all."""
        design = self.design.matched
        arrays, everyone = design.study.arrays, np.zeros(len(self.sessions), int)
        chain = strategy_chain.estimate(
            arrays, self.strategies.answers, self.chain, [design.study.group_of_session, everyone, everyone]
        )
        switched = strategy_chain.smooth(arrays, self.strategies.answers, chain).switched * (
            arrays.trial <= arrays.last_answered_trials[arrays.session_of_row]
        )
        return tabulate(
            design.compare(
                "expected_switches", np.where(arrays.response_counts > 0, arrays.sum_by_session(switched), np.nan)
            )
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"posterior": self.design.study.trial_table(**self.posterior)}

    def findings(self) -> list[str]:
        return [
            "If everyone switches between strategies, "
            f"the model expects {self.sessions['expected_switches'][self.design.study.arrays.response_counts > 0].mean():.1f} "
            f"switches a session, and places {len(self.switches):,} in all that are more likely than not."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        sessions, remark = self.design.drawn(people)

        def draw():  # type: ignore
            study, likeliest = self.design.study, self.beliefs.argmax(axis=1)
            owner, trial = study.arrays.session_of_row, study.arrays.trial
            firsts, lasts = runs(owner, likeliest)
            table = study.table(
                owner[firsts],
                start=trial[firsts],
                stop=trial[lasts],
                strategy=np.array(self.strategies.names)[likeliest[firsts]],
            )
            return figures.timelines(table, self.switches, sessions, self.strategies)

        caption = (
            "The likeliest strategy on each trial, if people switch. A bar is a switch, "
            "and the line below it its 95% interval."
        )
        return {"switch_timelines": Drawing(caption + remark, draw)}


def find_switches(
    study: Study,
    *,
    consistency: float | str = "group",
    switch_rate: float | str = "shared",
    start: str | None = None,
    within: str | None = None,
    equivalence: Bounds = None,
) -> Switching:
    """The probability of each strategy on each trial, and of each switch, given that people do switch.

    `consistency` and `switch_rate` are numbers, "shared" or "group". `start`, the probability of beginning with each
    strategy, is "even", "shared" or "group". Left out, it follows `switch_rate`, and is even if both are fixed.
    """
    design, strategies = (
        Design.of(study, within, equivalence, measures=["expected_switches"]),
        usable_strategies(study.task),
    )
    arrays, given = study.arrays, {"consistency": consistency, "switch_rate": switch_rate}
    levels = {"shared": np.zeros(arrays.n_sessions, int), "group": study.group_of_session}
    chain = strategy_chain.first_guess(arrays, strategies.answers)
    for name, value in given.items():
        if isinstance(value, str):
            check_choice(f"level of {name}", value, levels)
        else:
            getattr(chain, name)[:] = min(check_number(name, value, *_RANGES[name]), 1 - 1e-12)
    start = start or (
        switch_rate if isinstance(switch_rate, str) else "shared" if isinstance(consistency, str) else "even"
    )
    check_choice("start", start, ["even", *levels])
    units = [levels.get(str(mode)) for mode in (consistency, switch_rate, start)]
    if any(unit is not None for unit in units):
        chain = strategy_chain.estimate(arrays, strategies.answers, chain, units)
    totals, switched, beliefs = strategy_chain.smooth(arrays, strategies.answers, chain, posterior=True)
    found = {
        "p_switch": (1 - totals[:, strategy_chain.NO_SWITCH]).clip(0, 1),
        "expected_switches": arrays.sum_by_session(switched),
    }
    sessions = study.table(**found)
    return Switching(sessions, design, strategies, chain, beliefs, notes=(CONDITIONAL, *strategies.notes))
