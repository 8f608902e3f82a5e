"""How each person learned."""

from cuelens.analyses.profiles import Profiles
from cuelens.data.study import session_labels
from cuelens.errors import listing
from cuelens.report.view import View


class ProfilesView(View[Profiles]):
    title = "How each person learned"
    shown = ("sessions",)
    caveats = (
        "The verdict compares how well each model predicts a person whom it has not seen. A factor of 3 decides. "
        "It is undecided where habits or strategies could each explain someone. "
        "The rate is the delta learner's, for everyone.",
    )

    def findings(self) -> list[str]:
        sessions = self.result.sessions
        switched = sessions.assign(label=session_labels(sessions))[sessions["switches"] != ""]
        if switched.empty:
            return ["No switch is reported: none was placed in a person whose evidence favours switching."]
        first = switched.iloc[0]
        example = f"{first['label']} went {first['switches']}."
        if len(switched) > 1:
            example = f"For example, {example}"
        return [f"Switches were found in {listing(switched['label'])}. {example}"]


VIEW = ProfilesView
