"""If people jump between strategies, when did each jump? Exact inference in a hidden Markov model."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.design_tests import Bounds, DesignTests, check_equivalence
from cuelens.analyses.effect import Effect, tabulate
from cuelens.analyses.result import Result
from cuelens.data.design import Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.errors import check_choice, check_number
from cuelens.inference import strategy_chain, windows
from cuelens.inference.strategy_chain import Chain, Sharing
from cuelens.inference.switch_points import place_switches
from cuelens.models.strategies import Strategies, usable_strategies

_ALMOST_ALWAYS = 1 - 1e-12  # stands for a consistency of 1, so that no response is impossible


class Switching(Result):
    """The posterior over strategies, given that people do switch between them.

    Attributes:
        sessions: The probability of any switch, and the expected number. A session without responses has the prior.
        tester: The design and its tests.
        strategies: The strategies of this deck.
        chain: The model's parameters.
        beliefs: Trials × strategies: the posterior probability of each.
    """

    sessions: pd.DataFrame
    tester: DesignTests
    strategies: Strategies
    chain: Chain
    beliefs: np.ndarray

    @cached_property
    def posterior(self) -> pd.DataFrame:
        """A row for each row of `study.trials`, and a column for each strategy."""
        return pd.DataFrame(self.beliefs, columns=list(self.strategies.names), copy=False)

    @cached_property
    def switches(self) -> pd.DataFrame:
        """`low` to `high` is a 95% credible interval for `trial`, and `probability` is that of a switch within it."""
        study = self.tester.design.study
        names = pd.Series(self.strategies.names).array
        switches = place_switches(study.arrays, self.strategies.answers, self.chain)
        return study.table(
            switches.session,
            trial=switches.trial,
            low=switches.low,
            high=switches.high,
            probability=switches.probability,
            before=names[switches.before],
            after=names[switches.after],
        )

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Those behind this result. `start_*` is the probability of beginning with each strategy."""
        return self._parameter_table(self.chain)

    @cached_property
    def pace(self) -> pd.DataFrame:
        """How the switch rate changes over a session, as a multiple of its mean. A fixed rate is steady."""
        start = 1 + strategy_chain.STRETCH * np.arange(len(self.chain.pace))
        return pd.DataFrame({"start": start, "stop": start + strategy_chain.STRETCH - 1, "pace": self.chain.pace})

    @cached_property
    def by_group(self) -> pd.DataFrame:
        """Every parameter estimated in each group alone."""
        design = self.tester.design
        sharing = Sharing.within(design.group_of_session)
        chain = strategy_chain.estimate(design.study.arrays, self.strategies.answers, self.chain, sharing)
        return self._parameter_table(chain)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return tabulate(self.comparisons)

    @cached_property
    def comparisons(self) -> tuple[Effect, ...]:
        """With each group's own consistency, so that noise does not pass for switching, and one switch rate for all."""
        tester = self.tester.matched
        arrays = tester.design.study.arrays
        answers = self.strategies.answers
        everyone = np.zeros(arrays.n_sessions, int)
        sharing = Sharing(consistency=tester.design.group_of_session, switch_rate=everyone, start=everyone)
        chain = strategy_chain.estimate(arrays, answers, self.chain, sharing)
        p_switch = strategy_chain.smooth(arrays, answers, chain).switched
        still_answering = arrays.trial <= arrays.last_answered_trials[arrays.session_of_row]
        expected = arrays.sum_by_session(p_switch * still_answering)
        return tuple(tester.compare("expected_switches", np.where(arrays.response_counts > 0, expected, np.nan)))

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by its name. The saved `posterior` says whose trial each row is."""
        return super().tables() | {"posterior": self.tester.design.study.trial_table(**self.posterior)}

    def runs(self) -> pd.DataFrame:
        """The runs of trials on which one strategy is the likeliest."""
        study = self.tester.design.study
        session = study.arrays.session_of_row
        trial = study.arrays.trial
        likeliest = self.beliefs.argmax(axis=1)
        firsts, lasts = windows.runs(session, likeliest)
        strategy = np.array(self.strategies.names)[likeliest[firsts]]
        return study.table(session[firsts], start=trial[firsts], stop=trial[lasts], strategy=strategy)

    def _parameter_table(self, chain: Chain) -> pd.DataFrame:
        design = self.tester.design
        _, sessions = np.unique(design.group_of_session, return_index=True)  # one of each group
        table = pd.DataFrame(
            {
                "group": design.groups,
                "consistency": chain.consistency[sessions],
                "switch_rate": chain.switch_rate[sessions],
            }
        )
        starts = pd.DataFrame(chain.start[sessions], columns=[f"start_{name}" for name in self.strategies.names])
        return table.join(starts)


def find_switches(
    study: Study,
    *,
    consistency: float | str = "group",
    switch_rate: float | str = "shared",
    start: str | None = None,
    between: Columns = None,
    within: Columns = None,
    adjust: Columns = None,
    equivalence: Bounds = None,
) -> Switching:
    """The probability of each strategy on each trial, and of each switch, given that people do switch.

    Args:
        study: The data.
        consistency: The probability of keeping to one's strategy: a number, or "shared" or "group" to estimate it.
        switch_rate: The probability of a switch between two trials, given in the same way.
        start: The probability of beginning with each strategy: "even", "shared" or "group". Left out, it follows
            `switch_rate`, and is even if both that and `consistency` are fixed.
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.
        equivalence: The smallest difference in the expected number of switches that would matter.

    Returns:
        The tables `sessions`, `switches`, `posterior`, `parameters`, `pace`, `by_group` and `tests`.
    """
    design = Design.of(study, between, within, adjust)
    study = design.study
    tester = DesignTests(design, check_equivalence(equivalence, ["expected_switches"]))
    strategies = usable_strategies(study.task)
    arrays = study.arrays
    units = {"shared": np.zeros(arrays.n_sessions, int), "group": design.group_of_session}

    chain = strategy_chain.first_guess(arrays, strategies.answers)
    if isinstance(consistency, str):
        check_choice("level of consistency", consistency, units)
    else:
        chain.consistency[:] = min(check_number("consistency", consistency, 0.5, 1), _ALMOST_ALWAYS)
    if isinstance(switch_rate, str):
        check_choice("level of switch_rate", switch_rate, units)
    else:
        chain.switch_rate[:] = check_number("switch_rate", switch_rate, 0, 0.5)
    start = start or _default_start(consistency, switch_rate)
    check_choice("start", start, ["even", *units])

    sharing = Sharing(  # None where a parameter is fixed
        consistency=units.get(str(consistency)), switch_rate=units.get(str(switch_rate)), start=units.get(str(start))
    )
    if any(unit is not None for unit in sharing):
        chain = strategy_chain.estimate(arrays, strategies.answers, chain, sharing)
    smoothed = strategy_chain.smooth(arrays, strategies.answers, chain, posterior=True)
    sessions = study.table(
        p_switch=smoothed.p_switch,
        expected_switches=arrays.sum_by_session(smoothed.switched),
    )
    return Switching(sessions, tester, strategies, chain, smoothed.posterior, notes=strategies.notes)


def _default_start(consistency: float | str, switch_rate: float | str) -> str:
    if isinstance(switch_rate, str):
        return switch_rate
    return "shared" if isinstance(consistency, str) else "even"
