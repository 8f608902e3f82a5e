"""Pooled estimates."""

from cuelens.analyses.hierarchy import Hierarchy
from cuelens.errors import listing
from cuelens.report import figures
from cuelens.report.view import Drawing, View, sessions_to_draw

_MOST_PAIRS = 6  # in words; the table has them all


class HierarchyView(View[Hierarchy]):
    title = "Pooled estimates"
    shown = ("groups", "differences", "estimates")

    def findings(self) -> list[str]:
        return [self._parameter_in_words(name) for name in self.result.population.names]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        result = self.result
        sessions, remark = sessions_to_draw(result.design, people)
        drawing = Drawing(
            "Each session's pooled estimates, with 95% intervals." + remark,
            lambda: figures.intervals(
                sessions.merge(result.estimates), "label", result.population.names, suffixed=True
            ),
        )
        return {"pooled_estimates": drawing}

    def _parameter_in_words(self, name: str) -> str:
        result = self.result
        groups = result.groups[result.groups["parameter"] == name]
        means = []
        for row in groups.itertuples():
            text = f"{row.mean:.2f} [{row.low:.2f}, {row.high:.2f}]"
            means.append(f"{text} for {row.group}" if len(groups) > 1 else text)
        learner = result.population.learner.name
        sentences = [f"The {learner} learner's mean {name}, with its 95% interval, is {listing(means)}."]
        for row in result.differences[result.differences["parameter"] == name].head(_MOST_PAIRS).itertuples():
            verdict = "leaves open whether they differ" if row.low <= 0 <= row.high else "excludes zero"
            interval = f"[{row.low:.2f}, {row.high:.2f}]"
            first, second = (f"“{group}”" if ", " in group else group for group in (row.first, row.second))
            sentences.append(f"For {first} less {second}, the interval {interval} {verdict}.")
        return " ".join(sentences)


VIEW = HierarchyView
