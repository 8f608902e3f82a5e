"""How did this person learn? One row for each session, from the other analyses."""

import pandas as pd

from cuelens.analyses.fitting import Fit
from cuelens.analyses.measures import mean_scores
from cuelens.analyses.performance import Performance
from cuelens.analyses.result import Result
from cuelens.analyses.switches import Switching
from cuelens.analyses.validation import Validation
from cuelens.data.tidy import KEYS


class Profiles(Result):
    """Each session at a glance.

    Attributes:
        sessions: Its score and rate, its person's verdict and best model, and the switches that can be believed.
            With several phases, `score` is over those that all answered, and each has a column such as `score_test`.
    """

    sessions: pd.DataFrame


def profile_people(
    performance: Performance, fitted: Fit, validation: Validation, switching: Switching | None
) -> Profiles:
    """Bring four results together. A switch is stated only for a person whose verdict is "switching".

    Args:
        performance: From `score`.
        fitted: From `fit`, of the delta learner.
        validation: From `cross_validate`.
        switching: From `find_switches`, if the deck has strategies.
    """
    design = fitted.tester.design
    table = design.with_groups(design.study.table()).assign(score=mean_scores(design.in_shared_phases.study.arrays))
    if len(performance.phases) > 1:
        by_phase = performance.sessions.pivot_table("score", KEYS, "phase", sort=False)
        table = table.join(by_phase.add_prefix("score_"), on=KEYS)
    table = table.assign(rate=fitted.estimates["rate"])
    table = table.merge(validation.people[["participant", "verdict", "best_model"]], on="participant", how="left")
    steps: dict[tuple[str, object], list[str]] = {}
    if switching is not None:
        switchers = table.loc[table["verdict"] == "switching", "participant"]
        for switch in switching.switches[switching.switches["participant"].isin(switchers)].itertuples():
            step = f"from {switch.before} to {switch.after} at trial {switch.trial} ({switch.low} to {switch.high})"
            steps.setdefault((switch.participant, switch.session), []).append(step.replace("_", " "))
    table["switches"] = ["; ".join(steps.get(key, [])) for key in zip(table["participant"], table["session"])]
    return Profiles(table)
