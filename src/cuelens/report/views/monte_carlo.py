"""Shows how well the windows recover strategies and switches on a deck."""

from cuelens.inference.windows import WINDOW
from cuelens.papers.monte_carlo import MonteCarlo
from cuelens.planning.strategy_recovery import Condition
from cuelens.planning.switch_recovery import EXACT, WINDOWS
from cuelens.report import figures
from cuelens.report.view import Drawing, View


class MonteCarloView(View[MonteCarlo]):
    title = "How far the windows can be trusted"
    shown = ("switches", "spurious", "gradual", "clusters")

    def findings(self) -> list[str]:
        usual = Condition()
        methods = self.result.switches.set_index("method")
        windows = methods.loc[WINDOWS]
        exact = methods.loc[EXACT]
        return [
            f"In simulations on this deck, one window identifies a strategy that is followed with {usual.errors:.1%} "
            f"errors {self.result.share_identified(usual):.0%} of the time. "
            f"The windows place {windows['within_2']:.0%} of switches within 2 trials, "
            f"with false alarms in {windows['false_alarms']:.0%} of series. "
            f"Exact inference places {exact['within_2']:.0%}, with {exact['false_alarms']:.0%}."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = (
            f"How often a window of {WINDOW} trials identifies the strategy, by the consistency π that the fit assumes."
        )
        return {
            "identification": Drawing(
                caption, lambda: figures.identification(self.result.identification.query(f"trials == {WINDOW}"))
            )
        }


VIEW = MonteCarloView
