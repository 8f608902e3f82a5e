"""Reaction times, and other numbers on a trial."""

from cuelens.analyses.trial_measures import OUTLIER_SDS, RT, TrialMeasure
from cuelens.report import figures
from cuelens.report.curves import curves_over_phases, order_remark
from cuelens.report.view import ComparedView, Drawing


class TrialMeasureView(ComparedView[TrialMeasure]):
    title = "Mean over trials"
    shown = ("cells", "tests", "sessions")

    def notes(self) -> list[str]:
        if self.result.column != RT:
            return ["Each mean is over the answered trials that have a value. None is left out as an outlier."]
        sessions = self.result.sessions
        outliers = sessions["outliers"].sum()
        share = outliers / (outliers + sessions["trials"].sum())
        return [
            "Reaction times are in the unit of your files. A time is left out if it is not above zero, or if its "
            f"logarithm lies over {OUTLIER_SDS} robust SDs from the median of its own session, phase and condition. "
            f"That leaves out {outliers:,} ({share:.1%})."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        column = self.result.column
        name = "Reaction time" if column == RT else column
        phases = self.result.phases.values()
        by_condition = all(phase.design.within_named for phase in phases)
        drawing = Drawing(
            f"{name} by block: means over people, with 95% intervals." + order_remark(next(iter(phases)).design),
            lambda: figures.block_curves(curves_over_phases(phases, [column], by_condition=by_condition), name),
        )
        return {"curves": drawing}


VIEW = TrialMeasureView
