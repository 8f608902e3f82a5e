"""How did this person learn? One row for each session, from the other analyses."""

import pandas as pd

from cuelens.analyses.fitting import Fit
from cuelens.analyses.performance import Performance
from cuelens.analyses.result import Result
from cuelens.analyses.switches import Switching
from cuelens.analyses.validation import Validation
from cuelens.data.study import session_labels
from cuelens.data.tidy import KEYS
from cuelens.errors import listing


class Profiles(Result):
    sessions: pd.DataFrame
    title = "How each person learned"
    shown = ("sessions",)

    def findings(self) -> list[str]:
        told = self.sessions.assign(label=session_labels(self.sessions)).query("switches != ''")
        if told.empty:
            return ["No switch is reported: none was placed in a person whose evidence favours switching."]
        example = f"{told['label'].iloc[0]} went {told['switches'].iloc[0]}."
        return [f"Switches were found in {listing(told['label'])}. " + "For example, " * (len(told) > 1) + example]


def profile_people(
    performance: Performance, fitted: Fit, validation: Validation, switching: Switching | None
) -> Profiles:
    """A switch is stated only for a person whose evidence favours switching over every gradual learner."""
    table = performance.sessions[[*KEYS, "group", "score"]].assign(rate=fitted.estimates["rate"])
    table = table.merge(validation.people[["participant", "verdict", "best_model"]], how="left")
    told: dict[tuple, list[str]] = {}
    if switching is not None:
        believed = switching.switches["participant"].isin(table.loc[table["verdict"] == "switching", "participant"])
        for row in switching.switches[believed].itertuples():
            words = f"from {row.before} to {row.after} at trial {row.trial} ({row.low} to {row.high})".replace("_", " ")
            told.setdefault((row.participant, row.session), []).append(words)
    table["switches"] = ["; ".join(told.get(key, [])) for key in zip(table["participant"], table["session"])]
    note = (
        "The verdict compares how well each model predicts a person whom it has not seen. A factor of 3 decides. "
        "It is undecided where habits or strategies could each explain someone. "
        "The rate is the delta learner's, for everyone."
    )
    return Profiles(table, notes=(note,))
